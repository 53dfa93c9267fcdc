"""The monitor's self-checks, drawn from its latest sample."""

from pathlib import Path

from airfed.store.database import WAL_LIMIT_BYTES
from airfed.store.replacing import damaged_beside
from airfed.store.room import MB
from airfed.store.station.heartbeats import Check
from airfed.store.station.system import SystemSample
from airfed.web.listening import PageServer

_LOW_DISK_MB = 500
_LOW_MEMORY_MB = 100
_HOT_C = 80  # Where a Pi 4 begins to slow itself.
_WEAK_DBM = -75
_UNTOLD = "this device does not tell"


def check_all(sample: SystemSample, database: Path) -> list[Check]:
    """One check of each thing that the monitor sees."""
    of_device = (_disk, _power, _temperature, _memory, _wifi)
    return [_database(sample, database), *(check(sample) for check in of_device)]


def check_page(server: PageServer) -> Check:
    """Where the page is, or why it is not."""
    if server.trouble:
        return Check("page", "warn", server.trouble, "free that port, or set AIRFED_HTTP_PORT")
    return Check("page", "ok", f"at {server.address}")


def _database(sample: SystemSample, path: Path) -> Check:
    if damaged := damaged_beside(path):
        return Check(
            "database",
            "warn",
            f"a damaged one was set aside as {damaged[-1].name}",
            f"run `airfed salvage {damaged[-1]}`, then move or delete that file and its -wal",
        )
    if (sample.wal_mb or 0) > 2 * WAL_LIMIT_BYTES / MB:
        detail = f"its WAL has grown to {sample.wal_mb} MB"
        return Check("database", "warn", detail, "close the shell or program that is reading it")
    return Check("database", "ok", "in use")


def _disk(sample: SystemSample) -> Check:
    detail = f"{sample.disk_free_mb:,} MB free"
    if (sample.disk_free_mb or 0) < _LOW_DISK_MB:
        return Check("disk", "warn", detail, "move backups off the device, or use a larger card")
    return Check("disk", "ok", detail)


def _power(sample: SystemSample) -> Check:
    cure = "use a 5.1 V, 3 A supply with a short, thick cable"
    if sample.under_voltage:
        return Check("power", "fail", "under-voltage now", cure)
    if sample.under_voltage_since_boot:
        return Check("power", "warn", "under-voltage earlier in this boot", cure)
    if sample.under_voltage is None:
        return Check("power", "unknown", _UNTOLD)
    return Check("power", "ok", "no under-voltage now")


def _temperature(sample: SystemSample) -> Check:
    celsius = sample.cpu_temperature_c
    detail = _UNTOLD if celsius is None else f"the CPU is at {celsius:.0f} °C"
    if sample.throttled or (celsius or 0) >= _HOT_C:
        detail = f"throttled; {detail}" if sample.throttled else detail
        return Check("temperature", "warn", detail, "shade and ventilate it, or fit a heat sink")
    return Check("temperature", "unknown" if celsius is None else "ok", detail)


def _memory(sample: SystemSample) -> Check:
    detail = f"{sample.memory_available_mb:,} MB available"
    if (sample.memory_available_mb or 0) < _LOW_MEMORY_MB:
        return Check("memory", "warn", detail, "stop other programs, or use a Pi with more")
    return Check("memory", "ok", detail)


def _wifi(sample: SystemSample) -> Check:
    if sample.wifi_dbm is None:
        return Check("wi-fi", "unknown", "no interface is connected")
    detail = f"{sample.wifi_dbm} dBm"
    if sample.wifi_dbm < _WEAK_DBM:
        return Check("wi-fi", "warn", detail, "move the station nearer an access point")
    return Check("wi-fi", "ok", detail)
