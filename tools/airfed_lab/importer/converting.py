"""From the numbers in a file's columns to readings: our units, possible values, one a second."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from airfed.air.humidity import relative_humidity_pct
from airfed.errors import InputError
from airfed_lab.importer.choosing import Chosen
from airfed_lab.importer.merging import average_repeats
from airfed_lab.importer.sources import MISSING_NUMBERS, Channel
from airfed_lab.importer.units import DEW_POINT, KINDS, LIMITS, OURS, UNITS, unit_shown_by


@dataclass
class Account:
    """What was done to a file's values, in words. `left_out` has a count for each reason."""

    converted: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


def readings_of(
    columns: Mapping[Chosen, pd.Series[float]], times_s: pd.Series[float], account: Account
) -> dict[Channel, pd.DataFrame]:
    """Each channel's quantities by Unix second. The arguments are indexed by line."""
    usual = min((column.channel for column in columns if column.channel), default=None)
    found: dict[Channel, dict[str, pd.Series[float]]] = {}
    repeats, index = 0, pd.Index(times_s)
    # A list of rows may have a quantity in two units. Ours is then read, and the other fills gaps.
    for column in sorted(columns, key=lambda one: (one.unit not in OURS, one.heading)):
        values = _in_our_unit(columns[column], column, account)
        values.index = index if len(values) == len(index) else pd.Index(times_s[values.index])
        values, own_repeats = average_repeats(values.rename(column.quantity))
        repeats = max(repeats, own_repeats)
        own = found.setdefault(column.channel or usual, {})
        earlier = own.get(column.quantity)
        own[column.quantity] = values if earlier is None else earlier.combine_first(values)
    if repeats:
        account.converted.append(f"{repeats:,} times with several values to their means")
    return {channel: _joined(own, account) for channel, own in found.items()}


def _in_our_unit(numbers: pd.Series[float], column: Chosen, account: Account) -> pd.Series[float]:
    heading, quantity, kind = column.heading, column.quantity, KINDS[column.quantity]
    marked = np.isin(given := numbers.to_numpy(), MISSING_NUMBERS)
    for mark, count in Counter(given[marked].tolist()).items():
        account.left_out[f"values marked {mark:g} for missing"] += count
    given = np.where(marked, np.nan, given)
    unit = column.unit or unit_shown_by(given, quantity, heading)
    if not column.unit and kind in ("temperature", "pressure"):
        account.converted.append(f"{heading} from {unit.name}, the only unit that fits its values")
    elif unit not in OURS:
        account.converted.append(f"{heading} from {unit.name} to {UNITS[kind][0].name}")
    values, (lowest, highest) = unit.to_ours(given), LIMITS[quantity]
    is_wrong = (values < lowest) | (values > highest)
    # A sensor's way of saying "none" is one value again and again. Many are another unit.
    if 2 * is_wrong.sum() > (~np.isnan(values)).sum() and len(set(given[is_wrong])) > 1:
        raise InputError(
            f"most values under {heading}, such as {given[is_wrong][0]:g}, are impossible for "
            f"{quantity} in {unit.name}; check the unit, which --unit {kind}=UNIT can give, or "
            f"leave the column out with --column {quantity}="
        )
    account.left_out["impossible values"] += int(is_wrong.sum())
    values[is_wrong] = np.nan
    return pd.Series(values, numbers.index, copy=False)


def _joined(columns: dict[str, pd.Series[float]], account: Account) -> pd.DataFrame:
    table = pd.DataFrame(columns, copy=False)
    if DEW_POINT in table:
        dew_points = table.pop(DEW_POINT)
        if "humidity_pct" not in table and "temperature_c" in table:
            pairs = zip(table["temperature_c"], dew_points, strict=True)
            table["humidity_pct"] = [relative_humidity_pct(*pair) for pair in pairs]
            account.converted.append("the dew point to humidity")
    if table.index.dtype.kind == "f":  # Some times have parts of a second.
        table = table.groupby(table.index.astype(int)).mean()
    return table.dropna(how="all") if table.isna().all(axis=1).any() else table
