"""Scores forecasts beside persistence, in µg/m³."""

import math
from statistics import fmean

import numpy as np

from airfed.federation.reports import Metrics
from airfed.federation.score import Score
from airfed.federation.tensors import Array

_DETAILS = ("rmse", "persistence_rmse", "mae", "persistence_mae", "coverage")


def score(
    last: Array, observed: Array, pm2_5: Array, low: Array | None = None, high: Array | None = None
) -> Score:
    """Each has a row for each window, and all but `last` a column for each horizon."""
    ours, persistence = np.abs(pm2_5 - observed), np.abs(last - observed)
    terms = {
        "rmse": ours**2,
        "persistence_rmse": persistence**2,
        "mae": ours,
        "persistence_mae": persistence,
    }
    if low is not None and high is not None:
        terms["coverage"] = (low <= observed) & (observed <= high)
    sums = {name: term.sum(axis=0).tolist() for name, term in terms.items()}
    return Score(
        count=len(observed),
        error_sum=fmean(sums["rmse"]),
        reference_sum=fmean(sums["persistence_rmse"]),
        detail_sums=sums,
    )


def metrics(pooled: Score) -> Metrics:
    """The MSE over all horizons, and the other figures for each."""
    figures: Metrics = {
        "windows": pooled.count,
        "mse": pooled.error_sum / pooled.count,
        "persistence_mse": pooled.reference_sum / pooled.count,
    }
    for name in filter(pooled.detail_sums.get, _DETAILS):
        means = [total / pooled.count for total in pooled.detail_sums[name]]
        figures[name] = list(map(math.sqrt, means)) if name.endswith("rmse") else means
    return figures
