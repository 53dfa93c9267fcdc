"""A station's state as JSON, for commands and the API alike. Times are UTC text, as in views."""

from airfed.air.indices import Indices
from airfed.clock import HOUR_S, utc_text
from airfed.operating.outlook import Outlook
from airfed.operating.status import Status
from airfed.store.station.forecasts import Forecast

Document = dict[str, object]


def of_forecast(forecast: Forecast) -> Document:
    """`time` is the start of the last input hour."""
    fields = forecast._asdict()
    return {"time": utc_text(fields.pop("last_hour") * HOUR_S), **fields}


def of_outlook(outlook: Outlook) -> Document:
    """With no forecast, `no_forecast` says why."""
    made: Document = {"forecast": None, "no_forecast": outlook.forecast}
    if isinstance(forecast := outlook.forecast, Forecast):
        ahead = {"indices": list(map(_of_indices, outlook.ahead))}
        made = {"forecast": of_forecast(forecast) | ahead, "no_forecast": None}
    return _of_indices(outlook.now) | made | {"skill": [one._asdict() for one in outlook.skill]}


def of_status(status: Status) -> Document:
    """What cannot be had is null."""
    latest, forecast, system = status.latest, status.forecast, status.system
    return {
        "reading": latest
        and {
            "time": utc_text(latest.time_s),
            "age_s": round(latest.age_s),
            **latest.air._asdict(),
            "flags": [str(flag.name).lower() for flag in latest.flags],
            "clock": latest.dating.name.lower(),
            "source": latest.source,
        },
        **_of_indices(status.indices),
        "forecast": None if isinstance(forecast, str) else of_forecast(forecast),
        "no_forecast": forecast if isinstance(forecast, str) else None,
        "system": system and _with_time_as_text(system._asdict()),
        "services": {f.service: f.state == "ok" for f in status.findings if f.name == "service"},
        "problems": [finding._asdict() for finding in status.findings if finding.is_trouble],
        "events": [_with_time_as_text(event._asdict()) for event in status.events],
    }


def _of_indices(indices: Indices) -> Document:
    return {
        "nowcast_pm2_5": indices.nowcast_pm2_5,
        "aqi": indices.us and indices.us._asdict(),
        "european_aqi": indices.european and indices.european._asdict(),
    }


def _with_time_as_text(row: dict[str, float]) -> Document:
    return {"time": utc_text(row.pop("time_s")), **row}
