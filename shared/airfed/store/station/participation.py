"""The station's place in its current run, and its record of every round that it trained in."""

import logging

from sqlalchemy import Connection, insert, select

from airfed.errors import MessageError
from airfed.federation.messages import Reply
from airfed.federation.participant import Enrolment, Position
from airfed.store.sealing import seal, unseal
from airfed.store.station.schema import local_round, participation

log = logging.getLogger(__name__)

_SAVE = insert(participation).prefix_with("OR REPLACE")
_ADD_ROUND = insert(local_round).prefix_with("OR REPLACE")


def save(connection: Connection, record: Enrolment | Position) -> None:
    """Store one of the two. They are apart so that frozen data is not rewritten every round."""
    part = "enrolment" if isinstance(record, Enrolment) else "position"
    ended = isinstance(record, Enrolment) and record.ended
    connection.execute(_SAVE, {"part": part, "ended": ended, "record": seal(record.pack())})


def load(connection: Connection) -> tuple[Enrolment | None, Position | None]:
    """What `save` stored last. What is damaged is left out, and the aggregator sends it again."""
    parts = {row.part: unseal(row.record) for row in connection.execute(select(participation))}
    if None in parts.values():
        log.error("the station's place in its run is damaged; it takes the run up afresh")
    enrolment, position = parts.get("enrolment"), parts.get("position")
    if not enrolment:
        return None, None
    try:
        return Enrolment.unpack(enrolment), Position.unpack(position) if position else None
    except MessageError:
        log.warning("another release stored the station's place in its run; it takes it up afresh")
        return None, None


def add_round(connection: Connection, enrolment: Enrolment, update: Reply, time_s: float) -> None:
    """Record a round's training for the `rounds` view."""
    row = {
        "run": update.run,
        "round": update.round,
        "time_s": int(time_s),
        "job": enrolment.job.name,
        "samples": enrolment.samples,
        "loss": update.loss,
        "validation_error": update.score.error,
        "reference_error": update.score.reference_error,
        "compute_s": update.compute_s,
        "update_bytes": len(update.pack()),
    }
    connection.execute(_ADD_ROUND, row)


def trained_in(connection: Connection, run: str) -> bool:
    """Whether the station has trained in any round of a run."""
    return connection.scalar(select(local_round.c.round).filter_by(run=run).limit(1)) is not None
