"""Keeps the fleet learning with no operator."""

from sqlalchemy import Connection

from airfed.clock import Clock
from airfed.errors import InputError
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.run_state import RunState
from airfed.jobs import new_run_id
from airfed.learning.model_file import pretrained
from airfed.store.aggregator import runs

# After a power cut, the server is back before its stations are.
_SETTLING_S = 600
# A failed run is tried again sooner, and so at another time of day.
_RETRY_SHARE = 1 / 7


class Schedule:
    """Each run goes on from the last published model of its kind, and keeps no test.

    If the last run found its first weights worse than the task's reference, this one starts over.
    """

    def __init__(self, job: Job, every_s: float, clock: Clock) -> None:
        if (first_weights := pretrained(job)) is None:
            raise InputError(
                "AIRFED_SCHEDULED_JOB needs init=starter or a model file, "
                "since the aggregator has no torch to make random weights"
            )
        self._job = job.changed(test_fraction=0, test_from=None)
        self._first_weights = first_weights
        self._every_s = every_s
        self._clock = clock
        self._settled_s = clock.monotonic() + min(_SETTLING_S, every_s)

    def due(self, connection: Connection) -> RunState | None:
        """The next run, if it is time. A last run in the future was dated by a wrong clock."""
        if self._clock.monotonic() < self._settled_s:
            return None
        now_s, last = self._clock.time(), runs.last_scheduled(connection)
        if last and abs(now_s - last.time_s) < self._every_s * (_RETRY_SHARE if last.failed else 1):
            return None
        # A seed of its own, so that sampling does not draw the same stations every day.
        job, weights = self._job.changed(seed=self._job.seed ^ int(now_s)), self._first_weights
        if last and last.began_badly:
            return RunState.begin(new_run_id(now_s), job, weights)
        for publication in runs.publications(connection):
            is_same = (publication.job.task, publication.job.model) == (job.task, job.model)
            if is_same and tensors.same_layout(publication.model, weights):
                job, weights = job.changed(init=f"run {publication.run}"), publication.model
                break
        return RunState.begin(new_run_id(now_s), job, weights)
