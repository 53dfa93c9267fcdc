"""Fits a profile to timings.

Each law is a sum of terms with no negative weight, fitted for the least relative error. Which terms
it has is chosen by leaving out one workload at a time, so that it carries over to others.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from airfed.federation.reports import Effort
from airfed.federation.tensors import Array
from airfed.learning.pace import Device
from airfed_lab.profiles import Correction, Links, Profile, Slowness, legs, load_profile
from airfed_lab.profiles.prediction import Working, exchange_s, predicted
from airfed_lab.profiles.timings import Timings
from airfed_lab.shaper import Shape

_SPREAD_POWERS = (1, 0.5, 0)
_FEWEST_TO_CHOOSE = 4
_FEWEST_ROUNDS = 3
_SPREAD_STEPS = 2
_FALLBACK = "pi4-field"


class _Measured(NamedTuple):
    """Means over stations and rounds, and the sd between stations that no slowness explains."""

    effort: Effort
    compute_s: float
    link_s: float
    compute_sd_s: float
    link_sd_s: float


def fit(name: str, timings: Sequence[Timings]) -> Profile:
    """With too few workloads to choose a law, it is the field Pi's, made faster or slower."""
    slowness = _slowness(timings)
    measured = [_measure(one, slowness) for one in timings]
    link = _links(timings, measured)
    starts_s = [start_s for one in timings for start_s in one.starts_s]
    profile = Profile(
        name=name,
        description=f"Fitted to {', '.join(dict.fromkeys(one.job for one in timings))}.",
        device=_device(measured).model_copy(update={"start_s": fmean(starts_s or [0])}),
        link=link,
        stations=[one if link.bytes_per_s else Slowness(compute=one.compute) for one in slowness],
    )
    by_model: dict[str, list[Correction]] = {}
    for one, own in zip(timings, measured, strict=True):
        by_model.setdefault(one.model, []).append(_correction(profile, one, own))
    models = {
        model: Correction(
            **{k: fmean(getattr(c, k) for c in each) for k in Correction.model_fields}
        )
        for model, each in by_model.items()
    }
    return profile.model_copy(update={"models": models})


def _correction(profile: Profile, timings: Timings, measured: _Measured) -> Correction:
    """What the laws miss of one workload. It touches no other model."""
    assert profile.device is not None
    usual = Shape(profile.link.bytes_per_s or math.inf, profile.link.delay_s)
    found = Correction(
        compute=_clipped(measured.compute_s / profile.device.mean_s(measured.effort)),
        link=_clipped(measured.link_s / law_s) if (law_s := exchange_s(usual, timings)) else 1,
    )
    wanted = Working.of(timings.working_s).rsd
    for _ in range(_SPREAD_STEPS):
        corrected = profile.model_copy(update={"models": {timings.model: found}})
        if wanted and (rsd := predicted(corrected, timings).rsd):
            found = found.model_copy(update={"spread": _clipped(found.spread * wanted / rsd)})
    return found


def _clipped(factor: float) -> float:
    return min(max(factor, 1e-3), 1e3)


def _device(measured: Sequence[_Measured]) -> Device:
    means_s = np.array([one.compute_s for one in measured])
    sds_s = np.array([one.compute_sd_s for one in measured])
    if len({one.effort for one in measured}) < _FEWEST_TO_CHOOSE:
        pi = load_profile(_FALLBACK).device
        assert pi is not None
        device = pi.slowed(fmean(one.compute_s / pi.mean_s(one.effort) for one in measured))
        return device.model_copy(update={"spread_s": fmean(sds_s / means_s), "spread_power": 1})
    terms = np.array([[1, *one.effort] for one in measured])
    base, call, activation, multiply = _law(terms, means_s)
    power = min(
        _SPREAD_POWERS, key=lambda p: _left_out_error(means_s[:, None] ** p, sds_s, means_s)
    )
    (spread_s,) = _weights(means_s[:, None] ** power, sds_s, means_s)
    return Device(
        base_s=base,
        per_call_s=call,
        per_activation_s=activation,
        per_multiply_s=multiply,
        spread_s=spread_s,
        spread_power=power,
    )


