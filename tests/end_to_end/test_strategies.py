"""Every strategy, and other tasks, on the real services."""

from importlib.metadata import entry_points

from airfed.jobs import load_job
from airfed.wire.endpoint import BrokerSettings
from airfed.wire.topics import OPERATOR
from airfed_lab.operator import Operator, submission_of
from tests.support.how_to import install_package, write_package
from tests.support.running import airfed_json, count, wait_until


def test_every_strategy_ends_over_mqtt_as_in_simulation_even_through_kills(fleet):
    for name, hours in (("a", 150), ("b", 200), ("c", 400)):
        fleet.add_station(name, hours)
    usual = ["rounds=5", "patience=0", "publish=false", "test_fraction=0", "budget_s=3600"]
    changes = {
        name: [*usual, f"strategy={name}", *["rounds=60"] * (name == "scaffold")]
        for name in sorted(entry_points(group="airfed.strategies").names)
    }
    access = BrokerSettings(**fleet.broker.settings(OPERATOR)).access_as(OPERATOR)

    with Operator(access, patience_s=90) as operator:
        # Scaffold comes first, so that the others share the workers that its restarts leave.
        order = sorted(changes, key=lambda name: name != "scaffold")
        jobs = (load_job("default", fleet.changes(changes[name])) for name in order)
        queued = [operator.submit(submission_of(job)) for job in jobs]
        wait_until(lambda: count(fleet.database, "rounds") > 2)
        fleet.kill_and_restart("client", "b")
        fleet.kill_and_restart("aggregator", "aggregator")
        assert count(fleet.database, "rounds") < 60
        summaries = dict(
            zip(order, (operator.see_through(one, id).summary for one in queued), strict=True)
        )

    # Its steps follow the clock, so its runs do not repeat.
    assert summaries.pop("adaptive").rounds == 5
    for name, summary in summaries.items():
        assert summary.model_sha256 == fleet.simulate("default", *changes[name]).model_sha256
    assert len({summary.model_sha256 for summary in summaries.values()}) == len(summaries) - 1


def test_the_how_tos_package_runs_in_simulation_and_on_real_processes(tmp_path, monkeypatch):
    files = write_package(tmp_path / "waves")
    monkeypatch.setenv("PYTHONPATH", install_package(tmp_path / "waves", tmp_path / "site"), ":")
    job = ["--job", tmp_path / "waves" / "wave.toml", "--stations=2"]

    simulated = airfed_json("simulate", *job)
    emulated = airfed_json("emulate", *job, "--dir", tmp_path / "fleet")

    assert sum(text.count("\n") for name, text in files.items() if name != "wave.toml") < 60
    assert simulated["model_sha256"] == emulated["model_sha256"]
    assert simulated["test"]["error"] < simulated["validation_by_round"][0] / 5
