"""Runs the queued jobs one at a time, carrying out each coordinator's effects."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection

from airfed.clock import Clock
from airfed.errors import InputError, StoreError
from airfed.federation import tensors
from airfed.federation.coordinator import Coordinator, Effects
from airfed.federation.messages import End, Hello, Message, Progress, Query, RollCall, Submission
from airfed.federation.reports import summarise
from airfed.federation.run_state import RunState
from airfed.learning.plugins import check_installed, strategy_for, task_for
from airfed.store.aggregator import rounds, runs
from airfed.store.database import Database
from airfed.wire import topics

log = logging.getLogger(__name__)


class Aggregator:
    """Everything is stored before it is sent, so a restart loses nothing that was promised."""

    def __init__(
        self, database: Database, send: Callable[[str, Message], None], clock: Clock
    ) -> None:
        self._database = database
        self._send = send
        self._clock = clock
        self._coordinator: Coordinator | None = None
        with database.read() as connection:
            self._publication = runs.latest_publication(connection)

    @property
    def deadline_s(self) -> float:
        """The monotonic time at which to call `tick`."""
        return self._coordinator.deadline_s if self._coordinator else float("inf")

    def connected(self) -> None:
        """Take up the oldest unfinished run afresh, and ask where every station stands."""
        self._start_next_run()
        self._send(topics.EVERYONE, RollCall())

    def disconnected(self) -> None:
        """Put the run down, so that stations are not blamed for the broker's absence."""
        self._coordinator = None

    def tick(self) -> None:
        self._step(Coordinator.tick)

    def receive(self, topic: str, message: Message) -> None:
        if station := topics.sender_of(topic):
            self._from_station(station, message)
        elif topic == topics.JOBS and isinstance(message, Submission):
            self._submit(message)
        elif topic == topics.JOBS and isinstance(message, Query):
            self._report(message.run)

    def _from_station(self, station: str, message: Message) -> None:
        coordinator, publication = self._coordinator, self._publication
        if message.run and not (coordinator and message.run == coordinator.state.run):
            self._send(topics.down(station), End(run=message.run))
        if isinstance(message, Hello) and publication and message.publication != publication.run:
            self._send(topics.down(station), publication)
        self._step(lambda coordinator, now_s: coordinator.receive(station, message, now_s))

    def _step(self, event: Callable[[Coordinator, float], Effects]) -> None:
        if (coordinator := self._coordinator) is None:
            return
        try:
            self._apply(coordinator.state, event(coordinator, self._clock.monotonic()))
        except StoreError:
            raise
        except Exception as error:
            # A strategy or task would fail the same way after every restart, and block the queue.
            log.exception("run %s cannot go on", coordinator.state.run)
            self._apply(coordinator.state, Effects(failure=f"on the aggregator: {error!r}"))

    def _submit(self, submission: Submission) -> None:
        if not (submission.run and submission.model and tensors.all_finite(submission.model)):
            reason = "a submission needs a run id and finite first weights"
            self._send(
                topics.PROGRESS, Progress(run=submission.run, status="failed", reason=reason)
            )
            return
        state = RunState.begin(submission.run, submission.job, submission.model)
        with self._database.write() as connection:
            runs.enqueue(connection, state, self._clock.time())
        if self._coordinator is None:
            self._start_next_run()
        self._report(submission.run)

    def _start_next_run(self) -> None:
        self._coordinator = None
        with self._database.write() as connection:
            state = runs.take_next(connection)
        if state is None:
            return
        try:
            check_installed(state.job)
        except InputError as error:
            self._apply(state, Effects(failure=f"on the aggregator, {error}"))
            return
        log.info("run %s of %s: at round %d", state.run, state.job.name, state.round)
        self._coordinator = Coordinator(state, strategy_for(state.job), self._clock.monotonic())
        self._apply(state, self._coordinator.start())

    def _apply(self, state: RunState, effects: Effects) -> None:
        ended = effects.result or effects.failure
        if effects.state or ended:
            with self._database.write() as connection:
                self._store(connection, state, effects)
        for station, message in effects.send:
            self._send(topics.down(station) if station else topics.EVERYONE, message)
        if ended:
            self._conclude(state, effects.failure)
        elif effects.report:
            progress = Progress(run=state.run, status="running").after(effects.report)
            self._send(topics.PROGRESS, progress)

    def _store(self, connection: Connection, state: RunState, effects: Effects) -> None:
        if effects.report:
            time_s = self._clock.time()
            rounds.add(connection, state.run, effects.report, effects.contributions, time_s)
        if effects.result:
            reports, metrics = rounds.of_run(connection, state.run), task_for(state.job).metrics
            summary = summarise(state.run, state.job, effects.result, reports, metrics)
            # Round 0 is the first weights, which no round managed to improve on.
            publish = state.job.publish and summary.model_round > 0
            runs.finish(connection, summary, effects.result.model, publish)
        elif effects.failure:
            runs.fail(connection, state.run, effects.failure)
        else:
            runs.checkpoint(connection, state)

    def _conclude(self, state: RunState, failure: str | None) -> None:
        log.info("run %s %s", state.run, f"failed: {failure}" if failure else "finished")
        with self._database.read() as connection:
            self._publication = runs.latest_publication(connection)
        if self._publication and self._publication.run == state.run:
            self._send(topics.EVERYONE, self._publication)
        self._report(state.run)
        self._start_next_run()

    def _report(self, run: str) -> None:
        with self._database.read() as connection:
            progress = runs.progress(connection, run)
        self._send(topics.PROGRESS, progress)
