"""A job on Flower: `server FOLDER PORT`, or `client FOLDER PORT STATION`.

It has our model, data and training loop, so that only the frameworks differ. It uses Flower's
direct gRPC stream, which has less in its way than a SuperLink.
"""

import itertools
import json
import statistics
import sys
import time
import zlib
from pathlib import Path

from flwr.common import ndarrays_to_parameters
from flwr.compat.client.app import start_client
from flwr.compat.client.numpy_client import NumPyClient
from flwr.compat.server.app import start_server
from flwr.server import ServerConfig
from flwr.server.strategy import FedAvg

from airfed.federation import tensors
from airfed.federation.job import Job


class Station(NumPyClient):
    def __init__(self, job, name, data):
        from airfed.learning.network import Network

        self.job, self.name, self.network = job, name, Network(job)
        self.keys = sorted(self.network.weights())
        splits = ("train", "validation", "test")
        self.examples = {split: self.network.task.examples(data, split) for split in splits}

    def fit(self, parameters, config):
        job, number, examples = self.job, config["round"], self.examples["train"]
        rate = job.learning_rate * job.decay ** (number - 1)
        seed = zlib.crc32(f"{job.seed} {self.name} {number}".encode())
        fitted = self.network.fit(
            dict(zip(self.keys, parameters, strict=True)), examples, rate, seed
        )
        return [fitted.model[key] for key in self.keys], len(examples.inputs), {}

    def evaluate(self, parameters, config):
        examples = self.examples["test" if config["round"] == self.job.rounds else "validation"]
        model = dict(zip(self.keys, parameters, strict=True))
        score = self.network.task.score(self.network.predict(model, examples.inputs), examples)
        return score.error, score.count, {}


def serve(job, folder, address):
    first, stations = tensors.load((folder / "first").read_bytes()), len(job.stations)
    starts_s = []

    def begin_round(number):
        starts_s.append(time.perf_counter())
        return {"round": number}

    strategy = FedAvg(
        min_fit_clients=stations,
        min_evaluate_clients=stations,
        min_available_clients=stations,
        initial_parameters=ndarrays_to_parameters([first[key] for key in sorted(first)]),
        on_fit_config_fn=begin_round,
        on_evaluate_config_fn=lambda number: {"round": number},
    )
    history = start_server(
        server_address=address, config=ServerConfig(num_rounds=job.rounds), strategy=strategy
    )
    rounds_s = [later - earlier for earlier, later in itertools.pairwise(starts_s)]
    outcome = {"round_s": statistics.median(rounds_s), "mse": history.losses_distributed[-1][1]}
    (folder / "outcome").write_text(json.dumps(outcome))


def main(role, folder, port, station=None):
    folder, address = Path(folder), f"127.0.0.1:{port}"
    job = Job.unpack((folder / "job").read_bytes())
    if role == "server":
        serve(job, folder, address)
    else:
        data = tensors.load((folder / f"{station}.data").read_bytes())
        start_client(server_address=address, client=Station(job, station, data).to_client())


if __name__ == "__main__":
    main(*sys.argv[1:])
