"""The `forecast` task: a station's past in, the next 4 hours of PM2.5 out."""

from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from airfed.clock import END_OF_TIME
from airfed.federation.reports import Metrics
from airfed.federation.score import Score
from airfed.federation.tensors import Array, Tensors, sha256
from airfed.forecasting import publishing, scoring
from airfed.forecasting.designs import DESIGNS
from airfed.forecasting.features import WEEK
from airfed.forecasting.history import History
from airfed.forecasting.model import STARTER_FILE, Model, starter
from airfed.forecasting.recipes import Recipe, pm2_5_of
from airfed.forecasting.splits import Splits, first_hour_from
from airfed.forecasting.windows import INPUT_HOURS
from airfed.learning.task import Examples, Outputs, Split, StationTask
from airfed.store.database import Database
from airfed.store.station import hours

if TYPE_CHECKING:
    import torch


class Frozen(NamedTuple):
    """A station's data for one run."""

    history: History
    splits: Splits

    @classmethod
    def of(cls, data: Tensors) -> Frozen:
        history = History(*(data[name] for name in History._fields))
        return cls(history, Splits(*data["splits"].tolist()))

    def tensors(self) -> Tensors:
        return self.history._asdict() | {"splits": np.array(self.splits)}

    def windows(self, split: Split) -> Array:
        return self.history.windows(*self.splits.span(split))

    @property
    def trained_until(self) -> int:
        """The first hour after all those that the run trains on."""
        return min(self.splits.validation, int(self.history.hours[-1]) + 1)


class Tested(NamedTuple):
    """A row for each test window. Only a guarded test has intervals."""

    last_hours: Array
    pm2_5: Array
    low: Array | None = None
    high: Array | None = None


class ForecastTask(StationTask):
    """Errors are squared µg/m³, and the reference is persistence."""

    models = DESIGNS.keys()
    starter_file = STARTER_FILE
    requires = {}

    def objection(self) -> str | None:
        """Stations would not know a subclass's network when they forecast."""
        return "publish=false" if self.job.publish and self.job.task != "forecast" else None

    @property
    def recipe(self) -> Recipe:
        return DESIGNS[self.job.model].recipe

    def input_names(self) -> list[str]:
        return self.recipe.input_names

    def freeze(self, station: Database) -> Tensors:
        first = first_hour_from(self.job.data_from, 0)
        until = first_hour_from(self.job.data_until, END_OF_TIME)
        with station.read() as connection:
            splits = Splits.of(sorted(hours.measured(connection, first, until)), self.job)
        first = max(first, splits.train - publishing.MEMORY_HOURS - 1)
        frozen = Frozen(History.load(station, first, until), splits)
        if 0 < (most := self.job.max_samples) < len(last_hours := frozen.windows("train")):
            frozen = frozen._replace(splits=splits._replace(train=int(last_hours[-most]) + 1))
        return frozen.tensors()

    def fingerprint(self, data: Tensors) -> str:
        """Hours count from the first one's week, since the demo moves data by whole weeks."""
        origin = data["hours"][:1].sum() // WEEK * WEEK
        frozen = Frozen.of(data)
        hours = {split: frozen.windows(split) for split in get_args(Split)}
        hours["all"] = frozen.history.hours
        # NaN has many spellings in bits.
        values = np.nan_to_num(frozen.history.values, nan=np.inf)
        return sha256({name: at - origin for name, at in hours.items()} | {"values": values})

    def examples(self, data: Tensors, split: Split) -> Examples:
        frozen = Frozen.of(data)
        return self.recipe.examples(frozen.history, frozen.windows(split))

    def samples(self, data: Tensors) -> int:
        return len(Frozen.of(data).windows("train"))

    def blank_input(self) -> Array:
        steps = (INPUT_HOURS,) if DESIGNS[self.job.model].is_lstm else ()
        return np.zeros((*steps, len(self.input_names())), np.float32)

    def network(self) -> torch.nn.Module:
        from airfed.forecasting.networks import Dense, Lstm

        design = DESIGNS[self.job.model]
        return Lstm(design) if design.is_lstm else Dense(design)

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        from airfed.forecasting.networks import loss

        return loss(self.recipe, outputs, targets)

    def score(self, outputs: Array, examples: Examples) -> Score:
        context = examples.context
        return scoring.score(context["last"], context["observed"], pm2_5_of(outputs, examples))

    def test(self, data: Tensors, outputs: Outputs) -> Score:
        if (tested := self.tested(data, outputs)) is None:
            return Score()
        last, observed = Frozen.of(data).history.outcomes(tested.last_hours)
        return scoring.score(last, observed, tested.pm2_5, tested.low, tested.high)

    def tested(self, data: Tensors, outputs: Outputs) -> Tested | None:
        """The forecasts that `test` scores, if the station has any test windows."""
        frozen = Frozen.of(data)
        if not len(last_hours := frozen.windows("test")):
            return None
        if not self.job.guarded_test:
            examples = self.examples(data, "test")
            return Tested(last_hours, pm2_5_of(outputs(examples.inputs), examples))
        new = Model(self.job.model, self.recipe, outputs, frozen.trained_until)
        in_use = starter() if self.job.init == "starter" else None
        return Tested(last_hours, *publishing.replay(last_hours, frozen.history, new, in_use))

    def metrics(self, score: Score) -> Metrics:
        return scoring.metrics(score)
