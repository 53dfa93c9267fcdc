"""How well simulated working times match real Pis', with each model's job really simulated."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from airfed.jobs import load_job
from airfed_lab.fleet_job import job_for
from airfed_lab.modes import simulate
from airfed_lab.profiles import load_profile, timings
from airfed_lab.profiles.fitting import fit
from airfed_lab.profiles.prediction import Working, predicted
from airfed_lab.simulator.engine import Setting
from benchmarks import fleets
from tests.support.stations import simulated_past


def simulated(name, profile):
    """Times do not depend on the air, only on there being 30 whole days of it."""
    fleet = [simulated_past(station, 30 * 24) for station in "abc"]
    job = job_for(load_job(name, ["compression=none"]), fleet)
    return simulate(job, fleet, setting=Setting(profile)).summary.working_seconds


def main():
    trace = list(timings.of_trace(fleets.DATA / "pi-traces" / "field.csv", days=30))
    cases = [("models 1 to 5", trace[5], five := fit("five", trace[:5]))]
    cases += (("all six", one, load_profile("pi4-field")) for one in reversed(trace))
    print("| Fitted on | Job | Field, s | Simulated, s | Off by | Field's RSD | Simulated RSD |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        runs = [pool.submit(simulated, one.job, profile) for _, one, profile in cases]
        for (fitted_on, one, _), run in zip(cases, runs, strict=True):
            ours, theirs = run.result(), Working.of(one.working_s)
            print(
                f"| {fitted_on} | `{one.job}` | {theirs.mean_s:.2f} | {ours.mean:.2f} "
                f"| {100 * (ours.mean / theirs.mean_s - 1):+.1f} % "
                f"| {100 * theirs.rsd:.1f} % | {100 * ours.rsd:.1f} % |",
                flush=True,
            )
    mean_s, rsd = predicted(five, trace[5])
    print(f"\nOver 1,000 rounds' draws, models 1 to 5 give {mean_s:.2f} s and {100 * rsd:.1f} %.")


if __name__ == "__main__":
    main()
