"""The server's side of one run. It takes an event and a time, and says what to store and send."""

from dataclasses import dataclass, field

from airfed.errors import MessageError
from airfed.federation import advancing, trail
from airfed.federation.messages import (
    Acceptance,
    Announcement,
    End,
    Hello,
    Message,
    Order,
    Refusal,
    Reply,
    RollCall,
)
from airfed.federation.open_round import Errand, OpenRound
from airfed.federation.reports import Contribution, Refused, Result, RoundReport, Traffic
from airfed.federation.roster import Member
from airfed.federation.run_state import Asked, RunState
from airfed.federation.strategies.base import Strategy
from airfed.validation import printable

_STATIONS_NAMED = 5


@dataclass
class Effects:
    """Store all of this in one transaction, then send. A recipient of None is every station."""

    state: RunState | None = None
    report: RoundReport | None = None
    contributions: list[Contribution] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    result: Result | None = None
    failure: str | None = None
    send: list[tuple[str | None, Message]] = field(default_factory=list)


class Coordinator:
    """Gathers stations, runs the rounds, and has the chosen model tested.

    Each order asks for a score of the model that it delivers, so evaluation needs no download of
    its own. Call `start` first, then `receive` for each message, and `tick` at `deadline_s`.
    Times are monotonic, and none is stored. After a result or failure, tell stations of the `End`.
    """

    def __init__(self, state: RunState, strategy: Strategy, now_s: float) -> None:
        self.state = state
        self._job = job = state.job
        self._roster = state.roster
        self._strategy = strategy
        self._invited = {name: place for place, name in enumerate(sorted(set(job.stations)))}
        self._unanswered = set(job.stations)
        self._announcement = Announcement(
            run=state.run, job=job.changed(stations=()), places=len(self._invited)
        )
        self._announcement_bytes = len(self._announcement.pack())
        self._orders: dict[tuple[str, int, int], tuple[Order, int]] = {}
        self._effects = Effects()
        self._round = OpenRound(
            now_s, now_s + (job.deadline_s if state.round else job.wait_s), now_s
        )
        for station, asked in state.asked.items():
            if station not in self._roster.declined:
                self._add_errand(station, asked, now_s)

    @property
    def deadline_s(self) -> float:
        """With a quorum in hand, stations that have all fallen silent are not waited for."""
        current = self._round
        if current.has_quorum(self._job.min_stations):
            return min(current.deadline_s, current.heard_s + self._job.silence_s)
        return current.deadline_s

    def start(self) -> Effects:
        """Each station's answer to this brings it what it lacks, also after a restart."""
        return Effects(send=[(None, RollCall())])

    def receive(self, station: str, message: Message, now_s: float) -> Effects:
        self._effects = Effects()
        if self._invited and station not in self._invited:
            return self._effects
        if station in self._round.waiting:
            self._round.heard_s = now_s
        match message:
            case Hello(busy=True):
                pass
            case Hello() | Acceptance() if self._is_ahead(message):
                # This state was restored from an earlier one, so the station must start over.
                self._send(station, End(run=self.state.run))
                self._announce(station)
            case Hello():
                self._on_hello(station, message)
            case Acceptance(run=self.state.run):
                self._on_acceptance(station, message)
            case Refusal(run=self.state.run):
                self._on_refusal(station, message, now_s)
            case Reply(run=self.state.run):
                self._on_reply(station, message, now_s)
        if self._has_heard_enough():
            self._move_on(now_s)
        return self._effects

    def tick(self, now_s: float) -> Effects:
        self._effects = Effects()
        if now_s >= self.deadline_s:
            self._move_on(now_s)
        return self._effects

    def _is_ahead(self, message: Message) -> bool:
        return message.run == self.state.run and message.round > self.state.round

    def _on_hello(self, station: str, hello: Hello) -> None:
        if hello.run == self.state.run and station in self._roster.declined:
            self._unanswered.discard(station)
        elif hello.run == self.state.run and station in self._roster.members:
            self._resume(station, hello, hello.working)
        else:
            self._announce(station)

    def _on_acceptance(self, station: str, acceptance: Acceptance) -> None:
        roster, holding = self._roster, acceptance.holding
        if station not in roster.members:
            up, down = len(acceptance.pack()), self._announcement_bytes
            roster.members[station] = Member(holding=holding, bytes_up=up, bytes_down=down)
        roster.members[station].holding = holding
        roster.declined.pop(station, None)
        self._resume(station, acceptance, working=False)

    def _resume(self, station: str, position: Message, working: bool) -> None:
        member = self._roster.members[station]
        member.present, member.holds = True, position.base
        self._roster.postponed.pop(station, None)
        self._unanswered.discard(station)
        if station not in self._round.waiting:
            return
        errand = self._round.errands[station]
        if position.round != errand.asked.round:
            errand.asked = self._asked_now()  # An earlier round's order never reached it.
        elif working:
            return
        self._order(station)

    def _on_refusal(self, station: str, refusal: Refusal, now_s: float) -> None:
        self._unanswered.discard(station)
        if refusal.for_now:
            self._roster.postponed[station] = refusal.reason
            return
        self._roster.postponed.pop(station, None)
        self._roster.declined[station] = refusal.reason
        if station in self._round.waiting:
            self._round.settle(station, now_s).problem = refusal.reason

    def _on_reply(self, station: str, reply: Reply, now_s: float) -> None:
        current, member = self._round, self._roster.members.get(station)
        if member is None:
            self._refuse(station, reply, "the station has not accepted the run")
            return
        size = len(reply.pack())
        member.present = True
        member.bytes_up += size
        errand = current.errands.get(station)
        if not errand or errand.asked.round != reply.round:
            if reply.round > member.counted:  # Else it is a mere repeat.
                self._refuse(station, reply, f"it came in round {self.state.round}")
        elif station in current.waiting:
            current.settle(station, now_s).bytes_up = size
            member.holds, member.misses = reply.base, 0
            try:
                errand.change, errand.reply = (
                    advancing.admit(self.state, self._strategy, errand.asked, reply),
                    reply,
                )
                current.accepted += 1
            except MessageError as error:
                errand.problem = printable(f"update refused: {error}")
                current.refused += 1
                self._refuse(station, reply, str(error))

    def _refuse(self, station: str, reply: Reply, reason: str) -> None:
        self._effects.refused.append(Refused(station, reply.run, reply.round, reason))

    def _has_heard_enough(self) -> bool:
        job, roster = self._job, self._roster
        if self.state.round:
            return not self._round.waiting or self._closes_early()
        if self._invited and not self._unanswered:
            return not roster.postponed or len(roster.willing()) >= job.min_stations
        enough = job.enough_stations
        return 0 < enough <= len(roster.members) and enough <= len(roster.willing())

    def _closes_early(self) -> bool:
        return self.state.goal == "train" and 0 < self._job.close_after <= self._round.accepted

    def _move_on(self, now_s: float) -> None:
        state, roster = self.state, self._roster
        has_quorum = self._round.has_quorum(self._job.min_stations)
        if state.round == 0 and len(roster.willing()) >= self._job.min_stations:
            self._open_round(now_s, {})
        elif state.round == 0:
            self._fail("accepted", roster.absentees(self._invited))
        elif not has_quorum and self._retry(now_s):
            pass
        elif state.goal == "test":
            self._finish(self._round.replies())
        elif has_quorum or state.goal == "validate":
            self._close_round(now_s)
        else:
            parts = self._round.contributions(state.round)
            problems = {part.station: part.problem for part in parts if part.problem}
            self._fail(f"sent an update in round {state.round}", roster.declined | problems)

    def _open_round(self, now_s: float, still_out: dict[str, Errand]) -> None:
        state, job, roster = self.state, self._job, self._roster
        state.round += 1
        self._round, self._orders = OpenRound(now_s, now_s + job.deadline_s, now_s), {}
        if state.goal == "train":
            for station, errand in still_out.items():
                self._round.ask(station, errand)
            self._ask(roster.sample(job, state.round, still_out), now_s)
        else:
            present = roster.present()
            self._ask(present if len(present) >= job.min_stations else roster.willing(), now_s)
        if not self._round.waiting:
            self._move_on(now_s)  # Every member has left.

    def _retry(self, now_s: float) -> bool:
        """Keep the round open and ask everyone who could still reply, unless that is no use."""
        current = self._round
        settled = current.errands.keys() - current.waiting
        others = [station for station in self._roster.willing() if station not in settled]
        if not others or current.attempt == self._job.attempts:
            return False
        current.attempt += 1
        current.deadline_s, current.heard_s = now_s + self._job.deadline_s, now_s
        self._ask(others, now_s)
        return True

    def _ask(self, stations: list[str], now_s: float) -> None:
        current, asked = self._round, self._asked_now()
        for station in stations:
            if station not in current.errands:
                self._add_errand(station, asked, now_s)
            self._order(station)
        self.state.asked = {station: errand.asked for station, errand in current.errands.items()}
        self._effects.state = self.state

    def _add_errand(self, station: str, asked: Asked, now_s: float) -> None:
        samples = self._roster.members[station].holding.samples
        self._round.ask(station, Errand(asked, samples, now_s))

    def _asked_now(self) -> Asked:
        return Asked(round=self.state.round, base=self.state.base)

    def _order(self, station: str) -> None:
        """Most stations get the same order, so each kind is built and measured once."""
        member, errand = self._roster.members[station], self._round.errands[station]
        kind = (member.holds, member.counted, errand.asked.round)
        if kind not in self._orders:
            order = _order_for(member, errand.asked, self.state)
            self._orders[kind] = order, len(order.pack())
        order, size = self._orders[kind]
        if order is not errand.order:  # A transfer that is offered again only resumes.
            errand.order = order
            member.bytes_down += size
            errand.bytes_down += size
        self._send(station, order)

    def _close_round(self, now_s: float) -> None:
        state, job, closed = self.state, self._job, self._round
        still_out = closed.hand_over() if self._closes_early() else {}
        for station in closed.waiting:
            self._roster.members[station].miss(state.round)
        advancing.track_best(state, closed.replies())
        seconds, has_time = now_s - closed.started_s, True
        if state.goal == "train":
            try:
                has_time = advancing.aggregate(state, self._strategy, closed, seconds)
            except MessageError as error:
                self._effects.failure = f"round {state.round} gave no usable model: {error}"
                return
            parts = self._effects.contributions = closed.contributions(state.round)
            self._effects.report = RoundReport.of(state.round, seconds, state.base, parts)

        is_over = state.round == job.rounds or not has_time
        stalled = state.best and 0 < job.patience <= state.best.since
        if state.goal == "validate" or stalled or (is_over and not (job.patience and state.best)):
            advancing.return_to_best(state)
            state.goal = "test"
        elif is_over:
            state.goal = "validate"
        if state.goal == "test" and not job.has_test:
            self._finish({})
        else:
            self._open_round(now_s, still_out)

    def _finish(self, replies: dict[str, Reply]) -> None:
        state, roster = self.state, self._roster
        tests = {station: reply.score for station, reply in replies.items()}
        self._effects.result = Result(
            model=state.model,
            model_round=state.model_round,
            tests=tests,
            untested=[
                name for name in roster.willing() if self._job.has_test and name not in tests
            ],
            traffic={
                station: Traffic(up=member.bytes_up, down=member.bytes_down)
                for station, member in roster.members.items()
                if member.counted
            },
            declined=roster.absentees(self._invited),
        )

    def _fail(self, what: str, problems: dict[str, str]) -> None:
        needed = self._job.min_stations
        who = "no station" if needed == 1 else f"fewer than {needed} stations"
        named = [f"{name}: {why}" for name, why in sorted(problems.items())[:_STATIONS_NAMED]]
        self._effects.failure = "\n  ".join([f"{who} {what}", *named])

    def _announce(self, station: str) -> None:
        place = self._invited.get(station, 0)
        self._send(station, self._announcement.model_copy(update={"place": place}))

    def _send(self, station: str | None, message: Message) -> None:
        self._effects.send.append((station, message))


def _order_for(member: Member, asked: Asked, state: RunState) -> Order:
    """With the least that brings the station to the model. An earlier round's only reminds it."""
    lacks = asked.round == state.round and member.holds != state.base
    steps = trail.since(state.trail, member.holds) if lacks else []
    return Order(
        run=state.run,
        round=asked.round,
        base=asked.base,
        goal=state.goal,
        counted=member.counted,
        steps=steps,
        model=state.model if lacks and not steps else {},
        instructions=state.instructions,
    )
