"""The acquisition loop."""

import logging
import math
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from airfed.air.simulated import SimulatedAir
from airfed.clock import SYSTEM_CLOCK, Clock, boot_id, hour_of
from airfed.errors import InputError
from airfed.settings import StationSettings
from airfed.store.database import Database
from airfed.store.opening import open_database
from airfed.store.station.readings import Series, Source
from airfed_acquisition.bus import Bus, open_i2c
from airfed_acquisition.fake.replay import ReplayedAir
from airfed_acquisition.fake.sensors import AirSource, backfill, fake_bus
from airfed_acquisition.recorder import Recorder
from airfed_acquisition.sampler import Sampler

log = logging.getLogger(__name__)

# A container is killed 10 s after it is told to stop.
_LAST_COMMIT_S = 9


class AcquisitionSettings(StationSettings):
    """Which sensors to read."""

    sensors: Literal["i2c", "simulated"] = "i2c"
    i2c_bus: int = Field(default=1, ge=0)
    station_id: str = "station"
    replay_file: Path | None = None
    backfill_hours: int = Field(default=0, ge=0, le=100_000)

    @model_validator(mode="after")
    def _keep_real_stations_real(self) -> Self:
        if self.sensors == "i2c" and (self.replay_file or self.backfill_hours):
            raise InputError(
                "AIRFED_REPLAY_FILE and AIRFED_BACKFILL_HOURS need AIRFED_SENSORS=simulated"
            )
        return self


def serve(
    settings: AcquisitionSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK
) -> None:
    """Sample and commit until stopped, then commit what is left."""
    with open_database(settings.database_path, "station", long_lived=True) as database:
        source, bus = _sensors(settings, database, clock)
        log.info("sampling %s sensors every %g s", source, settings.sample_seconds)
        sampler = Sampler(bus, clock)
        recorder = Recorder(database, Series(source, boot_id()))
        sample_due_s = commit_due_s = clock.monotonic()
        try:
            while not stop.wait(min(sample_due_s, commit_due_s) - clock.monotonic()):
                if clock.monotonic() >= sample_due_s:
                    if reading := sampler.sample():
                        recorder.add(reading)
                    sample_due_s = _next(sample_due_s, settings.sample_seconds, clock)
                if clock.monotonic() >= commit_due_s:
                    # A long import must not cost a sample; the readings can wait.
                    recorder.commit(timeout_s=settings.sample_seconds / 2)
                    commit_due_s = _next(commit_due_s, settings.commit_seconds, clock)
        finally:
            recorder.commit(_LAST_COMMIT_S)


def _next(due_s: float, period_s: float, clock: Clock) -> float:
    """The next beat that is still ahead, so that the pace neither drifts nor catches up."""
    return due_s + period_s * (math.floor((clock.monotonic() - due_s) / period_s) + 1)


def _sensors(
    settings: AcquisitionSettings, database: Database, clock: Clock
) -> tuple[Source, Callable[[], Bus]]:
    if settings.sensors == "i2c":
        return "i2c", cache(lambda: open_i2c(settings.i2c_bus))
    source: Source = "replay" if settings.replay_file else "simulated"
    air: AirSource = (
        ReplayedAir(settings.replay_file)
        if settings.replay_file
        else SimulatedAir(settings.station_id)
    )
    this_hour = hour_of(clock.time())
    backfill(database, air, source, range(this_hour - settings.backfill_hours, this_hour))
    bus = fake_bus(air, clock)
    return source, lambda: bus
