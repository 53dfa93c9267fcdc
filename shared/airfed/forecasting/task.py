"""The `forecast` task: 24 hours in, the next 4 hours of PM2.5 out."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from airfed.clock import END_OF_TIME, HOUR_S
from airfed.federation.reports import Metrics
from airfed.federation.score import Score
from airfed.federation.tensors import Array, Tensors
from airfed.forecasting.history import History
from airfed.forecasting.recipes import Change, Direct, Recipe
from airfed.learning.task import Examples, Split, Task
from airfed.store.database import Database

if TYPE_CHECKING:
    import torch


class Model(NamedTuple):
    """A recipe, and the size of the LSTM that follows it."""

    recipe: Recipe
    layers: int
    hidden: int


MODELS = {
    f"{name}-{layers}x{hidden}": Model(recipe, layers, hidden)
    for name, recipe in {"direct": Direct(), "change": Change()}.items()
    for layers in (1, 2)
    for hidden in (32, 64, 128, 256)
}


class ForecastTask(Task):
    """Errors are squared µg/m³, and the reference is persistence."""

    models = MODELS.keys()

    @property
    def recipe(self) -> Recipe:
        return MODELS[self.job.model].recipe

    def freeze(self, station: Database) -> Tensors:
        first, until = (
            math.ceil(moment.timestamp() / HOUR_S) if moment else unbounded
            for moment, unbounded in ((self.job.data_from, 0), (self.job.data_until, END_OF_TIME))
        )
        return History.load(station, first, until)._asdict()

    def examples(self, data: Tensors, split: Split) -> Examples:
        history = History(**data)
        return self.recipe.examples(history, self._starts(history, split))

    def samples(self, data: Tensors) -> int:
        return len(self._starts(History(**data), "train"))

    def _starts(self, history: History, split: Split) -> Array:
        return history.starts_between(*history.split(self.job)[split])

    def trained_until(self, data: Tensors) -> int:
        """The first hour after all those that the run trains on."""
        history = History(**data)
        return min(history.split(self.job)["train"][1], int(history.hours[-1]) + 1)

    def network(self) -> "torch.nn.Module":
        from airfed.forecasting.lstm import LstmForecaster

        return LstmForecaster(*MODELS[self.job.model])

    def loss(self, outputs: "torch.Tensor", targets: "torch.Tensor") -> "torch.Tensor":
        from airfed.forecasting.lstm import LOSSES

        return LOSSES[self.recipe.loss](outputs, targets)

    def score(self, outputs: Array, examples: Examples) -> Score:
        observed = examples.context["observed"]
        model = np.square(self.recipe.pm2_5(outputs, examples) - observed).sum(axis=0)
        persistence = np.square(examples.context["last"] - observed).sum(axis=0)
        return Score(
            count=len(observed),
            error_sum=model.mean(),
            reference_sum=persistence.mean(),
            detail_sums={"rmse": model.tolist(), "persistence_rmse": persistence.tolist()},
        )

    def metrics(self, score: Score) -> Metrics:
        by_horizon: Metrics = {
            name: [math.sqrt(total / score.count) for total in sums]
            for name, sums in score.detail_sums.items()
        }
        return {
            "windows": score.count,
            "mse": score.error_sum / score.count,
            "persistence_mse": score.reference_sum / score.count,
            **by_horizon,
        }
