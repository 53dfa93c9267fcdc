"""What one faulty station of three does to the default job, with and without its screening."""

from collections import defaultdict
from statistics import median

from airfed.jobs import load_job
from airfed_lab.fleet_job import job_for
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate_frozen
from benchmarks import fleets
from tests.support.faulty_station import FAULTS, UNSCREENED, Fault, faulty


def main():
    ratios = defaultdict(lambda: ([], []))
    for fleet in fleets.beijing_months(fleets.sites("beijing")):
        job = job_for(load_job("default", ["guarded_test=false"]), fleet)
        data = freeze(job, fleet)
        for name, fault in {"none": Fault(), **FAULTS}.items():
            for found, changes in zip(ratios[name], ({}, UNSCREENED), strict=True):
                with faulty(fleet[0].station, fault):
                    test = simulate_frozen(job.changed(**changes), data).summary.test
                found.append(test["mse"] / test["persistence_mse"])
    print("| Fault | Median | Worst | Median, unscreened | Worst, unscreened |")
    print("|---|--:|--:|--:|--:|")
    for name, both in ratios.items():
        print(f"| {name} |", *(f"{median(found):.3f} | {max(found):.2f} |" for found in both))


if __name__ == "__main__":
    main()
