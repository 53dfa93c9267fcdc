"""A task is a learning problem: its data, its models, its loss and its score."""

import os
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from airfed.federation.plugin import Plugin
from airfed.federation.reports import Metrics
from airfed.federation.score import Score
from airfed.federation.tensors import Array, Tensors, sha256

if TYPE_CHECKING:
    import torch

    from airfed.store.database import Database

DATASET_VARIABLE = "AIRFED_DATASET_DIR"
_DATES = ("data_from", "data_until", "test_from")

Split = Literal["train", "validation", "test"]
# A network with its weights: from a batch of inputs to its outputs.
Outputs = Callable[[Array], Array]


class Examples(NamedTuple):
    """A network's inputs, the targets of its loss, and whatever else scoring needs."""

    inputs: Array
    targets: Array
    context: Tensors

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        inputs, targets, contexts = zip(*parts, strict=True)
        context = {name: np.concatenate([one[name] for one in contexts]) for name in contexts[0]}
        return cls(np.concatenate(inputs), np.concatenate(targets), context)

    def taken(self, rows: Array) -> Examples:
        context = {name: array[rows] for name, array in self.context.items()}
        return Examples(self.inputs[rows], self.targets[rows], context)


class Task(Plugin):
    """Subclass `StationTask` or `DealtTask`, which differ in where the data comes from.

    Services load tasks too, so `network` and `loss` must import torch only when called.
    """

    models: ClassVar[Collection[str]]
    starter_file: ClassVar[Path | None] = None
    # Stations can check and use only the built-in forecasting models.
    requires: ClassVar[Mapping[str, object]] = {"publish": False, "guarded_test": False}

    @abstractmethod
    def examples(self, data: Tensors, split: Split) -> Examples:
        """One split of the frozen data, ready for the network."""

    def samples(self, data: Tensors) -> int:
        """The number of training examples. Override this if they are costly to build."""
        return len(self.examples(data, "train").inputs)

    def fingerprint(self, data: Tensors) -> str:
        """A hash that is the same wherever the same data is used."""
        return sha256(data)

    def input_names(self) -> list[str]:
        """Stored with a model's weights, which are refused if the names ever differ."""
        return []

    @abstractmethod
    def blank_input(self) -> Array:
        """Any one input that the network takes, by which its cost is counted."""

    @abstractmethod
    def network(self) -> torch.nn.Module:
        """The job's model, with fresh weights."""

    @abstractmethod
    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The mean loss of a batch."""

    @abstractmethod
    def score(self, outputs: Array, examples: Examples) -> Score:
        """Error sums in the units that users care about."""

    def test(self, data: Tensors, outputs: Outputs) -> Score:
        """The final score. Override this if users get more than the network's bare outputs."""
        examples = self.examples(data, "test")
        return self.score(outputs(examples.inputs), examples) if len(examples.inputs) else Score()

    def metrics(self, score: Score) -> Metrics:
        """A score as the named figures of a run's summary."""
        return {"examples": score.count, "error": score.error or 0.0}


class StationTask(Task):
    """Each station learns from its own database."""

    @abstractmethod
    def freeze(self, station: Database) -> Tensors:
        """A copy of all the data that this station will use in the run, within the job's limits."""


class DealtTask(Task):
    """Every station has the same data set, and learns from its share."""

    requires = {**Task.requires, "recent_days": 0, **dict.fromkeys(_DATES)}

    @abstractmethod
    def deal(self, stations: int) -> Iterator[Tensors]:
        """Each station's share. Every machine must come to the same."""


def dataset_folder() -> Path | None:
    """Where this machine has a dealt task's files. A job cannot say, or it could read any."""
    folder = os.environ.get(DATASET_VARIABLE)
    return Path(folder) if folder else None
