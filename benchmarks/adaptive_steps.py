"""Adaptive local steps against each fixed number, under one budget, on a fast and a slow link."""

import os
from itertools import product
from statistics import fmean, median

from airfed.jobs import load_job
from airfed.learning.network import Network
from airfed.learning.trainer import Trainer
from airfed_lab import pool
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate_frozen
from airfed_lab.profiles import Links, load_profile
from airfed_lab.simulator.engine import Setting

LINKS = {
    "fast": Links(bytes_per_s=12_500_000, delay_s=0.002),
    "slow": Links(bytes_per_s=125_000, delay_s=0.05),
}
USUAL = ["optimizer=sgd", "learning_rate=0.01", "split=labels", "budget_s=60", "rounds=100000"]
FIXED = [f"steps={steps}" for steps in (1, 2, 5, 10, 20, 50, 100)]
ADAPTIVE = "strategy=adaptive"
SEEDS = (0, 1, 2)


def outcome(link, changes, seed):
    """The final model's loss on all the training data, and the rounds that it took."""
    job = load_job("fashion-mlp", [*USUAL, *changes.split(), f"seed={seed}", f"split_seed={seed}"])
    data, profile = (
        freeze(job, []),
        load_profile("pi4-field").model_copy(update={"link": LINKS[link]}),
    )
    simulation, network = simulate_frozen(job, data, setting=Setting(profile)), Network(job)
    examples = Trainer(network, *data.values()).examples("train")
    outputs = network.predict(simulation.model, examples.inputs)
    return network.task.score(outputs, examples).error, simulation.summary.rounds


def main():
    print("| Local work | Fast: loss | rounds | Slow: loss | rounds |\n|---|--:|--:|--:|--:|")
    with pool.processes(os.process_cpu_count()) as processes:
        cases = product([*FIXED, ADAPTIVE], LINKS)
        runs = {
            (work, link): [processes.submit(outcome, link, work, s) for s in SEEDS]
            for work, link in cases
        }
        losses = {}
        for work in [*FIXED, ADAPTIVE]:
            cells = []
            for link in LINKS:
                each, rounds = zip(*(run.result() for run in runs[work, link]), strict=True)
                losses[work, link] = fmean(each)
                cells.append(f"{fmean(each):.3f} | {median(rounds)} |")
            print(f"| `{work}` |", *cells, flush=True)
    for link in LINKS:
        best = min(losses[work, link] for work in FIXED)
        print(
            f"On the {link} link, adaptive is {100 * (losses[ADAPTIVE, link] / best - 1):+.1f} %."
        )


if __name__ == "__main__":
    main()
