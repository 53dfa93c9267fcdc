"""FedProx (Li et al., 2020)."""

from pydantic import Field

from airfed.federation.record import Bundle
from airfed.federation.strategies.base import LocalData, Strategy, Trained
from airfed.federation.tensors import Tensors, scale, subtract


class FedProx(Strategy):
    """Each station's loss gains mu/2 times its squared distance from the round's model."""

    mu: float = Field(default=0.01, ge=0, le=1e6)

    def objection(self) -> str | None:
        if self.mu and self.job.steps == 1:
            return "more than one step, since its penalty is 0 in the first"
        return None

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        fitted = data.fit(model, lambda weights: scale(subtract(weights, model), self.mu))
        return Trained(fitted.model, fitted.loss)
