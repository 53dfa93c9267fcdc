"""Least squares in two weights, whose answers are known, through the real trainer.

The folder `site` beside this file installs the task.
"""

import numpy as np
import torch

from airfed.federation.score import Score
from airfed.learning.network import Network
from airfed.learning.task import Examples, Task
from airfed.learning.trainer import Trainer
from tests.support.toy_federation import ToyFederation

PLAIN = {
    "task": "quadratic", "model": "line", "optimizer": "sgd", "learning_rate": 0.1,
    "batch_size": 10**6, "compression": "none", "min_samples": 1,
}  # fmt: skip


class _Line(torch.nn.Module):
    def __init__(self, normalised):
        super().__init__()
        self.w = torch.nn.Parameter(torch.zeros(2))
        self.norm = torch.nn.BatchNorm1d(2, momentum=None, affine=False) if normalised else None

    def forward(self, inputs):
        return (self.norm(inputs) if self.norm else inputs) @ self.w


class Quadratic(Task):
    models = ("line", "normalised")

    def examples(self, data, split):
        examples = Examples(data["x"], data["y"], {})
        return examples.taken(slice(0)) if split == "validation" else examples

    def blank_input(self):
        return np.zeros(2, np.float32)

    def network(self):
        return _Line(self.job.model == "normalised")

    def loss(self, outputs, targets):
        return ((outputs - targets) ** 2).mean() / 2

    def score(self, outputs, examples):
        return Score(count=len(outputs), error_sum=((outputs - examples.targets) ** 2).sum() / 2)


def bowl(samples, curvatures, optimum):
    """Data whose loss is the sum over both weights of curvature / 2 * (w - optimum)²."""
    x = np.tile(np.diag(np.sqrt(2 * np.array(curvatures))), (samples // 2, 1))
    return {"x": x.astype(np.float32), "y": (x @ optimum).astype(np.float32)}


def true_optimum(bowls):
    x, y = (np.concatenate([data[key] for data in bowls.values()], dtype=float) for key in "xy")
    return np.linalg.lstsq(x, y)[0]


class BowlFederation(ToyFederation):
    """Each station trains on its bowl, and takes a second for every thousand examples."""

    def __init__(self, bowls, /, **job):
        self.bowls = bowls
        super().__init__(
            {name: (len(data["y"]), [0, 0]) for name, data in bowls.items()}, **PLAIN | job
        )
        self.network = Network(self.job)

    def work(self, work):
        outcome = Trainer(self.network, self.bowls[work.station]).do(work)
        return outcome.model_copy(update={"compute_s": self.network.examples_seen / 1000})

    @property
    def w(self):
        return self.result.model["w"]
