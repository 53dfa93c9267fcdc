"""Options that several commands share."""

import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from airfed.errors import InputError
from airfed.zones import zone_named

TIME_HELP = (
    "A date, or a time such as 2026-03-01T14:00; UTC unless it or --timezone says otherwise."
)

Json = Annotated[bool, Option("--json", help="Print one JSON object; progress goes to stderr.")]

JobName = Annotated[
    str,
    Option(
        "--job", metavar="NAME|FILE", help="default, baseline-1 to -6, fashion-cnn, or a TOML file."
    ),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key of the job.")
]

Data = Annotated[
    list[Path] | None,
    Option(
        "--data",
        metavar="PATH",
        help="One station: a file, a folder or a station.db. Without any, air is simulated.",
    ),
]
Stations = Annotated[
    int | None, Option(min=1, max=100_000, help="Have this many, which take the data sets in turn.")
]
Profile = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="pi4-field, pi4-testbed, flaky-wifi, or a TOML file."),
]
Mode = Annotated[
    Literal["federated", "central", "gradients", "alone"],
    Option(help="Or pool the data, or average gradients at every step, or leave each alone."),
]
FleetDir = Annotated[
    Path | None,
    Option("--dir", metavar="DIR", help="Where databases go; by default a temporary folder."),
]
Predictions = Annotated[
    Path | None, Option(metavar="FILE", help="Write every test forecast to this CSV file.")
]
ModelOut = Annotated[
    Path | None, Option(metavar="FILE", help="Write the final model to this file.")
]
RecordOut = Annotated[
    Path | None, Option(metavar="FILE", help="Write the run's record here, and not in runs/.")
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Zone of times with no offset, such as Europe/Oslo.")
]

Db = Annotated[
    Path | None,
    Option("--db", metavar="PATH", help="By default, the database in AIRFED_DATA_DIR."),
]


def database_at(given: Path | None, name: str = "station.db") -> Path:
    """The path given, or where the services on this device keep their database."""
    path = given or Path(os.environ.get("AIRFED_DATA_DIR") or "data")
    return path / name if given is None or path.is_dir() else path


def check_about_air(job: str, changes: list[str] | None, what: str) -> None:
    """Refuse, before any work, what only makes sense for forecasts."""
    from airfed.forecasting.task import ForecastTask
    from airfed.jobs import task_in

    if not issubclass(task_in(job, changes or ()), ForecastTask):
        raise InputError(f"{what} is for forecasts of air, which the job {job} does not make")


def check_outputs(
    outputs: dict[str, Path | None], data: list[Path] | None, *others: str | None
) -> None:
    """Refuse, before any work, a file that cannot be written or that would cost some input.

    `others` may be names, files, or folders of records.
    """
    taken = [path.resolve() for path in data or ()]
    for other in map(Path, filter(None, others)):
        taken += (p.resolve() for p in (other, *other.glob("*.json")) if p.is_file())
    for option, path in outputs.items():
        if path is None:
            continue
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"{option} {path}: name a file in a folder that you can write to")
        if path.resolve() in taken or path.resolve().parent in taken:
            raise InputError(f"{option} {path} is among this command's other files; choose another")
        taken.append(path.resolve())


def time_s(text: str | None, zone: str | None, *, end_of_day: bool = False) -> int:
    """A time as typed in an option, or now."""
    if text is None:
        return int(time.time())
    text = text.strip().upper()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"write {text!r} like 2026-03-01 or 2026-03-01T14:00") from None
    if not 1971 <= moment.year <= 2199:
        raise InputError(f"{text!r} is not between 1971 and 2199")
    if end_of_day and len(text) <= len("2026-03-01"):
        moment += timedelta(days=1)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone_named(zone) if zone else UTC)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(f"the clocks change at {text} in {zone}; add its offset, like +01:00")
    return int(moment.timestamp())
