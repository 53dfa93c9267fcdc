"""The real services, against real Mosquitto with TLS."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGILL, SIGKILL

import numpy as np
import psutil
import pytest
import torch
from safetensors.numpy import load_file

from airfed.clock import SYSTEM_CLOCK
from airfed.jobs import load_job
from airfed.learning.network import initial_weights
from airfed.learning.plugins import task_for
from airfed.store.opening import open_database, open_to_read
from airfed.store.station import heartbeats, system
from airfed.store.station.heartbeats import STATION_SERVICES
from airfed.store.station.system import SystemSample
from tests.support.running import airfed, airfed_json, count, query, wait_until


def test_a_fleet_trains_publishes_and_forecasts(fleet):
    for name in ("east", "west"):
        fleet.add_station(name, 700, STATION_SERVICES)

    summary = fleet.train("default", "rounds=6")

    assert summary["model_sha256"] == fleet.simulate("default", "rounds=6").model_sha256
    sql = "SELECT round, stations, validation_error > 0, reference_error > 0 FROM rounds"
    assert query(fleet.database, sql) == [(number, 2, 1, 1) for number in range(1, 7)]

    fleet.add_station("latecomer", 300)
    for name in fleet.pasts:
        verdicts = "published_model WHERE status IN ('adopted', 'rejected')"
        wait_until(lambda name=name, verdicts=verdicts: count(fleet.path(name), verdicts))
    for view in ("forecasts", "system", "readings WHERE gas_ohm > 0"):
        wait_until(lambda view=view: count(fleet.path("east"), view))
    client = psutil.Process(fleet.process("client", "east").pid)
    wait_until(lambda: not client.children())

    fleet.train("baseline-1", "rounds=1")
    assert query(fleet.path("east"), "SELECT run FROM published_model") == [(summary["run"],)]


def test_a_round_over_mqtt_equals_the_mean_computed_by_hand(fleet, tmp_path):
    changes = [
        "rounds=1",
        "compression=none",
        "optimizer=sgd",
        "learning_rate=0.5",
        "batch_size=999",
    ]
    for name, hours in (("small", 100), ("large", 400)):
        fleet.add_station(name, hours)

    run = fleet.train("baseline-1", *changes)["run"]
    fleet.operate("runs", "fetch", run, "--out", tmp_path / "m")

    job = load_job("baseline-1", changes)
    task, start, local, samples = task_for(job), initial_weights(job), [], []
    for name in fleet.pasts:
        with open_to_read(fleet.path(name), "station") as station:
            inputs, targets, _ = task.examples(task.freeze(station), "train")
        network = task.network()
        network.load_state_dict({key: torch.tensor(array) for key, array in start.items()})
        ((network(torch.tensor(inputs)) - torch.tensor(targets)) ** 2).mean().backward()
        local.append(
            {key: (w - 0.5 * w.grad).detach().numpy() for key, w in network.named_parameters()}
        )
        samples.append(len(inputs))
    assert samples == [45, 261]
    result = load_file(tmp_path / "m")
    for key in start:
        by_hand = (45 * local[0][key] + 261 * local[1][key]) / 306
        np.testing.assert_allclose(result[key], by_hand, atol=1e-7)
    assert (
        np.abs(result["head.bias"] - (local[0]["head.bias"] + local[1]["head.bias"]) / 2).max()
        > 1e-5
    )


def test_a_run_that_cannot_start_tells_its_operator_why(fleet):
    fleet.add_station("new", 30)

    result = airfed("train", "--set", "stations=new", **fleet.broker.variables("operator"))

    assert result.returncode == 2
    assert "no station accepted\n  new: too little data" in result.stderr


def test_a_run_that_timed_out_does_not_hold_up_the_next(fleet):
    fleet.add_station("slow", 2000)
    endless = ["stations=slow", "epochs=1000", "batch_size=1", "deadline_s=1.5"]
    options = [f"--set={change}" for change in endless]

    failed = airfed("train", *options, **fleet.broker.variables("operator"))

    assert "slow: no reply before the deadline" in failed.stderr
    assert fleet.train("baseline-1", "rounds=1", "deadline_s=20")["rounds"] == 1


def test_a_live_aggregator_is_backed_up_and_restored_in_mid_run(fleet, tmp_path):
    fleet.add_station("east", 400)
    changes = ["rounds=150", "compression=none", "model=direct-1x32", "batch_size=128"]
    where = {"AIRFED_DATA_DIR": str(fleet.database.parent)}

    with ThreadPoolExecutor() as background:
        training = background.submit(fleet.train, "baseline-1", *changes)
        wait_until(lambda: count(fleet.database, "rounds") >= 3)
        client = psutil.Process(fleet.process("client", "east").pid)
        client.suspend()  # So that the run does not end meanwhile.
        airfed_json("backup", tmp_path / "copy.db", **where)
        client.resume()
        wait_until(lambda: count(fleet.database, "rounds") > count(tmp_path / "copy.db", "rounds"))
        client.suspend()
        replaced = airfed_json("restore", tmp_path / "copy.db", **where)["replaced"]
        client.resume()

    assert count(fleet.database, "rounds") == 150 > count(Path(replaced), "rounds")
    assert training.result()["model_sha256"] == fleet.simulate("baseline-1", *changes).model_sha256


def test_a_station_wiped_between_rounds_keeps_its_name_and_says_what_it_lacks(fleet):
    for name in ("east", "west"):
        fleet.add_station(name, 400)

    with ThreadPoolExecutor() as background:
        training = background.submit(fleet.train, "baseline-1", "rounds=40")
        wait_until(lambda: count(fleet.database, "rounds") >= 2)
        for file in fleet.path("west").parent.glob("station.db*"):
            file.unlink(missing_ok=True)

    assert training.result()["rounds"] == 40
    assert "too little data" in training.result()["declined"]["west"]


def test_training_waits_while_the_supply_is_weak(fleet):
    path = fleet.path("east")
    fleet.add_station("east", 400)

    def monitor_says(**sample):
        with open_database(path, "station") as station, station.write() as connection:
            system.add(connection, SystemSample(0, 0, True, **sample))
            heartbeats.beat(connection, "monitor", SYSTEM_CLOCK, 60, [])

    monitor_says(under_voltage=True)
    with ThreadPoolExecutor() as background:
        training = background.submit(fleet.train, "baseline-1", "rounds=2")
        wait_until(lambda: count(path, "heartbeat WHERE checks LIKE '%voltage is too low%'"))
        assert count(path, "rounds") == count(path, "heartbeat WHERE training") == 0
        monitor_says(under_voltage=False)

    assert training.result()["rounds"] == 2


@pytest.mark.parametrize("signal", [SIGILL, SIGKILL], ids=lambda signal: signal.name)
def test_a_worker_killed_in_mid_run_is_reported_and_harms_nothing(fleet, signal):
    fleet.add_station("east", 400, ["acquisition", "client"])
    path = fleet.path("east")

    with ThreadPoolExecutor() as background:
        training = background.submit(fleet.train, "baseline-1", "rounds=60")
        wait_until(lambda: count(path, "rounds"))
        aggregator = psutil.Process(fleet.process("aggregator", "aggregator").pid)
        aggregator.suspend()  # So that the run does not end meanwhile.
        wait_until(lambda: count(path, "heartbeat WHERE training"))
        (worker,) = psutil.Process(fleet.process("client", "east").pid).children()
        worker.send_signal(signal)
        aggregator.resume()

    assert training.result()["rounds"] == 60
    assert query(path, "SELECT message FROM events WHERE subject = 'training'") == [
        (f"the training worker was killed by {signal.name}",)
    ]
    fleet.services.check()


def test_a_station_logs_while_its_broker_is_away_and_then_rejoins(fleet):
    fleet.broker.kill()
    fleet.add_station("east", 30, ["acquisition", "client", "monitor"])
    path = fleet.path("east")

    wait_until(lambda: count(path, "system WHERE outage_s >= 2"))
    wait_until(lambda: count(path, "readings WHERE gas_ohm > 0"))
    fleet.broker.start()

    wait_until(lambda: count(path, "system WHERE outage_s = 0"))


def test_a_pi_that_also_aggregates_runs_jobs_that_detach_queue_and_are_cancelled(fleet, tmp_path):
    (tmp_path / "east").symlink_to(tmp_path / "aggregator")
    fleet.add_station("east", 200)
    endless = fleet.train("baseline-1", "rounds=100000", detach=True)
    queued = fleet.train("default", "rounds=2", "publish=false", detach=True)
    wait_until(lambda: count(fleet.database, "rounds"))

    assert (endless["status"], queued["status"]) == ("running", "queued")
    assert fleet.operate("runs", "cancel", endless["run"])["rounds"] > 0
    assert fleet.operate("runs", "follow", queued["run"])["rounds"] == 2
    listed = [(one["job"], one["status"]) for one in fleet.operate("runs")["runs"]]
    assert listed == [("default", "finished"), ("baseline-1", "cancelled")]
    again = airfed("runs", "cancel", queued["run"], **fleet.broker.variables("operator"))
    assert (again.returncode, "has finished already" in again.stderr) == (2, True)
