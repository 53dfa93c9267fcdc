"""The folder that holds a fleet's keys and its broker's configuration."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from airfed.errors import InputError
from airfed.wire import topics
from airfed.wire.chunks import CHUNK_BYTES
from airfed.wire.endpoint import Endpoint
from airfed.wire.identity import Identity
from airfed_lab.authority import Authority

# The aggregator is on the broker's own machine, and calls it by these.
_LOCAL_NAMES = ("localhost", "127.0.0.1")

_MOSQUITTO_CONF = f"""\
# Paths are relative, so start Mosquitto in this folder.
listener 8883
cafile authority.crt
certfile broker.crt
keyfile broker.key
require_certificate true
use_identity_as_username true
allow_anonymous false
acl_file access.list
max_packet_size {2 * CHUNK_BYTES}
max_queued_messages 100000
set_tcp_nodelay true
"""


def init_fleet(folder: Path, host: str, port: int) -> None:
    """Make the authority, the broker's files, and the aggregator's and operator's identities."""
    if not _is_host(host):
        raise InputError(f"--host {host}: give just a name or an address, such as air.example.org")
    broker = Endpoint("mqtts", host.lower(), port)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty; a new authority would lock out every station")
    authority = Authority.create()
    server = authority.issue("broker", tuple(dict.fromkeys((broker.host, *_LOCAL_NAMES))))
    files = {
        "authority.pem": authority.to_pem(),
        "broker.url": f"{broker}\n",
        "broker/mosquitto.conf": _MOSQUITTO_CONF,
        "broker/access.list": topics.access_list(),
        "broker/authority.crt": server.authority,
        "broker/broker.crt": server.certificate,
        "broker/broker.key": server.key,
        "aggregator.env": f"AIRFED_IDENTITY={authority.issue(topics.AGGREGATOR).to_text()}\n",
        "operator.env": env_text(_variables(broker, authority.issue(topics.OPERATOR))),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / name, "x", opener=_private) as file:
            file.write(text)


def enroll(folder: Path, station: str) -> dict[str, str]:
    """The environment variables that let a station join under a name."""
    topics.check_station_name(station)
    try:
        authority = Authority.from_pem((folder / "authority.pem").read_bytes())
        broker = Endpoint.parse((folder / "broker.url").read_text())
    except FileNotFoundError:
        raise InputError(f"there is no fleet in {folder}; run `airfed fleet init` first") from None
    except ValueError:
        raise InputError(f"the keys in {folder} are damaged; restore them from a backup") from None
    return _variables(broker, authority.issue(station))


def env_text(variables: dict[str, str]) -> str:
    """Variables as the lines of an env file."""
    return "".join(f"{name}={value}\n" for name, value in variables.items())


def _is_host(text: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(text))
    return bool(re.fullmatch(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}", text.lower()))


def _variables(broker: Endpoint, identity: Identity) -> dict[str, str]:
    return {"AIRFED_BROKER_URL": str(broker), "AIRFED_IDENTITY": identity.to_text()}


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
