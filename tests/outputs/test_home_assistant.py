"""A real Mosquitto, and a subscriber that reads it as Home Assistant does."""

import getpass
import json
import re
import subprocess
from contextlib import ExitStack

import pytest
from jinja2 import Template
from paho.mqtt import client as mqtt

from airfed.air.quantities import Air
from airfed_lab.broker import LOOPBACK, free_port
from airfed_monitor.outputs import Outputs
from airfed_monitor.settings import MonitorSettings
from tests.support.needs import program
from tests.support.running import is_listening, wait_until
from tests.support.stations import add_hours

PASSWORD = "p@ss/word"  # noqa: S105


class Home:
    def __init__(self, port):
        self.heard = {}
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.username_pw_set("home", PASSWORD)
        self.client.on_message = lambda _c, _d, one: self.heard.update({one.topic: one.payload})
        self.client.connect(LOOPBACK, port)
        self.client.subscribe("#")
        self.client.loop_start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def configs(self):
        form = r"homeassistant/sensor/[\w-]+/[\w-]+/config"
        found = (v for k, v in self.heard.copy().items() if re.fullmatch(form, k, re.ASCII))
        return {config["name"]: config for config in map(json.loads, found)}

    def shows(self, name):
        if not (config := self.configs().get(name)):
            return None
        if self.heard.get(config["availability_topic"]) != b"online":
            return "unavailable"
        state = self.heard.get(config["state_topic"])
        return state and Template(config["value_template"]).render(value_json=json.loads(state))


@pytest.fixture
def port(tmp_path):
    port, users = free_port(), tmp_path / "users"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", users, "home", PASSWORD], check=True)
    lines = [f"user {getpass.getuser()}", f"listener {port} {LOOPBACK}", f"password_file {users}"]
    (tmp_path / "conf").write_text("\n".join([*lines, "log_dest none", ""]))
    with subprocess.Popen([program("mosquitto"), "-c", tmp_path / "conf"]) as broker:
        wait_until(lambda: is_listening(port))
        yield port
        broker.kill()


def settings_for(port, password="p%40ss%2Fword"):  # noqa: S107
    url = f"mqtt://home:{password}@{LOOPBACK}:{port}"
    return MonitorSettings(homeassistant_url=url, station_id="Blå skole")


def test_a_station_is_discovered_and_never_shows_an_old_value(port, station, rig, clock):
    add_hours(station, {-2: 100, -1: 100})
    rig.air = Air(None, 77, None, 20, 50, 1000)
    rig.run(60)
    with Home(port) as home:
        with ExitStack() as stack:
            outputs = Outputs(settings_for(port), clock, stack)
            outputs.tell(station)
            wait_until(lambda: home.shows("PM2.5") == "77.0")
            assert (home.shows("US AQI"), home.shows("PM2.5 forecast 1 h")) == ("182", "None")
            config = home.configs()["PM2.5"]
            assert (config["device_class"], config["device"]["name"]) == ("pm25", "Blå skole")
            assert len({one["unique_id"] for one in home.configs().values()}) == 12
            assert outputs.checks()[0].state == "ok"

            home.heard.clear()
            home.client.publish("homeassistant/status", "online")
            wait_until(lambda: home.shows("PM2.5") == "77.0")

            clock.sleep(600)
            home.heard.clear()
            home.client.publish("homeassistant/status", "online")
            wait_until(lambda: len(home.configs()) == 12 and home.shows("PM2.5") is None)
            outputs.tell(station)
            wait_until(lambda: home.shows("PM2.5") == "None")
        wait_until(lambda: home.shows("PM2.5") == "unavailable")

    with Home(port) as later:
        wait_until(lambda: len(later.configs()) == 12)


def test_a_wrong_password_shows_in_the_stations_checks(port, clock):
    with ExitStack() as stack:
        outputs = Outputs(settings_for(port, "wrong"), clock, stack)

        wait_until(lambda: "refused the station (Not authorized)" in outputs.checks()[0].detail)
        assert outputs.checks()[0].state == "warn"
