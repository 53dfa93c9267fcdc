"""Turns a file's time columns into UTC, refusing whatever could be read two ways."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from airfed.clock import DAY_S
from airfed.errors import InputError
from airfed_lab.importer.clock_changes import Times, localise

_OFFSET = re.compile(r"(?::\d\d|T\d{4,6})(?:\.\d+)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$")
# Winter, summer, and one to spare. With more, "01:00-02:00" is a span of time and not an offset.
_MOST_OFFSETS = 3
_SAMPLE = 2000
# Day before month after the year, a 24-hour clock with PM, or a word that was not understood.
_BAD_GUESS = re.compile(r"^%Y\W*%d|%H.*%p|(?<!%)[A-Za-z]{3}")
# A spreadsheet's count of days, from 1995 to 2064.
_SERIAL = re.compile(r"(3[5-9]|[45]\d)\d{3}([.,]\d+)?")
_SHORT_DATE = re.compile(r"\d\d?([./-])\d\d?\1\d\d?(?!\d)")
_TWELVE_HOUR_CLOCK = re.compile(r"\d\d?(:[\d:]+\s*)[AP]M", re.IGNORECASE)
_UNIX_UNITS: dict[int, Literal["s", "ms", "us", "ns"]] = {10: "s", 13: "ms", 16: "us", 19: "ns"}
_CLOCK = re.compile(r"[ T](\d\d?)(:[\d:.]+)( ?[AP]M)?$", re.IGNORECASE)
_END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00)")
_SPAN = re.compile(r"[ T](\d\d?):(\d\d) ?- ?(\d\d):\2$")
_FAR_AHEAD = pd.Timestamp(2200, 1, 1)
_FORMAT_CURE = (
    "say how times are written with --time-format, such as '%d/%m/%Y %H:%M' or '%m/%d/%y %I:%M %p'"
)


class Parsed(NamedTuple):
    """Times by line, which are whole numbers if they can be, and the zone of the file's days."""

    unix_s: pd.Series[Any]
    zone: tzinfo
    notes: list[str]


class Known(NamedTuple):
    """What is known besides the text: the whole format, or else how dates are usually written."""

    time_format: str | None
    usual_dates: str
    zone: tzinfo | None


def parse_times(
    parts: pd.DataFrame, series: Sequence[pd.Index], empty: pd.Index, known: Known
) -> Parsed:
    """`parts` are columns of text by line. Each of `series` is the lines of one run of readings.

    Lines that are `empty` may be missing from the result.
    """
    own_zone, notes = None, list[str]()
    if "year" in parts:
        times = _from_parts(parts)
    else:
        texts = _as_texts(parts)
        if not known.time_format and _SERIAL.fullmatch(texts.iloc[0]):
            times = _from_serials(texts)
            notes.append("a spreadsheet's day numbers to times")
        else:
            times, own_zone = _from_unix(texts, known.time_format) or _from_texts(texts, known)
    if (zone := known.zone or own_zone) is None:
        raise InputError(
            f"its times, such as {times.iloc[0]}, have no time zone; "
            "give it with --timezone, such as --timezone Europe/Oslo or --timezone UTC"
        )
    if not own_zone:
        times = times.mask(times > _FAR_AHEAD, _FAR_AHEAD)  # Zones fail near the year 9999.
        times = pd.concat([localise(times.loc[own], zone, empty, notes) for own in series])
    unix_us = times.dt.as_unit("us").astype("int64")
    unix_s = unix_us / 1_000_000 if (unix_us % 1_000_000).any() else unix_us // 1_000_000
    return Parsed(unix_s.sort_index(), zone, sorted(set(notes)))


def _from_parts(parts: pd.DataFrame) -> Times:
    numbers = pd.DataFrame({n: pd.to_numeric(part, errors="coerce") for n, part in parts.items()})
    times: Times = pd.to_datetime(numbers, errors="coerce").where(numbers["hour"].between(0, 24))
    if times.isna().any():
        line = times.index[times.isna()][0]
        raise InputError(f"line {line}: {' '.join(parts.loc[line])!r} is not a date and hour")
    return times


def _as_texts(parts: pd.DataFrame) -> pd.Series[str]:
    texts, *others = (list(map(str.strip, column.tolist())) for _, column in parts.items())
    if "minute" in parts:
        others = [[f"{hour}:{minute:0>2}" for hour, minute in zip(*others, strict=True)]]
    for other in others:
        pairs = zip(texts, other, strict=True)
        texts = [
            f"{day} {part}{':00' * (len(part) <= 2 and part.isdigit())}" for day, part in pairs
        ]
    if re.search(r"\dt\d|\d(z| utc| gmt)$", texts[0]):
        texts = list(map(str.upper, texts))
    if clock := next(filter(None, map(_CLOCK.search, texts[:_SAMPLE])), None):
        # Some programs write midnight as the bare date.
        rest = re.sub(r"\d", "0", clock[2])
        midnight = f" 12{rest}{clock[3][:-2]}AM" if clock[3] else f" 00{rest}"
        texts = [
            text if ":" in text or not text[-1].isdigit() else text + midnight for text in texts
        ]
    return pd.Series(texts, parts.index, dtype=object)


def _from_serials(texts: pd.Series[str]) -> Times:
    days = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    seconds = (days.where(days.between(0, 99_999)) * DAY_S).round()
    return _whole(pd.to_datetime(seconds, unit="s", origin="1899-12-30"), texts)


