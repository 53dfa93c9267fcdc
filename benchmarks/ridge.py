"""Ridge regression on a station's own last 24 hours: the simple rival of any network."""

import numpy as np

from airfed.federation.score import pool
from airfed.forecasting import scoring
from airfed.forecasting.task import ForecastTask

PENALTIES = 10.0 ** np.arange(-1, 6)


def ridge_metrics(job, data):
    """`job` gives the splits, and must name a `direct` model, whose inputs are used."""
    return scoring.metrics(pool(_score(ForecastTask.of(job), own) for own in data.values()))


def _score(task, data):
    """It predicts the change from the last hour, with the penalty that validates best."""
    train, validation, test = (task.examples(data, s) for s in ("train", "validation", "test"))
    mean, spread = train.inputs.mean(axis=0), train.inputs.std(axis=0) + 1e-6

    def table(examples):
        scaled = ((examples.inputs - mean) / spread).reshape(-1, mean.size).astype(float)
        return np.column_stack([scaled, np.ones(len(scaled))])

    def score(weights, examples):
        last, observed = examples.context["last"], examples.context["observed"]
        return scoring.score(last, observed, (last + table(examples) @ weights).clip(min=0))

    inputs = table(train)
    gram = inputs.T @ inputs
    moments = inputs.T @ (train.context["observed"] - train.context["last"])
    fits = [np.linalg.solve(gram + penalty * np.eye(len(gram)), moments) for penalty in PENALTIES]
    return score(min(fits[::-1], key=lambda weights: score(weights, validation).error_sum), test)
