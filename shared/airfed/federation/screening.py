"""Limits what any one station can do to a round, by measuring it against the others."""

import math
from statistics import median_low
from typing import NamedTuple

from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.strategies.base import Update
from airfed.federation.tensors import Tensors

FEWEST_TO_OUTVOTE = 3
_ROUNDING = 1e-4


class Screened(NamedTuple):
    """`usual_length` is the median length in the latest round that had enough updates to trust."""

    updates: list[Update]
    usual_length: float | None
    left_out: str | None


def screen(updates: list[Update], job: Job, usual_length: float | None) -> Screened:
    """Leave one out, clip lengths and cap weights, as far as the job says."""
    if not (job.clip or job.weight_cap or job.drop_opposed):
        return Screened(updates, None, None)
    lengths = {update.station: tensors.norm(update.change) for update in updates}
    length, left_out = median_low(lengths.values()), None
    most = round(job.weight_cap * median_low(update.samples for update in updates)) or math.inf
    if len(updates) >= FEWEST_TO_OUTVOTE:
        usual_length = length
        left_out = _most_opposed(updates, lengths) if job.drop_opposed else None
    elif usual_length:
        length = min(length, usual_length)  # Or a station left alone would be its own measure.
    kept = []
    for update in updates:
        change, own = update.change, lengths[update.station]
        if job.clip and own > job.clip * length:
            change = tensors.scale(change, job.clip * length / own)
        if update.station != left_out:
            kept.append(update._replace(change=change, samples=int(min(update.samples, most))))
    return Screened(kept, usual_length, left_out)


def _most_opposed(updates: list[Update], lengths: dict[str, float]) -> str | None:
    """Only if it points against the sum of all directions, which takes two others that agree."""
    moving = [update for update in updates if lengths[update.station]]
    consensus: Tensors = {}
    for station, _, change, *_ in moving:
        consensus = tensors.add(tensors.scale(change, 1 / lengths[station]), consensus)
    agreements = (
        (tensors.dot(change, consensus) / lengths[station], station)
        for station, _, change, *_ in moving
    )
    agreement, station = min(agreements, default=(0, ""))
    return station if agreement < -_ROUNDING else None
