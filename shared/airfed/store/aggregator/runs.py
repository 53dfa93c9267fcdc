"""Runs from submission to result, with the checkpoints that let an unfinished one go on."""

import logging
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from airfed.clock import utc_text
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.messages import Fetched, Progress, Publication, Recalled, RunEntry, RunStatus
from airfed.federation.provenance import Provenance
from airfed.federation.reports import Summary
from airfed.federation.run_state import RunState
from airfed.federation.tensors import Tensors
from airfed.store.aggregator import rounds, schema
from airfed.store.aggregator.schema import checkpoints, contributions, runs
from airfed.store.sealing import seal, unseal

log = logging.getLogger(__name__)

KEPT_WHOLE = 100

_UNFINISHED = runs.c.status.in_(["queued", "running"])
_NEWEST_FIRST = runs.c.id.desc()
_KEEP_ONLY = delete(checkpoints).where(
    checkpoints.c.run == bindparam("run"), checkpoints.c.round != bindparam("round")
)


def enqueue(connection: Connection, state: RunState, time_s: float, *, scheduled: bool) -> None:
    """Queue a run, unless it has been submitted before."""
    if connection.scalar(select(runs.c.id).filter_by(run=state.run)) is not None:
        return
    row = {"run": state.run, "time": utc_text(time_s), "job": state.job.model_dump_json()}
    connection.execute(insert(runs).values(status="queued", scheduled=scheduled, **row))
    checkpoint(connection, state)


def take_next(connection: Connection) -> RunState | None:
    """The oldest unfinished run, now marked as running, from its last checkpoint that is whole."""
    for run in connection.scalars(select(runs.c.run).where(_UNFINISHED).order_by(runs.c.id)).all():
        saved = select(checkpoints.c.state).filter_by(run=run).order_by(checkpoints.c.round.desc())
        for sealed in connection.scalars(saved).all():
            if packed := unseal(sealed):
                state = RunState.unpack(packed)
                rounds.forget_from(connection, run, state.round)
                connection.execute(update(runs).filter_by(run=run).values(status="running"))
                return state
            log.error("a checkpoint of run %s is damaged", run)
        cut_short(connection, run, "failed", "its checkpoints are damaged; submit the job again")
    return None


def checkpoint(connection: Connection, state: RunState) -> None:
    """Save a run's state, and keep that of the round before to fall back on."""
    connection.execute(_KEEP_ONLY, {"run": state.run, "round": state.round - 1})
    row = {"run": state.run, "round": state.round, "state": seal(state.pack())}
    connection.execute(insert(checkpoints), row)


def finish(
    connection: Connection, summary: Summary, model: Tensors, provenance: Provenance, publish: bool
) -> None:
    """Store a run's result."""
    values = {"status": "finished", "published": publish, "summary": summary.model_dump_json()}
    _end(connection, summary.run, model, provenance, values)


def cut_short(
    connection: Connection,
    run: str,
    status: RunStatus,
    reason: str | None,
    model: Tensors | None = None,
    provenance: Provenance | None = None,
) -> None:
    """Store why a run has no result, and the model that it had reached. An ended one stays so."""
    _end(connection, run, model, provenance or Provenance(), {"status": status, "reason": reason})


def _end(
    connection: Connection,
    run: str,
    model: Tensors | None,
    provenance: Provenance,
    values: dict[str, object],
) -> None:
    values["model"] = seal(tensors.dump(model)) if model else None
    values["provenance"] = provenance.model_dump_json()
    connection.execute(update(runs).where(_UNFINISHED).filter_by(run=run).values(values))
    connection.execute(delete(checkpoints).filter_by(run=run))
    _prune(connection)


def _prune(connection: Connection) -> None:
    """By count and not by age, so that a wrong clock deletes nothing."""
    ended = select(runs.c.id).where(~_UNFINISHED).order_by(_NEWEST_FIRST)
    if (until := connection.scalar(ended.offset(KEPT_WHOLE).limit(1))) is None:
        return
    is_old = (runs.c.id <= until) & ~_UNFINISHED
    old_runs = select(runs.c.run).where(is_old)
    connection.execute(delete(contributions).where(contributions.c.run.in_(old_runs)))
    connection.execute(
        update(runs).where(is_old, runs.c.provenance.is_not(None)).values(provenance=None)
    )
    live = connection.scalar(select(func.max(runs.c.id)).where(runs.c.published)) or 0
    is_spent = is_old & runs.c.scheduled & runs.c.model.is_not(None) & (runs.c.id != live)
    connection.execute(update(runs).where(is_spent).values(model=None))


