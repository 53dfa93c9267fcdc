"""Raw readings. They are added, and their values are never altered."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from airfed.air.quantities import QUANTITIES, Reading
from airfed.clock import HOUR_S, hour_of, utc_text
from airfed.store.station import hours
from airfed.store.station.schema import reading, series

Source = Literal["i2c", "import", "simulated", "replay"]
SOURCES: tuple[Source, ...] = get_args(Source)


class Series(NamedTuple):
    """Readings that share one numbering: those of one source and boot ("" if it has none)."""

    source: Source
    boot: str = ""


def add(connection: Connection, key: Series, new: Sequence[tuple[Any, ...]]) -> None:
    """Number readings on from the last in their series, store them, and mark their hours.

    Each is a `Reading`, or all are tuples of the same first few of its fields.
    """
    if not new:
        return
    connection.execute(insert(series).values(key._asdict()).on_conflict_do_nothing())
    series_id = connection.scalar(select(series.c.id).filter_by(**key._asdict()))
    last = connection.scalar(select(func.max(reading.c.sequence)).filter_by(series_id=series_id))
    # Plain SQL, since a dictionary for each row would double the time of a large import.
    columns = ("series_id", "sequence", "time_s", *Reading._fields[: len(new[0])])
    connection.exec_driver_sql(
        f"INSERT INTO reading ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",  # noqa: S608
        [(series_id, n, one[0], *one) for n, one in enumerate(new, (last or 0) + 1)],
    )
    hours.mark_stale(connection, Counter(hour_of(one[0]) for one in new))


def hours_held(
    connection: Connection, sources: Sequence[Source], first_hour: int, until_hour: int
) -> set[int]:
    """The hours in a range that have a reading from one of `sources`."""
    query = (
        select(reading.c.time_s // HOUR_S)
        .distinct()
        .join(series)
        .where(series.c.source.in_(sources))
        .where(reading.c.time >= utc_text(first_hour * HOUR_S))
        .where(reading.c.time < utc_text(until_hour * HOUR_S))
    )
    return set(connection.scalars(query))


def between(
    connection: Connection, source: Source, first_s: int, last_s: int
) -> list[tuple[float | None, ...]]:
    """The time and the six quantities of each of a source's readings in a range."""
    query = (
        select(reading.c.time_s, *reading.c[QUANTITIES])
        .join(series)
        .where(series.c.source == source)
        .where(reading.c.time.between(utc_text(first_s), utc_text(last_s)))
    )
    return [tuple(row) for row in connection.execute(query)]
