"""Puts a station's past into its database."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from airfed.air.quantities import QUANTITIES
from airfed.clock import HOUR_S, hour_of
from airfed.errors import InputError
from airfed.forecasting.preprocess import preprocess
from airfed.store.opening import open_database
from airfed.store.station import hours, readings
from airfed.store.station.series import SOURCES, Series, Source
from airfed_lab.importer.files import OnProgress, no_progress
from airfed_lab.importer.merging import merge
from airfed_lab.importer.past import Past

_ROWS_PER_INSERT = 25_000


class Stored(NamedTuple):
    """How many readings were added, were there already, or fell in hours the station measured."""

    added: int
    already_there: int
    in_own_hours: int


def store_past(
    path: Path, past: Past, now_s: float, shift_s: int = 0, on_progress: OnProgress = no_progress
) -> Stored:
    """Add all of the readings or none, and bring the finished hours up to date."""
    seen = added = outside = 0
    total = max(len(past.readings), 0 if past.exported is None else len(past.exported))
    with open_database(path, "station") as database:
        with database.write() as connection:
            made_up_hours = hours.simulated(connection)
            for source, piece in _pieces(past):
                piece = piece.set_axis(piece.index + shift_s)
                own = _own_hours(connection, piece)
                own |= made_up_hours if source == "import" else set()
                new = piece[~(piece.index // HOUR_S).isin(own)]
                seen, outside = seen + len(piece), outside + len(new)
                new = _not_yet_stored(connection, new, source, path).dropna(axis=1, how="all")
                # SQLite stores NaN as NULL.
                rows = zip(new.index.tolist(), *(new[name].tolist() for name in new), strict=True)
                readings.add(connection, Series(source), list(rows), ("clock_s", *new.columns))
                added += len(new)
                on_progress("Storing", min(seen / total, 1))
        on_progress("Summarising", 0)
        preprocess(database, hour_of(now_s))
        on_progress("Summarising", 1)
    return Stored(added, outside - added, seen - outside)


def _pieces(past: Past) -> Iterator[tuple[Source, pd.DataFrame]]:
    if (exported := past.exported) is None:
        usual: Source = "simulated" if past.simulated else "import"
        yield from ((usual, piece) for piece in _cut(past.readings))
        return
    for piece in _cut(exported):
        for source in SOURCES:
            if len(own := piece[piece["source"] == source]):
                yield source, own.drop(columns="source")


def _cut(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Rows of the same second stay together."""
    starts = np.unique(table.index.searchsorted(table.index[::_ROWS_PER_INSERT])).tolist()
    return (table.iloc[start:end] for start, end in pairwise([*starts, len(table)]))


def _own_hours(connection: Connection, table: pd.DataFrame) -> set[int]:
    first, until = hour_of(table.index[0]), hour_of(table.index[-1]) + 1
    thinned = hours.load_raw(connection, first, until, thinned=True)
    return readings.hours_held(connection, ["i2c"], first, until) | {one.hour for one in thinned}


def _not_yet_stored(
    connection: Connection, table: pd.DataFrame, source: Source, path: Path
) -> pd.DataFrame:
    if table.empty:
        return table
    rows = readings.between(connection, source, int(table.index[0]), int(table.index[-1]))
    if not rows:
        return table
    stored = pd.DataFrame(rows, columns=["time_s", *QUANTITIES], dtype=float)
    stored = stored.astype({"time_s": int}).groupby("time_s").mean()
    try:
        merge([stored, table[list(QUANTITIES)].groupby(level=0).mean()])
    except InputError as error:
        raise InputError(f"{path} holds other values already: {error}") from None
    held = stored.reindex(table.index).notna().to_numpy()
    lacking = table[list(QUANTITIES)].mask(held)
    is_new = ~table.index.isin(stored.index) | lacking.notna().any(axis=1).to_numpy()
    return table.assign(**{name: lacking[name].to_numpy() for name in QUANTITIES})[is_new]
