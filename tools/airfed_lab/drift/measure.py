"""Average drift at the optimum, for any gradients."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from airfed.federation.tensors import Tensors, add, mean, norm, scale, subtract

Gradient = Callable[[Tensors], Tensors]


class Drift(NamedTuple):
    """After so many local steps. `bound` and `dissimilarity` compare with `drift` squared."""

    steps: int
    drift: float
    bound: float
    dissimilarity: float


def descent(gradient: Gradient, model: Tensors, rate: float) -> Iterator[tuple[Tensors, Tensors]]:
    """Each full-batch step's gradient, and the weights that it leads to."""
    while True:
        slope = gradient(model)
        model = add(scale(slope, -rate), model)
        yield slope, model


def drifts(
    gradients: Sequence[Gradient],
    samples: Sequence[int],
    optimum: Tensors,
    rate: float,
    steps: Sequence[int],
) -> list[Drift]:
    """A station's bias is its gradient at the optimum, less the mean of those along its path."""
    firsts, biases = [], {count: list[Tensors]() for count in sorted(steps)}
    for gradient in gradients:
        firsts.append(first := gradient(optimum))
        # Summed as differences, since weights before and after would cancel to mere rounding.
        strayed: Tensors = {}
        path = descent(gradient, optimum, rate)
        for count, (slope, _) in zip(range(1, max(steps) + 1), path, strict=False):
            strayed = add(subtract(first, slope), strayed)
            if count in biases:
                biases[count].append(scale(strayed, 1 / count))
    overall = mean(firsts, samples)
    dissimilarity = fmean([norm(subtract(first, overall)) ** 2 for first in firsts], samples)
    return [
        Drift(
            count,
            norm(mean(own, samples)),
            fmean([norm(b) ** 2 for b in own], samples),
            dissimilarity,
        )
        for count, own in biases.items()
    ]
