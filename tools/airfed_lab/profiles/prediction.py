"""The working times that a profile gives, beside those that were measured."""

from typing import NamedTuple

import numpy as np

from airfed.federation.tensors import Array
from airfed_lab.profiles import Profile, legs, sending_s
from airfed_lab.profiles.timings import Timings
from airfed_lab.shaper import Shape

_ROUNDS_DRAWN = 1000


class Working(NamedTuple):
    """As in a run's summary: the mean, and the mean over rounds of sample sd / mean."""

    mean_s: float
    rsd: float | None

    @classmethod
    def of(cls, times_s: Array) -> Working:
        rows = (row[~np.isnan(row)] for row in times_s)
        spreads = [row.std(ddof=1) / row.mean() for row in rows if len(row) > 1]
        return cls(float(np.nanmean(times_s)), float(np.mean(spreads)) if spreads else None)


def exchange_s(shape: Shape, timings: Timings) -> float:
    """A workload's download and upload."""
    sizes = round(timings.bytes_down), round(timings.bytes_up)
    return sum(legs(size) * shape.delay_s + sending_s(shape, size) for size in sizes)


def predicted(profile: Profile, timings: Timings) -> Working:
    """The working times that the profile gives a workload, with no training done."""
    profile = profile.for_model(timings.model)

    def working_s(number: int, place: int) -> float:
        shape, device = profile.shape_of(place, 0, number), profile.device_of(place)
        compute_s = device.seconds(timings.efforts[place], 0, str(place), number) if device else 0
        return exchange_s(shape, timings) + compute_s

    places = range(len(timings.efforts))
    rounds = range(max(_ROUNDS_DRAWN * 3 // len(places), 1))
    return Working.of(np.array([[working_s(n, place) for place in places] for n in rounds]))
