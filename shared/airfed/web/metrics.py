"""Answers Prometheus."""

from collections.abc import Iterator, Mapping

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.responses import Response


class Gauges:
    """Those of one scrape. What is not known is left out, so that it cannot pass for a value."""

    def __init__(self) -> None:
        self._families: dict[str, GaugeMetricFamily] = {}

    def add(
        self, name: str, meaning: str, value: float | None, labels: Mapping[str, str] | None = None
    ) -> None:
        if value is not None:
            if name not in self._families:
                self._families[name] = GaugeMetricFamily(f"airfed_{name}", meaning)
            self._families[name].add_sample(f"airfed_{name}", dict(labels or {}), float(value))

    def collect(self) -> Iterator[GaugeMetricFamily]:
        return iter(self._families.values())

    def response(self) -> Response:
        return Response(generate_latest(self), media_type=CONTENT_TYPE_PLAIN_0_0_4)
