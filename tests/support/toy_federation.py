"""A coordinator and participants, joined by a queue that tests can meddle with.

Everything that would be stored or sent passes through bytes. In place of torch, training moves
the model halfway to the station's own optimum.
"""

from collections import deque

import numpy as np

from airfed.federation import tensors
from airfed.federation.coordinator import Coordinator
from airfed.federation.job import Job
from airfed.federation.messages import unpack_message
from airfed.federation.participant import Enrolment, Participant, Position
from airfed.federation.provenance import Holding
from airfed.federation.run_state import RunState
from airfed.federation.score import Score
from airfed.federation.work import Outcome
from airfed.learning.plugins import strategy_for

SERVER = object()
THREE = {"a": (10, [2.0, -4.0]), "b": (30, [6.0, 8.0]), "c": (60, [-1.0, 0.5])}


def final_hash(federation):
    return tensors.sha256(federation.result.model)


def vector(*values):
    return {"w": np.array(values, np.float32)}


class ToyFederation:
    """`stations` maps a name to (samples, optimum)."""

    def __init__(self, stations, /, **job):
        self.stations = stations
        self.job = Job(**{"stations": tuple(stations), "min_samples": 1} | job)
        self.now_s = 0.0
        self.in_flight = deque()
        self.working = {}
        self.silent, self.slow = set(), set()
        self.reports, self.contributions, self.trainings, self.refused = [], [], [], []
        self.models_held = []
        self.result = self.failure = None
        self.participants = {name: Participant(name) for name in stations}
        self._stored = {name: {} for name in stations}
        size = len(next(iter(stations.values()))[1])
        self._checkpoint = RunState.begin("run", self.job, vector(*[0] * size)).pack()
        self.restart_server()

    @property
    def ended(self):
        return bool(self.result or self.failure)

    def back_up_server(self):
        return self._checkpoint

    def restart_server(self, backup=None):
        self._checkpoint = backup or self._checkpoint
        state = RunState.unpack(self._checkpoint)
        self.coordinator = Coordinator(state, strategy_for(self.job), self.now_s)
        self._apply_server(self.coordinator.start())

    def restart_station(self, name):
        self.working.pop(name, None)
        stored = self._stored[name]
        records = [kind.unpack(stored[kind]) for kind in (Enrolment, Position) if kind in stored]
        self.participants[name] = Participant(name, *records)
        self.heartbeat(name)

    def wipe_station(self, name):
        self._stored[name].clear()
        self.restart_station(name)

    def heartbeat(self, name):
        self._apply_station(name, self.participants[name].hello())

    def finish_work(self, name):
        work = self.working.pop(name)
        self._apply_station(name, self.participants[name].complete(work, self.work(work)))

    def deliver(self, sender, recipient, data):
        if self.ended or sender in self.silent or recipient in self.silent:
            return
        message = unpack_message(data)
        if recipient is SERVER:
            self._apply_server(self.coordinator.receive(sender, message, self.now_s))
        else:
            self._apply_station(recipient, self.participants[recipient].receive(message))

    def run(self, until=lambda: False):
        """Deliver in order, and let time pass only when none but the slow have work in hand."""
        while not (self.ended or until()):
            if self.in_flight:
                self.deliver(*self.in_flight.popleft())
            elif ready := [name for name in self.working if name not in self.slow]:
                self.finish_work(ready[0])
            else:
                self.wait(self.coordinator.deadline_s - self.now_s)
        return self

    def wait(self, seconds):
        self.now_s += seconds
        self._apply_server(self.coordinator.tick(self.now_s))

    def run_to_round(self, number):
        return self.run(until=lambda: self.coordinator.state.round >= number)

    def work(self, work):
        model, optimum = work.model["w"], np.array(self.stations[work.station][1], np.float32)
        score = Score(count=1, error_sum=self.error(work))
        if work.goal != "train":
            return Outcome(score=score, compute_s=1)
        self.trainings.append((work.station, work.round))
        return Outcome(score=score, compute_s=1, loss=1, model={"w": (model + optimum) / 2})

    def error(self, work):
        return float(np.square(work.model["w"] - self.stations[work.station][1]).sum())

    def _apply_server(self, effects):
        if effects.state:
            self._checkpoint = effects.state.pack()
        if effects.report:
            self.reports.append(effects.report)
            self.contributions.append({part.station: part for part in effects.contributions})
        self.refused += effects.refused
        self.result, self.failure = effects.result, effects.failure
        for recipient, message in effects.send:
            for name in [recipient] if recipient else self.stations:
                self.in_flight.append((SERVER, name, message.pack()))

    def _apply_station(self, name, effects):
        participant = self.participants[name]
        for record in (effects.enrolment, effects.position):
            if record:
                self._stored[name][type(record)] = record.pack()
        self.in_flight.extend((name, SERVER, message.pack()) for message in effects.send)
        if effects.freeze:
            self._apply_station(
                name,
                participant.accept(effects.freeze, {}, Holding(samples=self.stations[name][0])),
            )
        if work := effects.work:
            self.working[name] = work
            self.models_held.append((work.round, work.goal, tensors.sha256(work.model)))
