"""Combines each weight by rank, so that a few stations cannot move it far (Yin et al., 2018)."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from airfed.federation.screening import FEWEST_TO_OUTVOTE
from airfed.federation.strategies.base import Strategy, Update
from airfed.federation.tensors import Tensors


class Median(Strategy):
    """Sample counts play no part, since a station could claim any."""

    def objection(self) -> str | None:
        job = self.job
        asked = max(math.ceil(job.sample_fraction * len(job.stations)), job.min_stations)
        if job.stations and asked < FEWEST_TO_OUTVOTE:
            return f"{FEWEST_TO_OUTVOTE} or more stations in a round, or it is a plain mean"
        return None

    def combine(self, updates: Sequence[Update]) -> Tensors:
        cut = min(self.cut_of(len(updates)), (len(updates) - 1) // 2)
        middle = {}
        for name in updates[0].change:
            ranked = np.sort([update.change[name] for update in updates], axis=0)
            middle[name] = np.asarray(ranked[cut : len(updates) - cut].mean(axis=0))
        return middle

    def cut_of(self, count: int) -> int:
        """How many values to drop at each end, as long as one is left."""
        return count


class TrimmedMean(Median):
    """The share is rounded up, or a small fleet would trim nothing."""

    trim: float = Field(default=0.2, gt=0, lt=0.5)

    def cut_of(self, count: int) -> int:
        return math.ceil(round(self.trim * count, 6))
