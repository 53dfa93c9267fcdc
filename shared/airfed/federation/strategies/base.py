"""The interface that every strategy implements."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from airfed.federation.job import Job
from airfed.federation.record import Bundle
from airfed.federation.tensors import Tensors


class Fitted(NamedTuple):
    """Weights after local training, and the mean loss on the way there."""

    model: Tensors
    loss: float


class LocalData(Protocol):
    """A station's training examples. torch stays behind this, so strategies need not import it."""

    def fit(self, model: Tensors) -> Fitted:
        """Do this round's local work, starting from `model`."""
        ...


class Trained(NamedTuple):
    """What the station's half returns. The state counts only once the update is accepted."""

    model: Tensors
    loss: float
    extras: Bundle
    state: Bundle


class Update(NamedTuple):
    """One station's work, as the server's half sees it."""

    station: str
    samples: int
    change: Tensors
    extras: Bundle


class Aggregated(NamedTuple):
    """What the server's half returns. The instructions go to every station in the next round."""

    model: Tensors
    state: Bundle
    instructions: Bundle


class Strategy(ABC):
    """Both halves are pure: whatever must outlive a call goes in the returned state."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def aggregate(self, model: Tensors, state: Bundle, updates: list[Update]) -> Aggregated:
        """The server's half. Updates come sorted by station, and there is at least one."""

    @abstractmethod
    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        """The station's half, which runs in the worker."""
