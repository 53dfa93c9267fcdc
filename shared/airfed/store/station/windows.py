"""Windows. Each is only a start hour and whether a model may learn from it."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from airfed.store.station.schema import window


def replace(connection: Connection, validity: Iterable[tuple[int, bool]]) -> None:
    """Set the validity of the windows that start at some hours."""
    connection.exec_driver_sql('REPLACE INTO "window" (start, valid) VALUES (?, ?)', list(validity))


def valid_starts(connection: Connection, first: int, until: int) -> list[int]:
    """The start hours of the valid windows in a range, in order."""
    query = select(window.c.start).where(window.c.start.between(first, until - 1), window.c.valid)
    return list(connection.scalars(query.order_by(window.c.start)))
