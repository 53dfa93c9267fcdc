import subprocess
import sys
from contextlib import ExitStack
from statistics import fmean, stdev

import pytest
from distributed import Client

from airfed.errors import InputError
from airfed.jobs import load_job
from airfed_lab import sweep
from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_job import job_for
from airfed_lab.modes import simulate
from airfed_lab.profiles import Profile
from airfed_lab.records import read_record
from tests.support.running import airfed_json
from tests.support.stations import simulated_past

FLEET = [simulated_past("a", 200), simulated_past("b", 200)]
JOB = job_for(load_job("default", ["rounds=3", "patience=0"]), FLEET)


def test_the_command_reports_means_and_spreads_and_a_setting_that_fails(tmp_path):
    FLEET[0].readings.to_csv(tmp_path / "a.csv", index_label="time")
    grid = ["--grid", "min_samples=24, 9999", "--seeds=2", "--set=rounds=3", "--set=patience=0"]

    found = airfed_json("sweep", *grid, "--data", tmp_path / "a.csv", "--dir", tmp_path / "out")

    errors = [
        simulate(JOB.changed(seed=seed, stations=["a"]), FLEET).summary.validation_by_round
        for seed in (0, 1)
    ]
    least, (sound, failed) = list(map(min, errors)), found["cells"]
    assert sound["figures"]["validation"] == pytest.approx(
        {"mean": fmean(least), "sd": stdev(least)}
    )
    assert (failed["settings"], len(failed["failures"])) == ({"min_samples": "9999"}, 2)
    assert "too little data" in failed["failures"][0]


def test_an_interrupted_sweep_resumes_and_other_data_is_not_taken_for_done(tmp_path):
    (trials,) = sweep.trials_of([JOB], 4, FLEET, "federated", Profile())

    def interrupt(done):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep.run_trials(trials, tmp_path, None, True, interrupt)

    assert [sweep.run_trials(trials, tmp_path, None, True, print) for _ in range(2)] == [2, 0]
    (other,) = sweep.trials_of(
        [JOB], 1, [FLEET[0], simulated_past("b", 201)], "federated", Profile()
    )
    assert sweep.run_trials(other, tmp_path, None, True, print) == 1


def test_a_dask_cluster_of_two_workers_gives_the_same_models(tmp_path):
    address = f"tcp://{LOOPBACK}:{(port := free_port())}"
    quiet = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    worker = ["worker", address, "--no-nanny", "--nthreads=2", f"--local-directory={tmp_path}"]
    (trials,) = sweep.trials_of([JOB], 6, FLEET, "federated", Profile())

    with ExitStack() as stack:
        for command in (["scheduler", f"--port={port}"], worker, worker):
            process = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", "dask", *command, *quiet])
            )
            stack.callback(process.kill)
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            sweep.run_trials(trials, tmp_path / "out", address, True, print)
            have_trained = client.run(lambda: "torch" in sys.modules)

    assert list(have_trained.values()) == [True, True]
    for trial in trials:
        there = read_record(tmp_path / "out" / f"{trial.key()}.json").summary
        assert there.model_sha256 == simulate(trial.job, FLEET).summary.model_sha256


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["rounds"], "write each key once"),
        (["rounds=1", "rounds=2"], "write each key once"),
        (["seed=1,2"], "--seeds does that"),
        ([f"key{number}=1,2,3,4" for number in range(20)], "at most 10,000"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        sweep.combinations(grid, 3)
