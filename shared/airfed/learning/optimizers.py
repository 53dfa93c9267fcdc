"""Local optimisers, made afresh each round so that the worker keeps no state.

They call torch's functional forms. Its optimiser classes would import the compiler, which costs
each worker about a second and 70 MB.
"""

from collections.abc import Callable

import torch
from torch.optim.adam import adam
from torch.optim.sgd import sgd

Step = Callable[[list[torch.Tensor]], None]


def _adam(parameters: list[torch.Tensor], rate: float, _momentum: float) -> Step:
    means = [torch.zeros_like(parameter) for parameter in parameters]
    squares = [torch.zeros_like(parameter) for parameter in parameters]
    counts = [torch.zeros(()) for _ in parameters]
    return lambda gradients: adam(
        parameters, gradients, means, squares, [], counts,
        lr=rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0,
        amsgrad=False, maximize=False, fused=True,
    )  # fmt: skip


def _sgd(parameters: list[torch.Tensor], rate: float, momentum: float) -> Step:
    velocities: list[torch.Tensor | None] = [None] * len(parameters)
    return lambda gradients: sgd(
        parameters, gradients, velocities,
        lr=rate, momentum=momentum, dampening=0, weight_decay=0, nesterov=False, maximize=False,
    )  # fmt: skip


OPTIMIZERS: dict[str, Callable[[list[torch.Tensor], float, float], Step]] = {
    "adam": _adam,
    "sgd": _sgd,
}
