"""Reads one file into a table of readings."""

import re
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from airfed.air.quantities import Dating
from airfed.clock import DAY_S, HOUR_S
from airfed.errors import InputError
from airfed_lab.importer import cells, exported
from airfed_lab.importer.choosing import NothingToReadError
from airfed_lab.importer.converting import Account, readings_of
from airfed_lab.importer.gathering import Gathering
from airfed_lab.importer.headings import plain
from airfed_lab.importer.layout import Layout, find_layout
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.sources import EXPORTED_HOURS, EXPORTED_READINGS, Channel
from airfed_lab.importer.times import Known, parse_times

_SAYS_UTC = re.compile(r"(utc|gmt)(?!\d)")


@dataclass(frozen=True)
class Report:
    """What a file gave. `columns` has the heading of each quantity, and `left_out` counts."""

    path: Path
    source: str
    station: str | None
    zone: tzinfo
    readings: int
    columns: dict[str, list[str]]
    unused_columns: list[str]
    converted: list[str]
    left_out: dict[str, int]


@dataclass(frozen=True)
class Table:
    """Quantities by sorted, distinct Unix seconds. An export has its whole rows in their place."""

    report: Report
    channels: dict[Channel, pd.DataFrame]
    exported: pd.DataFrame | None = None


def read_file(path: Path, options: ReadOptions, on_bytes: Callable[[int], None]) -> Table:
    """Anything doubtful is an `InputError`, never a guess. `on_bytes` is told how far it is."""
    account = Account()
    try:
        with path.open("rb") as raw, cells.as_text(path, raw) as file:
            layout = find_layout(cells.possible_headers(file), options)
            gathering = Gathering(layout, options)
            for piece in cells.pieces(file, layout, account):
                gathering.add(piece)
                on_bytes(raw.tell() if raw.seekable() else 0)
        return _interpret(path, gathering, layout, options, account)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', '') or error}") from None


def _interpret(
    path: Path, gathering: Gathering, layout: Layout, options: ReadOptions, account: Account
) -> Table:
    station, texts = gathering.station(), gathering.texts()
    unused = sorted(gathering.unused_parameters) if layout.long else layout.unused
    if texts.empty and gathering.unused_parameters:
        raise NothingToReadError(
            f"it has only {', '.join(unused[:6])}; if one is PM2.5, say so with --column pm2_5=NAME"
        )
    if texts.empty:
        raise NothingToReadError("it has a header but no readings")
    columns = gathering.numbers(texts.index)
    labels = {name: texts[at] for name, at in layout.labels.items()}
    is_export = layout.source in (EXPORTED_READINGS, EXPORTED_HOURS)
    empty = texts.index[:0] if is_export else _empty_lines(columns.values(), texts.index)
    series = [one.index for one in columns.values()] if layout.long else [texts.index]
    parts, known = _time_parts(texts, layout, options)
    times_s, zone, notes = parse_times(parts, series, empty, known)
    account.converted += notes
    lines, rows, channels = texts.index, None, {}
    del texts, parts
    if is_export:
        rows = exported.rows_of({c.quantity: own for c, own in columns.items()}, labels, account)
        _in_range(times_s[rows["dating"] != Dating.WRONG], empty)
        rows = rows.set_axis(times_s.to_numpy(int)).sort_index(kind="stable")
    elif len(times_s := _in_range(times_s, empty)):
        _check_pace(times_s)
        # An empty line does no harm at its neighbour's time.
        channels = readings_of(columns, times_s.reindex(lines, method="nearest"), account)
    account.left_out["values that the source calls invalid"] = gathering.invalid
    account.left_out["rows of other stations"] = gathering.of_other_stations
    if not (count := max(map(len, channels.values()), default=0) if rows is None else len(rows)):
        reasons = "".join(f"; {n:,} are {reason}" for reason, n in (+account.left_out).items())
        raise NothingToReadError(f"every value in it is missing{reasons}")
    headings: dict[str, list[str]] = {}
    for column in columns:
        headings.setdefault(column.quantity, []).append(column.heading)
    report = Report(
        path=path,
        source=layout.source.name,
        station=station,
        zone=zone,
        readings=count,
        columns=headings,
        unused_columns=unused,
        converted=account.converted,
        left_out=dict(+account.left_out),
    )
    return Table(report, channels, rows)


def _empty_lines(columns: Iterable[pd.Series[float]], lines: pd.Index) -> pd.Index:
    is_empty = pd.Series(data=True, index=lines)
    for column in columns:
        is_empty &= column.isna().reindex(lines, fill_value=True)
    return lines[is_empty]


def _time_parts(
    texts: pd.DataFrame, layout: Layout, options: ReadOptions
) -> tuple[pd.DataFrame, Known]:
    names = [plain(layout.header.headings[at]) for at in layout.time]
    # What the file or its source says comes first, so that one --timezone can serve a mix of files.
    own = "UTC" if any(map(_SAYS_UTC.search, names)) else layout.source.zone
    zone = ZoneInfo(own) if own else options.zone
    known = Known(options.time_format, layout.source.date_format, zone)
    return texts[layout.time].set_axis(names, axis=1), known


def _in_range(times_s: pd.Series[float], empty: pd.Index) -> pd.Series[float]:
    """Only an empty line may be out of it, and is dropped."""
    outside = times_s.index[(times_s < DAY_S) | (times_s > time.time() + HOUR_S)]
    for line in outside.difference(empty):
        raise InputError(
            f"line {line}: the time is in the future or before 1970; "
            "correct it, or check --timezone and --time-format"
        )
    return times_s.drop(outside) if len(outside) else times_s


def _check_pace(times_s: pd.Series[float]) -> None:
    steps_s = np.diff(np.sort(times_s))
    if len(steps_s := steps_s[steps_s > 0]) > 1 and steps_s.min() >= DAY_S - HOUR_S:
        raise InputError(
            "its rows are a day or more apart, as daily means are; hourly or finer data is needed"
        )