def _from_unix(texts: pd.Series[str], time_format: str | None) -> tuple[Times, tzinfo] | None:
    digits = texts.iloc[0].partition(".")[0]
    if time_format or not digits.isdigit() or len(digits) not in _UNIX_UNITS:
        return None
    numbers = pd.to_numeric(texts, errors="coerce")
    times = pd.to_datetime(numbers, unit=_UNIX_UNITS[len(digits)], utc=True, errors="coerce")
    return _whole(times, texts), UTC


def _from_texts(texts: pd.Series[str], known: Known) -> tuple[Times, tzinfo | None]:
    """Times in UTC with the zone of their usual offset, or local times with None."""
    first, time_format = texts.iloc[0], known.time_format
    unclear = InputError(
        f"line {texts.index[0]}: cannot tell how to read {first!r}; {_FORMAT_CURE}"
    )
    zone = _usual_offset(texts) or (UTC if "%z" in (time_format or "") else None)
    formats = [time_format] if time_format else _possible_formats(_END_OF_DAY.sub("00", first))
    formats = [form for form in formats if form.startswith(known.usual_dates)] or formats

    def read(some: pd.Series[str], form: str) -> Times:
        times = _to_times(some, form, utc=bool(zone))
        if len(late := some[times.isna()]) and (late := late[late.str.contains(_END_OF_DAY)]).size:
            days = read(late.str.replace(_END_OF_DAY, "00", regex=True), form)
            return times.fillna(days + pd.Timedelta(days=1))
        return times

    try:
        sample = texts.iloc[:: len(texts) // _SAMPLE + 1]
        formats = [form for form in formats if read(sample, form).notna().all()] or formats
        readings = [read(texts, form) for form in formats]
    except ValueError, re.error:
        raise unclear from None
    if not readings or (readings[0].dt.tz and not zone):
        raise unclear
    best, *others = sorted(readings, key=lambda times: int(times.isna().sum()))
    if any(other.notna().all() and not other.equals(best) for other in others):
        parts = "day, month and year" if _SHORT_DATE.match(first) else "day and month"
        raise InputError(f"in times like {first!r}, {parts} could be swapped; {_FORMAT_CURE}")
    return _whole(best, texts), zone


def _to_times(texts: pd.Series[str], form: str, *, utc: bool) -> Times:
    """Dates and clocks each repeat, so to read them apart is several times as fast."""
    if utc or not re.fullmatch(r"\S+ %H[:%MS]+", form):
        return pd.to_datetime(texts, format=form, utc=utc, errors="coerce")
    halves = []
    for at, half in zip((0, 2), form.split(), strict=True):
        codes, distinct = pd.factorize(
            np.array([text.partition(" ")[at] for text in texts.tolist()], object)
        )
        halves.append(
            pd.to_datetime(pd.Index(distinct).str.strip(), format=half, errors="coerce")[codes]
        )
    return pd.Series(halves[0] + (halves[1] - pd.Timestamp(1900, 1, 1)), texts.index)


def _usual_offset(texts: pd.Series[str]) -> tzinfo | None:
    if not _OFFSET.search(texts.iloc[0]):
        return None  # If later times have one, pandas refuses the mix.
    offsets = [found and found[1] for found in map(_OFFSET.search, texts.tolist())]
    if None in offsets:
        line = texts.index[offsets.index(None)]
        raise InputError(f"line {line}: some times give a time zone and some do not")
    counts = Counter(offsets).most_common()
    spans = map(_SPAN.search, texts.tolist())
    are_spans = all(span and (int(span[3]) - int(span[1])) % 24 == 1 for span in spans)
    with suppress(ValueError):
        if len(counts) <= _MOST_OFFSETS and not are_spans:
            return pd.Timestamp(f"2000-01-01 00:00 {counts[0][0]}").tzinfo
    raise InputError(f"times like {texts.iloc[0]!r} look like spans; keep only each one's start")


def _possible_formats(text: str) -> list[str]:
    if text[:4].isdigit() and pd.notna(pd.to_datetime(text, format="ISO8601", errors="coerce")):
        return ["ISO8601"]
    if short := _SHORT_DATE.match(text):
        # pandas guesses no year of two digits, so it is asked only about the clock.
        orders = (("%d", "%m", "%y"), ("%m", "%d", "%y"), ("%y", "%m", "%d"))
        forms = _possible_formats(f"31/12/2001{text[short.end() :]}")
        return [
            form.replace("%d/%m/%Y", short[1].join(order)) for form in forms for order in orders
        ]
    if short := re.match(r"\d\d?([- ])[A-Za-z]{3}\1\d\d(?!\d)", text):
        forms = _possible_formats(f"31/12/2001{text[short.end() :]}")
        return [form.replace("%d/%m/%Y", short[1].join(("%d", "%b", "%y"))) for form in forms]
    # pandas can guess a 12-hour format only from a time in the morning.
    text = _TWELVE_HOUR_CLOCK.sub(r"11\1AM", text)
    text = re.sub("(?!UTC|GMT)[A-Za-z]{3,}", lambda word: word[0].title(), text)
    with warnings.catch_warnings(action="ignore"):  # It warns when `dayfirst` cannot hold.
        guesses = {guess_datetime_format(text, dayfirst=first) for first in (False, True)}
    # May is its own short name.
    guesses |= {guess.replace("%B", "%b") for guess in guesses if guess}
    return sorted(guess for guess in guesses if guess and not _BAD_GUESS.search(guess))


def _whole(times: Times, texts: pd.Series[str]) -> Times:
    if times.isna().any():
        line = times.index[times.isna()][0]
        raise InputError(f"line {line}: cannot read the time {texts[line]!r}; {_FORMAT_CURE}")
    return times
