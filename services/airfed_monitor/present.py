"""The station as it is now. An old value is never given for a present one."""

from typing import NamedTuple

from airfed.air.quantities import Air
from airfed.clock import Clock, hour_of
from airfed.operating.status import Status, read_status
from airfed.store.database import Database
from airfed.store.station.forecasts import Forecast
from airfed.store.station.system import SystemSample


class Present(NamedTuple):
    """`forecast` has PM2.5 by hours ahead, where 1 is the hour under way."""

    status: Status
    is_measuring: bool
    air: Air
    system: SystemSample | None
    forecast: dict[int, float]


def read_present(database: Database, clock: Clock, fresh_s: float) -> Present:
    """`fresh_s` is how old a reading may be."""
    status = read_status(database, clock)
    latest = status.latest if status.latest and abs(status.latest.age_s) <= fresh_s else None
    is_watched = any(f[:3] == ("monitor", "service", "ok") for f in status.findings)
    ahead = {}
    if isinstance(made := status.forecast, Forecast):
        by_hour = enumerate(made.pm2_5, start=made.last_hour + 2 - hour_of(clock.time()))
        ahead = {hours: pm2_5 for hours, pm2_5 in by_hour if hours >= 1}
    air, system = latest.air if latest else Air(), status.system if is_watched else None
    return Present(status, latest is not None, air, system, ahead)
