"""The commands that tell how a station is."""

from pathlib import Path
from typing import Annotated

import typer

from airfed_cli import options


def status(database: options.Db = None, as_json: options.Json = False) -> None:
    """Show the station at a glance: its air, its forecast, its device, and what is wrong."""
    from airfed.clock import SYSTEM_CLOCK
    from airfed.operating import documents
    from airfed.operating.status import read_status
    from airfed.store.opening import open_to_read
    from airfed_cli import station_output
    from airfed_cli.output import print_json

    with open_to_read(options.database_at(database), "station") as station:
        found = read_status(station, SYSTEM_CLOCK)
    if as_json:
        print_json(documents.of_status(found))
    else:
        station_output.status_as_text(found)


def forecast(
    database: options.Db = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help=f"Forecast as then. {options.TIME_HELP}")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this model, not the station's.")
    ] = None,
    timezone: options.Timezone = None,
    as_json: options.Json = False,
) -> None:
    """Show the next four hours of PM2.5, their indices, and how past forecasts turned out."""
    from airfed.clock import hour_of
    from airfed.operating import documents
    from airfed.operating.outlook import read_outlook
    from airfed.store.opening import open_to_read
    from airfed_cli import forecast_output
    from airfed_cli.output import print_json

    this_hour = hour_of(options.time_s(at, timezone))
    with open_to_read(options.database_at(database), "station") as station:
        outlook = read_outlook(station, this_hour, model, is_past=at is not None)
    if as_json:
        print_json(documents.of_outlook(outlook))
    else:
        forecast_output.outlook_as_text(outlook)


def doctor(database: options.Db = None, as_json: options.Json = False) -> None:
    """Check bus, sensors, clock, disk, database, torch and broker. Exits with 1 if any fails."""
    from airfed.clock import SYSTEM_CLOCK
    from airfed.operating.doctor import examine
    from airfed_cli import station_output
    from airfed_cli.output import print_json

    findings = examine(options.database_at(database), SYSTEM_CLOCK)
    is_well = all(finding.state != "fail" for finding in findings)
    if as_json:
        print_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    else:
        station_output.findings_as_text(findings)
    raise typer.Exit(0 if is_well else 1)
