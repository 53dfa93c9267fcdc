"""A task is a learning problem: its data, its models, its loss and its score."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Literal, NamedTuple

from airfed.federation.job import Job
from airfed.federation.reports import Metrics
from airfed.federation.score import Score
from airfed.federation.tensors import Array, Tensors

if TYPE_CHECKING:
    import torch

    from airfed.store.database import Database

Split = Literal["train", "validation", "test"]


class Examples(NamedTuple):
    """A network's inputs, the targets of its loss, and whatever else scoring needs."""

    inputs: Array
    targets: Array
    context: Tensors


class Task(ABC):
    """Services load tasks too, so `network` and `loss` must import torch only when called."""

    models: Collection[str]

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def freeze(self, station: "Database") -> Tensors:
        """A copy of all the data that this station will use in the run."""

    @abstractmethod
    def examples(self, data: Tensors, split: Split) -> Examples:
        """One split of the frozen data, ready for the network."""

    def samples(self, data: Tensors) -> int:
        """The number of training examples. Override this if they are costly to build."""
        return len(self.examples(data, "train").inputs)

    @abstractmethod
    def network(self) -> "torch.nn.Module":
        """The job's model, with fresh weights."""

    @abstractmethod
    def loss(self, outputs: "torch.Tensor", targets: "torch.Tensor") -> "torch.Tensor":
        """The mean loss of a batch."""

    @abstractmethod
    def score(self, outputs: Array, examples: Examples) -> Score:
        """Error sums in the units that users care about."""

    @abstractmethod
    def metrics(self, score: Score) -> Metrics:
        """A score as the named figures of a run's summary."""
