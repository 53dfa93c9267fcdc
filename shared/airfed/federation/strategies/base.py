"""The interface that every strategy implements."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from airfed.federation import tensors
from airfed.federation.plugin import Plugin
from airfed.federation.record import Bundle
from airfed.federation.tensors import Tensors

# From the weights before a local step, which it must not keep, to a term for that step's gradient.
Nudge = Callable[[Tensors], Tensors]

PLAIN_SGD: Mapping[str, object] = {"optimizer": "sgd", "momentum": 0}
_EMPTY = Bundle.model_construct()


class Fitted(NamedTuple):
    """Weights after local training, and the mean loss on the way there."""

    model: Tensors
    loss: float
    steps: int


class Slope(NamedTuple):
    """The mean loss at some weights, and its gradient."""

    loss: float
    gradient: Tensors


class LocalData(Protocol):
    """A station's training examples. torch stays behind this, so strategies need not import it."""

    @property
    def rate(self) -> float:
        """This station's learning rate in this round."""

    @property
    def work_done(self) -> float:
        """All of this round's work so far, validation included, in steps' worth."""

    def fit(self, model: Tensors, nudge: Nudge | None = None, steps: int = 0) -> Fitted:
        """Do the job's local work, or else `steps` steps, starting from `model`."""

    def slope(self, model: Tensors, examples: int = 0) -> Slope:
        """On all examples, or else on so many, which are the same ones in every round."""


class Trained(NamedTuple):
    """What the station's half returns. The state counts only once the update is accepted."""

    model: Tensors
    loss: float
    extras: Bundle = _EMPTY
    state: Bundle = _EMPTY


class Update(NamedTuple):
    """One station's work, as the server's half sees it."""

    station: str
    samples: int
    change: Tensors
    extras: Bundle = _EMPTY
    compute_s: float = 0


class Round(NamedTuple):
    """The round that has closed. `samples` covers every station in the run, asked or not."""

    number: int
    seconds: float
    spent_s: float
    samples: Mapping[str, int]


class Aggregated(NamedTuple):
    """What the server's half returns. The instructions go to every station in the next round.

    With `keep`, the run ends with the model that this round began with, unless a later one is
    kept. `next_s` is how much of `budget_s` the next round needs, if not as much as this one.
    """

    model: Tensors
    state: Bundle = _EMPTY
    instructions: Bundle = _EMPTY
    keep: bool = False
    next_s: float | None = None


class Strategy(Plugin):
    """It is FedAvg until a method is overridden.

    All are pure: whatever must outlive a call goes in the returned state. Updates come sorted by
    station, and there is at least one.
    """

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        """The station's half, which runs in the worker."""
        fitted = data.fit(model)
        return Trained(fitted.model, fitted.loss)

    def accepts(self, model: Tensors, extras: Bundle) -> bool:
        """Whether `aggregate` can use an update's extras. If not, that update alone is refused."""
        return True

    def combine(self, updates: Sequence[Update]) -> Tensors:
        """One change from many. It serves the model's buffers too."""
        return tensors.mean([one.change for one in updates], [one.samples for one in updates])

    def aggregate(
        self, model: Tensors, state: Bundle, updates: Sequence[Update], closed: Round
    ) -> Aggregated:
        """The server's half."""
        return Aggregated(tensors.add(model, self.combine(updates)))
