"""Every station that has been heard from, and how it was then."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from airfed.clock import utc_text
from airfed.operating.alerts import Alert
from airfed.store.aggregator.schema import stations

_FORGET = delete(stations).where(stations.c.station == bindparam("name"))


class Attendance(NamedTuple):
    """`since_s` is when it came online, and is None once it has fallen silent."""

    station: str
    heard_s: float
    since_s: float | None
    version: str | None = None
    simulated: bool = False
    alerts: tuple[Alert, ...] = ()


def load(connection: Connection) -> list[Attendance]:
    """In no order."""
    return [
        Attendance(
            row.station,
            datetime.fromisoformat(row.time).timestamp(),
            row.online_since and datetime.fromisoformat(row.online_since).timestamp(),
            row.version,
            row.simulated,
            tuple(Alert(row.station, *alert) for alert in json.loads(row.alerts)),
        )
        for row in connection.execute(select(stations))
    ]


def save(connection: Connection, changed: Collection[Attendance], gone: Collection[str]) -> None:
    """Replace the rows of some stations, and delete those of others."""
    names = [*gone, *(one.station for one in changed)]
    connection.execute(_FORGET, [{"name": name} for name in names])
    if changed:
        connection.execute(insert(stations), list(map(_row_of, changed)))


def _row_of(one: Attendance) -> dict[str, object]:
    return {
        "station": one.station,
        "time": utc_text(one.heard_s),
        "online_since": one.since_s and utc_text(one.since_s),
        "version": one.version,
        "simulated": one.simulated,
        "alerts": json.dumps([alert[1:] for alert in one.alerts]),
    }
