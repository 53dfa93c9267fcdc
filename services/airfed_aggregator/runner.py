"""Runs the queued jobs one at a time, carrying out each coordinator's effects."""

import logging
import math
from collections.abc import Callable

from sqlalchemy import Connection

from airfed.clock import Clock
from airfed.errors import InputError, StoreError
from airfed.federation.coordinator import Coordinator, Effects
from airfed.federation.messages import End, Message, Progress, RollCall
from airfed.federation.provenance import Provenance
from airfed.federation.reports import Refused, summarise
from airfed.federation.run_state import RunState
from airfed.learning.plugins import check_installed, strategy_for, task_for, versions
from airfed.store.aggregator import Store, rounds, runs

log = logging.getLogger(__name__)


class Runner:
    """Everything is stored before it is sent, so a restart loses nothing that was promised.

    A run's clock stands still while it is paused, so that stations are not blamed for the broker's
    absence. It starts paused.
    """

    def __init__(
        self,
        store: Store,
        clock: Clock,
        send: Callable[[str | None, Message], None],
        report: Callable[[Progress], None],
        refuse: Callable[[Refused], None],
    ) -> None:
        self._store = store
        self._clock = clock
        self._send = send
        self._report = report
        self._refuse = refuse
        self._coordinator: Coordinator | None = None
        self._paused_at_s: float | None = clock.monotonic()
        self._paused_for_s = 0.0
        with store.read() as connection:
            self.publication = next(runs.publications(connection), None)

    @property
    def run(self) -> str | None:
        return self._coordinator.state.run if self._coordinator else None

    @property
    def is_idle(self) -> bool:
        return self._coordinator is None and self._paused_at_s is None

    @property
    def deadline_s(self) -> float:
        """The monotonic time at which to call `tick`."""
        if self._coordinator is None or self._paused_at_s is not None:
            return math.inf
        return self._coordinator.deadline_s + self._paused_for_s

    def pause(self) -> None:
        if self._paused_at_s is None:
            self._paused_at_s = self._clock.monotonic()

    def resume(self) -> None:
        if self._paused_at_s is not None:
            self._paused_for_s += self._clock.monotonic() - self._paused_at_s
        self._paused_at_s = None
        if self._coordinator is None:
            self._start_next_run()
        else:
            self._send(None, RollCall())

    def tick(self) -> None:
        if self._clock.monotonic() >= self.deadline_s:
            self._step(Coordinator.tick)

    def receive(self, station: str, message: Message) -> None:
        self._step(lambda coordinator, now_s: coordinator.receive(station, message, now_s))

    def enqueue(self, state: RunState, *, scheduled: bool) -> None:
        with self._store.write() as connection:
            runs.enqueue(connection, state, self._clock.time(), scheduled=scheduled)
        if self.is_idle:
            self._start_next_run()

    def cancel(self, run: str) -> None:
        state = self._coordinator.state if self._coordinator and self.run == run else None
        with self._store.write() as connection:
            left = (state.reached, _provenance(state)) if state else (None, None)
            runs.cut_short(connection, run, "cancelled", None, *left)
        if state:
            self._conclude(run, "was cancelled")

    def _now_s(self) -> float:
        return self._clock.monotonic() - self._paused_for_s

    def _step(self, event: Callable[[Coordinator, float], Effects]) -> None:
        if (coordinator := self._coordinator) is None:
            return
        try:
            self._apply(coordinator.state, event(coordinator, self._now_s()))
        except StoreError:
            raise
        except Exception as error:
            # A strategy or task would fail the same way after every restart, and block the queue.
            log.exception("run %s cannot go on", coordinator.state.run)
            self._apply(coordinator.state, Effects(failure=f"on the aggregator: {error!r}"))

    def _start_next_run(self) -> None:
        """Either way there is a roll call, whose answers also fetch the latest publication."""
        self._coordinator = None
        with self._store.write() as connection:
            state = runs.take_next(connection)
        if state is None:
            self._send(None, RollCall())
            return
        try:
            check_installed(state.job)
        except InputError as error:
            self._apply(state, Effects(failure=f"on the aggregator, {error}"))
            return
        log.info("run %s of %s: at round %d", state.run, state.job.name, state.round)
        self._coordinator = Coordinator(state, strategy_for(state.job), self._now_s())
        self._apply(state, self._coordinator.start())

    def _apply(self, state: RunState, effects: Effects) -> None:
        ended = effects.result or effects.failure
        for refused in effects.refused:
            self._refuse(refused)
        if effects.state or ended:
            with self._store.write() as connection:
                self._save(connection, state, effects)
        for station, message in effects.send:
            self._send(station, message)
        if ended:
            self._conclude(state.run, f"failed: {effects.failure}" if effects.failure else "ended")
        elif effects.report:
            running = Progress(run=state.run, status="running", most_rounds=state.job.rounds)
            self._report(running.after(effects.report))

    def _save(self, connection: Connection, state: RunState, effects: Effects) -> None:
        if effects.report:
            time_s = self._clock.time()
            rounds.add(connection, state.run, effects.report, effects.contributions, time_s)
        if effects.result:
            reports, metrics = rounds.of_run(connection, state.run), task_for(state.job).metrics
            summary = summarise(state.run, state.job, effects.result, reports, metrics)
            # Round 0 is the first weights, which no round managed to improve on.
            publish = state.job.publish and summary.model_round > 0
            runs.finish(connection, summary, effects.result.model, _provenance(state), publish)
        elif effects.failure:
            left = state.reached, _provenance(state)
            runs.cut_short(connection, state.run, "failed", effects.failure, *left)
        else:
            runs.checkpoint(connection, state)

    def _conclude(self, run: str, how: str) -> None:
        log.info("run %s %s", run, how)
        self._send(None, End(run=run))
        with self._store.read() as connection:
            self.publication = next(runs.publications(connection), None)
            progress = runs.progress(connection, run)
        self._report(progress)
        self._start_next_run()


def _provenance(state: RunState) -> Provenance:
    return Provenance(versions=versions(), stations=state.roster.holdings())
