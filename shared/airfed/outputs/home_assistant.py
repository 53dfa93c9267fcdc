"""Shows a station in Home Assistant, through MQTT discovery."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import SplitResult, unquote

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from airfed.clock import Clock

_BIRTH = "homeassistant/status"
_PM = "\N{GREEK SMALL LETTER MU}g/m³"  # Home Assistant's spelling, and not the micro sign.


class _Sensor(NamedTuple):
    name: str
    device_class: str | None
    unit_of_measurement: str | None
    # A forecast has none, or it would enter the statistics as if it had been measured.
    state_class: str | None = "measurement"


SENSORS = {
    "pm1_0": _Sensor("PM1", "pm1", _PM),
    "pm2_5": _Sensor("PM2.5", "pm25", _PM),
    "pm10": _Sensor("PM10", "pm10", _PM),
    "temperature_c": _Sensor("Temperature", "temperature", "°C"),
    "humidity_pct": _Sensor("Humidity", "humidity", "%"),
    "pressure_hpa": _Sensor("Pressure", "atmospheric_pressure", "hPa"),
    "aqi": _Sensor("US AQI", "aqi", None),
    **{f"forecast_{n}": _Sensor(f"PM2.5 forecast {n} h", "pm25", _PM, None) for n in range(1, 5)},
    "problems": _Sensor("Problems", None, None),
}


class HomeAssistant:
    """Only the latest state is kept, and `trouble` says why it cannot be sent.

    Home Assistant forgets a state after `expire_s`, so that it never shows an old one as new.
    """

    def __init__(self, url: SplitResult, station: str, expire_s: float, clock: Clock) -> None:
        self.trouble: str | None = "not connected yet"
        self._url, self._station, self._expire_s = url, station, expire_s
        self._id = _id_of(station)
        self._topic = f"airfed/station/{self._id}"
        self._clock, self._state, self._state_s = clock, "", -math.inf
        self._client = client = mqtt.Client(CallbackAPIVersion.VERSION2)
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail, client.on_disconnect = self._on_loss, self._on_loss
        if url.username is not None:
            client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
        if url.scheme == "mqtts":
            client.tls_set()

    def __enter__(self) -> Self:
        port = self._url.port or (8883 if self._url.scheme == "mqtts" else 1883)
        self._client.connect_async(self._url.hostname or "", port)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        """Its thread is not waited for, since a broker could hold that for minutes."""
        with suppress(RuntimeError):  # It is not connected.
            farewell = self._client.publish(
                f"{self._topic}/availability", "offline", 1, retain=True
            )
            farewell.wait_for_publish(1)
        self._client.disconnect()

    def update(self, state: Mapping[str, object]) -> None:
        """The keys of `SENSORS`, and `source`. None is shown as unknown."""
        self._state, self._state_s = json.dumps(state), self._clock.monotonic()
        self._client.publish(f"{self._topic}/state", self._state)

    def _on_connect(self, _c: object, _d: object, _f: object, code: ReasonCode, _: object) -> None:
        self.trouble = f"the broker refused the station ({code})" if code.is_failure else None
        if not code.is_failure:
            self._client.subscribe(_BIRTH)
            self._announce()

    def _on_loss(self, *_: object) -> None:
        if not (self.trouble or "").startswith("the broker refused"):
            self.trouble = "the broker cannot be reached, or its certificate is not trusted"

    def _on_message(self, _client: object, _data: object, message: mqtt.MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _announce(self) -> None:
        for key, sensor in SENSORS.items():
            config = {name: value for name, value in sensor._asdict().items() if value} | {
                "unique_id": f"airfed_{self._id}_{key}",
                "state_topic": f"{self._topic}/state",
                "value_template": f"{{{{ value_json.{key} }}}}",
                "json_attributes_topic": f"{self._topic}/state",
                "json_attributes_template": "{{ {'source': value_json.source} | tojson }}",
                "availability_topic": f"{self._topic}/availability",
                "expire_after": round(self._expire_s),
                "device": {"identifiers": [f"airfed_{self._id}"], "name": self._station},
            }
            topic = f"homeassistant/sensor/airfed_{self._id}/{key}/config"
            self._client.publish(topic, json.dumps(config), retain=True)
        self._client.publish(f"{self._topic}/availability", "online", retain=True)
        if self._clock.monotonic() - self._state_s < self._expire_s / 2:
            self._client.publish(f"{self._topic}/state", self._state)


def _id_of(station: str) -> str:
    """Of the signs that discovery allows, and different for every name."""
    if (safe := re.sub(r"[^A-Za-z0-9_-]", "_", station)) == station:
        return station
    return f"{safe}-{hashlib.sha256(station.encode()).hexdigest()[:6]}"
