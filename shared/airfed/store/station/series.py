"""Series of readings, and what is known of when each one's boot began."""

from typing import Literal, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, bindparam, insert, select, update

from airfed.store.station import hours
from airfed.store.station.schema import reading, series

# "i2c" stands for the station's real sensors, one on a UART included.
Source = Literal["i2c", "import", "simulated", "replay"]
SOURCES: tuple[Source, ...] = get_args(Source)
MADE_UP: tuple[Source, ...] = ("simulated", "replay")


class Series(NamedTuple):
    """Readings that share one numbering: those of one source and boot ("" if it has none)."""

    source: Source
    boot: str = ""


class Boot(NamedTuple):
    """`boot_s` is the Unix time at which monotonic time began, if there is any telling.

    Readings from number `redate_from` on have not been dated by it yet.
    """

    id: int
    boot_s: float | None
    confirmed: bool
    redate_from: int | None


class Span(NamedTuple):
    """The times of a series' first and last readings."""

    first_s: int
    last_s: int
    confirmed: bool


def _time_at(end: ColumnElement[int]) -> ColumnElement[int]:
    in_series = select(reading.c.time_s).where(reading.c.series_id == series.c.id)
    return in_series.order_by(end).limit(1).scalar_subquery()


_BOOTS = select(*series.c[Boot._fields])
_BY_KEY = _BOOTS.filter_by(source=bindparam("source"), boot=bindparam("boot"))
_TO_REDATE = _BOOTS.where(series.c.redate_from.is_not(None)).order_by(series.c.id.desc()).limit(1)
_THIS = series.alias()
_OTHER_SPANS = select(
    _time_at(reading.c.sequence.asc()), _time_at(reading.c.sequence.desc()), series.c.confirmed
).where(
    _THIS.c.id == bindparam("id"),
    series.c.id != _THIS.c.id,
    series.c.source == _THIS.c.source,
    series.c.boot_s.is_not(None),
)


def find_or_begin(connection: Connection, key: Series) -> Boot:
    """A series, which is begun if it is new."""
    if row := connection.execute(_BY_KEY, key._asdict()).first():
        return Boot(*row)
    if key.source == "i2c":  # Made-up hours count no more.
        hours.mark_stale(connection, dict.fromkeys(hours.simulated(connection), 1))
    statement = insert(series).values(key._asdict()).returning(*series.c[Boot._fields])
    return Boot(*connection.execute(statement).one())


def save(connection: Connection, boot: Boot) -> None:
    """Store what is now known of a series' boot."""
    connection.execute(update(series).filter_by(id=boot.id).values(boot._asdict()))


def next_to_redate(connection: Connection) -> Boot | None:
    """The latest series with readings that await re-dating."""
    row = connection.execute(_TO_REDATE).first()
    return Boot(*row) if row else None


def other_spans(connection: Connection, boot: Boot) -> list[Span]:
    """When the same source was measuring in other boots."""
    rows = connection.execute(_OTHER_SPANS, {"id": boot.id})
    return [Span(*row) for row in rows if row[0] is not None]
