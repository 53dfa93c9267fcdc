"""Holds readings briefly and commits them together, to spare the SD card."""

import logging
from collections import deque

from airfed.air.quantities import Reading
from airfed.errors import StoreError
from airfed.store.database import Database
from airfed.store.station import readings
from airfed.store.station.readings import Series

log = logging.getLogger(__name__)

# Over a week at the default pace.
_MOST_HELD = 65_536


class Recorder:
    """While the database cannot be written, readings wait in memory for the next commit."""

    def __init__(self, database: Database, series: Series) -> None:
        self._database = database
        self._series = series
        self._held: deque[Reading] = deque(maxlen=_MOST_HELD)

    def add(self, reading: Reading) -> None:
        self._held.append(reading)

    def commit(self, timeout_s: float) -> None:
        if not self._held:
            return
        try:
            with self._database.write(timeout_s) as connection:
                readings.add(connection, self._series, self._held)
        except StoreError as error:
            log.error("%d readings are not stored yet: %s", len(self._held), error)
        else:
            self._held.clear()
