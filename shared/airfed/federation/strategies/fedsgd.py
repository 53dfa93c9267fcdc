"""Federated gradient descent (McMahan et al., 2017)."""

from airfed.federation.record import Bundle
from airfed.federation.strategies.base import PLAIN_SGD, LocalData, Strategy, Trained
from airfed.federation.tensors import Tensors, scale, subtract


class FedSgd(Strategy):
    """A round is one step along the gradient of all the stations' examples."""

    requires = {**PLAIN_SGD, "epochs": 1, "steps": 0, "station_rates": {}}

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        loss, gradient = data.slope(model)
        return Trained(subtract(model, scale(gradient, data.rate)), loss)
