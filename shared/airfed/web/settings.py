"""Where a page listens, and who may see it."""

from ipaddress import IPv4Address, IPv6Address
from typing import Annotated, Self

from pydantic import Field, IPvAnyAddress, SecretStr, model_validator
from pydantic_settings import NoDecode

from airfed.errors import InputError
from airfed.settings import Settings

Port = Annotated[int, Field(ge=0, le=65535)]


class WebSettings(Settings):
    """Port 0 picks a free one."""

    http_port: Port = 0
    http_host: Annotated[IPvAnyAddress | None, NoDecode] = None
    http_password: SecretStr | None = None

    @model_validator(mode="after")
    def _check_host(self) -> Self:
        if not (self.host.is_loopback or self.http_password):
            raise InputError("AIRFED_HTTP_HOST is not loopback, so set AIRFED_HTTP_PASSWORD too")
        return self

    @property
    def host(self) -> IPv4Address | IPv6Address:
        """Loopback, or with a password every interface."""
        return self.http_host or IPv4Address(0 if self.http_password else "127.0.0.1")
