import numpy as np
import pytest

from airfed.federation.job import Job
from airfed_lab.modes import simulate_frozen
from airfed_lab.profiles import Profile
from airfed_lab.simulator.engine import Setting
from tests.support.quadratic import PLAIN


def test_every_step_follows_the_mean_gradient_of_a_batch_from_each_station():
    # A station's rows are all alike, so its gradient does not depend on the shuffle.
    x, y, samples = np.float32([[1, 2], [3, -1]]), np.float32([5, 1]), [10, 30]
    data = {
        name: {"x": np.tile(x[n], (samples[n], 1)), "y": np.full(samples[n], y[n])}
        for n, name in enumerate("ab")
    }
    job = Job(**PLAIN | {"batch_size": 4}, rounds=2, stations=("a", "b"))
    profile = Profile(device={"base_s": 4}, link={"bytes_per_s": 1000, "delay_s": 0.1})
    w = np.zeros(2)
    for _ in range(2 * 5):
        w -= 0.1 * np.average(x * (x @ w - y)[:, None], 0, samples)

    simulation = simulate_frozen(job, data, "gradients", Setting(profile))

    assert simulation.model["w"] == pytest.approx(w)
    assert simulation.summary.bytes_per_station.up == 2 * 5 * 8
    assert simulation.summary.round_seconds_median == pytest.approx(3 + 5 * 2 * (0.1 + 8 / 1000))
