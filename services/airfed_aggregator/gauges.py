"""The fleet's metrics."""

from airfed.web.metrics import Gauges
from airfed_aggregator.overview import Overview

_OF_A_ROUND = {
    "seconds": "round_seconds",
    "stations": "round_stations",
    "loss": "round_loss",
    "validation_error": "round_validation_error",
    "reference_error": "round_persistence_error",
}


def gauges_of(overview: Overview) -> Gauges:
    """A station whose state is unknown is neither up nor down."""
    gauges = Gauges()
    gauges.add("broker_connected", "1 if the aggregator has its broker.", not overview.trouble)
    for state in ("online", "silent", "unknown"):
        count = sum(one.state == state for one in overview.members)
        gauges.add("stations", "How many are in each state.", count, {"state": state})
    for known, state, alerts, _, _ in overview.members:
        named = {"station": known.station}
        is_up = None if state == "unknown" else state == "online"
        gauges.add("station_up", "1 if it is online, and 0 if it is silent.", is_up, named)
        gauges.add("station_heard_timestamp_seconds", "When it last spoke.", known.heard_s, named)
        gauges.add("station_info", "Its release.", 1, named | {"version": known.version or ""})
        for name in {alert.name for alert in alerts}:
            gauges.add("station_alert", "An alert that holds.", 1, named | {"alert": name})
    if course := overview.course:
        gauges.add("run_active", "1 if a run is under way.", course.entry.status == "running")
        gauges.add("run_failed", "1 if the last run failed.", course.entry.status == "failed")
        gauges.add("run_rounds", "The rounds that it has done.", course.progress.round)
        for report in course.rounds[-1:]:
            for field, name in _OF_A_ROUND.items():
                gauges.add(name, f"From {field} of its last round.", getattr(report, field))
    return gauges
