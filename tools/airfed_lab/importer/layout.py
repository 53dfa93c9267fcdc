"""Finds a file's header, and from it the separator, the source and the columns to read."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from airfed.errors import InputError
from airfed_lab.importer.options import TIME, ReadOptions
from airfed_lab.importer.sources import SOURCES, Column, Source, plain

HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Layout:
    """Columns are given by position. `header_line` counts from 1."""

    source: Source
    header_line: int
    separator: str
    headings: list[str]
    time: dict[str, int]
    values: dict[int, Column]
    station: list[int]

    @property
    def unused(self) -> list[str]:
        used = {*self.time.values(), *self.values, *self.station}
        return [text for at, text in enumerate(self.headings) if at not in used and text.strip()]


def find_layout(lines: Iterable[str], options: ReadOptions) -> Layout:
    """The layout of the first line that names both a time and a quantity."""
    widest: list[str] = []
    for number, line in enumerate(lines, start=1):
        for separator in _SEPARATORS:
            headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for source in SOURCES:
                if layout := _match(source, number, separator, headings, options):
                    return layout
            widest = max(widest, headings, key=len)
    seen = ", ".join(widest)
    raise InputError(
        "found no header that names a time and PM2.5 in a way that airfed knows"
        + (f" (its columns may be: {seen[:300]})" if len(widest) > 1 and seen.isprintable() else "")
        + "; it must be CSV text in UTF-8, and --column time=HEADING --column pm2_5=HEADING "
        "can name the columns"
    )


def _match(
    source: Source, number: int, separator: str, headings: list[str], options: ReadOptions
) -> Layout | None:
    names = [plain(heading) for heading in headings]
    chosen = {quantity: plain(heading) for quantity, heading in options.columns.items()}
    times = ((chosen.pop(TIME),),) if TIME in chosen else source.times
    time = next((parts for parts in times if set(parts) <= set(names)), None)
    columns = {
        name: known for name, known in source.columns.items() if known.quantity not in chosen
    }
    columns |= {name: Column(quantity) for quantity, name in chosen.items()}
    values = {at: columns[name] for at, name in enumerate(names) if name in columns}
    found = Counter(column.quantity for column in values.values())
    # Any other PM without PM2.5 means that it is there under a heading that we do not know.
    misses_pm2_5 = "pm2_5" not in found and any(re.match(r"pm\d", name) for name in names)
    if not (source.signature <= set(names) and time and found) or misses_pm2_5:
        return None

    for quantity, count in found.items():
        if count > 1:
            raise InputError(
                f"{count} columns could be {quantity}; choose with --column {quantity}=HEADING"
            )
    return Layout(
        source=source,
        header_line=number,
        separator=separator,
        headings=headings,
        time={name: names.index(name) for name in time},
        values=values,
        station=[at for at, name in enumerate(names) if name in source.station],
    )
