"""Runs that go on while links drop and servers die."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests.support.postgres import PostgresServer
from tests.support.running import count, query, wait_until


def test_eight_stations_finish_while_five_keep_dropping_and_the_servers_die_20_times(fleet):
    dice, changes = random.Random(0), ["rounds=44", "model=direct-1x32"]
    flaky = [fleet.shaper_for(f"s{number}") for number in range(5)]
    for number in range(8):
        fleet.add_station(f"s{number}", 120)

    with ThreadPoolExecutor() as background:
        training = background.submit(fleet.train, "baseline-1", *changes)

        for kill in range(20):
            wait_until(lambda kill=kill: count(fleet.database, "rounds") > kill or training.done())
            assert not training.done(), training.result()
            dropped = [flaky[kill % 5], *dice.sample(flaky, 2)]
            for link in dropped:
                link.cut()
            if kill % 2:
                fleet.broker.restart()
            else:
                fleet.kill_and_restart("aggregator", "aggregator")
            for link in dropped:
                link.mend()
            if kill == 10:
                fleet.kill_and_restart("client", "s7")
        summary = training.result()

    assert summary["model_sha256"] == fleet.simulate("baseline-1", *changes).model_sha256
    assert query(fleet.database, "SELECT stations, count(*) FROM rounds GROUP BY 1") == [(8, 44)]
    assert count(fleet.path("s7"), "rounds") == 44
    logs = "".join(log.read_text() for log in fleet.folder.rglob("*.log"))
    assert "Traceback" not in logs
    for secret in ("PRIVATE KEY", fleet.broker.variables("aggregator")["AIRFED_IDENTITY"][-60:]):
        assert secret not in logs


def test_the_aggregator_waits_for_a_postgresql_that_crashes_in_mid_run(fleet):
    with PostgresServer() as postgres:
        fleet.settings["aggregator"]["database_url"] = postgres.new_database()
        fleet.kill_and_restart("aggregator", "aggregator")
        fleet.add_station("east", 200)
        run = fleet.train("default", "rounds=100", "patience=0", detach=True)["run"]
        wait_until(lambda: count(fleet.path("east"), "rounds") >= 2)

        postgres.crash()
        log = fleet.folder / "aggregator" / "aggregator.log"
        wait_until(lambda: "cannot use postgresql" in log.read_text())
        postgres.start()
        summary = fleet.operate("runs", "follow", run)

    assert (
        summary["model_sha256"]
        == fleet.simulate("default", "rounds=100", "patience=0").model_sha256
    )
    assert postgres.password not in log.read_text()
