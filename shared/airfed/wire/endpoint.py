"""Where the broker is, and who this node is to it."""

from ipaddress import ip_address
from typing import Annotated, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import Field, PlainValidator, model_validator
from pydantic_settings import NoDecode

from airfed.errors import InputError
from airfed.settings import Settings
from airfed.wire.identity import Identity

_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883, "wss": 443}


class Endpoint(NamedTuple):
    """A broker's address."""

    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def tls(self) -> bool:
        return self.scheme != "mqtt"

    @classmethod
    def parse(cls, url: str) -> Endpoint:
        parts = urlsplit(url.strip())
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or parts.username:
            raise InputError(
                "write it as mqtts://HOST:PORT, wss://HOST:PORT or mqtt://127.0.0.1:PORT"
            )
        host = parts.hostname.encode("idna").decode()
        endpoint = cls(parts.scheme, host, parts.port or _DEFAULT_PORTS[parts.scheme])
        if not endpoint.tls and not _is_loopback(host):
            raise InputError(f"mqtt:// is unencrypted and only for loopback; use mqtts://{host}")
        return endpoint


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Access(NamedTuple):
    """All that it takes to connect."""

    endpoint: Endpoint
    identity: Identity | None = None
    keepalive_s: int = 60

    def login(self, name: str) -> str:
        """What the broker calls the node of this name."""
        return self.identity.login if self.identity else name


class BrokerSettings(Settings):
    """The settings of anything that talks to the broker."""

    broker_url: Annotated[Endpoint | None, NoDecode, PlainValidator(Endpoint.parse)] = None
    identity: Annotated[Identity | None, NoDecode, PlainValidator(Identity.from_text)] = None
    keepalive_seconds: int = Field(default=60, ge=2, le=3600)

    @model_validator(mode="after")
    def _check_identity(self) -> Self:
        if self.broker_url and self.broker_url.tls and not self.identity:
            scheme = self.broker_url.scheme
            raise InputError(f"{scheme}:// needs AIRFED_IDENTITY, which `airfed fleet` makes")
        return self

    def access_as(self, name: str) -> Access:
        if self.broker_url is None:
            raise InputError("AIRFED_BROKER_URL is not set; set it to mqtts://HOST:8883")
        if self.identity and self.identity.name != name:
            raise InputError(
                f"AIRFED_IDENTITY was made for {self.identity.name!r}; use the one in {name}.env"
            )
        return Access(self.broker_url, self.identity, self.keepalive_seconds)
