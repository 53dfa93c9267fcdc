"""The coordinator and participants under loss, duplication, reordering and restarts."""

from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from airfed.federation import tensors
from tests.support.toy_federation import THREE, ToyFederation, final_hash, vector

FIVE = THREE | {"d": (20, [0.0, 3.0]), "e": (5, [7.0, -7.0])}
RANDOMS = st.integers(0, 2**32).map(Random)


def shake(federation, random, *, time_passes):
    for _ in range(50_000):
        if federation.ended:
            return federation
        chance, queue = random.random(), federation.in_flight
        name = random.choice(list(federation.stations))
        if chance < 0.01:
            federation.restart_server()
        elif chance < 0.04:
            federation.restart_station(name)
        elif chance < 0.08 and time_passes:
            federation.wait(random.expovariate(1 / 20))
        elif name in federation.working and random.random() < 0.3:
            federation.finish_work(name)
        elif not queue:
            federation.heartbeat(name)
        else:
            queue.rotate(random.randrange(len(queue)))
            packet = queue[0] if chance < 0.2 else queue.popleft()
            if chance < 0.85:
                federation.deliver(*packet)
    raise AssertionError("the run never ended")


@given(RANDOMS, st.sampled_from([1, 0.5]))
def test_if_the_same_stations_answer_the_model_is_that_of_an_undisturbed_run(random, share):
    calm = ToyFederation(THREE, rounds=4, sample_fraction=share).run()

    shaken = shake(ToyFederation(THREE, rounds=4, sample_fraction=share), random, time_passes=False)

    assert final_hash(shaken) == final_hash(calm)
    assert sorted(shaken.trainings) == sorted(calm.trainings)
    assert [report.round for report in shaken.reports] == [1, 2, 3, 4]


@settings(max_examples=150)
@given(
    RANDOMS,
    st.fixed_dictionaries(
        {
            "min_stations": st.integers(1, 2),
            "close_after": st.sampled_from([0, 2, 3]),
            "sample_fraction": st.sampled_from([1, 0.6]),
            "patience": st.sampled_from([0, 2]),
            "max_staleness": st.sampled_from([1, 4]),
            "max_distance": st.sampled_from([0.5, 10]),
            "compression": st.sampled_from(["delta", "none"]),
        }
    ),
)
def test_no_update_counts_twice_no_model_diverges_and_every_run_ends(random, keys):
    federation = ToyFederation(FIVE, rounds=6, deadline_s=100, silence_s=40, **keys)

    shake(federation, random, time_passes=True)

    assert [report.round for report in federation.reports] == list(
        range(1, len(federation.reports) + 1)
    )
    counted = Counter(
        (name, number - part.staleness)
        for number, parts in enumerate(federation.contributions, start=1)
        for name, part in parts.items()
        if not part.problem
    )
    assert counted <= Counter(set(federation.trainings))
    made = [tensors.sha256(vector(0, 0)), *(report.model_sha256 for report in federation.reports)]
    for number, goal, held in federation.models_held:
        assert held in made if goal == "test" else held == made[number - 1]
    assert (
        federation.result
        or "fewer than" in federation.failure
        or "no station" in federation.failure
    )
