"""Measures drift and runs FedAvg on a fleet's own split, and on its examples dealt out anew."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from airfed.errors import InputError, TrainingError
from airfed.federation import buffers, tensors
from airfed.federation.job import Job
from airfed.federation.tensors import Tensors
from airfed.learning.network import Network, initial_weights
from airfed.learning.task import Examples
from airfed.learning.trainer import Trainer, seed_of
from airfed_lab.drift.measure import Drift, Gradient, descent, drifts

# Central training ends at a hundredth of this rate.
_CENTRAL_RATE = 0.003


class Plan(NamedTuple):
    """`rate` is that of the full-batch steps, and `epochs` the length of central training."""

    steps: Sequence[int]
    rate: float
    epochs: int
    seeds: int


class Finding(NamedTuple):
    """For one split. `errors` has, for each seed, FedAvg's error after each round."""

    drifts: list[Drift]
    errors: list[list[float]]


class Study(NamedTuple):
    """`gradient_norm` would be 0 at a true optimum. Errors are on the split `scored_on`."""

    stations: list[str]
    gradient_norm: float
    scored_on: str
    natural: Finding
    shuffled: Finding


def stages_of(plan: Plan) -> int:
    """How often `study` calls `on_stage`."""
    return plan.epochs + 2 * (1 + plan.seeds)


def study(job: Job, data: Mapping[str, Tensors], plan: Plan, on_stage: Callable[[], None]) -> Study:
    """Stations that would decline the job are left out, and no test example is looked at."""
    network = Network(job)
    names = [name for name in data if network.task.samples(data[name]) >= job.min_samples]
    if len(names) < 2:
        raise InputError(f"drift needs two stations with {job.min_samples} samples (min_samples)")
    natural = [network.task.examples(data[name], "train") for name in names]
    together = Trainer(network, *(data[name] for name in names))
    pooled, held_out = together.examples("train"), together.examples("validation")
    scored = held_out if len(held_out.inputs) else pooled
    samples = [len(own.inputs) for own in natural]
    rows = np.random.default_rng(job.seed).permutation(sum(samples))
    shuffled = list(map(pooled.taken, np.split(rows, np.cumsum(samples)[:-1])))
    optimum, fixed = buffers.apart(_trained_centrally(job, pooled, plan.epochs, on_stage))

    def gradient_on(examples: Examples) -> Gradient:
        def gradient(model: Tensors) -> Tensors:
            try:
                return network.slope(model | fixed, examples).gradient
            except TrainingError:
                raise InputError("the full-batch steps diverged; lower --rate") from None

        return gradient

    # What minibatches leave in the steepest directions would be taken for drift.
    polishing = descent(gradient_on(pooled), optimum, plan.rate)
    slope, optimum = next(islice(polishing, 2 * max(plan.steps), None))

    def finding(split: list[Examples]) -> Finding:
        found = drifts(list(map(gradient_on, split)), samples, optimum, plan.rate, plan.steps)
        on_stage()
        errors = []
        for seed in range(job.seed, job.seed + plan.seeds):
            own = dict(zip(names, split, strict=True))
            errors.append(_fedavg_errors(job.changed(seed=seed), own, scored))
            on_stage()
        return Finding(found, errors)

    scored_on = "validation" if scored is held_out else "training"
    return Study(names, tensors.norm(slope), scored_on, finding(natural), finding(shuffled))


def _trained_centrally(
    job: Job, examples: Examples, epochs: int, on_stage: Callable[[], None]
) -> Tensors:
    network = Network(job.changed(optimizer="adam", momentum=0, steps=0, epochs=1))
    model = initial_weights(job)
    for epoch, rate in enumerate(np.geomspace(_CENTRAL_RATE, _CENTRAL_RATE / 100, epochs).tolist()):
        model = network.fit(model, examples, rate, seed_of(job.seed, "central", epoch)).model
        on_stage()
    return model


def _fedavg_errors(job: Job, split: Mapping[str, Examples], scored: Examples) -> list[float]:
    """Bare FedAvg, since shuffled examples are no data that a station could freeze."""
    network, model, errors = Network(job), initial_weights(job), []
    for number in range(1, job.rounds + 1):
        models = [
            network.fit(
                model, own, job.rate_in(number, name), seed_of(job.seed, name, number)
            ).model
            for name, own in split.items()
        ]
        model = tensors.mean(models, [len(own.inputs) for own in split.values()])
        errors.append(network.task.score(network.predict(model, scored.inputs), scored).error or 0)
    return errors
