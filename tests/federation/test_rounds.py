import pytest

from airfed.federation import tensors
from airfed.federation.messages import Announcement, Order, unpack_message
from airfed.federation.participant import Participant
from airfed.federation.provenance import Holding
from tests.support.toy_federation import SERVER, THREE, ToyFederation, final_hash, vector


def test_a_fedavg_round_is_the_mean_weighted_by_sample_count():
    federation = ToyFederation(THREE, rounds=1, compression="none").run()

    # The stations reach (1, -2), (3, 4) and (-0.5, 0.25), and weigh 0.1, 0.3 and 0.6.
    assert federation.result.model["w"] == pytest.approx([0.7, 1.15])


def test_rounding_does_not_keep_a_run_from_its_optimum():
    optimum = [1.4, -2.3, 0.001]
    federation = ToyFederation({"a": (10, optimum), "b": (30, optimum)}, rounds=30).run()

    assert federation.result.model["w"] == pytest.approx(optimum, abs=1e-5)


def test_evaluation_needs_no_download_of_its_own():
    federation, orders = ToyFederation(THREE, rounds=3), []

    def note_orders():
        _, recipient, data = federation.in_flight[0] if federation.in_flight else [None] * 3
        if recipient == "a" and isinstance(message := unpack_message(data), Order):
            orders.append((message.goal, "whole" if message.model else "step"))

    federation.run(until=note_orders)

    assert orders == [("train", "whole"), ("train", "step"), ("train", "step"), ("test", "step")]


def test_a_dead_station_costs_one_deadline_and_is_named():
    federation = ToyFederation(THREE, rounds=5, deadline_s=100).run_to_round(2)
    federation.silent.add("b")
    federation.run()

    assert [report.seconds for report in federation.reports] == [0, 100, 0, 0, 0]
    assert federation.contributions[1]["b"].problem == "no reply before the deadline"


@pytest.mark.parametrize("comes_back", [ToyFederation.restart_station, ToyFederation.wipe_station])
def test_a_station_that_fell_behind_catches_up(comes_back):
    federation = ToyFederation(THREE, rounds=6).run_to_round(2)
    federation.silent.add("b")
    federation.run_to_round(4)
    federation.silent.clear()
    comes_back(federation, "b")
    federation.run()

    counts = [report.stations for report in federation.reports]
    assert (counts[:4], counts[-1]) == ([3, 2, 2, 2], 3)


def test_rounding_error_is_carried_only_from_an_update_that_counted():
    federation = ToyFederation(THREE)

    def change_after(counted):
        participant = Participant("a")
        participant.accept(Announcement(run="run", job=federation.job), {}, Holding(samples=10))
        model = vector(0.3, 0.9)
        for number in (1, 2):
            order = Order(
                run="run", round=number, base=tensors.sha256(model), goal="train", model=model,
                counted=counted if number == 2 else 0,
            )  # fmt: skip
            work = participant.receive(order).work
            yield participant.complete(work, federation.work(work)).update.change

    first, second = change_after(counted=0)
    assert first == second
    first, second = change_after(counted=1)
    assert first != second


def test_below_quorum_the_run_retries_and_then_says_who_was_missing():
    federation = ToyFederation(THREE, rounds=5, min_stations=3, deadline_s=100).run_to_round(2)
    federation.silent.add("c")
    federation.run()

    assert federation.now_s == 300
    assert "fewer than 3 stations sent an update in round 2" in federation.failure
    assert "c: no reply before the deadline" in federation.failure


def test_a_station_with_too_little_data_declines_and_the_others_go_on():
    federation = ToyFederation(THREE, rounds=1, min_samples=20).run()

    assert federation.reports[0].stations == 2
    assert federation.result.declined["a"].startswith("too little data: 10 training samples")


def test_a_run_that_nobody_accepts_fails_with_their_reasons():
    federation = ToyFederation(THREE, min_samples=100)
    federation.silent.add("b")

    assert federation.run().failure.splitlines()[:3] == [
        "no station accepted",
        "  a: too little data: 10 training samples, and the job needs 100 (min_samples)",
        "  b: no answer",
    ]


def test_with_no_list_of_stations_training_starts_after_the_wait():
    federation = ToyFederation(THREE, rounds=1, wait_s=42, stations=()).run()

    assert (federation.now_s, federation.reports[0].stations) == (42, 3)


def test_a_late_announcement_of_another_run_does_not_displace_the_current_one():
    federation = ToyFederation(THREE, rounds=3).run_to_round(2)
    federation.deliver(SERVER, "a", Announcement(run="earlier", job=federation.job).pack())

    assert final_hash(federation.run()) == final_hash(ToyFederation(THREE, rounds=3).run())


@pytest.mark.parametrize(
    ("rounds", "errors", "trained", "kept"),
    [(20, [9, 5, 3, 4, 6, 1], 5, 2), (3, [9, 5, 3, 2], 3, 3), (3, [9, 5, 3, 4], 3, 2)],
    ids=["stops early", "last is best", "last is worse"],
)
def test_patience_keeps_the_model_that_validates_best(rounds, errors, trained, kept):
    federation = ToyFederation(THREE, rounds=rounds, patience=2)
    federation.error = lambda work: 0 if work.goal == "test" else errors[work.round - 1]
    federation.run()

    assert (len(federation.reports), federation.result.model_round) == (trained, kept)
    assert final_hash(federation) == federation.reports[kept - 1].model_sha256
    assert federation.result.tests.keys() == THREE.keys()


def test_a_named_station_that_never_answers_is_reported():
    federation = ToyFederation(THREE, rounds=1)
    federation.silent.add("b")

    assert federation.run().result.declined == {"b": "no answer"}


def test_missing_test_scores_are_asked_for_again_and_then_named():
    federation = ToyFederation(THREE, rounds=1, min_stations=3, deadline_s=100).run_to_round(2)
    federation.silent.add("b")
    federation.run()

    assert (federation.now_s, federation.result.untested) == (300, ["b"])


def test_a_station_whose_work_fails_leaves_and_costs_no_deadline():
    federation = ToyFederation(THREE, rounds=2)
    federation.run(until=lambda: "b" in federation.working)
    effects = federation.participants["b"].abandon(federation.working.pop("b"), "SIGILL")
    federation.deliver("b", SERVER, effects.send[0].pack())
    federation.run()

    assert (federation.now_s, federation.result.declined) == (0, {"b": "SIGILL"})


@pytest.mark.parametrize("rounds_lost", [1, 3])
def test_a_server_restored_to_an_earlier_round_has_its_stations_start_over(rounds_lost):
    def begin():
        return ToyFederation({"a": (1, [4.0]), "b": (3, [8.0])}, rounds=8, compression="none")

    federation = begin()
    backup = federation.run_to_round(2).back_up_server()
    federation.run_to_round(2 + rounds_lost).run(until=lambda: len(federation.working) == 2)
    federation.restart_server(backup)

    assert federation.run().result.model["w"] == begin().run().result.model["w"]
    assert federation.now_s == 0, "no deadline had to pass"
