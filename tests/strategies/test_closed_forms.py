"""Each strategy against arithmetic, through the real coordinator, participant and trainer."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from airfed.federation.job import Job
from airfed.federation.record import Bundle
from airfed.federation.strategies.base import Round, Update
from airfed.learning.plugins import strategy_for
from tests.support.quadratic import BowlFederation, bowl, true_optimum
from tests.support.toy_federation import final_hash, vector

UNEVEN = {
    "a": bowl(10, [1, 4], [4, 0]),
    "b": bowl(30, [4, 1], [-2, 6]),
    "c": bowl(60, [0.2, 2], [9, -3]),
}
# With a rate of 0.5, a step goes half of the way to (4, -2).
ONE = {"a": bowl(2, [1, 1], [4, -2])}


def alone(**job):
    return BowlFederation(ONE, learning_rate=0.5, **job).run().w


def test_fedavg_weights_stations_by_their_samples():
    # From 0, n steps reach optimum * (1 - (1 - rate * curvature)^n).
    a, b = [4 * (1 - 0.9**3), 0], [-2 * (1 - 0.6**3), 6 * (1 - 0.9**3)]
    two = {name: UNEVEN[name] for name in "ab"}

    assert BowlFederation(two, rounds=1, steps=3).run().w == approx(np.average([a, b], 0, [1, 3]))


def test_epochs_count_the_short_last_batch_and_steps_count_themselves():
    ten = {"a": {"x": np.ones((10, 2), np.float32), "y": np.full(10, 2, np.float32)}}

    by_epochs, by_steps = (
        BowlFederation(ten, rounds=1, batch_size=4, **work).run().w
        for work in ({"epochs": 2}, {"steps": 7})
    )

    assert (by_epochs[0], by_steps[0]) == approx((1 - 0.8**6, 1 - 0.8**7))


def test_a_station_takes_its_own_rate_and_that_decays_too():
    job = {"rounds": 2, "decay": 0.5, "station_rates": {"a": 0.25}}

    assert alone(**job)[0] == approx(4 * (1 - 0.75 * 0.875))


def test_local_momentum_carries_from_step_to_step():
    # Velocities are -4, and then 0.5 * -4 - 2.
    assert alone(rounds=1, steps=2, momentum=0.5)[0] == approx(2 + 2)


def test_fedsgd_is_central_gradient_descent_whatever_the_batch_size():
    bowls = UNEVEN | {"large": bowl(700, [2, 3], [1, 1])}
    x, y = (np.concatenate([data[key] for data in bowls.values()]) for key in "xy")
    w = np.zeros(2)
    for _ in range(8):
        w -= 0.1 * x.T @ (x @ w - y) / len(y)

    federation = BowlFederation(bowls, strategy="fedsgd", rounds=8, batch_size=3)

    assert federation.run().w == approx(w, rel=1e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_fedprox_with_mu_0_is_fedavg_bit_for_bit(optimizer):
    job = {"rounds": 3, "steps": 5, "batch_size": 4, "optimizer": optimizer}

    fedavg, none, some = (
        final_hash(BowlFederation(UNEVEN, **job | keys).run())
        for keys in ({}, *({"strategy": "fedprox", "options": {"mu": mu}} for mu in (0, 1)))
    )

    assert fedavg == none != some


def test_fedprox_pulls_towards_the_rounds_model():
    # w -= 0.5 * ((w - 4) + 0.5 * (w - start)): 0, 2, 2.5, and from there 3.25, 3.4375.
    assert alone(strategy="fedprox", options={"mu": 0.5}, rounds=2, steps=2)[0] == approx(3.4375)


def test_fedavgm_adds_the_last_velocity():
    # Changes of 2 and 1.5 give velocities of 2 and 3.3, and the model moves by half of each.
    options = {"server_rate": 0.5, "server_momentum": 0.9}

    assert alone(strategy="fedavgm", options=options, rounds=2)[0] == approx(1 + 1.65)


@pytest.mark.parametrize(
    ("strategy", "seconds"),
    # From tau² = 1, with squared changes of 4 and then change².
    [
        ("fedadam", lambda change: (2.5, 1.25 + change**2 / 2)),
        ("fedyogi", lambda change: (3, 3 + change**2 / 2 * np.sign(change**2 - 3))),
    ],
)
def test_adaptive_server_optimisers_follow_reddis_algorithm(strategy, seconds):
    options = {"server_rate": 2, "server_momentum": 0.75, "beta2": 0.5, "tau": 1}
    w = 2 * 0.5 / (seconds(0)[0] ** 0.5 + 1)
    change = (4 - w) / 2
    w += 2 * (0.75 * 0.5 + 0.25 * change) / (seconds(change)[1] ** 0.5 + 1)

    assert alone(strategy=strategy, options=options, rounds=2)[0] == approx(w)


@pytest.mark.parametrize(
    ("strategy", "values", "expected"),
    [
        ("median", [1, 9000, 2], 2),
        ("median", [1, 9000, 2, 4], 3),
        ("trimmed-mean", [-9000, 1, 2, 6, 9000], 3),
        ("trimmed-mean", [1, 9000, 2], 2),
        ("trimmed-mean", [1, 3], 2),
    ],
)
def test_robust_strategies_rank_each_weight_and_ignore_counts(strategy, values, expected):
    updates = [Update(str(n), 10**n, vector(v, -v)) for n, v in enumerate(values)]

    combined = strategy_for(Job(strategy=strategy)).combine(updates)

    assert combined["w"].tolist() == [expected, -expected]


def test_the_median_of_stations_models_is_the_next_model():
    # One step gives (0.4, 0), (-0.8, 0.6) and (0.18, -0.6).
    assert BowlFederation(UNEVEN, strategy="median", rounds=1).run().w == approx([0.18, 0])


def miss(bowls, federation):
    return np.abs(federation.run().w - true_optimum(bowls)).max()


@pytest.mark.parametrize("sample_fraction", [1, 0.5])
def test_scaffold_reaches_the_true_optimum_and_fedavg_does_not(sample_fraction):
    job = {"rounds": 120, "steps": 10, "learning_rate": 0.03, "sample_fraction": sample_fraction}

    assert miss(UNEVEN, BowlFederation(UNEVEN, strategy="scaffold", **job)) < 1e-3
    assert miss(UNEVEN, BowlFederation(UNEVEN, **job)) > 0.1


def test_scaffold_reaches_it_when_stations_take_very_different_numbers_of_steps():
    def along(x, samples, y):
        return {"x": np.tile(np.float32(x), (samples, 1)), "y": np.full(samples, y, np.float32)}

    bowls = {"a": along([3, 3], 50, 30), "b": along([1, 0], 5000, 1), "c": along([0, 1], 1000, -2)}
    job = {"rounds": 60, "batch_size": 250, "station_rates": {"a": 0.02}}

    assert miss(bowls, BowlFederation(bowls, strategy="scaffold", **job)) < 1e-3
    assert miss(bowls, BowlFederation(bowls, **job)) > 0.1


@pytest.mark.parametrize("mishap", ["lost update", "wiped station"])
def test_scaffold_still_reaches_it_after_a(mishap):
    federation = BowlFederation(
        UNEVEN, strategy="scaffold", rounds=80, steps=10, learning_rate=0.03
    )
    federation.run(
        until=lambda: federation.coordinator.state.round == 3 and "b" in federation.working
    )
    if mishap == "lost update":
        federation.silent.add("b")
        federation.run_to_round(5)
        federation.silent.clear()
        federation.heartbeat("b")
        assert federation.contributions[2]["b"].problem
    else:
        federation.wipe_station("b")

    assert miss(UNEVEN, federation) < 1e-3


def test_scaffold_clips_a_variate_as_the_job_does_a_change():
    scaffold = strategy_for(Job(strategy="scaffold", optimizer="sgd", clip=2))
    lengths = {"a": 1, "b": 1, "c": 1e6}
    updates = [Update(n, 1, vector(0), Bundle(tensors=vector(v))) for n, v in lengths.items()]

    made = scaffold.aggregate(
        vector(0), Bundle(), updates, Round(1, 1, 1, dict.fromkeys(lengths, 1))
    )

    assert made.instructions.tensors["w"] == approx([4 / 3])


def test_adaptive_does_not_take_a_missing_stations_absence_for_progress():
    adaptive = strategy_for(Job(strategy="adaptive", optimizer="sgd", budget_s=1000))

    def after(state, **losses):
        said, sketch = {"rho": 0, "beta": 0, "work": 1}, {"gradient": np.zeros(1024, np.float32)}
        extras = {n: Bundle(tensors=sketch, scalars=said | {"loss": v}) for n, v in losses.items()}
        updates = [Update(name, 1, vector(0), own, 1) for name, own in extras.items()]
        return adaptive.aggregate(vector(0), state, updates, Round(1, 1, 1, {"a": 1, "b": 1}))

    first = after(Bundle(), a=1, b=9)

    assert [first.keep, after(first.state, a=2).keep, after(first.state, b=8).keep] == [
        True,
        False,
        True,
    ]
