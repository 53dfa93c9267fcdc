"""The simulator's pace for each core, against a bare torch loop: the peer of this benchmark."""

import os
import time
from itertools import pairwise
from statistics import median

import torch

from airfed.jobs import load_job
from airfed.learning.plugins import task_for
from airfed_lab import pool
from airfed_lab.fleet_job import job_for
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate_frozen
from airfed_lab.simulator.engine import Setting
from tests.support.stations import simulated_past

CORES, REPEATS = os.process_cpu_count(), 5
# The job, its rounds, the stations for each core, and the days of simulated air at each.
CASES = [("default", 16, 6, 110), ("baseline-1", 6, 6, 30), ("baseline-4", 4, 2, 30)]


def bare_round_s(job, data):
    """It trains and validates as the job does, but averages, codes and records nothing."""
    torch.set_num_threads(1)
    task = task_for(job)
    network, seconds = task.network(), []
    stations = [
        [
            torch.from_numpy(a)
            for split in ("train", "validation")
            for a in task.examples(own, split)[:2]
        ]
        for own in data.values()
    ]
    for _ in range(job.rounds):
        started_s = time.perf_counter()
        for inputs, targets, held_out, answers in stations:
            with torch.inference_mode():
                task.loss(network.eval()(held_out), answers).item()
            optimizer = torch.optim.Adam(
                network.train().parameters(), job.learning_rate, fused=True
            )
            for batch in torch.randperm(len(inputs)).split(job.batch_size):
                optimizer.zero_grad()
                task.loss(network(inputs[batch]), targets[batch]).backward()
                optimizer.step()
        seconds.append(time.perf_counter() - started_s)
    return median(seconds[1:])


def simulated_round_s(job, data, cores):
    ends_s = []
    setting = Setting(cores=cores, on_progress=lambda _: ends_s.append(time.perf_counter()))
    simulate_frozen(job, data, setting=setting)
    return median(later - earlier for earlier, later in pairwise(ends_s))


def share_of_bare(job, data, cores):
    """On several cores, a bare loop runs on each at once, as two cores are seldom twice one."""
    if cores == 1:
        return bare_round_s(job, data) / simulated_round_s(job, data, 1)
    with pool.processes(cores) as processes:
        loops = [processes.submit(bare_round_s, job, data) for _ in range(cores)]
        bare_s = median(loop.result() for loop in loops)
    return bare_s / (cores * simulated_round_s(job, data, cores))


def main():
    print(f"| Job | On one core | On {CORES} |\n|---|--:|--:|")
    for name, rounds, stations, days in CASES:
        fleet = [simulated_past(str(number), 24 * days) for number in range(stations * CORES)]
        job = job_for(load_job(name, [f"rounds={rounds}", "patience=0"]), fleet)
        data = freeze(job, fleet)
        shares = (median(share_of_bare(job, data, n) for _ in range(REPEATS)) for n in (1, CORES))
        print(f"| `{name}` |", *(f"{100 * share:.0f} % |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
