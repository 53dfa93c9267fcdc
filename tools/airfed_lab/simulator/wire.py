"""A station's link in virtual time."""

import math
from bisect import bisect_right
from operator import itemgetter
from typing import Literal

from airfed.learning.pace import dice_for
from airfed.wire.link import pauses_s
from airfed_lab.profiles import Profile, legs, sending_s

Direction = Literal["up", "down"]


class Wire:
    """Messages keep their order. One sent during an outage is lost, and one under way resumes."""

    def __init__(self, profile: Profile, place: int, seed: int) -> None:
        self._profile, self._place, self._seed = profile, place, seed
        self._dice = dice_for("wire", seed, place)
        self._cuts = profile.outages_of(place, seed)
        self._away: list[tuple[float, float]] = []
        self._back_s = 0.0
        self._free_s: dict[Direction, float] = {"up": 0, "down": 0}

    def back_s(self, now_s: float) -> float | None:
        """When the station will have reconnected, if it is away now."""
        start_s, end_s = self._next_absence(now_s)
        return end_s if start_s <= now_s else None

    def arrival_s(self, direction: Direction, size: int, round_number: int, now_s: float) -> float:
        shape = self._profile.shape_of(self._place, self._seed, round_number)
        jitter_s = self._dice.exponential(shape.jitter_s, legs(size)).sum()
        time_s = max(now_s, self._free_s[direction])
        left_s = legs(size) * shape.delay_s + jitter_s + sending_s(shape, size)
        while time_s < math.inf and (away := self._next_absence(time_s))[0] < time_s + left_s:
            left_s, time_s = left_s - max(away[0] - time_s, 0), away[1]
        self._free_s[direction] = time_s + left_s
        return self._free_s[direction]

    def _next_absence(self, time_s: float) -> tuple[float, float]:
        """The first that has not ended. It lasts until an attempt to connect finds the link up."""
        while self._back_s <= time_s:
            start_s, end_s = next(self._cuts)
            back_s, pauses = max(start_s, self._back_s), pauses_s(uniform=self._dice.uniform)
            while back_s < end_s < math.inf:
                back_s += next(pauses)
            self._back_s = back_s if end_s < math.inf else math.inf
            self._away.append((start_s, self._back_s))
        return self._away[bisect_right(self._away, time_s, key=itemgetter(1))]
