"""Gathers the services' self-checks. Only they can reach the bus, torch and the broker."""

from pathlib import Path
from typing import Literal, NamedTuple

from airfed.clock import Clock, duration_text
from airfed.errors import DamagedError, RefusedError, StoreError
from airfed.store.opening import open_to_read
from airfed.store.station import heartbeats
from airfed.store.station.heartbeats import Heartbeat, Service, State

# What is missed when a service has never spoken.
_EXPECTED: dict[Service, tuple[str, ...]] = {
    "acquisition": ("bus", "pm sensor", "weather sensor", "clock"),
    "preprocessing": ("pm baseline", "retention"),
    "client": ("broker", "torch", "training"),
    "monitor": ("database", "disk", "power", "temperature", "memory", "wi-fi"),
}


class Finding(NamedTuple):
    """A check, and the service that made it. A stale one says nothing about the present."""

    service: str
    name: str
    state: State | Literal["stale"]
    detail: str
    cure: str = ""

    @property
    def subject(self) -> str:
        return self.service if self.name == "service" else self.name

    @property
    def last_known(self) -> str:
        """The state, or the one that it had before it went stale."""
        return (
            self.detail.removeprefix("was ").partition(":")[0]
            if self.state == "stale"
            else self.state
        )

    @property
    def is_trouble(self) -> bool:
        return self.state in ("warn", "fail")


def examine(path: Path, clock: Clock) -> list[Finding]:
    """Verify the database, and read what its services have found."""
    try:
        with open_to_read(path, "station") as database:
            database.verify()
            with database.read() as connection:
                beats = heartbeats.load(connection, clock)
    except StoreError as error:
        return [Finding("doctor", "database", "fail", str(error), _cure_for(error))]
    return [Finding("doctor", "database", "ok", "every page is sound"), *findings(beats)]


def findings(beats: dict[Service, Heartbeat]) -> list[Finding]:
    """Whether each service is running, followed by its checks."""
    found = []
    for service, names in _EXPECTED.items():
        cure = f"start or restart {service}, and read its log"
        if (beat := beats.get(service)) is None:
            found.append(Finding(service, "service", "fail", "it has never run here", cure))
            found += [Finding(service, name, "unknown", "not checked yet") for name in names]
        elif beat.is_stale:
            when = f"{duration_text(beat.age_s)} ago"
            when += "" if beat.is_of_this_boot else ", in another boot or on another machine"
            found.append(Finding(service, "service", "fail", f"last heard from {when}", cure))
            found += [
                Finding(
                    service, check.name, "stale", f"was {check.state}: {check.detail}", check.cure
                )
                for check in beat.checks
            ]
        else:
            detail = f"heard from {duration_text(beat.age_s)} ago"
            found.append(Finding(service, "service", "ok", detail))
            found += [Finding(service, *check) for check in beat.checks]
    return found


def _cure_for(error: StoreError) -> str:
    if isinstance(error, DamagedError):
        return (
            "restart the monitor, which sets it aside and starts a new one, then run "
            "`airfed salvage` on the old one; or `airfed restore` a backup"
        )
    if isinstance(error, RefusedError):
        return "name a station's database with --db, or run the release that made it"
    return "start the services, or name their database with --db"
