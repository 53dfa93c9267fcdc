import numpy as np
import pytest

from airfed.federation.job import Job
from airfed.federation.record import Bundle
from airfed.federation.strategies.adaptive import Outlook
from airfed.federation.work import Work
from airfed.learning.network import Network
from airfed.learning.plugins import strategy_for
from airfed.learning.trainer import Trainer
from airfed_lab.modes import simulate_frozen
from airfed_lab.profiles import Profile
from airfed_lab.simulator.engine import Setting
from tests.support.quadratic import PLAIN, BowlFederation, bowl
from tests.support.toy_federation import vector

BOWLS = {"a": bowl(10, [1, 4], [4, 0]), "b": bowl(30, [4, 1], [-2, 6])}
JOB = Job(**PLAIN | {"learning_rate": 0.002}, stations=("a", "b"), rounds=10_000, budget_s=5)
ADAPTIVE = JOB.changed(strategy="adaptive", options={"phi": 0.025})


def outlook(delta, rest_s, beta=5):
    return Outlook(1, beta, delta, eta=0.01, phi=0.025, step_s=0.013, rest_s=rest_s, budget_s=15)


def run(job, delay_s):
    profile = Profile(device={"per_call_s": 0.01}, link={"delay_s": delay_s})
    return simulate_frozen(job, BOWLS, setting=Setting(profile)).record


@pytest.mark.parametrize(
    ("delta", "rest_s", "steps", "bound"),
    [
        (1, 0.13, 13, 8.051250),
        (0.01, 0.13, 50, None),
        (0, 0.13, 100, None),
        (1, 1.3, 38, 18.594283),
    ],
)
def test_the_rule_gives_the_known_answers(delta, rest_s, steps, bound):
    assert outlook(delta, rest_s).steps_after(100) == steps
    assert bound is None or outlook(delta, rest_s).bounds(100).min() == pytest.approx(
        bound, abs=1e-6
    )


def test_steps_grow_at_most_tenfold_and_a_huge_power_does_not_overflow():
    with np.errstate(all="raise"):
        assert outlook(0, 0.13).steps_after(3) == 30
        assert [outlook(delta, 0.13, beta=1e30).steps_after(100) for delta in (0, 1e20)] == [100, 1]


def test_a_station_measures_slope_and_curvature_between_its_model_and_the_fleets():
    last = Bundle(tensors=vector(4, 1))
    order = {"run": "run", "station": "a", "round": 2, "goal": "train", "instructions": Bundle()}

    said = Trainer(Network(ADAPTIVE), BOWLS["a"]).do(Work(**order, model=vector(4, 3), state=last))

    # Along the second weight the loss is 2w², so 2 and 18, with gradients of 4 and 12.
    assert [said.extras.scalars[key] for key in ("loss", "rho", "beta")] == pytest.approx(
        [18, 8, 4]
    )
    assert np.linalg.norm(said.extras.tensors["gradient"]) == pytest.approx(12)


def test_the_estimates_are_weighted_by_samples_and_decide_the_third_rounds_steps():
    federation = BowlFederation(BOWLS, strategy="adaptive", options={"phi": 0.025}, budget_s=5)
    steps = []
    for number in (2, 3):
        federation.run(until=lambda: len(federation.working) == 2).wait(0.5)
        steps.append(
            federation.run_to_round(number).coordinator.state.instructions.scalars["steps"]
        )

    # One step gives (0.4, 0) and (-0.8, 0.6), whose mean is (-0.5, 0.45).
    w, own, weights = np.array([-0.5, 0.45]), np.array([[0.4, 0], [-0.8, 0.6]]), [1, 3]
    curvatures, optima = np.array([[1, 4], [4, 1]]), np.array([[4, 0], [-2, 6]])
    distances, gradients = np.linalg.norm(own - w, axis=1), curvatures * (w - optima)
    losses = [(curvatures / 2 * (at - optima) ** 2).sum(axis=1) for at in (own, w)]
    rho, beta, delta = np.average(
        [
            abs(losses[0] - losses[1]) / distances,
            np.linalg.norm(curvatures * (own - w), axis=1) / distances,
            np.linalg.norm(gradients - np.average(gradients, 0, weights), axis=1),
        ],
        axis=1,
        weights=weights,
    )
    assert steps == [1, Outlook(rho, beta, delta, 0.1, 0.025, 0.03, 0.47, 5).steps_after(1)]
    assert steps[1] > 1


def test_a_slower_link_brings_more_steps_and_the_budget_holds():
    fast, slow = run(ADAPTIVE, 0.001), run(ADAPTIVE, 0.2)

    def most_steps(record):
        return max(part.calls for part in record.parts)

    assert most_steps(slow) > 2 * most_steps(fast)
    assert all(4.4 < record.summary.training_seconds <= 5 for record in (fast, slow))


def test_short_rounds_measure_only_now_and_then():
    def batches(**options):
        record = run(ADAPTIVE.changed(rounds=10, options={"phi": 1000} | options), 0.001)
        return [part.calls for part in record.parts if part.station == "a"]

    every, seldom = batches(probe_every=1), batches(probe_every=4)

    assert [n for n, calls in enumerate(seldom, 1) if calls == every[n - 1]] == [1, 2, 6, 10]


def test_any_strategy_stops_before_its_budget_runs_out():
    # A round is ten steps of 0.01 s, and 0.1 s each way.
    assert run(JOB.changed(steps=10), 0.1).summary.rounds == 16


def test_the_run_ends_with_the_model_of_least_training_loss():
    job = ADAPTIVE.changed(
        learning_rate=0.7, rounds=6, compression="delta", options={"probe": 999, "probe_every": 1}
    )
    record = run(job, 0.1)

    losses = record.summary.loss_by_round
    assert record.summary.model_round == losses.index(min(losses)) < 4
    assert record.summary.test["error"] == pytest.approx(min(losses))
    assert strategy_for(job).objection() is None
