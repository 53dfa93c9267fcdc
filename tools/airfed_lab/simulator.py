"""Runs a job in one process, through the same coordinator, participants, codec and trainer.

Time is virtual. Stations work side by side, each taking as long as its work took here, and links
take no time.
"""

import heapq
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from airfed.errors import RunError, TrainingError
from airfed.federation import coordinator, participant
from airfed.federation.job import Job
from airfed.federation.messages import HELLO_EVERY_S, Hello, Message, Progress
from airfed.federation.reports import Contribution, Result, RoundReport
from airfed.federation.run_state import RunState
from airfed.federation.tensors import Tensors
from airfed.federation.work import Work
from airfed.jobs import new_run_id
from airfed.learning.plugins import strategy_for
from airfed.learning.trainer import Network, Trainer, initial_weights

OnProgress = Callable[[Progress], None]


class Run(NamedTuple):
    """A finished run. `contributions` has a list for each of `reports`."""

    name: str
    result: Result
    reports: list[RoundReport]
    contributions: list[list[Contribution]]


class _Station:
    """A participant whose effects are carried out at once, with nothing stored."""

    def __init__(self, name: str, data: Sequence[Tensors], network: Network) -> None:
        self._participant = participant.Participant(name)
        self._trainer = Trainer(network, *data)
        self._samples = sum(map(network.task.samples, data))

    def receive(self, message: Message) -> tuple[list[Message], float]:
        """What the station says in return, and how many seconds it works first."""
        effects = self._participant.receive(message)
        if effects.freeze:
            effects = self._participant.accept(effects.freeze, {}, self._samples)
        return self._do(effects.work) if effects.work else (effects.send, 0.0)

    def _do(self, work: Work) -> tuple[list[Message], float]:
        try:
            outcome = self._trainer.do(work)
        except TrainingError as error:
            return self._participant.abandon(work, str(error)).send, 0.0
        return self._participant.complete(work, outcome).send, outcome.compute_s


def run(job: Job, holdings: Mapping[str, Sequence[Tensors]], on_progress: OnProgress) -> Run:
    """Each station holds frozen data: its own, or in central training everyone's."""
    network = Network(job)
    stations = {name: _Station(name, data, network) for name, data in holdings.items()}
    state, now_s = RunState.begin(new_run_id(time.time()), job, initial_weights(job)), 0.0
    server = coordinator.Coordinator(state, strategy_for(job), now_s)
    arrivals: list[tuple[float, int, str, Message]] = []
    free_s = dict.fromkeys(stations, now_s)
    tie_breaker = itertools.count()
    reports: list[RoundReport] = []
    contributions = []
    effects = server.start()
    while True:
        if effects.failure:
            raise RunError(effects.failure)
        if effects.report:
            reports.append(effects.report)
            contributions.append(effects.contributions)
            on_progress(Progress(run=state.run, status="running").after(effects.report))
        if effects.result:
            return Run(state.run, effects.result, reports, contributions)
        for recipient, message in effects.send:
            for name in [recipient] if recipient else stations:
                answers, busy_s = stations[name].receive(message)
                free_s[name] = max(free_s[name], now_s) + busy_s
                for beat_s in range(HELLO_EVERY_S, int(busy_s), HELLO_EVERY_S):
                    alive = (free_s[name] - beat_s, next(tie_breaker), name, Hello(busy=True))
                    heapq.heappush(arrivals, alive)
                for said in answers:
                    heapq.heappush(arrivals, (free_s[name], next(tie_breaker), name, said))
        if arrivals and arrivals[0][0] <= server.deadline_s:
            now_s, _, name, message = heapq.heappop(arrivals)
            effects = server.receive(name, message, now_s)
        else:
            now_s = server.deadline_s
            effects = server.tick(now_s)
