"""Ways to share labelled examples among stations. Each gives the rows of every station."""

from collections.abc import Callable, Sequence

import numpy as np

from airfed.federation.tensors import Array

Dice = np.random.Generator


def even(count: int, stations: int, dice: Dice) -> list[Array]:
    """At random, in equal shares."""
    return np.array_split(dice.permutation(count), stations)


def sized(count: int, sizes: Sequence[int], dice: Dice) -> list[Array]:
    """At random. What is left over goes to no one."""
    return np.split(dice.permutation(count), np.cumsum(sizes))[:-1]


def dirichlet(labels: Array, stations: int, alpha: float, dice: Dice) -> list[Array]:
    """Each class is shared in proportions of its own, the less even the smaller `alpha` is."""
    return _by_class(labels, lambda _: dice.dirichlet([alpha] * stations), dice)


def few_labels(labels: Array, stations: int, each: int, dice: Dice) -> list[Array]:
    """Stations take `each` classes in turn. Those that have the same class share it equally."""
    firsts, classes = np.arange(stations) * each, int(labels.max()) + 1
    return _by_class(labels, lambda label: (label - firsts) % classes < each, dice)


def _by_class(labels: Array, weights_of: Callable[[int], Array], dice: Dice) -> list[Array]:
    pieces = []
    for label in np.unique(labels).tolist():
        rows, ends = dice.permutation(np.flatnonzero(labels == label)), np.cumsum(weights_of(label))
        pieces.append(np.split(rows, np.rint(ends[:-1] / ends[-1] * len(rows)).astype(int)))
    return [dice.permutation(np.concatenate(own)) for own in zip(*pieces, strict=True)]
