"""Hands a job to an aggregator, and follows the run to its end."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

from airfed.errors import BrokerError, RunError
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.messages import Progress, Query, Submission
from airfed.federation.reports import Summary
from airfed.wire import topics
from airfed.wire.endpoint import Endpoint
from airfed.wire.identity import Identity
from airfed.wire.link import Connected, Disconnected, Link, LinkEvent, Received

_ASK_EVERY_S = 1.0


def new_run_id() -> str:
    """A name for a run, such as 20260301-140000-9f3a61."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def submission_of(job: Job) -> Submission:
    """A new run of a job, with its first weights. The aggregator has no torch to make them."""
    # In a thread, because Ctrl-C in the middle of importing torch can abort the process.
    with ThreadPoolExecutor(max_workers=1) as thread:
        model = thread.submit(_initial_weights, job).result()
    return Submission(run=new_run_id(), base=tensors.sha256(model), job=job, model=model)


def _initial_weights(job: Job) -> tensors.Tensors:
    from airfed.learning.trainer import initial_weights

    return initial_weights(job)


def submit_and_follow(
    submission: Submission,
    broker: Endpoint,
    identity: Identity | None,
    on_progress: Callable[[Progress], None],
    patience_s: float = 15,
    keep_watch: Callable[[], None] = lambda: None,
) -> Summary:
    """Wait up to `patience_s` for the aggregator to take the run, and after that for the result.

    A run that has been taken goes on through any outage, so this waits them out too.
    `keep_watch` is called at least once a second, and may raise to end the wait.
    """
    events: SimpleQueue[LinkEvent] = SimpleQueue()
    give_up_s = time.monotonic() + patience_s
    taken = False
    with Link(broker, identity, [topics.PROGRESS], events.put) as link:
        while taken or time.monotonic() < give_up_s:
            keep_watch()
            match _next(events):
                case Disconnected(cause) if not taken:
                    raise BrokerError(cause)
                case Connected() | None if not link.busy:
                    link.send(topics.JOBS, Query(run=submission.run))
                case Received(_, Progress(run=submission.run) as progress):
                    status = progress.status
                    taken = status != "unknown"
                    if progress.summary:
                        return progress.summary
                    if status == "failed":
                        raise RunError(progress.reason)
                    if status == "unknown" and not link.busy:
                        link.send(topics.JOBS, submission)
                    on_progress(progress)
                case None:  # A large model is still on its way.
                    give_up_s = time.monotonic() + patience_s
        if not link.connected:
            raise BrokerError(f"the broker at {broker} did not answer; check AIRFED_BROKER_URL")
    raise BrokerError(
        f"no aggregator took the job through {broker}; "
        "check that one is running, and that AIRFED_IDENTITY is the operator's"
    )


def _next(events: SimpleQueue[LinkEvent]) -> LinkEvent | None:
    with suppress(Empty):
        return events.get(timeout=_ASK_EVERY_S)
    return None
