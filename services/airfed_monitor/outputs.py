"""Hands the station's news to whichever outputs are on. Each sends from a thread of its own."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from airfed.clock import Clock
from airfed.operating.alerts import Alert, alerts_of, no_database
from airfed.store.database import Database
from airfed.store.station.heartbeats import Check
from airfed_monitor.present import Present, read_present
from airfed_monitor.settings import MonitorSettings

if TYPE_CHECKING:
    from airfed.outputs.home_assistant import HomeAssistant
    from airfed.outputs.webhook import Webhook

_BAD_AIR = "bad air"


class Outputs:
    """One that is off is not even imported, to spare the memory. `stack` closes the others."""

    def __init__(self, settings: MonitorSettings, clock: Clock, stack: ExitStack) -> None:
        self._settings, self._clock = settings, clock
        self._webhook: Webhook | None = None
        self._home: HomeAssistant | None = None
        self._bad_air: list[Alert] = []
        if url := settings.webhook_url:
            from airfed.outputs import webhook

            hook = webhook.Webhook(url, settings.alert_after_seconds, clock)
            self._webhook = stack.enter_context(hook)
        if url := settings.homeassistant_url:
            from airfed.outputs import home_assistant

            home = home_assistant.HomeAssistant(
                url, settings.station, settings.fresh_seconds, clock
            )
            self._home = stack.enter_context(home)

    def checks(self) -> list[Check]:
        outputs = {"webhook": self._webhook, "home assistant": self._home}
        return [
            Check(name, "warn", one.trouble, f"check AIRFED_{name.replace(' ', '').upper()}_URL")
            if one.trouble
            else Check(name, "ok", "on")
            for name, one in outputs.items()
            if one
        ]

    def tell(self, database: Database) -> None:
        if not (self._webhook or self._home):
            return
        present = read_present(database, self._clock, self._settings.fresh_seconds)
        alerts = alerts_of(self._settings.station, present.status.findings)
        if self._webhook:
            others = [alert for alert in alerts if alert.name != "webhook"]
            self._webhook.update(others + self._judge_air(present))
        if self._home:
            self._home.update(_state_of(present, len(alerts)))

    def tell_of_no_database(self) -> None:
        if self._webhook:
            self._webhook.update([*self._webhook.holding, no_database(self._settings.station)])

    def _judge_air(self, present: Present) -> list[Alert]:
        """While the index is unknown, the air is not said to have cleared."""
        if (aqi := present.status.indices.us) and self._settings.alert_aqi:
            detail = f"US AQI {aqi.value}, {aqi.category}"
            if (latest := present.status.latest) and latest.is_made_up:
                detail += " (simulated)"
            alert = Alert(self._settings.station, _BAD_AIR, "warn", detail)
            self._bad_air = [alert] * (aqi.value >= self._settings.alert_aqi)
        return self._bad_air


def _state_of(present: Present, problems: int) -> dict[str, object]:
    latest, aqi = present.status.latest, present.status.indices.us
    values = present.air._asdict() | {f"forecast_{n}": present.forecast.get(n) for n in range(1, 5)}
    rounded = {name: value and round(value, 1) for name, value in values.items()}
    return rounded | {
        "aqi": aqi and aqi.value,
        "problems": problems,
        "source": latest and latest.source,
    }
