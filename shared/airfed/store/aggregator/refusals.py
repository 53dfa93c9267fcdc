"""What stations sent and the aggregator did not use, and why."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, func, insert, select

from airfed.clock import utc_text
from airfed.federation.reports import Refused
from airfed.store.aggregator.schema import refusals

KEPT = 10_000


def add(connection: Connection, refused: Collection[Refused], time_s: float) -> None:
    """Store one or more, and forget the oldest beyond those that are kept."""
    connection.execute(
        insert(refusals), [{"time": utc_text(time_s), **r._asdict()} for r in refused]
    )
    newest = select(func.max(refusals.c.id)).scalar_subquery()
    connection.execute(delete(refusals).where(refusals.c.id <= newest - KEPT))
