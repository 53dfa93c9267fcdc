from datetime import UTC, datetime

import numpy as np
import pytest

from airfed.clock import HOUR_S
from airfed.errors import RunError
from airfed.federation.job import Job
from airfed.forecasting.publishing import MEMORY_HOURS
from airfed.forecasting.recipes import pm2_5_of
from airfed.forecasting.task import ForecastTask
from airfed.jobs import load_job
from airfed.learning.network import Network, initial_weights
from airfed_lab.modes import simulate
from tests.support.clock import START_HOUR
from tests.support.stations import add_hours, simulated_past


def moment(hour):
    return datetime.fromtimestamp((START_HOUR + hour) * HOUR_S, UTC)


def target_hours(station, split, **job):
    """The station's PM2.5 is set to the hour's number, so targets say where they come from."""
    task = ForecastTask.of(Job(**job))
    return set(task.examples(task.freeze(station), split).context["observed"].flat)


@pytest.fixture
def numbered(station):
    add_hours(station, {hour: hour for hour in range(500)})
    return station


def test_splits_follow_in_time_and_share_no_target(numbered):
    assert target_hours(numbered, "train") == set(range(24, 360))
    assert target_hours(numbered, "validation") == set(range(360, 400))
    assert target_hours(numbered, "test") == set(range(400, 500))


def test_a_job_keeps_to_its_dates(numbered):
    dates = {"data_from": moment(100), "test_from": moment(300), "data_until": moment(350)}

    assert target_hours(numbered, "train", **dates) == set(range(124, 280))
    assert target_hours(numbered, "test", **dates) == set(range(300, 350))


def test_a_recent_window_bounds_what_is_trained_on_and_what_is_frozen(station):
    add_hours(station, {hour: hour for hour in range(3000)})
    job = {"recent_days": 10, "test_fraction": 0}
    task = ForecastTask.of(Job(**job))

    assert target_hours(station, "train", **job) == set(range(2760, 2976))
    assert len(task.freeze(station)["hours"]) < 240 + MEMORY_HOURS + 2


def test_a_short_gap_in_the_inputs_repeats_the_hour_before(station):
    add_hours(station, {hour: 5 * hour for hour in range(28) if hour not in (10, 11)})
    task = ForecastTask.of(Job(model="direct-1x64", test_fraction=0, validation_fraction=0))

    (inputs,) = task.examples(task.freeze(station), "train").inputs

    assert inputs[9:13, 1] * 500 == pytest.approx([45, 45, 45, 60])
    assert not inputs[:, [0, 2, 3, 4, 5]].any()


def test_an_empty_station_has_no_examples(station):
    task = ForecastTask.of(Job())

    assert len(task.examples(task.freeze(station), "train").inputs) == 0


@pytest.mark.parametrize("model", ["dense-2x48", "change-1x32"])
def test_an_untrained_model_is_persistence_and_is_scored_beside_it(numbered, model):
    network = Network(Job(model=model))
    task = network.task
    examples = task.examples(task.freeze(numbered), "test")

    metrics = task.metrics(
        task.score(network.predict(network.weights(), examples.inputs), examples)
    )

    assert metrics["rmse"] == metrics["persistence_rmse"] == [1, 2, 3, 4]
    assert metrics["mae"] == metrics["persistence_mae"] == [1, 2, 3, 4]
    assert metrics["mse"] == metrics["persistence_mse"] == 7.5


def test_a_forecast_is_never_negative(numbered):
    task = ForecastTask.of(Job())
    examples = task.examples(task.freeze(numbered), "test")

    assert not pm2_5_of(np.full(examples.targets.shape, -99.0), examples).any()


@pytest.mark.parametrize(
    ("number", "parameters"),
    list(enumerate([18_432, 51_712, 69_632, 201_728, 270_336, 796_672], start=1)),
)
def test_the_baselines_have_the_published_sizes(number, parameters):
    weights = initial_weights(load_job(f"baseline-{number}"))

    assert sum(array.size for name, array in weights.items() if "lstm" in name) == parameters


def test_a_simulated_station_can_miss_its_deadline():
    job = load_job("default", ["stations=a", "deadline_s=1e-9"])

    with pytest.raises(RunError, match="a: no reply before the deadline"):
        simulate(job, [simulated_past("a", 200)])
