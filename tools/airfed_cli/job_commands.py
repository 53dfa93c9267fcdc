"""The commands that run a job."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, echo

from airfed.errors import InputError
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
    with job_output.progress_bar(f"Job {loaded.name}", loaded.rounds) as show:
        outcome = run_demo(loaded, fleet, folder, show)
    job_output.print_demo(outcome, fleet, as_json)


def simulate(
    data: options.Data = None,
    job: options.JobName = "default",
    changes: options.Changes = None,
    mode: Annotated[
        Literal["federated", "central", "alone"],
        Option(help="Or train on all the data in one place, or at each station by itself."),
    ] = "federated",
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write every test forecast to this CSV file.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the final model to this file.")
    ] = None,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    timezone: options.Timezone = None,
    time_format: options.TimeFormat = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Run a job in one process. It ends with the same model as the demo."""
    from airfed.learning import model_file
    from airfed_cli import job_output
    from airfed_lab.importer.options import ReadOptions

    if out and mode == "alone":
        raise InputError("--out takes one model, and --mode alone makes one for each station")
    options.check_outputs({"--predictions": predictions, "--out": out}, data)
    reading = ReadOptions.parse(timezone, time_format, columns or (), first_day, last_day)
    loaded, fleet = _local_job(job, changes or [], data, reading)
    with job_output.progress_bar(f"Job {loaded.name}", loaded.rounds) as show:
        from airfed_lab import modes
        from airfed_lab.predictions import write_predictions

        simulation = modes.simulate(loaded, fleet, mode, show)
    if predictions:
        write_predictions(predictions, loaded, simulation)
    if out:
        model_file.write(out, loaded, simulation.model)
    job_output.print_summary(simulation.summary, fleet, as_json, mode)


def pretrain(
    out: Annotated[Path, Option(metavar="FILE", help="Where the model goes, for init=FILE.")],
    data: options.Data = None,
    job: options.JobName = "starter",
    changes: options.Changes = None,
    vary: Annotated[
        bool, Option(help="Also train on variations: other levels, noise and dead sensors.")
    ] = False,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    leave_out: Annotated[
        list[str] | None, Option(metavar="FIRST..LAST", help="Days that it must not see.")
    ] = None,
    timezone: options.Timezone = None,
    time_format: options.TimeFormat = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Train first weights on data in one place, for other runs to start from."""
    from airfed.learning import model_file
    from airfed_cli import job_output
    from airfed_lab.importer.options import ReadOptions, span_of_days

    options.check_outputs({"--out": out}, data)
    spans = [span_of_days("--leave-out", text) for text in leave_out or ()]
    reading = ReadOptions.parse(timezone, time_format, columns or (), first_day, last_day)
    loaded, fleet = _local_job(job, changes or [], data, reading)
    with job_output.progress_bar(f"Job {loaded.name}", loaded.rounds) as show:
        from airfed_lab import pretraining

        for span in spans:
            fleet = [pretraining.without_days(past, *span) for past in fleet]
        summary, model = pretraining.pretrain(loaded, fleet, vary, show)
    model_file.write(out, loaded, model)
    job_output.print_summary(summary, fleet, as_json, "central")
    echo(f"Wrote {out}. Start a run from it with --set init={shlex.quote(str(out))}", err=True)


def _local_job(
    job: str, changes: list[str], data: list[Path] | None, reading: ReadOptions
) -> tuple[Job, list[Past]]:
    from airfed.jobs import load_job
    from airfed_lab.fleet_job import job_for
    from airfed_lab.importer.past import common_zone, read_fleet

    load_job(job, changes)  # A mistake in the job should not wait for large files to be read.
    fleet = read_fleet(data or (), reading)
    return job_for(load_job(job, changes, common_zone(fleet)), fleet), fleet
