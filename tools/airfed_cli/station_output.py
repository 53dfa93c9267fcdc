"""Prints a station's status and the doctor's findings."""

from collections.abc import Iterable, Iterator

from airfed.air.quantities import Air, Dating
from airfed.clock import duration_text, utc_text
from airfed.operating.doctor import Finding
from airfed.operating.status import Latest, Status
from airfed.store.station.forecasts import Forecast
from airfed.store.station.system import SystemSample
from airfed_cli import forecast_output
from airfed_cli.output import say

_AIR = (
    "PM1.0 {:.0f}",
    "PM2.5 {:.0f}",
    "PM10 {:.0f} µg/m³",
    "{:.1f} °C",
    "{:.0f} % RH",
    "{:.0f} hPa",
)
_DEVICE = {
    "cpu_pct": "CPU {:.0f} %",
    "cpu_temperature_c": "{:.0f} °C",
    "memory_available_mb": "memory free {:,} MB",
    "disk_free_mb": "disk free {:,} MB",
    "wifi_dbm": "Wi-Fi {} dBm",
}


def findings_as_text(findings: Iterable[Finding]) -> None:
    """One line for each, under its service, and another for any cure."""
    service = None
    for finding in findings:
        if finding.service != service:
            say(service := finding.service)
        state = finding.state.upper() if finding.is_trouble else finding.state
        say(f"  {state:<8}{finding.name:<16}{finding.detail}")
        if finding.cure:
            say(f"  {'':<24}cure: {finding.cure}")


def status_as_text(status: Status) -> None:
    """A heading and a line or two for each part."""
    running = [f.service for f in status.findings if (f.name, f.state) == ("service", "ok")]
    problems = [f"{f.subject}: {f.detail}" for f in status.findings if f.is_trouble]
    parts = {
        "Air": _air(status.latest) if status.latest else ["no readings yet"],
        "Index": forecast_output.indices_text(status.indices),
        "Forecast": [_forecast(status.forecast)],
        "Device": _device(status.system) if status.system else ["no samples yet"],
        "Running": [", ".join(running) or "nothing"],
        "Problems": [*problems, "`airfed doctor` gives the cures"] if problems else ["none"],
        "Lately": [f"{utc_text(event.time_s)} {event.message}" for event in status.events],
    }
    for heading, lines in parts.items():
        for number, line in enumerate(lines):
            say(f"{'' if number else heading:<10}{line}")


def _air(latest: Latest) -> Iterator[str]:
    values = [form.format(v) for form, v in zip(_AIR, latest.air, strict=True) if v is not None]
    yield ", ".join(values) if latest.air != Air() else "no good values"
    notes = [
        f"{duration_text(latest.age_s)} ago, at {utc_text(latest.time_s)}",
        *([] if latest.source == "i2c" else [f"source: {latest.source}"]),
        *([] if latest.dating == Dating.CONFIRMED else [f"clock {latest.dating.name.lower()}"]),
        *(str(flag.name).lower().replace("_", " ") for flag in latest.flags),
    ]
    yield "; ".join(notes)


def _forecast(forecast: Forecast | str) -> str:
    if isinstance(forecast, str):
        return f"no forecast: {forecast}"
    by_hour = enumerate(forecast.pm2_5, start=forecast.last_hour + 1)
    values = ", ".join(f"{value:.0f} at {hour % 24:02}:00" for hour, value in by_hour)
    return f"PM2.5 {values} UTC ({forecast.model})"


def _device(sample: SystemSample) -> Iterator[str]:
    values = ((form, getattr(sample, name)) for name, form in _DEVICE.items())
    yield ", ".join(form.format(v) for form, v in values if v is not None)
    doing = ", training" if sample.training else ""
    yield f"up {duration_text(sample.uptime_s)}{doing}, at {utc_text(sample.time_s)}"
