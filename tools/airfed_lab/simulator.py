"""Runs a job in one process, through the same coordinator, participants, codec and trainer.

Time is virtual. Stations work side by side, each taking as long as its work took here, and links
take no time.
"""

import heapq
import itertools
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from airfed.clock import HOUR_S
from airfed.errors import RunError, TrainingError
from airfed.federation import coordinator, participant
from airfed.federation.job import Job
from airfed.federation.messages import Message, Progress
from airfed.federation.reports import RoundReport, Summary, summarise
from airfed.federation.run_state import RunState
from airfed.federation.work import Work
from airfed.learning.enrolling import answer
from airfed.learning.plugins import strategy_for
from airfed.learning.trainer import Network, Trainer
from airfed.store.database import Database
from airfed.store.opening import open_database
from airfed_lab.importer.past import Past
from airfed_lab.importer.storing import store_past
from airfed_lab.submitting import new_run_id


class _Station:
    """A participant whose effects are carried out at once, with nothing stored."""

    def __init__(self, name: str, database: Database, network: Network) -> None:
        self._participant = participant.Participant(name)
        self._database = database
        self._network = network
        self._trainer: Trainer | None = None

    def receive(self, message: Message) -> tuple[list[Message], float]:
        """What the station says in return, and how many seconds it works first."""
        effects = self._participant.receive(message)
        if effects.freeze:
            effects = answer(self._participant, effects.freeze, self._database)
        return self._do(effects.work) if effects.work else (effects.send, 0.0)

    def _do(self, work: Work) -> tuple[list[Message], float]:
        assert self._participant.enrolment is not None
        self._trainer = self._trainer or Trainer(self._network, self._participant.enrolment.data)
        try:
            outcome = self._trainer.do(work)
        except TrainingError as error:
            return self._participant.abandon(work, str(error)).send, 0.0
        return self._participant.complete(work, outcome).send, outcome.compute_s


def simulate(
    job: Job, fleet: Sequence[Past], on_progress: Callable[[Progress], None] = lambda _: None
) -> Summary:
    """Run `job` on stations with the given pasts."""
    network = Network(job)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="airfed-")))
        stations = {}
        for number, past in enumerate(fleet):
            # Through a real database, so that hours and windows are made by a station's own code.
            path = folder / f"{number}.db"
            store_past(path, past, now_s=past.readings.index[-1] + HOUR_S)
            database = stack.enter_context(open_database(path, "station"))
            stations[past.station] = _Station(past.station, database, network)
        return _run(
            RunState.begin(new_run_id(), job, network.weights()), network, stations, on_progress
        )


def _run(
    state: RunState,
    network: Network,
    stations: dict[str, _Station],
    on_progress: Callable[[Progress], None],
) -> Summary:
    now_s = 0.0
    server = coordinator.Coordinator(state, strategy_for(state.job), now_s)
    arrivals: list[tuple[float, int, str, Message]] = []
    free_s = dict.fromkeys(stations, now_s)
    tie_breaker = itertools.count()
    reports: list[RoundReport] = []
    effects = server.start()
    while not effects.result:
        if effects.failure:
            raise RunError(effects.failure)
        if effects.report:
            reports.append(effects.report)
            on_progress(Progress(run=state.run, status="running").after(effects.report))
        for recipient, message in effects.send:
            for name in [recipient] if recipient else stations:
                answers, busy_s = stations[name].receive(message)
                free_s[name] = max(free_s[name], now_s) + busy_s
                for said in answers:
                    heapq.heappush(arrivals, (free_s[name], next(tie_breaker), name, said))
        if arrivals and arrivals[0][0] <= server.deadline_s:
            now_s, _, name, message = heapq.heappop(arrivals)
            effects = server.receive(name, message, now_s)
        else:
            now_s = server.deadline_s
            effects = server.tick(now_s)
    return summarise(state.run, state.job, effects.result, reports, network.task.metrics)
