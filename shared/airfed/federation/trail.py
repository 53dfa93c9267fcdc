"""The latest steps that led to a model. They bring a station up to date for less than the model."""

from collections.abc import Collection, Sequence

from airfed.federation import codec, tensors
from airfed.federation.job import Compression
from airfed.federation.messages import Step
from airfed.federation.tensors import Tensors


def since(trail: Sequence[Step], held: str) -> list[Step]:
    """The steps from a model on, or none if it is not on the trail."""
    starts = [at for at, step in enumerate(trail) if step.previous == held]
    return list(trail[starts[-1] :]) if starts else []


def follow(model: Tensors, steps: Sequence[Step], compression: Compression) -> Tensors:
    """The model that the steps lead to."""
    for step in steps:
        model = tensors.add(model, codec.decode(step.change, model, compression))
    return model


def distance(steps: Sequence[Step], model: Tensors, compression: Compression) -> float:
    """How far the steps that led to a model go, as a share of that model's norm."""
    origin = tensors.scale(model, 0)
    return tensors.norm(follow(origin, steps, compression)) / (tensors.norm(model) or 1)


def trimmed(trail: Sequence[Step], held: Collection[str], model: Tensors, least: int) -> list[Step]:
    """Beyond the `least` latest, steps go if no station needs them, or the model is no larger."""
    model_bytes, steps = sum(array.nbytes for array in model.values()), list(trail)
    while len(steps) > least and (
        steps[0].previous not in held or sum(len(step.change) for step in steps) > model_bytes
    ):
        del steps[0]
    return steps
