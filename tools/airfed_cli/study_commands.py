"""The researcher's commands: `sweep`, `compare` and `profile`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from airfed.errors import InputError
from airfed_cli import options
from airfed_cli.reading import reads_data

if TYPE_CHECKING:
    from airfed_lab.importer.options import ReadOptions

_RUN_HELP = "A run's id, its record's file, or a folder of records."


@reads_data
def sweep(
    reading: ReadOptions,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE,VALUE", help="Values to try for a job's key.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds to try, from the job's own on.")] = 3,
    folder: Annotated[
        Path,
        Option("--dir", metavar="DIR", help="Where records go. Those there are not run again."),
    ] = Path("sweep"),
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, and not here.")
    ] = None,
    data: options.Data = None,
    stations: options.Stations = None,
    job: options.JobName = "default",
    changes: options.Changes = None,
    profile: options.Profile = None,
    mode: options.Mode = "federated",
    as_json: options.Json = False,
) -> None:
    """Simulate every combination of some settings, with several seeds each."""
    from airfed_cli import bars, study_output
    from airfed_lab import sweep
    from airfed_lab.fleet_job import local_jobs
    from airfed_lab.profiles import load_profile

    settings, loaded = sweep.combinations(grid or (), seeds), load_profile(profile)
    variants = [[*(changes or ()), *map("=".join, one.items())] for one in settings]
    jobs, fleet = local_jobs(job, variants, data or (), reading, stations)
    simulated = any(past.simulated for past in fleet)
    trials = sweep.trials_of(jobs, seeds, fleet, mode, loaded)
    every = [trial for own in trials for trial in own]
    with bars.counting_bar("Runs", len(every)) as show:
        ran = sweep.run_trials(every, folder, scheduler, simulated, show)
    cells = [sweep.cell_of(*both, folder) for both in zip(settings, trials, strict=True)]
    study_output.print_sweep(cells, folder, ran, simulated, as_json)


def compare(
    runs: Annotated[list[str], Argument(metavar="RUN...", help=_RUN_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help="Where the report goes.")] = Path(
        "compare.html"
    ),
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a row for each station and round.")
    ] = None,
    target: Annotated[
        float | None, Option(min=0, help="The loss to reach; by default, one that all do.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Set runs side by side, in a table and in an HTML report."""
    from airfed_cli import study_output
    from airfed_lab import comparing
    from airfed_lab.comparing.report import write_report
    from airfed_lab.finding import records_named
    from airfed_lab.records import write_parts

    options.check_outputs({"--out": out, "--csv": csv}, None, *runs)
    records = [record for name in runs for record in records_named(name)]
    groups = comparing.compare(records, target)
    write_report(out, groups)
    if csv:
        write_parts(csv, records)
    study_output.print_comparison(groups, out, as_json)


def profile(
    sources: Annotated[
        list[str], Argument(metavar="RUN|TRACE...", help=f"{_RUN_HELP} Or a trace, as .csv.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where the profile goes, as TOML.")],
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="JOB", help="Predict this job's times, but do not fit them."),
    ] = None,
    days: Annotated[
        int, Option(min=4, max=10_000, help="The data that a trace's stations had.")
    ] = 30,
    as_json: options.Json = False,
) -> None:
    """Fit a profile of devices and links to real runs."""
    from airfed.validation import suggest
    from airfed_cli import study_output
    from airfed_lab.finding import records_named
    from airfed_lab.profiles import fitting, timings, writing

    options.check_outputs({"--out": out}, None, *sources)
    found: list[timings.Timings] = []
    for source in sources:
        if source.lower().endswith((".csv", ".tsv")):
            found += timings.of_trace(Path(source), days)
        else:
            found += map(timings.of_record, records_named(source))
    jobs, unseen = {one.job for one in found}, set(leave_out or ())
    for name in unseen - jobs:
        raise InputError(f"--leave-out: there are no times of {name!r}; {suggest(name, jobs)}")
    if jobs <= unseen:
        raise InputError("--leave-out leaves nothing to fit to")
    fitted = fitting.fit(out.stem, [one for one in found if one.job not in unseen])
    writing.write_profile(out, fitted)
    study_output.print_fit(fitted, found, unseen, out, as_json)
