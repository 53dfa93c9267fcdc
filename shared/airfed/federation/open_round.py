"""The round in progress: who was asked, and what has come back.

Only who was asked is stored. Stations keep their replies and send them again when asked.
"""

from dataclasses import dataclass, field

from airfed.federation.messages import Order, Reply
from airfed.federation.reports import Contribution
from airfed.federation.run_state import Asked
from airfed.federation.tensors import Tensors


@dataclass
class Errand:
    """One station's share of the round."""

    asked: Asked
    samples: int
    asked_s: float
    order: Order | None = None
    reply: Reply | None = None
    change: Tensors = field(default_factory=dict)
    problem: str | None = None
    working_s: float | None = None
    bytes_up: int = 0
    bytes_down: int = 0

    def contribution(self, station: str, round_number: int) -> Contribution:
        reply = self.reply
        said = reply and {
            "loss": reply.loss,
            "validation": reply.score,
            "compute_s": reply.compute_s,
            "usage": reply.usage,
        }
        return Contribution(
            station=station,
            problem=None if reply else self.problem or "no reply before the deadline",
            samples=self.samples,
            staleness=round_number - self.asked.round,
            working_s=self.working_s,
            bytes_up=self.bytes_up,
            bytes_down=self.bytes_down,
            **said or {},
        )


@dataclass
class OpenRound:
    """`waiting` have neither replied nor failed, and `heard_s` is when one of them last spoke."""

    started_s: float
    deadline_s: float
    heard_s: float
    attempt: int = 1
    accepted: int = 0
    refused: int = 0
    errands: dict[str, Errand] = field(default_factory=dict)
    waiting: set[str] = field(default_factory=set)

    def ask(self, station: str, errand: Errand) -> None:
        self.errands[station] = errand
        self.waiting.add(station)

    def settle(self, station: str, now_s: float) -> Errand:
        self.waiting.remove(station)
        errand = self.errands[station]
        errand.working_s = now_s - errand.asked_s
        return errand

    def hand_over(self) -> dict[str, Errand]:
        """Give up the errands that are still out, for the next round to take on."""
        errands = {station: self.errands.pop(station) for station in sorted(self.waiting)}
        self.waiting.clear()
        return errands

    def has_quorum(self, min_stations: int) -> bool:
        """A refused update counts towards it, so that one cannot stop a round."""
        return self.accepted > 0 and self.accepted + self.refused >= min_stations

    def replies(self) -> dict[str, Reply]:
        # Sorted by station, because float sums depend on order.
        return {name: errand.reply for name, errand in sorted(self.errands.items()) if errand.reply}

    def contributions(self, number: int) -> list[Contribution]:
        return [errand.contribution(name, number) for name, errand in sorted(self.errands.items())]
