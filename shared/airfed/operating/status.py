"""A station at a glance. Nothing here takes longer as the database grows."""

from typing import NamedTuple

from sqlalchemy import Connection

from airfed.air import epa
from airfed.air.calibration import Calibration
from airfed.air.indices import Indices, indices_of
from airfed.air.quantities import PM_FLAGS, QUANTITIES, WEATHER_FLAGS, Air, Dating, Flag
from airfed.clock import Clock, hour_of
from airfed.errors import NoForecastError
from airfed.forecasting.freshness import hour_to_forecast_from, is_fresh
from airfed.operating.doctor import Finding, findings
from airfed.store.database import Database
from airfed.store.station import events, forecasts, heartbeats, hours, readings, sensor_log, system
from airfed.store.station.events import Event
from airfed.store.station.forecasts import Forecast
from airfed.store.station.series import MADE_UP, Source
from airfed.store.station.system import SystemSample

_EVENTS_SHOWN = 5


class Latest(NamedTuple):
    """The latest reading, calibrated, and without any values that are not good."""

    time_s: int
    age_s: float
    air: Air
    flags: Flag
    dating: Dating
    source: Source

    @property
    def is_made_up(self) -> bool:
        return self.source in MADE_UP


class Status(NamedTuple):
    """`indices` are of the last finished hour. `forecast` is the reason, if there is none."""

    latest: Latest | None
    indices: Indices
    forecast: Forecast | str
    system: SystemSample | None
    findings: list[Finding]
    events: list[Event]


def read_status(database: Database, clock: Clock) -> Status:
    """How a station stands now."""
    this_hour = hour_of(clock.time())
    with database.read() as connection:
        return Status(
            latest=_latest(connection, clock),
            indices=indices_of(recent_air(connection, this_hour - 1)),
            forecast=_forecast(connection, this_hour),
            system=system.latest(connection),
            findings=findings(heartbeats.load(connection, clock)),
            events=events.latest(connection, _EVENTS_SHOWN),
        )


def recent_air(connection: Connection, last_hour: int) -> list[Air]:
    """As many hours as the indices need, newest first."""
    wanted = range(last_hour, last_hour - epa.NOWCAST_HOURS, -1)
    return list(hours.air_by_hour(connection, wanted).values())


def _forecast(connection: Connection, this_hour: int) -> Forecast | str:
    try:
        hour_to_forecast_from(connection, this_hour)
    except NoForecastError as error:
        return error.reason
    made = forecasts.latest(connection, this_hour)
    return made if made and is_fresh(made.last_hour, this_hour) else "the client has not made one"


def _latest(connection: Connection, clock: Clock) -> Latest | None:
    if (found := readings.latest(connection, clock.boot())) is None:
        return None
    key, reading = found
    time_s, flags = reading.clock_s + reading.shift_s, Flag(reading.flags)
    age_s = clock.time() - time_s
    if key.boot == clock.boot() and reading.monotonic_ms is not None:
        age_s = clock.monotonic() - reading.monotonic_ms / 1000
    air = Air._make(getattr(reading, name) for name in QUANTITIES)
    air = air.without("pm") if flags & PM_FLAGS else air
    air = air.without("weather") if flags & WEATHER_FLAGS else air
    calibration = Calibration(sensor_log.load(connection))
    air = calibration.applied(calibration.without_excluded(air, time_s, time_s + 1), time_s)
    return Latest(time_s, age_s, air, flags, Dating(reading.dating), key.source)
