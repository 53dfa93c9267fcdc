import numpy as np
import pytest

from airfed.clock import DAY_S, HOUR_S
from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.jobs import load_job
from airfed.learning.model_file import pretrained
from airfed_aggregator.schedule import Schedule
from airfed_aggregator.settings import AggregatorSettings


@pytest.fixture
def restart(fleet, clock):
    """With the schedule of a server that has no settings."""
    settings = AggregatorSettings()
    job = load_job(settings.scheduled_job)

    def restart():
        fleet.restart(Schedule(job, settings.schedule_hours * HOUR_S, clock))
        fleet.run()

    fleet.error_in_round = lambda number: abs(number - 3)
    restart()
    return restart


def pass_hours(fleet, hours):
    for _ in range(hours):
        fleet.wait(HOUR_S)
    return len(fleet.rows("SELECT run FROM runs"))


def test_a_fresh_server_runs_the_default_job_daily_from_the_last_published_model(fleet, restart):
    assert pass_hours(fleet, 5) == 0, "no station is there yet"
    fleet.add("a")
    fleet.run()

    assert pass_hours(fleet, 24) == 1
    first = fleet.published["a"]
    restart()
    assert pass_hours(fleet, 24) == 2

    second, starter = fleet.published["a"], pretrained(load_job("default"))
    assert (first.job.name, first.job.test_fraction) == ("default", 0)
    assert first.job.seed != second.job.seed
    assert second.job.init == f"run {first.run}"
    for name, array in starter.items():
        np.testing.assert_allclose(second.model[name], array + 4, atol=1e-4)


def test_a_model_of_another_kind_is_not_gone_on_from(fleet, restart):
    fleet.add("a")
    fleet.submit("other", Job(model="direct-1x32", rounds=1, stations=["a"], publish=True))
    fleet.run()
    assert fleet.published["a"].run == "other"

    pass_hours(fleet, 2)

    assert fleet.published["a"].job.init == "starter"


def test_a_run_dated_by_a_clock_far_ahead_does_not_stop_the_schedule(fleet, restart, clock):
    fleet.add("a")
    fleet.run()
    clock.error_s = 3650 * DAY_S
    assert pass_hours(fleet, 2) == 1

    clock.synchronise()

    assert pass_hours(fleet, 2) == 2


def test_a_scheduled_job_with_random_weights_is_refused_at_the_start(clock):
    with pytest.raises(InputError, match="needs init=starter or a model file"):
        Schedule(load_job("baseline-1"), DAY_S, clock)


def test_a_run_that_no_station_came_to_is_tried_again_within_hours(fleet, restart):
    fleet.add("a")
    fleet.clock.sleep(HOUR_S)
    fleet.run()
    away = fleet.stations.pop("a")
    fleet.wait(1)
    assert pass_hours(fleet, 10) == 1, "none is started while nobody is there"

    fleet.stations["a"] = away
    pass_hours(fleet, 2)

    assert fleet.rows("SELECT status FROM runs ORDER BY id") == [("failed",), ("finished",)]


def test_a_published_model_that_turns_out_worse_than_persistence_is_not_gone_on_from(
    fleet, restart
):
    fleet.add("a")
    pass_hours(fleet, 24)
    fleet.error_in_round = lambda number: 100 + abs(number - 3)
    pass_hours(fleet, 24)
    assert fleet.published["a"].job.init.startswith("run ")

    pass_hours(fleet, 24)

    assert fleet.published["a"].job.init == "starter"
