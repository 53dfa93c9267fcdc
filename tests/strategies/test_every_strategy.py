"""What must hold for all strategies."""

from importlib.metadata import entry_points

import numpy as np
import pytest

from airfed.federation.job import Job
from airfed.federation.record import Bundle
from airfed_lab.modes import simulate_frozen
from tests.support.quadratic import PLAIN, BowlFederation, bowl
from tests.support.toy_federation import final_hash, vector

STRATEGIES = sorted(entry_points(group="airfed.strategies").names)
BOWLS = {
    "a": bowl(10, [1, 4], [4, 0]),
    "b": bowl(30, [4, 1], [-2, 6]),
    "c": bowl(60, [1, 2], [9, 3]),
}
JOB = {"rounds": 6, "batch_size": 4, "budget_s": 1000, "compression": "delta"}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_restarting_everything_in_every_round_changes_no_bit(strategy):
    calm, rough = (BowlFederation(BOWLS, strategy=strategy, **JOB) for _ in range(2))

    for number in range(1, 7):
        rough.run_to_round(number).run(until=lambda: len(rough.working) == 2)
        rough.restart_server()
        for name in BOWLS:
            rough.restart_station(name)

    assert final_hash(rough.run()) == final_hash(calm.run())
    assert calm.w.any()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_order_of_arrival_changes_no_bit(strategy):
    usual, backwards = (BowlFederation(BOWLS, strategy=strategy, **JOB) for _ in range(2))

    while not backwards.run(until=lambda: len(backwards.working) == 3).ended:
        for name in "cba":
            backwards.finish_work(name)

    assert final_hash(backwards) == final_hash(usual.run())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_batchnorms_variance_is_combined_exactly_and_never_optimised(strategy):
    # 100 values of ±size have a sample variance of size² * 100 / 99.
    sizes = {"a": [0.1, 0.001], "b": [2, 0.001], "c": [3, 0.001]}
    signs = np.tile(np.float32([[1], [-1]]), (50, 1))
    data = {name: {"x": signs * np.float32(own), "y": signs[:, 0]} for name, own in sizes.items()}
    job = Job(**PLAIN | JOB | {"model": "normalised", "batch_size": 100, "strategy": strategy})

    model = simulate_frozen(job.changed(stations=list(data)), data).model

    wanted = 4 if strategy in ("median", "trimmed-mean") else (0.01 + 4 + 9) / 3
    assert model["buffer:norm.running_var"] * 0.99 == pytest.approx([wanted, 1e-6], 1e-4, 2e-7)
    assert {array.dtype.name for array in model.values()} == {"float32"}


@pytest.mark.parametrize("strategy", ["scaffold", "adaptive"])
def test_one_stations_wrong_extras_cost_only_its_update(strategy):
    class Faulty(BowlFederation):
        def work(self, work):
            wrong = {"extras": Bundle(tensors=vector(1, 2, 3))} if work.station == "b" else {}
            return super().work(work).model_copy(update=wrong)

    federation = Faulty(BOWLS, strategy=strategy, **JOB).run()

    assert {report.stations for report in federation.reports} == {2}
    assert federation.refused[0].reason == f"its extras are not those of {strategy}"