def _links(timings: Sequence[Timings], measured: Sequence[_Measured]) -> Links:
    links_s = np.array([one.link_s for one in measured])
    if not links_s.all():
        return Links()
    sizes = np.array([one.bytes_down + one.bytes_up for one in timings])
    crossings = [legs(one.bytes_down) + legs(one.bytes_up) for one in timings]
    if len(set(sizes)) < _FEWEST_TO_CHOOSE:
        delay_s, per_byte_s = 0, fmean(links_s / sizes)
    else:
        delay_s, per_byte_s = _law(np.column_stack([crossings, sizes]), links_s)
    if not per_byte_s:
        return Links(delay_s=delay_s)
    working_s = links_s + [one.compute_s for one in measured]
    sds_s = np.array([one.link_sd_s for one in measured])
    (spread,) = _weights(per_byte_s * sizes[:, None], sds_s, working_s)
    return Links(bytes_per_s=max(1 / per_byte_s, 1000), delay_s=delay_s, spread=min(spread, 10))


def _law(terms: Array, times_s: Array) -> Array:
    """A weight for each term, which is 0 for those that do not help to predict."""
    sizes = range(1, min(terms.shape[1], len(times_s) - 2) + 1)
    forms = [list(form) for size in sizes for form in combinations(range(terms.shape[1]), size)]
    possible = (form for form in forms if (_weights(terms[:, form], times_s, times_s) >= 0).all())
    form = min(possible, key=lambda form: _left_out_error(terms[:, form], times_s, times_s))
    weights = np.zeros(terms.shape[1])
    weights[form] = _weights(terms[:, form], times_s, times_s)
    return weights


def _weights(terms: Array, targets: Array, scales: Array) -> Array:
    """Least squares, with each error measured against its scale."""
    units = terms.max(axis=0)
    weights: Array = np.linalg.lstsq(terms / units / scales[:, None], targets / scales)[0] / units
    return weights


def _left_out_error(terms: Array, targets: Array, scales: Array) -> float:
    others = ~np.eye(len(targets), dtype=bool)
    predicted = [
        row @ _weights(terms[kept], targets[kept], scales[kept])
        for row, kept in zip(terms, others, strict=True)
    ]
    return float(np.square((predicted - targets) / scales).mean())


def _slowness(timings: Sequence[Timings]) -> list[Slowness]:
    """A named station's times over its fleet's, allowing for how much data it has.

    That takes one fleet throughout, and enough rounds of each station to tell slowness from luck.
    """
    stations = timings[0].stations
    rounds = min(np.isfinite(one.compute_s).sum(axis=0).min() for one in timings)
    if not stations or rounds < _FEWEST_ROUNDS or any(one.stations != stations for one in timings):
        return []
    computes = [_shares(np.nanmean(one.compute_s, axis=0) / _sizes(one)) for one in timings]
    links = [_shares(np.nanmean(one.working_s - one.compute_s, axis=0)) for one in timings]
    means = np.mean([computes, links], axis=1).T
    return [Slowness(compute=_clipped(compute), link=_clipped(link)) for compute, link in means]


def _measure(one: Timings, slowness: list[Slowness]) -> _Measured:
    own = slowness or [Slowness()]
    compute_s = one.compute_s / _sizes(one) / [each.compute for each in own]
    link_s = (one.working_s - one.compute_s) / [each.link for each in own]
    # A trace ranks the two times apart, so only their spreads can be compared, and not their cells.
    compute_sd_s, working_sd_s = _sd(compute_s), _sd(compute_s + link_s)
    return _Measured(
        effort=Effort(*np.mean(one.efforts, axis=0)),
        compute_s=float(np.nanmean(compute_s)),
        link_s=float(np.nanmean(link_s)) if np.nanmean(link_s) > 1e-6 else 0,
        compute_sd_s=compute_sd_s,
        link_sd_s=math.sqrt(max(working_sd_s**2 - compute_sd_s**2, 0)),
    )


def _sizes(one: Timings) -> Array:
    return _shares(np.array([effort.multiplies for effort in one.efforts]))


def _shares(values: Array) -> Array:
    shares: Array = values / values.mean() if values.mean() > 1e-6 else np.ones_like(values)
    return shares


def _sd(times_s: Array) -> float:
    """Between the stations of a round or, where there is only one, between rounds."""
    rows = [row[~np.isnan(row)] for row in times_s]
    groups = [row for row in rows if len(row) > 1] or [np.concatenate(rows)]
    return fmean(_unbiased_sd(group) if len(group) > 1 else 0 for group in groups)


def _unbiased_sd(values: Array) -> float:
    """The sample sd of three normal values is 11 % too small on average."""
    half = (len(values) - 1) / 2
    return (
        float(values.std(ddof=1))
        * math.sqrt(half)
        * math.exp(math.lgamma(half) - math.lgamma(half + 0.5))
    )
