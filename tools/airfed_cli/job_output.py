"""Shows a run: its progress, its errors beside persistence, and the demo's forecasts."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box, progress
from rich.table import Column, Table

from airfed.clock import HOUR_S, utc_text
from airfed.federation.job import Job
from airfed.federation.messages import Progress
from airfed.federation.reports import Summary
from airfed_cli.output import err, out, print_json, say

if TYPE_CHECKING:
    from airfed_lab.demo import DemoOutcome, StationOutcome
    from airfed_lab.importer.past import Past

_STAGES = {"unknown": "submitting", "queued": "queued", "running": "waiting for stations"}
_VERDICTS = {
    "rejected": "the run's model did not beat it on its recent hours",
    "waiting": "it has too few hours yet to check the run's model on",
}


@contextmanager
def progress_bar(job: Job) -> Iterator[Callable[[Progress], None]]:
    """Yields the function that moves the bar."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[note]}"),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=err, redirect_stdout=False) as bar:
        task = bar.add_task(f"Job {job.name}", total=job.rounds, note="starting")

        def show(news: Progress) -> None:
            note = _STAGES.get(news.status, "") if news.loss is None else f"loss {news.loss:.4g}"
            bar.update(task, completed=news.round, note=note)

        yield show
        done = bar.tasks[0].completed
        bar.update(task, total=done)  # The job may have stopped early.


def print_summary(summary: Summary, fleet: Sequence["Past"] | None, as_json: bool) -> None:
    """`fleet` is None for a real one."""
    if as_json:
        print_json(_as_json(summary, fleet))
        return
    if fleet:
        say(f"Data: {_data_label(fleet)}")
    traffic = summary.bytes_per_station
    say(
        f"Trained {summary.model} for {summary.rounds} rounds on {summary.stations} stations, "
        f"and kept round {summary.model_round} ({summary.model_sha256[:8]})."
    )
    if summary.model_round == 0:
        say("No round validated better than the first weights, so there is nothing to publish.")
    say(
        f"Each station sent {traffic.up / 1000:,.0f} kB and received {traffic.down / 1000:,.0f} kB."
    )
    for station, reason in summary.declined.items():
        say(f"{station} was left out: {reason}")
    if summary.untested:
        say(f"No test score came from {', '.join(summary.untested)}.")
    if summary.test is None:
        say("No test windows were scored.")
        return
    table = _table("Error on held-out hours (RMSE in µg/m³)", "Model", "Persistence", "MSE ratio")
    for station, metrics in [*summary.test_by_station.items(), ("all", summary.test)]:
        mse, persistence_mse = metrics["mse"], metrics["persistence_mse"]
        assert isinstance(mse, float)
        assert isinstance(persistence_mse, float)
        ratio = f"{mse / persistence_mse:.2f}" if persistence_mse else "-"
        table.add_row(station, f"{mse**0.5:.2f}", f"{persistence_mse**0.5:.2f}", ratio)
    out.print("", table)


def print_demo(outcome: "DemoOutcome", fleet: Sequence["Past"], as_json: bool) -> None:
    """The summary, then each station's forecast, then where to look."""
    if as_json:
        details = {
            "dir": outcome.folder,
            "shift_weeks": outcome.shift_weeks,
            "databases": {name: station.database for name, station in outcome.stations.items()},
            "forecasts": {name: _forecast_json(one) for name, one in outcome.stations.items()},
        }
        print_json(_as_json(outcome.summary, fleet) | details)
        return
    print_summary(outcome.summary, fleet, as_json=False)
    table = _table("PM2.5 forecast (µg/m³)", "From UTC", "+1 h", "+2 h", "+3 h", "+4 h", "Made by")
    for name, station in outcome.stations.items():
        if forecast := station.forecast:
            values = (f"{value:.1f}" for value in forecast.pm2_5)
            table.add_row(
                name, utc_text(forecast.last_hour * HOUR_S)[11:16], *values, forecast.model
            )
    out.print("", table)
    for name, station in outcome.stations.items():
        if station.forecast is None:
            say(f"{name} has no forecast: it has no recent PM2.5.")
        elif station.verdict in _VERDICTS:
            say(f"{name} stays with persistence: {_VERDICTS[station.verdict]}.")
    if not all(past.simulated for past in fleet):
        say(f"The data was moved by {outcome.shift_weeks} weeks. The last day is a replay of it.")
    example = shlex.quote(str(next(iter(outcome.stations.values())).database))
    say(f"\nDatabases and logs are in {outcome.folder}. Try:")
    say(f"  sqlite3 -box {example} 'SELECT * FROM forecasts'")  # noqa: S608 - only printed


def _as_json(summary: Summary, fleet: Sequence["Past"] | None) -> dict[str, object]:
    label = {"simulated": any(past.simulated for past in fleet)} if fleet else {}
    return summary.model_dump() | label


def _forecast_json(station: "StationOutcome") -> dict[str, object] | None:
    if station.forecast is None:
        return None
    last_hour, pm2_5, model = station.forecast
    return {"time": utc_text(last_hour * HOUR_S), "pm2_5": pm2_5, "model": model}


def _data_label(fleet: Sequence["Past"]) -> str:
    first_s = min(past.readings.index[0] for past in fleet)
    last_s = max(past.readings.index[-1] for past in fleet)
    if any(past.simulated for past in fleet):
        days = round((last_s - first_s) / (24 * HOUR_S))
        return f"{days} days of SIMULATED air, which says nothing about skill on real air."
    return f"your files, from {utc_text(first_s)} to {utc_text(last_s)}."


def _table(title: str, *headings: str) -> Table:
    columns = (Column(heading, justify="right", overflow="fold") for heading in headings)
    station = Column("Station", overflow="fold")
    return Table(
        station, *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False
    )
