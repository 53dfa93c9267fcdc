"""Turns a file's time columns into UTC, refusing whatever could be read two ways."""

import re
import warnings
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from airfed.errors import InputError

Times: TypeAlias = "pd.Series[pd.Timestamp]"

_OFFSET = r":\d\d(?:\.\d+)?\s*(?:[zZ]|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_UNIX_UNITS: dict[int, Literal["s", "ms"]] = {10: "s", 13: "ms"}
_FORMAT_CURE = "say how times are written with --time-format, such as '%d/%m/%Y %H:%M'"
_CLOCK_CHANGE_CURE = "check --timezone; for a clock that never changes, use a zone like Etc/GMT-1"


def parse_times(parts: pd.DataFrame, time_format: str | None, zone: ZoneInfo | None) -> Times:
    """UTC times for columns of text that are indexed by line."""
    if "year" in parts:
        times = _from_parts(parts)
    else:
        texts = parts.iloc[:, 0].astype(str).str.strip()
        if "date" in parts and "time" in parts:
            texts = texts + " " + parts["time"].astype(str).str.strip()
        times = _from_texts(texts, time_format)
    if times.dt.tz is not None:
        return times
    if zone is None:
        raise InputError(
            f"its times, such as {times.iloc[0]}, have no time zone; "
            "give it with --timezone, such as --timezone Europe/Oslo or --timezone UTC"
        )
    return _localise(times, zone).dt.tz_convert("UTC")


def _from_parts(parts: pd.DataFrame) -> Times:
    numbers = parts.apply(lambda part: pd.to_numeric(part.astype(object), errors="coerce"))
    times: Times = pd.to_datetime(numbers, errors="coerce").where(numbers["hour"].between(0, 24))
    if times.isna().any():
        line = times.index[times.isna()][0]
        raise InputError(f"line {line}: {' '.join(parts.loc[line])!r} is not a date and hour")
    return times


def _from_texts(texts: "pd.Series[str]", time_format: str | None) -> Times:
    first = texts.iloc[0]
    digits = first.partition(".")[0]
    if not time_format and digits.isdigit() and len(digits) in _UNIX_UNITS:
        numbers = pd.to_numeric(texts, errors="coerce")
        unit = _UNIX_UNITS[len(digits)]
        return _whole(pd.to_datetime(numbers, unit=unit, utc=True, errors="coerce"), texts)

    with_offset = texts.str.contains(_OFFSET)
    if with_offset.nunique() > 1:
        line = (with_offset != with_offset.iloc[0]).idxmax()
        raise InputError(f"line {line}: some times give a time zone and some do not")
    is_utc = bool(with_offset.iloc[0]) or "%z" in (time_format or "")
    formats = [time_format] if time_format else _possible_formats(first)
    if not formats:
        raise InputError(
            f"line {texts.index[0]}: cannot tell how to read {first!r}; {_FORMAT_CURE}"
        )
    try:
        readings = [pd.to_datetime(texts, format=f, utc=is_utc, errors="coerce") for f in formats]
    except ValueError as error:
        raise InputError(f"cannot read its times: {error}; {_FORMAT_CURE}") from None
    best, *others = sorted(readings, key=lambda times: int(times.isna().sum()))
    if any(other.notna().all() and not other.equals(best) for other in others):
        raise InputError(f"in times like {first!r}, day and month could be swapped; {_FORMAT_CURE}")
    return _whole(best, texts)


def _possible_formats(text: str) -> list[str]:
    if text[:4].isdigit() and pd.notna(pd.to_datetime(text, format="ISO8601", errors="coerce")):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):  # It warns when `dayfirst` cannot hold.
        guesses = {guess_datetime_format(text, dayfirst=first) for first in (False, True)}
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y\W*%d", guess))


def _whole(times: Times, texts: "pd.Series[str]") -> Times:
    if times.isna().any():
        line = times.index[times.isna()][0]
        raise InputError(f"line {line}: cannot read the time {texts[line]!r}; {_FORMAT_CURE}")
    return times


def _localise(times: Times, zone: ZoneInfo) -> Times:
    plain = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if plain.notna().all():
        return plain
    # The hour that a clock change repeats can be told apart only by the order of the rows.
    in_order = times if times.iloc[0] <= times.iloc[-1] else times.iloc[::-1]
    try:
        inferred = in_order.dt.tz_localize(zone, ambiguous="infer")
        if inferred.is_monotonic_increasing:
            return inferred.loc[times.index]
    except ValueError:
        pass
    skipped = times.dt.tz_localize(zone, ambiguous=True, nonexistent="NaT").isna()
    line = times.index[skipped if skipped.any() else plain.isna()][0]
    how = "never happened" if skipped.any() else "happened twice"
    raise InputError(f"line {line}: {times[line]} {how} in {zone}; {_CLOCK_CHANGE_CURE}")
