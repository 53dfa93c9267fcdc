"""Raw readings. Their values are never altered; only their flags and dating are revised."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select

from airfed.air.quantities import QUANTITIES, Dating, Flag, Reading
from airfed.clock import HOUR_S, hour_of, utc_text
from airfed.store.database import AnyRow
from airfed.store.station import hours
from airfed.store.station.schema import reading, series
from airfed.store.station.series import Series, Source, find_or_begin

_IN_SERIES = reading.c.series_id == bindparam("series")
_LAST_SEQUENCE = select(func.max(reading.c.sequence)).where(_IN_SERIES)
_NUMBERED = select(reading.c.sequence, *reading.c[Reading._fields])
_NEWEST_FIRST = _NUMBERED.where(_IN_SERIES).order_by(reading.c.sequence.desc())


def add(
    connection: Connection,
    key: Series,
    new: Sequence[tuple[Any, ...]],
    fields: Sequence[str] = Reading._fields,
) -> None:
    """Number readings on from the last in their series, store them, and mark their hours.

    Each is a `Reading`, or else a tuple of those of its `fields`, with `clock_s` first.
    """
    if not new:
        return
    number = find_or_begin(connection, key).id
    last = connection.scalar(_LAST_SEQUENCE, {"series": number}) or 0
    # Plain SQL, since a dictionary for each row would double the time of a large import.
    columns = ("series_id", "sequence", *(reading.c[name].name for name in fields))
    connection.exec_driver_sql(
        f"INSERT INTO reading ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",  # noqa: S608
        [(number, sequence, *one) for sequence, one in enumerate(new, last + 1)],
    )
    if "shift_s" in fields:
        shift = fields.index("shift_s")
        _mark_hours(connection, (one[0] + one[shift] for one in new))
    else:
        _mark_hours(connection, (one[0] for one in new))


def add_flag(connection: Connection, number: int, rows: Sequence[AnyRow], flag: Flag) -> None:
    """Flag some readings of a series, as `newest_first` gave them."""
    if rows:
        connection.exec_driver_sql(
            "UPDATE reading SET flags = flags | ? WHERE series_id = ? AND sequence = ?",
            [(flag.value, number, row.sequence) for row in rows],
        )
        _mark_hours(connection, (row.clock_s + row.shift_s for row in rows))


def redate(connection: Connection, number: int, changes: Sequence[tuple[AnyRow, Reading]]) -> None:
    """Give readings of a series, as `unconfirmed` gave them, a new shift and dating."""
    if changes:
        connection.exec_driver_sql(
            "UPDATE reading SET shift_s = ?, dating = ? WHERE series_id = ? AND sequence = ?",
            [(new.shift_s, new.dating, number, old.sequence) for old, new in changes],
        )
        _mark_hours(connection, (one.clock_s + one.shift_s for pair in changes for one in pair))


def drop_hour(connection: Connection, hour: int) -> int:
    """Delete the readings that an hour summarises, and return how many there were."""
    statement = delete(reading).where(*_in_hours(hour, hour + 1), reading.c.dating != Dating.WRONG)
    return connection.execute(statement).rowcount


def _mark_hours(connection: Connection, times_s: Iterable[int]) -> None:
    hours.mark_stale(connection, Counter(map(hour_of, times_s)))


@contextmanager
def newest_first(connection: Connection, number: int) -> Iterator[Iterable[AnyRow]]:
    """A series' readings with their `sequence`, fetched only as far as they are wanted."""
    with connection.execute(_NEWEST_FIRST, {"series": number}) as rows:
        yield rows


def latest(connection: Connection, boot: str) -> tuple[Series, Reading] | None:
    """The last reading of a boot, whatever the clock said, or else the latest of all."""
    query = (
        select(series.c.source, series.c.boot, *reading.c[Reading._fields]).join(series).limit(1)
    )
    number = connection.scalar(select(func.max(series.c.id)).filter_by(boot=boot))
    of_boot = query.where(reading.c.series_id == number).order_by(reading.c.sequence.desc())
    of_all = query.where(reading.c.dating != Dating.WRONG).order_by(reading.c.time.desc())
    row = connection.execute(of_boot).first() or connection.execute(of_all).first()
    return (Series(*row[:2]), Reading(*row[2:])) if row else None


def unconfirmed(connection: Connection, number: int, first: int, most: int) -> Sequence[AnyRow]:
    """Readings of a series whose time is not confirmed, with their `sequence`, from `first` on."""
    query = _NUMBERED.where(reading.c.series_id == number, reading.c.sequence >= first)
    query = query.where(reading.c.dating != Dating.CONFIRMED)
    return connection.execute(query.order_by(reading.c.sequence).limit(most)).all()


def hours_held(
    connection: Connection, sources: Sequence[Source], first_hour: int, until_hour: int
) -> set[int]:
    """The hours in a range that have a reading from one of `sources`."""
    query = (
        select(reading.c.time_s // HOUR_S)
        .distinct()
        .where(_is_from(sources), reading.c.dating != Dating.WRONG)
        .where(*_in_hours(first_hour, until_hour))
    )
    return set(connection.scalars(query))


def count_in(connection: Connection, hour: int) -> int:
    """How many readings are dated within an hour."""
    return connection.execute(select(func.count()).where(*_in_hours(hour, hour + 1))).scalar_one()


def clocks_in(connection: Connection, source: Source, hour: int) -> set[tuple[int, int | None]]:
    """The two clocks of each of a source's readings in an hour, which together identify it."""
    query = select(reading.c.clock_s, reading.c.monotonic_ms)
    query = query.where(_is_from([source]), *_in_hours(hour, hour + 1))
    return {(clock_s, monotonic_ms) for clock_s, monotonic_ms in connection.execute(query)}


def between(
    connection: Connection, source: Source, first_s: int, last_s: int
) -> list[tuple[float | None, ...]]:
    """The time and the six quantities of each of a source's readings in a range."""
    query = (
        select(reading.c.time_s, *reading.c[QUANTITIES])
        .where(_is_from([source]))
        .where(reading.c.time.between(utc_text(first_s), utc_text(last_s)))
    )
    return [tuple(row) for row in connection.execute(query)]


def _is_from(sources: Sequence[Source]) -> ColumnElement[bool]:
    """Adding 0 keeps SQLite from going through whole series, and not by the index of times."""
    return (reading.c.series_id + 0).in_(select(series.c.id).where(series.c.source.in_(sources)))


def _in_hours(first: int, until: int) -> tuple[ColumnElement[bool], ...]:
    return reading.c.time >= utc_text(first * HOUR_S), reading.c.time < utc_text(until * HOUR_S)
