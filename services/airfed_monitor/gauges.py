"""The station's metrics."""

from airfed.store.room import MB
from airfed.web.metrics import Gauges
from airfed_monitor.present import Present

_PM = "micrograms_per_cubic_meter"
_OF_AIR = {
    "pm1_0": f"pm1_0_{_PM}",
    "pm2_5": f"pm2_5_{_PM}",
    "pm10": f"pm10_{_PM}",
    "temperature_c": "temperature_celsius",
    "humidity_pct": "humidity_percent",
    "pressure_hpa": "pressure_hectopascals",
}
# Each column of `system`, its metric, and the factor between them.
_OF_DEVICE = {
    "cpu_pct": ("cpu_percent", 1),
    "cpu_temperature_c": ("cpu_temperature_celsius", 1),
    "memory_available_mb": ("memory_available_bytes", MB),
    "disk_free_mb": ("disk_free_bytes", MB),
    "wifi_dbm": ("wifi_dbm", 1),
    "under_voltage": ("under_voltage", 1),
    "throttled": ("throttled", 1),
    "training": ("training", 1),
    "uptime_s": ("uptime_seconds", 1),
}
_LEVELS = {"ok": 0, "warn": 1, "fail": 2}


def gauges_of(present: Present) -> Gauges:
    """Only what is known of the present."""
    gauges, status = Gauges(), present.status
    for quantity, name in _OF_AIR.items():
        gauges.add(name, "The latest good reading, calibrated.", getattr(present.air, quantity))
    if latest := status.latest:
        gauges.add("reading_age_seconds", "The age of the latest reading.", latest.age_s)
        gauges.add("simulated", "1 if no real sensor made that reading.", latest.is_made_up)
    for scale, index in (("us", status.indices.us), ("european", status.indices.european)):
        value = index.value if index else None
        gauges.add("aqi", "The air-quality index of the last hour.", value, {"scale": scale})
    for hours, pm2_5 in present.forecast.items():
        meaning = "The forecast; horizon 1 is the hour under way."
        gauges.add(f"forecast_pm2_5_{_PM}", meaning, pm2_5, {"horizon": str(hours)})
    for column, (name, factor) in _OF_DEVICE.items():
        if (known := getattr(present.system, column, None)) is not None:
            gauges.add(name, f"From {column} in the latest row of system.", known * factor)
    for one in status.findings:
        labels = {"service": one.service, "check": one.name}
        gauges.add("check_level", "0 is well, 1 warns, 2 fails.", _LEVELS.get(one.state), labels)
    return gauges