def progress(connection: Connection, run: str) -> Progress:
    """How a run stands, for its operator."""
    query = select(runs.c.status, runs.c.reason, runs.c.summary, runs.c.job).filter_by(run=run)
    row = connection.execute(query).first()
    if row is None:
        return Progress(run=run, status="unknown")
    progress = Progress(
        run=run,
        status=row.status,
        reason=row.reason,
        summary=Summary.model_validate_json(row.summary) if row.summary else None,
        most_rounds=Job.model_validate_json(row.job).rounds,
    )
    return progress.after(last) if (last := rounds.latest(connection, run)) else progress


def entry_of(connection: Connection, run: str | None = None) -> RunEntry | None:
    """With no `run`, of the last that has begun."""
    which = runs.c.run == run if run else runs.c.status != "queued"
    if not run and connection.scalar(select(runs.c.id).filter_by(status="running")):
        which = runs.c.status == "running"  # A later one may have been cancelled.
    return next(iter(latest(connection, 1, which)), None)


def latest(connection: Connection, limit: int, *which: ColumnElement[bool]) -> list[RunEntry]:
    """The latest runs, newest first."""
    done = select(func.count()).where(schema.rounds.c.run == runs.c.run).scalar_subquery()
    columns = runs.c["run", "time", "job", "status", "scheduled", "published", "reason"]
    query = (
        select(*columns, done.label("rounds")).where(*which).order_by(_NEWEST_FIRST).limit(limit)
    )
    return [
        RunEntry(**dict(row, job=Job.model_validate_json(row["job"]).name))
        for row in connection.execute(query).mappings()
    ]


class Scheduled(NamedTuple):
    """`began_badly` means that its first weights validated worse than the task's reference."""

    time_s: float
    failed: bool
    began_badly: bool


def last_scheduled(connection: Connection) -> Scheduled | None:
    """The run that the schedule queued last."""
    query = select(*runs.c["run", "time", "status"]).where(runs.c.scheduled).order_by(_NEWEST_FIRST)
    if (row := connection.execute(query.limit(1)).first()) is None:
        return None
    errors = schema.rounds.c
    is_worse = (errors.validation_error > errors.reference_error) & (errors.reference_error > 0)
    began_badly = connection.scalar(
        select(is_worse).where(errors.run == row.run, errors.round == 1)
    )
    time_s = datetime.fromisoformat(row.time).timestamp()
    return Scheduled(time_s, row.status == "failed", bool(began_badly))


def model_of(connection: Connection, run: str) -> Fetched | None:
    """A run's model, if it has one that is whole."""
    row = connection.execute(select(runs.c.job, runs.c.model).filter_by(run=run)).first()
    if not (row and (data := unseal(row.model or b""))):
        return None
    model, job = tensors.load(data), Job.model_validate_json(row.job)
    return Fetched(run=run, base=tensors.sha256(model), job=job, model=model)


def recall(connection: Connection, run: str, first_round: int) -> Recalled:
    """A page of the record of a run that has ended."""
    query = select(runs.c.job, runs.c.provenance).filter_by(run=run).where(~_UNFINISHED)
    if (row := connection.execute(query).first()) is None:
        return Recalled(run=run, round=first_round)
    reports, parts = rounds.page(connection, run, first_round)
    return Recalled(
        run=run,
        round=first_round,
        job=Job.model_validate_json(row.job),
        provenance=Provenance.model_validate_json(row.provenance or "{}"),
        rounds=reports,
        parts=parts,
    )


def publications(connection: Connection) -> Iterator[Publication]:
    """Published models, newest first. Stations should be forecasting with the first."""
    query = select(runs.c.run).where(runs.c.published, runs.c.model.is_not(None))
    for run in connection.scalars(query.order_by(_NEWEST_FIRST)).all():
        if (found := model_of(connection, run)) and found.job:
            job = found.job.changed(stations=())
            yield Publication(run=run, base=found.base, job=job, model=found.model)
