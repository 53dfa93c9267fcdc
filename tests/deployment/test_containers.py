import secrets

import pytest

from airfed_lab.broker import LOOPBACK, free_port
from airfed_lab.fleet_folder import enroll, init_fleet
from tests.support.containers import Engine
from tests.support.needs import ROOT
from tests.support.running import airfed_json, wait_until

pytestmark = pytest.mark.containers

COUNT = """
import sqlite3, sys
try:
    database = sqlite3.connect("file:/data/station.db?mode=ro", uri=True)
    print(database.execute(f"SELECT count(*) FROM {sys.argv[1]}").fetchone()[0])
except sqlite3.OperationalError:
    print(0)
"""


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def station(engine):
    return engine.build(ROOT / "docker-compose.yml")


@pytest.fixture(scope="module")
def server(engine):
    return engine.build(ROOT / "server" / "docker-compose.yml")


def test_only_the_clients_image_holds_torch_and_none_holds_cuda(engine, station, server):
    for name, service in (station["services"] | server["services"]).items():
        if name != "broker":
            listing = engine.run("run", "--rm", "--network=none", service["image"], "pip", "freeze")
            assert ("torch==" in listing) == (name == "client")
            assert not any(word in listing for word in ("nvidia", "cuda", "pandas"))


def test_a_station_and_the_server_complete_a_round(engine, station, server, tmp_path):
    project, port = f"airfed-{secrets.token_hex(3)}", free_port()
    init_fleet(tmp_path / "fleet", LOOPBACK, port)
    server["services"]["broker"]["ports"] = [f"{LOOPBACK}:{port}:8883"]
    server["services"]["aggregator"]["environment"]["AIRFED_BROKER_URL"] = (
        f"mqtts://{LOOPBACK}:{port}"
    )
    del station["services"]["acquisition"]["devices"]
    # The station finds the server as a real one would: at its published port.
    station["services"]["client"]["network_mode"] = "host"
    for service in station["services"].values():
        service["environment"] = enroll(tmp_path / "fleet", "boxed") | {
            "AIRFED_SENSORS": "simulated",
            "AIRFED_BACKFILL_HOURS": "400",
            "AIRFED_COMMIT_SECONDS": "1",
        }
    operator = (tmp_path / "fleet" / "operator.env").read_text().splitlines()

    with (
        engine.up(f"{project}-server", server, tmp_path),
        engine.up(f"{project}-station", station, tmp_path) as compose,
    ):

        def count(view):
            return int(compose("exec", "-T", "monitor", "python", "-c", COUNT, view))

        wait_until(lambda: count("hourly") >= 399)
        changes = ["--set=rounds=3", "--set=stations=boxed"]
        summary = airfed_json("train", *changes, **dict(line.split("=", 1) for line in operator))

        assert (summary["rounds"], summary["stations"], count("rounds")) == (3, 1, 3)
        for view in ("forecasts", "system", "readings WHERE gas_ohm > 0", "published_model"):
            wait_until(lambda view=view: count(view))
