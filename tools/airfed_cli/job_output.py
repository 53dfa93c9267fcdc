"""Shows a run: its progress, its errors beside persistence, and the demo's forecasts."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from textwrap import indent
from typing import TYPE_CHECKING

from rich import progress

from airfed.clock import HOUR_S, utc_text
from airfed.federation.messages import Progress, RunEntry
from airfed.federation.reports import Summary
from airfed_cli import forecast_output
from airfed_cli.output import err, out, print_json, say, table_of

if TYPE_CHECKING:
    from airfed_lab.demo import DemoOutcome
    from airfed_lab.importer.past import Past

_STAGES = {"queued": "queued", "running": "waiting for stations"}
_VERDICTS = {
    "rejected": "the run's model did not beat both that and persistence on its recent hours",
    "waiting": "it has too few hours yet to check the run's model on",
}


@contextmanager
def progress_bar(title: str, rounds: int) -> Iterator[Callable[[Progress], None]]:
    """Yields the function that moves the bar."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[note]}"),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=err, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=rounds, note="starting")

        def show(news: Progress) -> None:
            note = _STAGES.get(news.status, "") if news.loss is None else f"loss {news.loss:.4g}"
            bar.update(task, completed=news.round, note=note)

        yield show
        done = bar.tasks[0].completed
        bar.update(task, total=done)  # The job may have stopped early.


def print_summary(
    summary: Summary, fleet: Sequence[Past] | None, as_json: bool, mode: str = "federated"
) -> None:
    """`fleet` is None for a real one."""
    if as_json:
        print_json(_as_json(summary, fleet) | {"mode": mode})
        return
    if fleet:
        say(f"Data: {_data_label(fleet)}")
    traffic = summary.bytes_per_station
    trained = f"Trained {summary.model} for {summary.rounds} rounds"
    kept = f"and kept round {summary.model_round} ({summary.model_sha256[:8]})"
    say(
        {
            "federated": f"{trained} on {summary.stations} stations, {kept}.",
            "central": f"{trained} on the data of {summary.stations} stations together, {kept}.",
            "alone": f"{trained} or fewer at each of {summary.stations} stations alone.",
        }[mode]
    )
    if summary.model_round == 0:
        say("No round validated better than the first weights, so they stand.")
    if mode == "federated":
        up, down = traffic.up / 1000, traffic.down / 1000
        say(f"Each station sent {up:,.0f} kB and received {down:,.0f} kB.")
    for station, reason in summary.declined.items():
        say(f"{station} was left out: {reason}")
    if summary.untested:
        say(f"No test score came from {', '.join(summary.untested)}.")
    if summary.test is None:
        say("No test windows were scored.")
        return
    table = table_of(
        "Error on held-out hours (RMSE in µg/m³)", "Station", "Model", "Persistence", "MSE ratio"
    )
    for station, metrics in [*summary.test_by_station.items(), ("all", summary.test)]:
        mse, persistence_mse = metrics["mse"], metrics["persistence_mse"]
        assert isinstance(mse, float)
        assert isinstance(persistence_mse, float)
        ratio = f"{mse / persistence_mse:.2f}" if persistence_mse else "-"
        table.add_row(station, f"{mse**0.5:.2f}", f"{persistence_mse**0.5:.2f}", ratio)
    out.print("", table)
    if isinstance(coverage := summary.test.get("coverage"), list):
        say(f"The 80 % intervals held {100 * fmean(coverage):.0f} % of what was then measured.")


def print_runs(entries: Sequence[RunEntry], as_json: bool) -> None:
    """A line for each, so that an id can be copied."""
    if as_json:
        print_json({"runs": [entry.model_dump() for entry in entries]})
        return
    for entry in entries:
        notes = [entry.job, f"{entry.rounds} rounds"]
        notes += ["scheduled"] * entry.scheduled + ["published"] * entry.published
        say(f"{entry.run}  {entry.status:<9}  {', '.join(notes)}")
        if entry.reason:
            say(indent(entry.reason, "    "))
    if not entries:
        say("There are no runs yet.")


def print_demo(outcome: DemoOutcome, fleet: Sequence[Past], as_json: bool) -> None:
    """The summary, then each station's forecast, then where to look."""
    if as_json:
        details = {
            "dir": outcome.folder,
            "shift_weeks": outcome.shift_weeks,
            "databases": {name: station.database for name, station in outcome.stations.items()},
            "forecasts": {
                name: one.forecast and forecast_output.as_json(one.forecast)
                for name, one in outcome.stations.items()
            },
        }
        print_json(_as_json(outcome.summary, fleet) | details)
        return
    print_summary(outcome.summary, fleet, as_json=False)
    table = table_of(
        "PM2.5 forecast (µg/m³)", "Station", "From UTC", "+1 h", "+2 h", "+3 h", "+4 h", "Made by"
    )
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
            say(f"{name} stays with the starter: {_VERDICTS[station.verdict]}.")
    if not all(past.simulated for past in fleet):
        say(f"The data was moved by {outcome.shift_weeks} weeks. The last day is a replay of it.")
    example = shlex.quote(str(next(iter(outcome.stations.values())).database))
    say(f"\nDatabases and logs are in {outcome.folder}. Try:")
    say(f"  sqlite3 -box {example} 'SELECT * FROM forecasts'")  # noqa: S608 - only printed


def _as_json(summary: Summary, fleet: Sequence[Past] | None) -> dict[str, object]:
    label = {"simulated": any(past.simulated for past in fleet)} if fleet else {}
    return summary.model_dump() | label


def _data_label(fleet: Sequence[Past]) -> str:
    first_s = min(past.readings.index[0] for past in fleet)
    last_s = max(past.readings.index[-1] for past in fleet)
    if any(past.simulated for past in fleet):
        days = round((last_s - first_s) / (24 * HOUR_S))
        return f"{days} days of SIMULATED air, which says nothing about skill on real air."
    return f"your files, from {utc_text(first_s)} to {utc_text(last_s)}."
