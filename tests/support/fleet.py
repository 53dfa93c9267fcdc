"""The real services as processes, around a real Mosquitto with TLS."""

import time
from collections import defaultdict
from contextlib import ExitStack

from airfed.clock import hour_of
from airfed.jobs import load_job
from airfed_lab.importer.storing import store_past
from airfed_lab.modes import simulate
from airfed_lab.processes import Services
from airfed_lab.shaper import Shaper
from tests.support.mosquitto import Mosquitto
from tests.support.running import airfed_json
from tests.support.stations import simulated_past


class Fleet:
    """`lines` go into the broker's configuration."""

    def __init__(self, folder, *lines):
        self.folder, self.broker = folder, Mosquitto(folder / "keys", *lines)
        self.database = folder / "aggregator" / "aggregator.db"
        self.pasts, self.settings = {}, defaultdict(dict)
        self.stack = ExitStack()

    def __enter__(self):
        self.stack.enter_context(self.broker)
        self.services = self.stack.enter_context(Services())
        self.start("aggregator", "aggregator")
        return self

    def __exit__(self, *_):
        self.stack.close()

    def path(self, station):
        return self.folder / station / "station.db"

    def add_station(self, name, hours, services=("client",)):
        self.add(simulated_past(name, hours, until_hour=hour_of(time.time())), services)

    def add(self, past, services=("client",)):
        self.pasts[past.station] = past
        store_past(self.path(past.station), past, time.time())
        for service in services:
            self.start(service, past.station)

    def shaper_for(self, station, shape=None):
        """Put a link of its own before a station that has yet to start."""
        shaper = self.stack.enter_context(Shaper(self.broker.endpoint.port, shape))
        self.settings[station]["broker_url"] = self.broker.endpoint._replace(port=shaper.port)
        return shaper

    def start(self, service, node):
        brisk = {"sensors": "simulated", "sample_seconds": 1, "commit_seconds": 1}
        brisk["train_below_c"] = 150  # The machine that runs the tests may be hot.
        brisk["worker_nice"] = 0  # And it is busy.
        settings = self.broker.settings(node) | brisk | self.settings[node]
        self.services.start(service, self.folder / node, settings)

    def process(self, service, node):
        return self.services.children[self.folder / node / f"{service}.log"]

    def kill_and_restart(self, service, node):
        process = self.process(service, node)
        process.kill()
        process.communicate()
        self.start(service, node)

    def changes(self, changes):
        # The hour may turn during a test, and live readings must not join the job's data.
        until_s = max(past.readings.index[-1] for past in self.pasts.values()) + 3600
        return [f"stations={','.join(self.pasts)}", f"data_until={until_s}", *changes]

    def train(self, job, *changes, detach=False):
        options = [f"--set={change}" for change in self.changes(changes)] + ["--detach"] * detach
        return self.operate("train", "--job", job, *options)

    def operate(self, *arguments):
        return airfed_json(*arguments, **self.broker.variables("operator"))

    def simulate(self, job, *changes):
        loaded = load_job(job, self.changes(changes))
        return simulate(loaded, list(self.pasts.values())).summary
