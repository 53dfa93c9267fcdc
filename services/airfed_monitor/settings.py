"""The monitor's settings."""

from pydantic import Field

from airfed.outputs.settings import HomeAssistantSettings, WebhookSettings
from airfed.settings import NamedSettings
from airfed.web.settings import Port, WebSettings


class MonitorSettings(NamedSettings, WebSettings, WebhookSettings, HomeAssistantSettings):
    """An `alert_aqi` of 0 keeps the air out of the alerts."""

    http_port: Port = 8080
    alert_aqi: int = Field(default=151, ge=0, le=1000)

    @property
    def fresh_seconds(self) -> float:
        """How old a reading or a sample may be, and still stand for the present."""
        return 3 * max(self.commit_seconds, self.sample_seconds) + 10
