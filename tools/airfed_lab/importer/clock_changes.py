"""Turns local times into UTC, without losing or doubling an hour when the clocks change."""

from contextlib import suppress
from datetime import tzinfo

import pandas as pd

from airfed.errors import InputError

type Times = pd.Series[pd.Timestamp]

_CURE = (
    "keep the rows in the order in which they were logged, or check --timezone "
    "(a fixed clock is a zone like Etc/GMT-1)"
)
_HOUR = pd.Timedelta(hours=1)


def localise(times: Times, zone: tzinfo, empty: pd.Index, notes: list[str]) -> Times:
    """Times are by line. A time that the clock skipped is dropped if its line is `empty`."""
    certain = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if certain.notna().all():
        return certain
    doubtful = times[certain.isna()]
    as_summer = doubtful.dt.tz_localize(zone, ambiguous=True, nonexistent="NaT")
    if len(skipped := doubtful.index[as_summer.isna()]):
        for line in skipped.difference(empty):
            raise InputError(f"line {line}: {times[line]} never happened in {zone}; {_CURE}")
        return localise(times.drop(skipped), zone, empty, notes)

    # The hour that a clock change repeats can be told apart only by the order of the rows.
    in_order = times if times.iloc[0] <= times.iloc[-1] else times.iloc[::-1]
    if in_order.is_monotonic_increasing and doubtful.is_unique and not _is_crowded(doubtful, times):
        hour = f"{doubtful.iloc[0]:%Y-%m-%d %H:00}"
        notes.append(f"{hour}, which came twice but is logged once, to the first of the two")
        return certain.fillna(as_summer)
    with suppress(ValueError):
        inferred = in_order.dt.tz_localize(zone, ambiguous="infer")
        if inferred.is_monotonic_increasing:
            return inferred.loc[times.index]
    line = doubtful.index[0]
    raise InputError(f"line {line}: {times[line]} happened twice in {zone}; {_CURE}")


def _is_crowded(doubtful: Times, times: Times) -> bool:
    """Whether two hours' rows have been sorted into one."""
    usual_step = times.drop(doubtful.index).diff().abs().median()
    most_in_a_day = int(doubtful.dt.date.value_counts().max())
    return bool((most_in_a_day - 1) * usual_step > 1.25 * _HOUR)
