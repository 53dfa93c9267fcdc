"""Finds a file's header, and from it the source and the columns to read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from airfed.errors import InputError
from airfed.validation import printable
from airfed_lab.importer.choosing import Chosen, NothingToReadError, choose
from airfed_lab.importer.headings import plain
from airfed_lab.importer.options import DATE, TIME, ReadOptions
from airfed_lab.importer.sources import SOURCES, UNIT_COLUMN, Source

_PM2_5 = re.compile(r"pm(2\.5|25|2p5)")


class Header(NamedTuple):
    """A line that may be the header. `line` counts from 1. JSON Lines has no `separator`."""

    line: int
    separator: str | None
    headings: list[str]


class LongColumns(NamedTuple):
    """The positions of the columns that say what a row holds."""

    parameter: int
    value: int
    unit: int | None


@dataclass(frozen=True)
class Layout:
    """Columns are given by position. A file has either `values` or `long`."""

    source: Source
    header: Header
    time: list[int]
    values: dict[int, Chosen]
    long: LongColumns | None
    station: list[int]
    valid: int | None
    labels: dict[str, int]

    @property
    def used(self) -> set[int]:
        others = (*(self.long or ()), self.valid, *self.labels.values())
        return {*self.time, *self.values, *self.station} | {at for at in others if at is not None}

    @property
    def unused(self) -> list[str]:
        used, headings = self.used, enumerate(self.header.headings)
        return [text for at, text in headings if at not in used and text.strip()]


def find_layout(headers: Iterable[Header], options: ReadOptions) -> Layout:
    """The layout of the first line that names both a time and a quantity."""
    widest: list[str] = []
    hint = ""
    for header in headers:
        names = [plain(heading) for heading in header.headings]
        for source in SOURCES if len(names) > 1 else ():
            if layout := _match(source, header, names, options):
                return layout
        widest = max(widest, header.headings, key=len)
        if names and names[0].startswith("error"):
            hint = f"it holds an error reply ({printable(header.headings[0].strip())[:99]})"
    if not any(widest):
        raise NothingToReadError("it is empty")
    if hint:
        raise InputError(f"found no header: {hint}; download it again")
    seen = ", ".join(widest)
    raise InputError(
        "found no header that names a time and PM2.5 in a way that airfed knows"
        + (f" (its columns may be: {seen[:300]})" if len(widest) > 1 and seen.isprintable() else "")
        + "; it must be CSV text in UTF-8, and --column time=HEADING --column pm2_5=HEADING "
        "can name the columns"
    )


def _match(source: Source, header: Header, names: list[str], options: ReadOptions) -> Layout | None:
    def place(pattern: str) -> int | None:
        return next((at for at, name in enumerate(names) if re.fullmatch(pattern, name)), None)

    def places(patterns: Sequence[str]) -> list[int]:
        found = [at for at in map(place, patterns) if at is not None]
        return found if len(found) == len(patterns) else []

    given = [re.escape(plain(options.columns[k])) for k in (DATE, TIME) if k in options.columns]
    if None in map(place, source.signature):
        return None
    if not (time := next(filter(None, map(places, [given] if given else source.times)), None)):
        return None
    if source.refusal:
        raise InputError(source.refusal)
    values, long = {}, None
    if source.long is None:
        values = choose(header.headings, source, options)
        _check_pm2_5(header.headings, values, options)
    elif found := places(source.long):
        long = LongColumns(found[0], found[1], place(UNIT_COLUMN))
    if not (values or long):
        return None
    return Layout(
        source=source,
        header=header,
        time=time,
        values=values,
        long=long,
        station=[at for at, name in enumerate(names) if re.fullmatch(source.station, name)],
        valid=place(source.valid[0]) if source.valid else None,
        labels={label: names.index(plain(label)) for label in source.labels},
    )


def _check_pm2_5(headings: list[str], values: dict[int, Chosen], options: ReadOptions) -> None:
    """To read the rest without it would pass for success."""
    doubtful = [heading for heading in headings if _PM2_5.search(plain(heading))]
    is_settled = options.columns.get("pm2_5") == ""
    if doubtful and not is_settled and all(one.quantity != "pm2_5" for one in values.values()):
        raise InputError(
            f"cannot tell which of its columns is PM2.5 as measured ({', '.join(doubtful[:6])}); "
            "name it with --column pm2_5=HEADING"
        )
