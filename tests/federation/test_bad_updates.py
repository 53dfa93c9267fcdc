import itertools
import json

import numpy as np
import pytest

from airfed.federation import tensors
from airfed.federation.messages import Reply
from airfed.federation.score import Score
from airfed.federation.strategies.base import Aggregated
from airfed.federation.strategies.fedavg import FedAvg
from airfed.jobs import load_job
from airfed_lab.fleet_job import job_for
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate_frozen
from tests.support.clock import START_HOUR
from tests.support.faulty_station import FAULTS, UNSCREENED, faulty
from tests.support.stations import simulated_past
from tests.support.toy_federation import SERVER, THREE, ToyFederation, final_hash, vector


def safetensors_of(name, shape, start=0):
    tensor = {"dtype": "F32", "shape": shape, "data_offsets": [start, start + 4]}
    header = json.dumps({name: tensor}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(start + 4)


def reply_in(federation, **fault):
    state = federation.coordinator.state
    sound = {"run": "run", "round": state.round, "base": state.base}
    sound["change"] = tensors.dump(vector(9, 9))
    return Reply(score=Score(), compute_s=1, **sound | fault).pack()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"change": tensors.dump(vector(np.nan, 0))}, "not finite"),
        ({"change": tensors.dump(vector(1e30, 0))}, "over 1e+06"),
        ({"change": tensors.dump(vector(1, 2, 3))}, "names, shapes and types"),
        ({"change": b"junk"}, "not valid safetensors"),
        ({"change": safetensors_of("w", [1] * 70)}, "not valid safetensors"),
        ({"change": safetensors_of("w\0", [1], start=1)}, "not valid safetensors"),
        ({"extras": {"tensors": vector(np.inf)}}, "extras hold values that are not finite"),
        ({"base": "0" * 64}, "started from another model"),
    ],
    ids=["nan", "1e30", "shape", "junk", "70 axes", "NUL", "extras", "base"],
)
def test_a_bad_update_is_refused_and_the_round_goes_on(fault, reason):
    federation = ToyFederation(THREE, rounds=1, min_stations=3, compression="none").run_to_round(1)
    federation.deliver("c", SERVER, reply_in(federation, **fault))
    federation.run()

    assert reason in federation.contributions[0]["c"].problem
    assert reason in federation.refused[0].reason
    assert federation.contributions[0]["c"].problem.isprintable()
    assert (federation.now_s, *federation.result.model["w"]) == pytest.approx([0, 2.5, 2.5])


@pytest.mark.parametrize("stale", [{"run": "earlier"}, {"round": 1}], ids=["run", "round"])
def test_an_update_from_an_earlier_run_or_round_is_ignored(stale):
    federation = ToyFederation(THREE, rounds=2, compression="none").run_to_round(2)
    federation.deliver("c", SERVER, reply_in(federation, **stale))

    undisturbed = ToyFederation(THREE, rounds=2, compression="none").run()
    assert final_hash(federation.run()) == final_hash(undisturbed)


def test_an_update_two_rounds_late_is_refused_with_a_reason_and_the_next_one_counts():
    federation = ToyFederation(THREE, rounds=7).run_to_round(3)
    federation.slow.add("c")
    federation.run_to_round(5).slow.clear()
    federation.finish_work("c")
    federation.run()

    assert federation.refused == [("c", "run", 3, "it came in round 5")]
    assert [report.stations for report in federation.reports] == [3, 3, 2, 2, 2, 3, 3]


def test_a_strategy_that_makes_nan_leaves_the_last_good_model(monkeypatch):
    federation = ToyFederation(THREE, rounds=5).run_to_round(3)
    monkeypatch.setattr(FedAvg, "aggregate", lambda *_: Aggregated(vector(np.nan, 0)))

    assert "round 3 gave no usable model" in federation.run().failure
    kept = tensors.sha256(federation.coordinator.state.reached)
    assert kept == federation.reports[1].model_sha256


def test_the_order_of_arrival_does_not_change_a_bit():
    awkward = {"a": (7, [1e5, 0.1]), "b": (11, [1e-3, 0.7]), "c": (13, [-54321.0, 1 / 3])}

    def after(order):
        federation = ToyFederation(awkward, rounds=1, compression="none")
        federation.run(until=lambda: len(federation.working) == 3)
        for name in order:
            federation.finish_work(name)
        return final_hash(federation.run())

    assert len(set(map(after, itertools.permutations("abc")))) == 1


def test_clipping_and_the_weight_cap_measure_against_the_median_station():
    stations = {"a": (10, [2.0]), "b": (20, [4.0]), "c": (10**9, [-2000.0])}

    federation = ToyFederation(stations, rounds=1, clip=1.5, weight_cap=1.5, compression="none")

    # The changes 1, 2 and -1000 become 1, 2 and -3, and weigh 10, 20 and 30.
    assert federation.run().result.model["w"] == pytest.approx([-40 / 60])


@pytest.mark.parametrize(("third", "mean"), [([-2.0, 0.0], [1, 0]), ([0.0, 6.0], [2 / 3, 1])])
def test_an_update_is_dropped_only_if_it_opposes_what_the_others_agree_on(third, mean):
    stations = {"a": (10, [2.0, 0.5]), "b": (10, [2.0, -0.5]), "c": (10, third)}

    federation = ToyFederation(stations, rounds=1, drop_opposed=True, compression="none")

    assert federation.run().result.model["w"] == pytest.approx(mean)
    assert bool(federation.contributions[0]["c"].problem) == (mean == [1, 0])


def test_a_faulty_station_that_is_left_alone_for_a_while_cannot_take_over():
    stations = {name: (10, [5.0, 5.0]) for name in "abc"}
    screening = load_job("default").model_dump(include={*UNSCREENED, "patience", "rounds"})
    federation = ToyFederation(stations, **screening)

    with faulty("c", FAULTS["all three, and false scores"]):
        federation.run_to_round(2).silent |= {"a", "b"}
        federation.run_to_round(4).silent.clear()
        for name in "ab":
            federation.heartbeat(name)
        federation.run()

    assert federation.result.model["w"] == pytest.approx([5, 5], abs=0.1)


def test_a_score_too_long_for_a_summary_is_refused():
    with pytest.raises(ValueError, match="longer than 1000"):
        Reply(score=Score(detail_sums={"x": (1,) * 1000}), compute_s=1)


@pytest.fixture(scope="module")
def error_of():
    """From random weights, so that the job has much to learn, and with no guard to hide behind."""
    fleet = [simulated_past(name, 900, START_HOUR) for name in "abc"]
    job = job_for(load_job("default", ["init=random", "guarded_test=false"]), fleet)
    data = freeze(job, fleet)

    def error_of(**changes):
        test = simulate_frozen(job.changed(**changes), data).summary.test
        return test["mse"] / test["persistence_mse"]

    return error_of


@pytest.mark.parametrize("fault", FAULTS)
def test_one_faulty_station_of_three_cannot_ruin_the_default_job(error_of, fault):
    gain_over_persistence = 1 - error_of()
    with faulty("a", FAULTS[fault]):
        assert 1 - error_of() > 0.8 * gain_over_persistence > 0.5


def test_without_its_screening_the_default_job_could_be_ruined(error_of):
    with faulty("a", FAULTS["all three, and false scores"]._replace(factor=-10)):
        assert error_of(**UNSCREENED) > 2
