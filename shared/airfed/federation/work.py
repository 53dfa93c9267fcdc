"""What a participant asks of its trainer, and what it gets back."""

from typing import Literal, Self

from airfed.federation.messages import Goal
from airfed.federation.record import Bundle, Record
from airfed.federation.reports import Usage
from airfed.federation.score import Score
from airfed.federation.tensors import Tensors


class Work(Record):
    """With the job and the frozen data, this is all that decides the outcome."""

    kind: Literal["work"] = "work"
    run: str
    station: str
    round: int
    goal: Goal
    model: Tensors
    state: Bundle
    instructions: Bundle


class Outcome(Record):
    """The score is of the model as it was given. Only training sets `loss` and what follows."""

    kind: Literal["outcome"] = "outcome"
    score: Score
    compute_s: float
    usage: Usage = Usage()
    loss: float | None = None
    model: Tensors = {}
    extras: Bundle = Bundle()
    state: Bundle = Bundle()

    def having_used(self, **figures: float | None) -> Self:
        """With more of its `usage` filled in."""
        return self.model_copy(update={"usage": self.usage.model_copy(update=figures)})
