"""The round in progress: who was asked, and what has come back.

None of this is stored. Stations keep their replies and send them again when asked.
"""

from dataclasses import dataclass, field

from airfed.federation.messages import Reply
from airfed.federation.reports import Contribution
from airfed.federation.tensors import Tensors


@dataclass
class Errand:
    """One station's share of the round."""

    samples: int
    asked_s: float
    reply: Reply | None = None
    change: Tensors = field(default_factory=dict)
    problem: str | None = None
    working_s: float | None = None
    bytes_up: int = 0
    bytes_down: int = 0

    def contribution(self, station: str) -> Contribution:
        known = Contribution(
            station=station,
            problem=None if self.reply else self.problem or "no reply before the deadline",
            samples=self.samples,
            working_s=self.working_s,
            bytes_up=self.bytes_up,
            bytes_down=self.bytes_down,
        )
        if self.reply is None:
            return known
        reply = self.reply
        return known.model_copy(
            update={"loss": reply.loss, "validation": reply.score, "compute_s": reply.compute_s}
        )


@dataclass
class OpenRound:
    """`waiting` holds the stations that have neither replied nor failed."""

    started_s: float
    deadline_s: float
    attempt: int = 1
    errands: dict[str, Errand] = field(default_factory=dict)
    waiting: set[str] = field(default_factory=set)

    def ask(self, station: str, samples: int, now_s: float) -> None:
        self.errands[station] = Errand(samples, now_s)
        self.waiting.add(station)

    def settle(self, station: str, now_s: float) -> Errand:
        self.waiting.remove(station)
        errand = self.errands[station]
        errand.working_s = now_s - errand.asked_s
        return errand

    def replies(self) -> dict[str, Reply]:
        # Sorted by station, because float sums depend on order.
        return {name: errand.reply for name, errand in sorted(self.errands.items()) if errand.reply}

    def contributions(self) -> list[Contribution]:
        return [errand.contribution(name) for name, errand in sorted(self.errands.items())]

    def problems(self) -> dict[str, str]:
        return {part.station: part.problem for part in self.contributions() if part.problem}
