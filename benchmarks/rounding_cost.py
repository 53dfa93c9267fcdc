"""What compression costs in test error. A simulated run ends with the same model as a real one."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import fmean

from airfed.jobs import load_job
from airfed_lab.fleet_job import job_for
from airfed_lab.modes import simulate
from benchmarks import fleets

# The months, of 24, and the seeds.
TRIALS = {"baseline-1": (range(0, 24, 4), range(3)), "baseline-6": (range(0, 24, 8), range(2))}


def ratio(name, fleet, seed):
    job = job_for(load_job(name, [f"seed={seed}"]), fleet)
    rounded, exact = (
        simulate(job.changed(compression=compression), fleet).summary.test["mse"]
        for compression in ("delta", "none")
    )
    return rounded / exact


def main():
    months = list(fleets.beijing_months(fleets.sites("beijing")))
    print("| Job | Months × seeds | Mean | Least | Most |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name, (chosen, seeds) in TRIALS.items():
            trials = [pool.submit(ratio, name, months[at], seed) for at in chosen for seed in seeds]
            ratios = [trial.result() for trial in trials]
            figures = " | ".join(f"{100 * (of(ratios) - 1):+.1f} %" for of in (fmean, min, max))
            print(f"| `{name}` | {len(chosen)} × {len(seeds)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
