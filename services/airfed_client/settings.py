"""The client's settings."""

from typing import Self

from pydantic import Field, model_validator

from airfed.errors import InputError
from airfed.learning.pace import Device
from airfed.learning.worker import LOWEST_PRIORITY
from airfed.settings import NamedSettings
from airfed.wire.endpoint import BrokerSettings
from airfed.wire.topics import check_station_name


class ClientSettings(NamedSettings, BrokerSettings):
    """With no broker, the station works alone."""

    train_below_c: float = 75
    worker_nice: int = Field(default=LOWEST_PRIORITY, ge=0, le=LOWEST_PRIORITY)
    emulated_device: Device | None = None

    @model_validator(mode="after")
    def _check_name(self) -> Self:
        if self.identity and self.station_id not in (None, self.identity.name):
            raise InputError(
                f"AIRFED_STATION_ID is {self.station_id!r}, "
                f"but AIRFED_IDENTITY was made for {self.identity.name!r}"
            )
        check_station_name(self.station)
        return self

    @property
    def station(self) -> str:
        return self.identity.name if self.identity else super().station
