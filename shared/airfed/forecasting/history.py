"""A station's hours and valid windows as arrays, and their split by time."""

from typing import NamedTuple

import numpy as np

from airfed.air.quantities import QUANTITIES
from airfed.clock import END_OF_TIME, HOUR_S
from airfed.federation.job import Job
from airfed.federation.tensors import Array
from airfed.forecasting.windows import INPUT_HOURS, WINDOW_HOURS
from airfed.learning.task import Split
from airfed.store.database import Database
from airfed.store.station import hours, windows

PM2_5 = QUANTITIES.index("pm2_5")


class History(NamedTuple):
    """`values` has a row for each of `hours` and a column for each quantity; NaN is missing."""

    hours: Array
    values: Array
    starts: Array

    @classmethod
    def load(cls, station: Database, first: int = 0, until: int = END_OF_TIME) -> "History":
        """The hours from `first` to just before `until`, and the windows wholly within them."""
        with station.read() as connection:
            rows = hours.load(connection, first, until)
            starts = windows.valid_starts(connection, first, until - WINDOW_HOURS + 1)
        table = np.array(rows, np.float64).reshape(-1, 1 + len(QUANTITIES))
        return cls(table[:, 0].astype(np.int64), table[:, 1:].copy(), np.array(starts, np.int64))

    def measured(self) -> Array:
        """The hours that have PM2.5."""
        measured: Array = self.hours[~np.isnan(self.values[:, PM2_5])]
        return measured

    def at(self, wanted: Array) -> Array:
        """The quantities at each of an array of hours, on one more axis."""
        rows = np.searchsorted(self.hours, wanted).clip(max=len(self.hours) - 1)
        return np.where((self.hours[rows] == wanted)[..., None], self.values[rows], np.nan)

    def starts_between(self, first_target: int, until: int) -> Array:
        """The windows whose targets all lie from `first_target` to just before `until`."""
        starts = self.starts
        inside: Array = starts[
            (starts + INPUT_HOURS >= first_target) & (starts + WINDOW_HOURS <= until)
        ]
        return inside

    def split(self, job: Job) -> dict[Split, tuple[int, int]]:
        """The hours that each split's targets may use, as (first, until). None is shared."""
        measured = self.measured()
        if job.test_from:
            test_from = int(np.ceil(job.test_from.timestamp() / HOUR_S))
        else:
            test_from = _start_of_last(measured, job.test_fraction, END_OF_TIME)
        earlier = measured[measured < test_from]
        validation_from = _start_of_last(earlier, job.validation_fraction, test_from)
        return {
            "train": (0, validation_from),
            "validation": (validation_from, test_from),
            "test": (test_from, END_OF_TIME),
        }


def _start_of_last(measured: Array, fraction: float, if_empty: int) -> int:
    count = round(len(measured) * fraction)
    return int(measured[-count]) if count else if_empty
