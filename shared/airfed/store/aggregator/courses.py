"""A run as people look at it. However long it is, none of this reads more than a page can show."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from airfed.federation.reports import Part, RoundReport
from airfed.store.aggregator.rounds import PARTS, REPORTS
from airfed.store.aggregator.schema import contributions, rounds

RECENT_ROUNDS = 20
_MOST_POINTS = 300
_ROUNDS_OF_A_STATION = 100


class Share(NamedTuple):
    """A station's part in the recent rounds. All but the two counts are means over those."""

    asked: int
    counted: int
    samples: float | None
    working_s: float | None
    bytes_up: float | None
    bytes_down: float | None


def thinned(connection: Connection, run: str, last: int) -> list[RoundReport]:
    """Evenly spaced rounds, the first and the last among them."""
    step = last // _MOST_POINTS + 1
    query = REPORTS.filter_by(run=run)
    query = query.where(rounds.c.round.in_([*range(1, last, step), last])).order_by(rounds.c.round)
    return [RoundReport(**row) for row in connection.execute(query).mappings()]


def shares(connection: Connection, run: str, last: int) -> dict[str, Share]:
    """Of each station that was asked in a recent round."""
    parts, counts = contributions.c, contributions.c.problem.is_(None)
    means = (func.avg(parts[name]).filter(counts) for name in Share._fields[2:])
    query = select(parts.station, func.count(), func.count().filter(counts), *means)
    query = query.where(parts.run == run, parts.round > last - RECENT_ROUNDS)
    return {
        station: Share(asked, counted, *(None if v is None else float(v) for v in figures))
        for station, asked, counted, *figures in connection.execute(query.group_by(parts.station))
    }


def latest_numbers(last: int) -> range:
    """The rounds in which a station's own parts are shown."""
    return range(max(last - _ROUNDS_OF_A_STATION, 0) + 1, last + 1)


def parts_of(connection: Connection, run: str, station: str, numbers: Sequence[int]) -> list[Part]:
    """A station's parts in some rounds, in order."""
    query = PARTS.filter_by(run=run, station=station)
    query = query.where(contributions.c.round.in_(numbers)).order_by(contributions.c.round)
    return [Part(**row) for row in connection.execute(query).mappings()]
