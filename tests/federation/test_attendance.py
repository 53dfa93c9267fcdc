"""Who is asked, who is waited for, and what becomes of those who are late."""

import math

import pytest

from airfed.federation.messages import Announcement, Order, unpack_message
from tests.support.toy_federation import SERVER, THREE, ToyFederation, final_hash

TEN = {f"s{number}": (10, [float(number), 1.0]) for number in range(10)}
FIVE = dict(list(TEN.items())[:5])


def counted(federation):
    return [
        sorted(name for name, part in parts.items() if not part.problem)
        for parts in federation.contributions
    ]


def test_training_starts_as_soon_as_enough_have_accepted_and_the_rest_join_later():
    federation = ToyFederation(THREE, rounds=2, stations=(), enough_stations=2).run()

    assert (federation.now_s, counted(federation)) == (0, [["a", "b"], ["a", "b", "c"]])


def test_a_station_that_was_away_learns_of_the_job_when_it_returns():
    federation = ToyFederation(THREE, rounds=4)
    federation.silent.add("c")
    federation.run_to_round(2).silent.clear()
    federation.heartbeat("c")

    assert [len(names) for names in counted(federation.run())] == [2, 2, 3, 3]


def test_a_station_that_is_too_hot_says_so_and_joins_once_it_has_cooled():
    def begin():
        federation = ToyFederation(THREE, rounds=3)
        announcement = Announcement(run="run", job=federation.job)
        (refusal,) = federation.participants["c"].postpone(announcement, "too hot").send
        federation.deliver("c", SERVER, refusal.pack())
        federation.silent.add("c")
        return federation.run_to_round(1)

    cooled = begin()
    cooled.silent.clear()
    cooled.heartbeat("c")

    assert begin().run().result.declined == {"c": "too hot"}
    assert (cooled.run().result.declined, counted(cooled)[-1]) == ({}, ["a", "b", "c"])


def test_each_round_samples_its_share_and_the_seed_decides_whom():
    first, again, other = (
        ToyFederation(TEN, rounds=12, sample_fraction=0.3, seed=seed).run() for seed in (1, 1, 2)
    )

    assert {len(names) for names in counted(first)} == {3}
    assert counted(first) == counted(again) != counted(other)
    assert len({name for names in counted(first) for name in names}) > 7
    assert first.result.tests.keys() == TEN.keys()


def test_a_station_that_sat_out_catches_up_by_steps_and_not_by_the_whole_model():
    wide = {name: (10, [float(number)] * 500) for number, name in enumerate("abcd")}
    federation, steps = ToyFederation(wide, rounds=12, sample_fraction=0.5), []

    def note_orders():
        if federation.in_flight and isinstance(
            order := unpack_message(federation.in_flight[0][2]), Order
        ):
            steps.append(None if order.model else len(order.steps))

    federation.run(until=note_orders)

    assert steps.count(None) == len(wide)
    assert max(filter(None, steps)) > 1


def test_a_busy_station_is_waited_for_and_a_vanished_one_is_not():
    federation = ToyFederation(FIVE, rounds=3, min_stations=3).run_to_round(1)
    federation.silent.add("s0")
    federation.slow.add("s1")
    for _ in range(10):
        federation.run(until=lambda: not federation.in_flight and len(federation.working) == 1)
        federation.wait(30)
        federation.heartbeat("s1")
    federation.slow.clear()
    federation.run()

    assert counted(federation) == [["s1", "s2", "s3", "s4"]] * 3
    assert [report.seconds for report in federation.reports] == [300 + 120, 0, 0]


def test_a_station_that_is_always_too_slow_is_asked_ever_more_rarely():
    federation = ToyFederation(THREE, rounds=16, deadline_s=100)
    federation.slow.add("c")
    for number in range(2, 17):
        federation.run_to_round(number).heartbeat("c")
    federation.run()

    assert [report.round for report in federation.reports if report.seconds] == [1, 3, 5, 9]


def test_below_quorum_the_model_is_kept_until_enough_are_back():
    federation = ToyFederation(FIVE, rounds=2, min_stations=3, deadline_s=100).run_to_round(2)
    federation.silent |= {"s0", "s1", "s2"}
    federation.run(until=lambda: federation.now_s >= 200)
    assert federation.coordinator.state.model_round == 1
    federation.silent.clear()

    assert final_hash(federation.run()) == final_hash(ToyFederation(FIVE, rounds=2).run())


def late_by(rounds, **keys):
    """The station "late" works on round 1, while "prompt" closes each round."""
    stations = {"late": (10, [-2.0]), "prompt": (10, [8.0])}
    federation = ToyFederation(stations, rounds=9, close_after=1, compression="none", **keys)
    federation.slow.add("late")
    federation.run_to_round(1 + rounds).run(until=lambda: "prompt" in federation.working)
    before = federation.coordinator.state.model["w"].item()
    federation.slow = {"prompt"}
    federation.run(until=lambda: federation.refused or len(federation.reports) > rounds)
    return federation, federation.coordinator.state.model["w"].item() - before


@pytest.mark.parametrize("rounds", [1, 3])
def test_a_late_update_counts_in_a_later_round_weighted_down_by_its_staleness(rounds):
    federation, moved = late_by(rounds, max_distance=10)

    assert federation.contributions[-1]["late"].staleness == rounds
    assert moved == pytest.approx(-1 / math.sqrt(1 + rounds))
    assert federation.now_s == 0


@pytest.mark.parametrize(
    ("keys", "reason"),
    [({"max_staleness": 2}, "3 rounds old"), ({"max_distance": 0.5}, "1 from the current model")],
)
def test_a_late_update_from_too_old_or_far_a_model_is_ignored_and_the_next_counts(keys, reason):
    federation, moved = late_by(3, **{"max_distance": 10} | keys)

    assert moved == 0
    assert reason in federation.refused[0].reason
    federation.slow.clear()
    assert any("late" in names for names in counted(federation.run()))


def test_rounds_in_which_every_score_is_late_do_not_use_up_the_patience():
    alike = {str(number): (10, [5.0, 5.0]) for number in range(8)}

    federation = ToyFederation(alike, rounds=30, patience=3, close_after=4, max_distance=10).run()

    assert federation.result.model["w"] == pytest.approx([5, 5], abs=0.1)


def test_a_job_with_no_test_ends_without_another_order():
    federation = ToyFederation(THREE, rounds=2, test_fraction=0).run()

    assert {goal for _, goal, _ in federation.models_held} == {"train"}
    assert (len(federation.reports), federation.result.untested) == (2, [])


def test_an_order_that_is_offered_again_counts_once_in_the_traffic():
    federation = ToyFederation(THREE, rounds=1).run_to_round(1)
    for _ in range(5):
        federation.heartbeat("a")

    calm = ToyFederation(THREE, rounds=1).run()
    assert (
        federation.run().contributions[0]["a"].bytes_down == calm.contributions[0]["a"].bytes_down
    )
