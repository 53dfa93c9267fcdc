import re
import signal
import subprocess
import time
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from airfed.clock import HOUR_S, hour_of, utc_text
from airfed_lab.records import read_record
from tests.support.needs import outside_data, program
from tests.support.running import AIRFED, airfed_json, count, query, wait_until
from tests.support.stations import simulated_past
from tests.support.web import fetch

VIEWS = ("readings", "hourly", "forecasts", "system", "rounds")


def hearing_ctrl_c():
    """Tests that a shell runs in the background would pass on its order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_the_demo_shows_labelled_results_serves_its_pages_and_fills_every_view(tmp_path):
    command, printed = [*AIRFED, "demo", "--watch", "--dir", tmp_path, "--set=rounds=8"], ""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=hearing_ctrl_c
    ) as demo:
        try:
            while not re.search("http.* ridge\n", printed):
                printed += next(demo.stdout)
            pages = {name: address for address, name in re.findall(r"(http\S+) +(.*)", printed)}
            stations = fetch(f"{pages['the fleet']}api/fleet").json["stations"]
            status = fetch(f"{pages['ridge']}api/status").json
        finally:
            demo.send_signal(signal.SIGINT)

    assert demo.returncode == 0
    for expected in ("SIMULATED", "Persistence", "PM2.5 forecast", "dense-2x48@", str(tmp_path)):
        assert expected in printed
    assert {(one["state"], one["version"], one["simulated"]) for one in stations} == {
        ("online", version("airfed"), True)
    }
    assert [one["recent_rounds"]["counted"] for one in stations] == [8] * 3
    assert (status["station"], len(status["forecast"]["pm2_5"])) == ("ridge", 4)
    databases = list(tmp_path.glob("stations/*/station.db"))
    assert len(databases) == 3
    assert all(count(path, view) for path in databases for view in VIEWS)
    assert query(databases[0], "SELECT DISTINCT source FROM readings") == [("simulated",)]
    assert count(tmp_path / "aggregator.db", "contributions") == 3 * 8


def test_simulate_emulate_and_demo_end_with_the_same_model_and_like_records(tmp_path):
    # The files reach into the current hour, as a live logger's would.
    until_hour = hour_of(time.time()) + 1
    test_from = utc_text((until_hour - 72) * HOUR_S)
    arguments = ["--job", "baseline-1", "--set", "rounds=4", "--set", f"test_from={test_from}"]
    for name, hours in (("north", 300), ("south [2]", 450), ("new", 30)):
        air = simulated_past(name, hours, until_hour).readings.drop(columns="pm1_0")
        air.to_csv(tmp_path / f"{name}.csv", index_label="time")
        arguments += ["--data", tmp_path / f"{name}.csv"]

    demo = airfed_json("demo", *arguments, "--dir", tmp_path / "fleet")
    simulated = airfed_json("simulate", *arguments)

    (tmp_path / "pi.toml").write_text("[device]\nbase_s = 0.1\n[link]\nbytes_per_s = 1e6")
    profile = ["--profile", tmp_path / "pi.toml"]
    emulated = airfed_json("emulate", *arguments, *profile, "--dir", tmp_path / "emulated")

    for key in ("model_sha256", "loss_by_round", "test", "declined"):
        assert demo[key] == simulated[key] == emulated[key]
    records = [read_record(Path(one["record"])) for one in (demo, simulated, emulated)]
    assert records[0].provenance == records[1].provenance == records[2].provenance
    assert [(one.basis["compute_s"], one.basis["memory_mb"]) for one in records] == [
        ("measured", "measured"),
        ("measured", "not measured"),
        ("modelled", "measured"),
    ]
    assert all(part.compute_s >= 0.1 and part.cpu_s > 0 for part in records[2].parts)
    # A client and its worker hold one torch between them, whatever the command that began them did.
    assert all(100 < part.memory_mb < 1000 for part in records[0].parts + records[2].parts)
    assert (demo["stations"], list(demo["declined"])) == (2, ["new"])
    assert demo["test"]["windows"] == 2 * (72 - 3)


def test_the_published_recipe_runs_on_a_month_of_beijing(tmp_path):
    files = sorted(outside_data("data/beijing").glob("*.csv"))[:3]
    data = [word for file in files for word in ("--data", file)]
    month = ["--from", "2016-01-01", "--to", "2016-01-31", "--timezone", "Asia/Shanghai"]
    job = ["--job=baseline-1", "--set=rounds=20"]

    summary = airfed_json("demo", *data, *month, *job, "--dir", tmp_path)

    losses = summary["loss_by_round"]
    assert (summary["rounds"], summary["stations"], summary["simulated"]) == (20, 3, False)
    assert losses[19] < losses[10] < losses[3] < losses[0]
    for file in files:
        path = tmp_path / "stations" / file.stem / "station.db"
        for view in VIEWS:
            rows = subprocess.check_output([program("sqlite3"), path, f"SELECT * FROM {view}"])
            assert rows.startswith(b"20")
        # 1 January 2016 began in Beijing on a Thursday at 16:00 UTC.
        assert query(path, "SELECT strftime('%w %H', min(time)) FROM hourly") == [("4 16",)]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_an_interrupted_demo_leaves_no_process_behind(tmp_path, ending):
    simulated_past("roof", 200).readings.to_csv(tmp_path / "roof.csv", index_label="time")
    endless = ["--set=patience=0", "--set=rounds=100000", "--data", tmp_path / "roof.csv"]
    demo = subprocess.Popen(
        [*AIRFED, "demo", "--dir", tmp_path, *endless],
        stderr=subprocess.PIPE,
        preexec_fn=hearing_ctrl_c,
    )
    parent = psutil.Process(demo.pid)
    size = 1 + 4 + 1  # The aggregator, the station's services, and its worker.
    try:
        wait_until(lambda: count(tmp_path / "aggregator.db", "rounds"))
        wait_until(lambda: len(parent.children(recursive=True)) == size)
        family = parent.children(recursive=True)
    finally:
        demo.send_signal(ending)
    _, errors = demo.communicate(timeout=60)

    assert b"Traceback" not in errors
    if ending == signal.SIGINT:
        assert demo.returncode == 130
        assert not any(map(is_alive, family))
    wait_until(lambda: not any(map(is_alive, family)))
    assert not any("Traceback" in log.read_text() for log in tmp_path.rglob("*.log"))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
