"""All that a coordinator must remember to carry a run on after a restart."""

from pydantic import ConfigDict

from airfed.federation.best import Best
from airfed.federation.job import Job
from airfed.federation.messages import Goal, Step
from airfed.federation.record import Bundle, Record
from airfed.federation.roster import Roster
from airfed.federation.tensors import Tensors, sha256


class Asked(Record):
    """The order that a station owes a reply to."""

    round: int
    base: str


class RunState(Record):
    """Round 0 is the wait for stations. Validation and test orders take round numbers too."""

    model_config = ConfigDict(frozen=False)

    run: str
    job: Job
    round: int = 0
    goal: Goal = "train"
    asked: dict[str, Asked] = {}
    roster: Roster

    model: Tensors
    model_round: int = 0
    base: str
    trail: list[Step] = []
    carry: Tensors = {}
    best: Best | None = None
    usual_length: float | None = None
    spent_s: float = 0

    strategy_state: Bundle = Bundle()
    instructions: Bundle = Bundle()

    @classmethod
    def begin(cls, run: str, job: Job, model: Tensors) -> RunState:
        return cls(run=run, job=job, model=model, base=sha256(model), roster=Roster())

    @property
    def reached(self) -> Tensors | None:
        """The best model that training has made so far, or else the latest."""
        if self.best and self.best.round:
            return self.best.model
        return self.model if self.model_round else None
