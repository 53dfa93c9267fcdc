"""What the user can say about a file, where the file itself does not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from zoneinfo import ZoneInfo

from airfed.air.quantities import QUANTITIES
from airfed.errors import InputError
from airfed.validation import suggest
from airfed.zones import zone_named
from airfed_lab.importer.units import KINDS, UNITS, Unit, unit_named

DATE, TIME = "date", "time"


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps a quantity, "date" or "time" to a heading. Both days are inclusive."""

    zone: ZoneInfo | None = None
    time_format: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    first_day: date | None = None
    last_day: date | None = None
    units: dict[str, Unit] = field(default_factory=dict)
    station: str | None = None

    @classmethod
    def parse(
        cls,
        timezone: str | None = None,
        time_format: str | None = None,
        columns: Sequence[str] = (),
        first_day: str | None = None,
        last_day: str | None = None,
        units: Sequence[str] = (),
        station: str | None = None,
    ) -> ReadOptions:
        """Check the options as typed on a command line."""
        first, last = _day("--from", first_day), _day("--to", last_day)
        if first and last and first > last:
            raise InputError(f"--from {first} comes after --to {last}")
        if time_format and "%H" in time_format and "%p" in time_format:
            raise InputError("--time-format: with %p, write the hour as %I; %H would ignore PM")
        headings, kinds = dict(map(_column, columns)), dict(map(_unit, units))
        return cls(zone_named(timezone), time_format, headings, first, last, kinds, station)


def span_of_days(option: str, text: str) -> tuple[date, date]:
    """The first and last day, from `2016-03-01..2017-02-28`."""
    start, _, end = text.partition("..")
    first, last = _day(option, start.strip()), _day(option, end.strip())
    if not (first and last and first <= last):
        raise InputError(f"{option} {text}: write FIRST..LAST, such as 2016-03-01..2017-02-28")
    return first, last


def _day(option: str, text: str | None) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f"{option} {text}: write a date as YYYY-MM-DD") from None


def _column(text: str) -> tuple[str, str]:
    quantity, has_heading, heading = text.partition("=")
    if not (heading or (has_heading and quantity in QUANTITIES)):
        raise InputError(f"--column {text}: write it as QUANTITY=HEADING, such as pm2_5=Dust")
    if quantity not in (known := (DATE, TIME, *QUANTITIES)):
        hint = suggest(quantity, known)
        raise InputError(f"--column {text}: there is no quantity {quantity!r}; {hint}")
    return quantity, heading


def _unit(text: str) -> tuple[str, Unit]:
    kind, _, name = text.partition("=")
    if (kind := KINDS.get(kind, kind.strip().lower())) not in UNITS:
        raise InputError(f"--unit {text}: write it like temperature=F; {suggest(kind, UNITS)}")
    if (unit := unit_named(kind, name)) is None:
        raise InputError(f"--unit {text}: choose from {', '.join(u.name for u in UNITS[kind])}")
    return kind, unit
