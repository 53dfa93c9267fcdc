"""Strategies that take a round's mean change for a gradient, and optimise on the server."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from airfed.federation.record import Bundle
from airfed.federation.strategies.base import Aggregated, Round, Strategy, Update
from airfed.federation.tensors import Array, Tensors, add, scale

_Rate = Annotated[float, Field(gt=0, le=1000)]
_Memory = Annotated[float, Field(ge=0, lt=1)]


class FedAvgM(Strategy):
    """Momentum (Hsu et al., 2019)."""

    server_rate: _Rate = 1
    server_momentum: _Memory = 0.9

    def aggregate(
        self, model: Tensors, state: Bundle, updates: Sequence[Update], closed: Round
    ) -> Aggregated:
        velocity = add(self.combine(updates), scale(state.tensors, self.server_momentum))
        return Aggregated(add(model, scale(velocity, self.server_rate)), Bundle(tensors=velocity))


class FedAdam(Strategy):
    """Algorithm 2 of Reddi et al. (2021), which has no bias correction."""

    server_rate: _Rate = 0.01
    server_momentum: _Memory = 0.9
    beta2: _Memory = 0.99
    tau: float = Field(default=1e-3, ge=1e-12, le=1000)

    def aggregate(
        self, model: Tensors, state: Bundle, updates: Sequence[Update], closed: Round
    ) -> Aggregated:
        moments: Tensors = {}
        step, beta1 = {}, self.server_momentum
        for name, change in self.combine(updates).items():
            first = beta1 * state.tensors.get(f"first/{name}", 0) + (1 - beta1) * change
            second = state.tensors.get(f"second/{name}", np.full_like(change, self.tau**2))
            second = second + (1 - self.beta2) * self.pull(second, np.square(change))
            moments |= {f"first/{name}": np.asarray(first), f"second/{name}": np.asarray(second)}
            step[name] = self.server_rate * first / (np.sqrt(second) + self.tau)
        return Aggregated(add(model, step), Bundle(tensors=moments))

    def pull(self, second: Array, square: Array) -> Array:
        """Which way the second moment moves, and how hard."""
        return np.asarray(square - second)


class FedYogi(FedAdam):
    """Its second moment moves by the new square alone, so it does not collapse after a lull."""

    def pull(self, second: Array, square: Array) -> Array:
        return np.asarray(square * np.sign(square - second))
