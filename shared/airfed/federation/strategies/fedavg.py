"""Federated averaging (McMahan et al., 2017)."""

import numpy as np

from airfed.federation.record import Bundle
from airfed.federation.strategies.base import Aggregated, LocalData, Strategy, Trained, Update
from airfed.federation.tensors import Tensors, add


class FedAvg(Strategy):
    """The next model is the mean of the stations' models, weighted by their sample counts."""

    def aggregate(self, model: Tensors, state: Bundle, updates: list[Update]) -> Aggregated:
        total = sum(update.samples for update in updates)
        mean_change = {name: np.zeros_like(array) for name, array in model.items()}
        for update in updates:
            for name, array in update.change.items():
                mean_change[name] += array * (update.samples / total)
        return Aggregated(add(model, mean_change), state, instructions=Bundle())

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        fitted = data.fit(model)
        return Trained(fitted.model, fitted.loss, extras=Bundle(), state=state)
