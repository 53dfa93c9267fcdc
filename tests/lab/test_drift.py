import numpy as np
import pytest

from airfed.federation.job import Job
from airfed_lab.drift.measure import drifts
from airfed_lab.drift.study import Plan, study
from tests.support.browser import browser_page
from tests.support.quadratic import PLAIN, bowl
from tests.support.running import airfed_json


def measured(curvatures, optima, samples):
    optimum = np.average(optima, weights=np.multiply(curvatures, samples))
    gradients = [
        lambda model, a=a, at=at: {"w": a * (model["w"] - at)}
        for a, at in zip(curvatures, optima, strict=True)
    ]
    return drifts(gradients, samples, {"w": np.array([optimum])}, 0.1, [1, 2, 20])


def test_quadratics_with_one_hessian_have_no_drift_however_far_apart_they_are():
    found = measured([2, 2, 2], [-5, 1, 30], [1, 2, 3])

    assert [one.drift for one in found] == pytest.approx([0, 0, 0], abs=1e-9)
    assert 0 == found[0].bound < found[1].bound < found[2].bound < found[2].dissimilarity


def test_drift_bound_and_dissimilarity_are_those_worked_out_by_hand():
    # The optimum is 1, with gradients of 3 and -1. Two steps' bias is rate * a * gradient / 2.
    one, two, _ = measured([3, 1], [0, 2], [1, 3])

    assert one == (1, 0, 0, 3)
    assert two == pytest.approx((2, (0.45 - 3 * 0.05) / 4, (0.45**2 + 3 * 0.05**2) / 4, 3))


def test_shuffling_removes_drift_and_the_harm_that_it_does_to_fedavg():
    data = {"a": bowl(400, [4, 4], [0.3, 0.3]), "b": bowl(400, [0.5, 0.5], [-2, -2])}
    job = Job(**PLAIN, steps=20)

    found = study(job, data, Plan([1, 20], rate=0.1, epochs=5, seeds=1), lambda: None)

    assert found.gradient_norm < 1e-4
    assert found.natural.drifts[1].drift > 10 * found.shuffled.drifts[1].drift
    assert found.natural.errors[0][-1] > 1.2 * found.shuffled.errors[0][-1]


def test_the_command_writes_its_plots(tmp_path):
    small = ["--steps=1,4", "--epochs=2", "--seeds=2", "--set=rounds=2", "--to=2026-01-20"]

    found = airfed_json("drift", *small, "--out", tmp_path / "drift.html")

    assert [one["drift"] > 0 for one in found["natural"]["drifts"]] == [False, True]
    assert np.shape(found["shuffled"]["errors"]) == (2, 2)
    with browser_page() as page:
        page.goto((tmp_path / "drift.html").as_uri())
        assert page.locator(".js-plotly-plot").count() == 2
        assert "SIMULATED" in page.locator(".note").inner_text()
