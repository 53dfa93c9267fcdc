"""The commands that run a job."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from airfed_cli import options

if TYPE_CHECKING:
    from airfed.federation.job import Job
    from airfed_lab.importer.options import ReadOptions
    from airfed_lab.importer.past import Past


def demo(
    data: options.Data = None,
    folder: Annotated[
        Path | None,
        Option("--dir", metavar="DIR", help="Where databases go; by default a temporary folder."),
    ] = None,
    job: options.JobName = "default",
    changes: options.Changes = None,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    timezone: options.Timezone = None,
    time_format: options.TimeFormat = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Run a whole fleet on this machine, as real processes."""
    from airfed_cli import job_output
    from airfed_lab.demo import run_demo
    from airfed_lab.importer.options import ReadOptions

    reading = ReadOptions.parse(timezone, time_format, columns or (), first_day, last_day)
    # The demo's stations are its own, so any job may publish to them.
    loaded, fleet = _local_job(job, ["publish=true", *(changes or ())], data, reading)
    with job_output.progress_bar(loaded) as show:
        outcome = run_demo(loaded, fleet, folder, show)
    job_output.print_demo(outcome, fleet, as_json)


def simulate(
    data: options.Data = None,
    job: options.JobName = "default",
    changes: options.Changes = None,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    timezone: options.Timezone = None,
    time_format: options.TimeFormat = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Run a job in one process. It ends with the same model as the demo."""
    from airfed_cli import job_output
    from airfed_lab.importer.options import ReadOptions

    reading = ReadOptions.parse(timezone, time_format, columns or (), first_day, last_day)
    loaded, fleet = _local_job(job, changes or [], data, reading)
    with job_output.progress_bar(loaded) as show:
        from airfed_lab import simulator

        summary = simulator.simulate(loaded, fleet, show)
    job_output.print_summary(summary, fleet, as_json)


def train(
    job: options.JobName = "default", changes: options.Changes = None, as_json: options.Json = False
) -> None:
    """Run a job on the fleet at AIRFED_BROKER_URL, and wait for it."""
    from airfed.jobs import load_job
    from airfed.wire.endpoint import BrokerSettings
    from airfed_cli import job_output
    from airfed_lab.submitting import submission_of, submit_and_follow

    settings = BrokerSettings.from_environment()
    broker, loaded = settings.required_broker(), load_job(job, changes or ())
    try:
        with job_output.progress_bar(loaded) as show:
            summary = submit_and_follow(submission_of(loaded), broker, settings.identity, show)
    except KeyboardInterrupt:
        echo("Stopped waiting. A run that was submitted goes on.", err=True)
        raise
    job_output.print_summary(summary, None, as_json)


def _local_job(
    job: str, changes: list[str], data: list[Path] | None, reading: "ReadOptions"
) -> tuple["Job", list["Past"]]:
    from airfed.jobs import load_job
    from airfed_lab.fleet_job import job_for
    from airfed_lab.importer.past import common_zone, read_fleet

    load_job(job, changes)  # A mistake in the job should not wait for large files to be read.
    fleet = read_fleet(data or (), reading)
    return job_for(load_job(job, changes, common_zone(fleet)), fleet), fleet
