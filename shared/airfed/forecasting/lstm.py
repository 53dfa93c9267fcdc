"""The forecasting network."""

from collections.abc import Callable

import torch
from torch import nn

from airfed.forecasting.recipes import Recipe
from airfed.forecasting.windows import TARGET_HOURS

LOSSES: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "squared": nn.functional.mse_loss,
    "huber": nn.functional.huber_loss,
}


class LstmForecaster(nn.Module):
    """An LSTM reads the hours, and a linear head turns its last state into the next four."""

    def __init__(self, recipe: Recipe, layers: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(recipe.feature_count, hidden, layers, batch_first=True)
        self.head = nn.Linear(hidden, TARGET_HOURS)
        if recipe.starts_as_persistence:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def forward(self, hours: torch.Tensor) -> torch.Tensor:
        _, (last_states, _) = self.lstm(hours)
        outputs: torch.Tensor = self.head(last_states[-1])
        return outputs
