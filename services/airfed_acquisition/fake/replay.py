"""Recorded air, played again."""

from bisect import bisect_right
from pathlib import Path

from airfed.air.quantities import Air
from airfed.clock import DAY_S, HOUR_S, WEEK_S, hour_of
from airfed.errors import InputError, StoreError
from airfed.store.opening import open_to_read
from airfed.store.station import hours


class ReplayedAir:
    """The hourly means of a station's database, for ever. A missing value repeats the last one.

    The recording is shifted by whole weeks, or by whole days if it is shorter than one, so that
    the time of day stays true.
    """

    def __init__(self, path: Path) -> None:
        try:
            with open_to_read(path, "station") as database, database.read() as connection:
                rows = hours.load(connection)
        except StoreError as error:
            cure = "AIRFED_REPLAY_FILE names a database, which `airfed import` makes from any file"
            raise InputError(f"{error}; {cure}") from None
        if all(Air(*values).pm2_5 is None for _, *values in rows):
            raise InputError(f"AIRFED_REPLAY_FILE: {path} holds no hours with PM2.5")
        self._hours = [int(row[0]) for row in rows]
        self._air: list[Air] = []
        _, *columns = zip(*rows, strict=True)
        held = Air(*(next((v for v in column if v is not None), None) for column in columns))
        for _, *values in rows:
            held = Air(
                *(old if new is None else new for old, new in zip(held, values, strict=True))
            )
            self._air.append(held)
        span = self._hours[-1] - self._hours[0] + 1
        unit = (WEEK_S if span * HOUR_S >= WEEK_S else DAY_S) // HOUR_S
        self._period = max(span // unit, 1) * unit

    def at(self, time_s: float) -> Air:
        hour = self._hours[-1] - (self._hours[-1] - hour_of(time_s)) % self._period
        return self._air[max(bisect_right(self._hours, hour) - 1, 0)]
