"""SCAFFOLD (Karimireddy et al., 2020), with control variates from its option II."""

from collections.abc import Sequence

from airfed.federation.record import Bundle
from airfed.federation.screening import screen
from airfed.federation.strategies.base import (
    PLAIN_SGD,
    Aggregated,
    LocalData,
    Round,
    Strategy,
    Trained,
    Update,
)
from airfed.federation.tensors import Tensors, add, same_layout, scale, subtract


class Scaffold(Strategy):
    """Each step is corrected by the fleet's mean gradient less the station's own.

    The server keeps every station's variate, and not just their mean. A mean kept by increments
    would be wrong for good once a station had left, or had lost its state.
    """

    requires = PLAIN_SGD

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        zero = scale(model, 0)
        correction = subtract(instructions.tensors or zero, state.tensors or zero)
        fitted = data.fit(model, lambda _: correction)
        per_step = scale(subtract(model, fitted.model), 1 / (fitted.steps * data.rate))
        variate = Bundle(tensors=subtract(per_step, correction))
        return Trained(fitted.model, fitted.loss, extras=variate, state=variate)

    def accepts(self, model: Tensors, extras: Bundle) -> bool:
        return same_layout(extras.tensors, model)

    def aggregate(
        self, model: Tensors, state: Bundle, updates: Sequence[Update], closed: Round
    ) -> Aggregated:
        known = state.tensors | {
            f"{update.station}/{name}": array
            for update in updates
            for name, array in update.extras.tensors.items()
        }
        zero = scale(model, 0)
        variates = [
            Update(station, samples, {n: known.get(f"{station}/{n}", zero[n]) for n in model})
            for station, samples in closed.samples.items()
        ]
        # Or a station could do through its variate what screening keeps out of its change.
        screened = screen(variates, self.job.changed(drop_opposed=False), None)
        fleets = Bundle(tensors=self.combine(screened.updates))
        return Aggregated(add(model, self.combine(updates)), Bundle(tensors=known), fleets)
