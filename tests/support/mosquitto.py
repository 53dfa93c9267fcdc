"""A real Mosquitto on loopback, with the configuration that `airfed fleet init` makes."""

import getpass
import socket
import subprocess

from airfed.wire.endpoint import Endpoint
from airfed.wire.identity import Identity
from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_folder import enroll, init_fleet
from tests.support.needs import program
from tests.support.running import wait_until


class Mosquitto:
    def __init__(self, folder):
        self._program = program("mosquitto")
        self.folder = folder
        self.endpoint = Endpoint("mqtts", LOOPBACK, free_port())
        init_fleet(folder, LOOPBACK, self.endpoint.port)
        conf = folder / "broker" / "mosquitto.conf"
        local = f"listener {self.endpoint.port} {LOOPBACK}"
        conf.write_text(
            f"user {getpass.getuser()}\n" + conf.read_text().replace("listener 8883", local)
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(
            [self._program, "-c", "mosquitto.conf"], cwd=self.folder / "broker"
        )
        wait_until(self._is_listening)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def variables(self, name):
        """The environment of a station, the aggregator or the operator."""
        if name not in ("aggregator", "operator"):
            return enroll(self.folder, name)
        lines = (self.folder / f"{name}.env").read_text().splitlines()
        return {"AIRFED_BROKER_URL": str(self.endpoint)} | dict(
            line.split("=", 1) for line in lines
        )

    def settings(self, name):
        return {key.removeprefix("AIRFED_"): value for key, value in self.variables(name).items()}

    def identity(self, name):
        return Identity.from_text(self.variables(name)["AIRFED_IDENTITY"])

    def _is_listening(self):
        assert self._process.poll() is None, "Mosquitto refused its configuration"
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.endpoint.port)) == 0
