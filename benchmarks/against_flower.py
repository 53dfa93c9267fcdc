"""The same jobs on airfed and on Flower, with each station's bytes counted on its socket."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from airfed.federation import tensors
from airfed.jobs import load_job
from airfed.learning.network import initial_weights
from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_job import job_for
from airfed_lab.freezing import freeze
from airfed_lab.shaper import Shaper
from benchmarks import fleets
from tests.support.fleet import Fleet
from tests.support.needs import ROOT
from tests.support.running import is_listening, wait_until

FLOWER = {
    "PYTHONPATH": str(ROOT / "build" / "flower"),
    "FLWR_TELEMETRY_ENABLED": "0",
    "FLWR_DISABLE_UPDATE_CHECK": "1",
    "grpc_proxy": "",
    "no_grpc_proxy": LOOPBACK,
}


class Measured(NamedTuple):
    up: float
    down: float
    round_s: float
    mse: float

    @classmethod
    def on(cls, links, round_s, mse):
        up, down = fmean(one.bytes_up for one in links), fmean(one.bytes_down for one in links)
        return cls(up, down, round_s, mse)


def on_airfed(folder, pasts, job, *changes):
    with Fleet(folder) as fleet:
        links = [fleet.shaper_for(past.station) for past in pasts]
        for past in pasts:
            fleet.add(past)
        summary = fleet.train(job, *changes)
        return Measured.on(links, summary["round_seconds_median"], summary["test"]["mse"])


def on_flower(folder, pasts, job, *changes):
    job, port = job_for(load_job(job, changes), pasts), free_port()
    (folder / "job").write_bytes(job.pack())
    (folder / "first").write_bytes(tensors.dump(initial_weights(job)))
    for station, data in freeze(job, pasts).items():
        (folder / f"{station}.data").write_bytes(tensors.dump(data))

    with ExitStack() as stack:
        log = stack.enter_context((folder / "flower.log").open("w"))

        def start(role, *arguments):
            command = [sys.executable, "-m", "benchmarks.flower_peer", role, folder, *arguments]
            environment = os.environ | FLOWER | {"FLWR_HOME": str(folder)}
            process = subprocess.Popen(list(map(str, command)), env=environment, stderr=log)
            stack.callback(process.kill)
            return process

        nodes = [start("server", port)]
        wait_until(lambda: is_listening(port) or nodes[0].poll())
        links = [stack.enter_context(Shaper(port)) for _ in pasts]
        nodes += [
            start("client", *pair)
            for pair in zip((x.port for x in links), job.stations, strict=True)
        ]
        wait_until(lambda: nodes[0].poll() == 0 or any(node.poll() for node in nodes), 3600)
        assert nodes[0].returncode == 0, (folder / "flower.log").read_text()
        return Measured.on(links, **json.loads((folder / "outcome").read_text()))


def main(*changes):
    pasts = next(fleets.beijing_months(fleets.sites("beijing")))
    print("| Job | On | MB up | MB down | Of Flower's | ms a round | Test MSE |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for job in ("baseline-1", "baseline-6"):
        theirs = None
        for label, platform, own in (
            ("Flower", on_flower, []),
            ("airfed", on_airfed, []),
            ("airfed, `compression=none`", on_airfed, ["compression=none"]),
        ):
            with tempfile.TemporaryDirectory() as folder:
                up, down, round_s, mse = platform(Path(folder), pasts, job, *own, *changes)
            theirs = theirs or up + down
            print(
                f"| `{job}` | {label} | {up / 1e6:.2f} | {down / 1e6:.2f} "
                f"| 1/{theirs / (up + down):.1f} | {1000 * round_s:.0f} | {mse:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
