"""Settings come from `AIRFED_*` environment variables and are checked at start.

Each service reads only its own, so a mistyped broker address never stops the measuring.
"""

import os
import socket
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from airfed.errors import InputError
from airfed.validation import explain
from airfed.wire.topics import check_station_name


class Settings(BaseSettings):
    """What every service needs to know."""

    model_config = SettingsConfigDict(
        env_prefix="AIRFED_",
        env_ignore_empty=True,
        frozen=True,
        allow_inf_nan=False,
        validate_default=False,
    )

    data_dir: Path = Path("data")
    stop_with_stdin: bool = False
    liveness_file: Path | None = None

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            cause = explain(error, lambda field: f"AIRFED_{field.upper()}")
            raise InputError(f"bad setting: {cause}") from None


class StationSettings(Settings):
    """The pace that a station's services share."""

    sample_seconds: float = Field(default=10, gt=0, le=3600)
    commit_seconds: float = Field(default=60, gt=0, le=3600)

    @property
    def database_path(self) -> Path:
        return self.data_dir / "station.db"

    @property
    def idle_beat_seconds(self) -> float:
        """Between heartbeats that would be commits of their own, each costing the card 8 kB."""
        return 3 * self.commit_seconds

    @property
    def poll_seconds(self) -> float:
        """How often a service looks for what another has written."""
        return self.commit_seconds / 4


class NamedSettings(StationSettings):
    """For a service that tells others which station this is."""

    station_id: Annotated[str, AfterValidator(check_station_name)] | None = None

    @property
    def station(self) -> str:
        return self.station_id or os.environ.get("BALENA_DEVICE_UUID") or socket.gethostname()
