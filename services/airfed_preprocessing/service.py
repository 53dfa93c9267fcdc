"""The preprocessing loop."""

import logging
import threading

from airfed.clock import SYSTEM_CLOCK, Clock, hour_of
from airfed.forecasting.preprocess import preprocess
from airfed.service import outlasting_store_errors
from airfed.settings import StationSettings
from airfed.store.opening import open_database

log = logging.getLogger(__name__)

_GRACE_S = 2


def serve(settings: StationSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Summarise each hour once its last readings have been committed, and again if it changes."""
    with open_database(settings.database_path, "station", long_lived=True) as database:
        while not stop.is_set():
            settled_s = clock.time() - settings.commit_seconds - _GRACE_S
            with outlasting_store_errors():
                if count := preprocess(database, hour_of(settled_s)):
                    log.info("hours summarised: %d", count)
            stop.wait(settings.poll_seconds)
