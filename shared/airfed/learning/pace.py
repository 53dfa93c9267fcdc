"""How long a piece of work takes on a device, so that a faster machine can stand in for it."""

import hashlib
import math
from typing import Annotated

import numpy as np
from pydantic import Field

from airfed.federation.record import Record
from airfed.federation.reports import Effort

Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Device(Record):
    """The mean is linear in the effort. Its sd is `spread_s` times the mean to `spread_power`.

    `start_s` comes before a station's first work in a run.
    """

    start_s: Seconds = 0
    base_s: Seconds = 0
    per_call_s: Seconds = 0
    per_activation_s: Seconds = 0
    per_multiply_s: Seconds = 0
    spread_s: Seconds = 0
    spread_power: float = Field(default=1, ge=0, le=2)

    def mean_s(self, effort: Effort) -> float:
        rates = (self.per_call_s, self.per_activation_s, self.per_multiply_s)
        return self.base_s + math.sumprod(rates, effort)

    def seconds(self, effort: Effort, seed: int, station: str, round_number: int) -> float:
        """The same for one seed, station and round, in simulation and in emulation."""
        if not (mean_s := self.mean_s(effort)):
            return 0
        # The law is fitted on seconds of work. Far below that, it would be all noise.
        spread = min(self.spread_s * mean_s ** (self.spread_power - 1), 1)
        return mean_s * luck(spread, dice_for("compute", seed, station, round_number))

    def slowed(self, factor: float) -> Device:
        times = self.model_dump(exclude={"start_s", "spread_s", "spread_power"})
        return self.model_copy(update={key: factor * value for key, value in times.items()})


def dice_for(*keys: object) -> np.random.Generator:
    """Random numbers that depend on the keys alone."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()))


def luck(spread: float, dice: np.random.Generator) -> float:
    """A log-normal factor whose mean is 1, and whose sd is `spread`."""
    variance = math.log1p(spread**2)
    return dice.lognormal(-variance / 2, math.sqrt(variance))
