"""Asks psutil how the device is doing. In a container, CPU and memory are still the host's."""

from pathlib import Path

import psutil

from airfed.store.station.system import SystemSample

_MB = 1_000_000
# The Pi's chip, then Intel's and AMD's. Other entries are disks, batteries and the like.
_CPU_THERMOMETERS = ("cpu_thermal", "coretemp", "k10temp")
# Loopback, and the containers' own network, whose traffic a real interface counts already.
_INTERNAL_INTERFACES = ("lo", "veth", "br-", "balena", "supervisor", "resin-", "docker", "podman")


class Probe:
    """CPU use is the mean since the last sample, or since this was made."""

    def __init__(self, volume: Path) -> None:
        self._volume = volume
        psutil.cpu_percent()

    def sample(self, time_s: float) -> SystemSample:
        memory, disk = psutil.virtual_memory(), psutil.disk_usage(str(self._volume))
        interfaces = [
            counters
            for name, counters in psutil.net_io_counters(pernic=True).items()
            if not name.startswith(_INTERNAL_INTERFACES)
        ]
        return SystemSample(
            time_s=int(time_s),
            cpu_pct=psutil.cpu_percent(),
            cpu_temperature_c=_cpu_temperature_c(),
            memory_used_mb=(memory.total - memory.available) // _MB,
            memory_available_mb=memory.available // _MB,
            disk_used_mb=disk.used // _MB,
            disk_free_mb=disk.free // _MB,
            network_sent_bytes=sum(i.bytes_sent for i in interfaces) if interfaces else None,
            network_received_bytes=sum(i.bytes_recv for i in interfaces) if interfaces else None,
        )


def _cpu_temperature_c() -> float | None:
    # psutil has no thermometers on macOS.
    found = psutil.sensors_temperatures() if psutil.LINUX else {}
    return next((found[name][0].current for name in _CPU_THERMOMETERS if found.get(name)), None)
