"""Samples of the device's own state."""

from typing import NamedTuple

from sqlalchemy import Connection, insert

from airfed.store.station.schema import system_sample


class SystemSample(NamedTuple):
    """None is "unknown". The network counters are totals since boot, without loopback."""

    time_s: int
    cpu_pct: float
    cpu_temperature_c: float | None
    memory_used_mb: int
    memory_available_mb: int
    disk_used_mb: int
    disk_free_mb: int
    network_sent_bytes: int | None
    network_received_bytes: int | None


def add(connection: Connection, sample: SystemSample) -> None:
    """Store one sample."""
    connection.execute(insert(system_sample), sample._asdict())
