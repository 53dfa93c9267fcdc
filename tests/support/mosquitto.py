"""A real Mosquitto on loopback, with the configuration that `airfed fleet init` makes."""

import getpass
import subprocess

from airfed.wire.endpoint import Access, Endpoint
from airfed.wire.identity import Identity
from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_folder import FleetFolder
from tests.support.needs import program
from tests.support.running import is_listening, wait_until


class Mosquitto:
    """`lines` are added to its configuration, in place of any with the same key."""

    def __init__(self, folder, *lines):
        self._program = program("mosquitto")
        self.folder = folder
        self.endpoint = Endpoint("mqtts", LOOPBACK, free_port())
        self.wss = Endpoint("wss", LOOPBACK, free_port())
        self.keys = FleetFolder.create(folder, LOOPBACK, self.endpoint.port, self.wss.port)
        conf = folder / "broker" / "mosquitto.conf"
        text = conf.read_text().replace("8883", f"{self.endpoint.port} {LOOPBACK}")
        # Without the domain, a WebSocket listener takes every IPv6 address as well.
        text = text.replace("8443", f"{self.wss.port} {LOOPBACK}\nsocket_domain ipv4")
        replaced = tuple(f"{line.split()[0]} " for line in lines)
        kept = [line for line in text.splitlines() if not line.startswith(replaced)]
        conf.write_text("\n".join([f"user {getpass.getuser()}", *lines, *kept, ""]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen(
                [self._program, "-c", "mosquitto.conf"], cwd=self.folder / "broker", stderr=log
            )
        wait_until(lambda: self._is_listening(self.endpoint) and self._is_listening(self.wss))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def restart(self):
        self.kill()
        self.start()

    def variables(self, name):
        """The environment of a station, the aggregator or the operator."""
        if name not in ("aggregator", "operator"):
            return self.keys.enroll(name)
        lines = (self.folder / f"{name}.env").read_text().splitlines()
        return {"AIRFED_BROKER_URL": str(self.endpoint)} | dict(
            line.split("=", 1) for line in lines
        )

    def settings(self, name):
        variables = self.variables(name).items()
        return {key.removeprefix("AIRFED_").lower(): value for key, value in variables}

    def identity(self, name):
        return Identity.from_text(self.variables(name)["AIRFED_IDENTITY"])

    def access(self, name):
        return Access(self.endpoint, self.identity(name))

    def _is_listening(self, endpoint):
        assert self._process.poll() is None, (self.folder / "mosquitto.log").read_text()
        return is_listening(endpoint.port)
