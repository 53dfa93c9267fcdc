import json
import os
import re
import secrets
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_folder import FleetFolder
from tests.support.containers import HAS_ONLY_CUDA_TORCH, Engine
from tests.support.how_to import install_package, write_package
from tests.support.lent_torch import LENT_AT, lend_torch
from tests.support.needs import ROOT
from tests.support.running import airfed_json, wait_until
from tests.support.web import fetch

pytestmark = pytest.mark.containers


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What the images are built from, with the how-to's package added as its reader would."""
    folder = tmp_path_factory.mktemp("clone")
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listed, cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    write_package(folder / "plugins" / "waves")
    return folder


@pytest.fixture(scope="module")
def station(engine, clone, tmp_path_factory):
    options, volumes = ["--build-arg=TORCH_OPTION="] * HAS_ONLY_CUDA_TORCH, []
    if HAS_ONLY_CUDA_TORCH and engine.name == "podman":
        volumes = lend_torch(tmp_path_factory.mktemp("torch"))
        options += [f"--env=PYTHONPATH={LENT_AT}", *(f"--volume={one}" for one in volumes)]
    compose = engine.build(clone / "docker-compose.yml", options)
    compose["services"]["client"]["volumes"] = [*compose["services"]["client"]["volumes"], *volumes]
    return compose


@pytest.fixture(scope="module")
def server(engine, clone):
    return engine.build(clone / "server" / "docker-compose.yml")


def test_only_the_clients_image_holds_torch_and_none_holds_cuda(engine, station, server):
    for name, service in (station["services"] | server["services"]).items():
        if name != "broker":
            lent = [f"--volume={one}" for one in service["volumes"] if one.endswith(":ro")]
            command = ["--rm", "--network=none", *lent, service["image"], "pip", "freeze"]
            listing = engine.run("run", *command)
            assert ("torch==" in listing) == (name == "client")
            assert "pandas" not in listing
            holds_cuda = "nvidia" in listing or "cuda" in listing
            assert holds_cuda == (name == "client" and HAS_ONLY_CUDA_TORCH)


@pytest.mark.skipif(not HAS_ONLY_CUDA_TORCH, reason="a CPU-only torch can be had here")
def test_by_default_the_clients_image_fails_to_build_rather_than_take_cuda(engine, clone, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        engine.build(clone / "docker-compose.yml")

    assert "No CPU-only torch could be had" in "".join(capfd.readouterr())


def test_a_station_and_the_server_complete_a_round(engine, station, server, clone, tmp_path):
    project, port = f"airfed-{secrets.token_hex(3)}", free_port()
    keys = FleetFolder.create(tmp_path / "fleet", LOOPBACK, port)
    server["services"]["broker"]["ports"] = [f"{LOOPBACK}:{port}:8883"]
    server["services"]["aggregator"]["environment"]["AIRFED_BROKER_URL"] = (
        f"mqtts://{LOOPBACK}:{port}"
    )
    pages = {"monitor": free_port(), "aggregator": free_port()}
    server["services"]["aggregator"]["environment"]["AIRFED_HTTP_PORT"] = str(pages["aggregator"])
    del station["services"]["acquisition"]["devices"]
    # The station finds the server as a real one would: at its published port.
    station["services"]["client"]["network_mode"] = "host"
    for service in station["services"].values():
        service["environment"] = keys.enroll("boxed") | {
            "AIRFED_SENSORS": "simulated",
            "AIRFED_BACKFILL_HOURS": "400",
            "AIRFED_COMMIT_SECONDS": "1",
            "AIRFED_HTTP_PORT": str(pages["monitor"]),
            "AIRFED_TRAIN_BELOW_C": "150",
        }
    lines = (tmp_path / "fleet" / "operator.env").read_text().splitlines()
    operator = dict(line.split("=", 1) for line in lines)

    with (
        engine.up(f"{project}-server", server, tmp_path),
        engine.up(f"{project}-station", station, tmp_path) as compose,
    ):

        def inside(service, command):
            return compose("exec", "-T", service, "sh", "-c", command)

        def count(view):
            return int(
                inside(
                    "monitor",
                    f"sqlite3 -readonly station.db 'SELECT count(*) FROM {view}' || echo 0",
                )
            )

        wait_until(lambda: count("hourly") >= 399)
        changes = ["--set=rounds=3", "--set=stations=boxed"]
        summary = airfed_json("train", *changes, **operator)

        assert (summary["rounds"], summary["stations"], count("rounds")) == (3, 1, 3)
        for view in ("forecasts", "system", "readings WHERE gas_ohm > 0", "published_model"):
            wait_until(lambda view=view: count(view))

        for service in station["services"]:
            assert inside(service, "sh /opt/airfed/alive && stat -c %U /proc/1") == "airfed\n"
        assert json.loads(inside("monitor", "airfed doctor --json"))["ok"]
        assert "PM2.5" in inside("monitor", "airfed status")
        assert inside("monitor", "airfed export readings").startswith("time,")
        for name, words in (("monitor", b"Air now"), ("aggregator", b"boxed")):
            address = f"http://{LOOPBACK}:{pages[name]}"
            assert words in fetch(address).body
            assert {
                fetch(f"{address}/{path}").status for path in ("metrics", "static/plotly.js")
            } == {200}
        worked_out = inside("monitor", "airfed forecast --at $(date -u -d -9hours +%FT%H:00)")
        assert "80 % range" in worked_out
        inside("monitor", "airfed sensor replace pm && airfed backup b.db && airfed restore b.db")
        assert "is not installed here" in inside("monitor", "airfed simulate 2>&1 || true")

        waves = clone / "plugins" / "waves"
        wave_job = ["--job", waves / "wave.toml", "--set=stations=boxed"]
        installed = {"PYTHONPATH": install_package(waves, tmp_path / "site")}
        assert airfed_json("train", *wave_job, **operator | installed)["test"]["error"] < 0.1

        keys.revoke("boxed")
        wait_until(lambda: "revoked" in inside("monitor", "airfed doctor || true"))


def test_the_aggregators_image_can_back_up_and_is_not_root(engine, server):
    image = server["services"]["aggregator"]["image"]
    script = (
        "python -m airfed.store.migrations aggregator aggregator.db; airfed backup b.db; id -un"
    )

    assert engine.run("run", "--rm", "--network=none", image, "sh", "-ec", script).endswith(
        "airfed\n"
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a device file")
def test_acquisition_can_open_a_bus_that_is_roots_alone(engine, station, tmp_path):
    bus = tmp_path / "bus"
    os.mknod(bus, stat.S_IFCHR | 0o600, Path(os.devnull).stat().st_rdev)
    options = ["--user=root", f"--device={bus}:/dev/i2c-1", "--env=AIRFED_COMMIT_SECONDS=1"]
    image = station["services"]["acquisition"]["image"]
    container = engine.run("run", "--detach", "--network=none", *options, image).strip()
    try:
        logs = [engine.name, "logs", container]
        said = wait_until(
            lambda: re.search(
                "BME680: .*", subprocess.check_output(logs, stderr=subprocess.STDOUT, text=True)
            )
        )
    finally:
        engine.run("rm", "--force", container)

    assert "Inappropriate ioctl" in said[0], "it was opened, and found to be no real bus"
    assert bus.stat().st_uid == 0
