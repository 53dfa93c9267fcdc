"""The monitor's loop."""

import threading

from airfed.clock import SYSTEM_CLOCK, Clock
from airfed.service import outlasting_store_errors
from airfed.settings import StationSettings
from airfed.store.opening import open_database
from airfed.store.station import system
from airfed_monitor.probe import Probe

# CPU use is meaningless over a shorter time.
_FIRST_SAMPLE_S = 1.0


def serve(settings: StationSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Store one sample each commit interval."""
    with open_database(settings.database_path, "station", long_lived=True) as database:
        probe = Probe(settings.data_dir)
        wait_s = min(_FIRST_SAMPLE_S, settings.commit_seconds)
        while not stop.wait(wait_s):
            sample = probe.sample(clock.time())
            with outlasting_store_errors(), database.write() as connection:
                system.add(connection, sample)
            wait_s = settings.commit_seconds
