"""Joins tables of readings that belong to one station."""

from collections.abc import Sequence

import pandas as pd

from airfed.air.quantities import PM_QUANTITIES
from airfed.clock import utc_text
from airfed.errors import InputError

# Two values are the same if they differ by no more than saving a file again can explain.
_SAME_WITHIN = 1e-6
# If more values than this share have a rival at their time, several sensors have been mixed.
_MOST_REPEATS = 0.25
# Two sensors in one monitor disagree if they differ by both this many µg/m³ and this share.
_APART_UG_M3, _APART_SHARE = 5, 0.7
# They send in turn, so their times need not be the same.
_BESIDE_WITHIN_S = 120


def average_repeats(values: pd.Series[float]) -> tuple[pd.Series[float], int]:
    """A few times may have several values, as when a logger restarts with its clock behind.

    Returns one sorted value for each time, and how many times had several.
    """
    if values.index.is_unique:
        return values.sort_index(), 0
    by_time = values.groupby(level=0)
    lowest, highest = by_time.min(), by_time.max()
    differ = highest - lowest > _SAME_WITHIN
    if by_time.count()[differ].sum() > _MOST_REPEATS * values.count():
        cure = (
            "keep each station apart, see that a spreadsheet has not dropped the seconds, or "
            "name the time's parts with --column date=HEADING --column time=HEADING"
        )
        raise _contradiction(lowest[differ], highest[differ], cure)
    return lowest.mask(differ, by_time.mean()), int(differ.sum())


def merge(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One sorted row for each second. Rows may repeat or complete each other, but not disagree."""
    readings = pd.concat(tables) if len(tables) > 1 else tables[0]
    if readings.index.is_unique:
        return readings.sort_index()
    by_time = readings.groupby(level=0)
    lowest = by_time.min()
    for quantity in readings.columns:
        highest = by_time[quantity].max()
        if (differ := highest - lowest[quantity] > _SAME_WITHIN).any():
            cure = "keep each station apart, and check --timezone"
            raise _contradiction(lowest[quantity][differ], highest[differ], cure)
    return lowest


def _contradiction(lowest: pd.Series[float], highest: pd.Series[float], cure: str) -> InputError:
    return InputError(
        f"{lowest.name} at {utc_text(lowest.index[0])} is both {lowest.iloc[0]:g} and "
        f"{highest.iloc[0]:g}; {cure}"
    )


def average_channels(a: pd.DataFrame, b: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Where the two disagree, either could be at fault, so PM is left out. Says how often."""
    count = 0
    if "pm2_5" in a and "pm2_5" in b:
        apart = _is_apart(a["pm2_5"], b["pm2_5"]), _is_apart(b["pm2_5"], a["pm2_5"])
        count = max(int(own.sum()) for own in apart)
        a, b = (
            table.assign(**{name: table[name].mask(own) for name in PM_QUANTITIES if name in table})
            for table, own in zip((a, b), apart, strict=True)
        )
    a, b = a.align(b)
    means = {name: (a[name].fillna(b[name]) + b[name].fillna(a[name])) / 2 for name in a}
    return pd.DataFrame(means, copy=False).dropna(how="all"), count


def _is_apart(own: pd.Series[float], other: pd.Series[float]) -> pd.Series[bool]:
    beside = other.dropna().reindex(own.index, method="nearest", tolerance=_BESIDE_WITHIN_S)
    gap = (own - beside).abs()
    return (gap >= _APART_UG_M3) & (gap >= _APART_SHARE * (own + beside) / 2)
