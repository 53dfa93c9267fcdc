"""Recipes: how hours become a network's inputs, and its outputs become µg/m³.

A recipe has no fitted parts and looks only within a window, so nothing can leak through it.
"""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from airfed.federation.tensors import Array
from airfed.forecasting.history import PM2_5, History
from airfed.forecasting.windows import INPUT_HOURS, WINDOW_HOURS
from airfed.learning.task import Examples


class Recipe(ABC):
    """A network's output, times `unit`, plus `origin`, is PM2.5. Both may follow the last hour."""

    feature_count: int
    loss: Literal["squared", "huber"]
    starts_as_persistence: bool

    @abstractmethod
    def features(self, values: Array) -> Array:
        """From (window, hour, quantity) to (window, hour, feature). NaN becomes 0 afterwards."""

    @abstractmethod
    def origin_and_unit(self, last_pm2_5: Array) -> tuple[Array | float, Array | float]: ...

    def examples(self, history: History, starts: Array) -> Examples:
        """The one way from hours to tensors, for training and forecasting alike.

        Targets that are not measured yet are NaN.
        """
        window = history.at(starts[:, None] + np.arange(WINDOW_HOURS))
        values = _fill_gaps(window[:, :INPUT_HOURS])
        last, observed = values[:, -1:, PM2_5].copy(), window[:, INPUT_HOURS:, PM2_5].copy()
        origin, unit = self.origin_and_unit(last)
        return Examples(
            inputs=np.nan_to_num(self.features(values).astype(np.float32)),
            targets=((observed - origin) / unit).astype(np.float32),
            context={"last": last, "observed": observed},
        )

    def pm2_5(self, outputs: Array, examples: Examples) -> Array:
        """A network's outputs in µg/m³, never negative."""
        origin, unit = self.origin_and_unit(examples.context["last"])
        forecast: Array = np.maximum(origin + outputs.astype(np.float64) * unit, 0)
        return forecast


def _fill_gaps(values: Array) -> Array:
    """Repeat the previous measured hour, or at a window's start the next one."""
    filled = values.copy()
    for series in (filled, filled[:, ::-1]):
        for hour in range(1, INPUT_HOURS):
            np.copyto(series[:, hour], series[:, hour - 1], where=np.isnan(series[:, hour]))
    return filled


class Direct(Recipe):
    """The published recipe: the six quantities, fixed ranges mapped to [0, 1], and PM2.5 out."""

    feature_count = 6
    loss = "squared"
    starts_as_persistence = False

    _LOWEST = np.array([0, 0, 0, -30, 0, 900])
    _HIGHEST = np.array([500, 500, 500, 50, 100, 1100])

    def features(self, values: Array) -> Array:
        scaled: Array = (values - self._LOWEST) / (self._HIGHEST - self._LOWEST)
        return scaled

    def origin_and_unit(self, last_pm2_5: Array) -> tuple[float, float]:
        return 0.0, float(self._HIGHEST[PM2_5])


class Change(Recipe):
    """Predicts the change from the last hour, from how each quantity has been moving.

    Differences mean the same at any altitude and in any season, and are 0 for a missing sensor.
    """

    feature_count = 8
    loss = "huber"
    starts_as_persistence = True

    def features(self, values: Array) -> Array:
        _, pm2_5, pm10, temperature_c, humidity_pct, pressure_hpa = np.moveaxis(values, -1, 0)
        level = np.sqrt(pm2_5)
        _, unit = self.origin_and_unit(pm2_5[:, -1:])
        columns = [
            level / 10,
            (pm2_5 - pm2_5[:, -1:]) / unit / 4,
            _hourly_change(pm2_5) / unit,
            _hourly_change(pm10) / unit / 2,
            _hourly_change(temperature_c) / 2,
            _hourly_change(humidity_pct) / 8,
            _hourly_change(pressure_hpa),
            (humidity_pct - 60) / 30,
        ]
        return np.stack(columns, axis=-1).clip(-5, 5)

    def origin_and_unit(self, last_pm2_5: Array) -> tuple[Array, Array]:
        # Changes grow with the level. Dividing that out lets clean and smoky hours both teach.
        return last_pm2_5, 3 * np.sqrt(last_pm2_5 + 2)


def _hourly_change(series: Array) -> Array:
    return np.diff(series, axis=1, prepend=series[:, :1])
