"""A station's forecast with its indices, and how its past forecasts have turned out."""

from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from airfed.air.indices import Indices, indices_ahead, indices_of
from airfed.errors import NoForecastError
from airfed.forecasting.freshness import fresh, hour_to_forecast_from
from airfed.operating.status import Status, recent_air
from airfed.store.database import Database
from airfed.store.station import forecasts, hours
from airfed.store.station.forecasts import Forecast, Skill

SKILL_DAYS = 30


class Outlook(NamedTuple):
    """`forecast` is the reason if there is none. `ahead` has the indices of each of its hours."""

    now: Indices
    forecast: Forecast | str
    ahead: list[Indices]
    skill: list[Skill]


def read_outlook(
    station: Database, this_hour: int, model_path: Path | None = None, *, is_past: bool = False
) -> Outlook:
    """The forecast that the client has published, or else the one that it would. Writes nothing."""
    with station.read() as connection:
        now = indices_of(recent_air(connection, this_hour - 1))
        skill = _skill(connection, this_hour)
        try:
            if is_past:
                last_hour = fresh(hours.latest_measured(connection, this_hour), this_hour)
            else:
                last_hour = hour_to_forecast_from(connection, this_hour)
        except NoForecastError as error:
            return Outlook(now, error.reason, [], skill)
        made, air = forecasts.latest(connection, this_hour), recent_air(connection, last_hour)
    if model_path or not made or made.last_hour != last_hour:
        made = _worked_out(station, last_hour, model_path)
    return Outlook(now, made, indices_ahead(air, made.pm2_5), skill)


def outlook_as_published(station: Database, status: Status, this_hour: int) -> Outlook:
    """Only what the client has stored, so that no model need be loaded."""
    made, ahead = status.forecast, []
    with station.read() as connection:
        if isinstance(made, Forecast):
            ahead = indices_ahead(recent_air(connection, made.last_hour), made.pm2_5)
        return Outlook(status.indices, made, ahead, _skill(connection, this_hour))


def _skill(connection: Connection, this_hour: int) -> list[Skill]:
    return forecasts.skill(connection, this_hour - 24 * SKILL_DAYS, this_hour)


def _worked_out(station: Database, last_hour: int, model_path: Path | None) -> Forecast:
    # Imported here, since NumPy takes longer to load than a stored forecast takes to read.
    from airfed.forecasting import live
    from airfed.forecasting.model import model_of
    from airfed.forecasting.publishing import forecast_after
    from airfed.learning import model_file

    with station.read() as connection:
        model = model_of(*model_file.read(model_path)) if model_path else live.in_use(connection)
    return forecast_after(last_hour, live.history_until(station, last_hour), model)
