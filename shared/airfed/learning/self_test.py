"""Shows that torch can train on this processor. Some builds import well and crash on first use."""

import platform

import numpy as np
import torch

from airfed.air.quantities import QUANTITIES
from airfed.errors import TrainingError
from airfed.federation.job import Job
from airfed.forecasting.designs import DESIGNS
from airfed.forecasting.history import History
from airfed.forecasting.windows import TARGET_HOURS
from airfed.learning.network import Network


def train_one_step() -> str:
    """Train the default model on one made-up batch, forecast with it, and say what that ran on.

    An illegal instruction kills the process, so call this in one that can be spared.
    """
    job = Job()
    network = Network(job)
    random = np.random.default_rng(job.seed)
    hours = np.arange(job.batch_size + TARGET_HOURS)
    history = History(hours, random.uniform(5, 50, (len(hours), len(QUANTITIES))), hours[:0])
    batch = DESIGNS[job.model].recipe.examples(history, hours[: job.batch_size])
    # The model's own first weights have a head of zeros, which lets no gradient reach the rest.
    before = {
        name: random.normal(0, 0.1, array.shape).astype(array.dtype)
        for name, array in network.weights().items()
    }
    description = f"torch {torch.__version__} on {platform.machine()}"
    try:
        after = network.fit(before, batch, job.learning_rate, job.seed).model
        network.predict(after, batch.inputs)
    except TrainingError as error:
        raise TrainingError(f"{description} computed numbers that are not finite") from error
    if unmoved := [name for name in before if np.array_equal(before[name], after[name])]:
        raise TrainingError(f"{description} left {', '.join(unmoved)} unchanged by training")
    return description
