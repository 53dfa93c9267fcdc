"""A model that is ready to forecast, and the one that every station starts with."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from airfed.errors import InputError
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.tensors import Array, Tensors
from airfed.forecasting import dense
from airfed.forecasting.designs import DESIGNS
from airfed.forecasting.recipes import Recipe
from airfed.learning import model_file
from airfed.learning.task import Outputs

STARTER_FILE = Path(__file__).with_name("starter.safetensors")

Predict = Callable[[Job, Tensors, Array], Array]


class Model(NamedTuple):
    """The station's hours from `trained_until` on are new to it, so it can be judged on those."""

    label: str
    recipe: Recipe
    outputs: Outputs
    trained_until: int = 0


def with_torch(job: Job, weights: Tensors, inputs: Array) -> Array:
    """Run a network in this process. Services have their worker do that instead."""
    from airfed.learning.network import Network

    return Network(job).predict(weights, inputs)


def model_of(
    job: Job, weights: Tensors, trained_until: int = 0, predict: Predict = with_torch
) -> Model:
    """A job's model with some weights. Only an LSTM needs `predict`."""
    if job.task != "forecast" or job.model not in DESIGNS:
        raise InputError(f"{job.model} of the task {job.task} is not a known forecasting model")
    design = DESIGNS[job.model]
    outputs = partial(predict, job, weights) if design.is_lstm else partial(_with_numpy, weights)
    label = f"{job.model}@{tensors.sha256(weights)[:8]}"
    return Model(label, design.recipe, outputs, trained_until)


def _with_numpy(weights: Tensors, inputs: Array) -> Array:
    try:
        return dense.forward(weights, inputs.astype(np.float64))
    except KeyError, ValueError:
        raise InputError("the weights do not fit their model") from None


@cache
def starter() -> Model:
    """The weights that ship with airfed. docs/starter.md is their card."""
    model = model_of(*model_file.read(STARTER_FILE))
    return model._replace(label=f"starter@{model.label.partition('@')[2]}")
