import gc
import logging
import sys

import pytest

from airfed.federation.job import Job
from airfed.federation.messages import Cancellation, Census, Fetch, Order, Query, Reply, Submission
from airfed.federation.score import Score
from airfed.federation.strategies.fedavg import FedAvg
from airfed.wire import topics
from airfed.wire.link import Connected, Disconnected, Received, Rejected
from tests.support.toy_federation import vector

JOB = Job(rounds=3, stations=("a", "b"), compression="none", publish=True)
ENDINGS = "SELECT status, published, reason FROM runs ORDER BY id"


@pytest.fixture(autouse=True)
def _two_stations(fleet):
    fleet.add("a", "b")


def test_jobs_run_in_turn_and_once_each_however_often_submitted(fleet):
    answers = [fleet.submit(run, JOB).status for run in ("1", "1", "2", "2")]
    fleet.run()

    assert answers == ["running", "running", "queued", "queued"]
    listed = fleet.ask(Census(limit=5)).runs
    assert [(one.run, one.status, one.rounds) for one in listed] == [
        ("2", "finished", 3),
        ("1", "finished", 3),
    ]
    assert fleet.ask(Fetch(run="1")).model["w"] == [3]


def test_a_published_model_reaches_those_that_took_no_part_and_an_experiment_reaches_none(fleet):
    fleet.add("uninvited")
    fleet.submit("live", JOB)
    fleet.submit("experiment", JOB.changed(publish=False))
    fleet.run()
    fleet.restart()
    fleet.add("away")
    fleet.run()

    held = {name: publication.run for name, publication in fleet.published.items()}
    assert held == dict.fromkeys(["a", "b", "uninvited", "away"], "live")


def test_first_weights_that_no_round_improved_on_are_not_published(fleet):
    fleet.error_in_round = float
    fleet.submit("1", JOB.changed(patience=1))
    fleet.run()

    assert (fleet.rows(ENDINGS), fleet.published) == ([("finished", False, None)], {})


def test_a_cancelled_run_publishes_nothing_keeps_its_model_and_makes_way(fleet):
    for run in ("running", "queued", "next"):
        fleet.submit(run, JOB.changed(publish=run != "next"))
    fleet.run_to_round(3)

    for run in ("queued", "running"):
        assert fleet.ask(Cancellation(run=run)).status == "cancelled"
    fleet.run()

    assert fleet.ask(Cancellation(run="next")).status == "finished"
    assert fleet.ask(Cancellation(run="typo")).status == "unknown"
    assert (fleet.ask(Fetch(run="running")).model["w"], fleet.published) == ([2], {})
    assert fleet.ask(Fetch(run="queued")).job is None


def test_a_job_that_names_something_absent_fails_alone(fleet):
    fleet.submit("1", JOB.changed(strategy="magic"))
    fleet.submit("2", JOB)
    fleet.run()

    first, second = fleet.rows(ENDINGS)
    assert ("'magic' is not installed" in first[2], second[0]) == (True, "finished")


def test_a_strategy_that_raises_fails_its_run_and_not_the_queue(fleet, monkeypatch):
    sound = FedAvg.aggregate
    monkeypatch.setattr(FedAvg, "aggregate", lambda self, *a: 1 / self.job.seed and sound(self, *a))
    for seed in (0, 1):
        fleet.submit(str(seed), JOB.changed(seed=seed))
    fleet.run()

    first, second = fleet.rows(ENDINGS)
    assert ("ZeroDivisionError" in first[2], second[0]) == (True, "finished")


def test_a_restart_after_any_message_leaves_the_same_model_and_rounds(fleet):
    """That includes one between the commit and the sending, and one with a reply still due."""
    job = JOB.changed(compression="delta", rounds=2)
    for cut_after in range(18):
        fleet.submit(str(cut_after), job)
        countdown = iter(range(cut_after, -1, -1))
        fleet.run(until=lambda countdown=countdown: not next(countdown))
        fleet.restart()
        fleet.run()

    rounds = fleet.rows("SELECT stations, count(*) FROM rounds GROUP BY stations, model_sha256")
    assert rounds == [(2, 18), (2, 18)]


def test_time_without_the_broker_counts_against_no_station(fleet):
    fleet.submit("1", JOB.changed(attempts=1))
    fleet.run_to_round(2)
    fleet.in_flight.clear()

    fleet.aggregator.handle(Disconnected("it is gone"))
    fleet.clock.sleep(100 * JOB.deadline_s)
    fleet.aggregator.handle(None)
    fleet.aggregator.handle(Connected())
    fleet.run()

    assert fleet.rows("SELECT stations FROM rounds") == [(2,)] * 3


def test_last_months_order_and_update_change_nothing(fleet):
    old = {"run": "last-month", "round": 1}
    fleet.in_flight.append((topics.down("a"), Order(goal="train", counted=0, **old)))
    fleet.submit("1", JOB)
    fleet.run_to_round(2)
    fleet.in_flight.appendleft((topics.up("a"), Reply(score=Score(), compute_s=1, **old)))
    fleet.wait(1), fleet.wait(1)

    assert fleet.ask(Fetch(run="1")).model["w"] == [3]
    assert fleet.rows("SELECT station, run, reason FROM refusals") == [
        ("a", "last-month", "its run is over")
    ]


def test_a_job_sent_on_a_stations_topic_is_no_job(fleet):
    fleet.aggregator.handle(Received(topics.up("a"), Submission(run="1", job=JOB, model=vector(0))))

    assert fleet.ask(Query(run="1")).status == "unknown"


def test_first_weights_that_are_not_finite_are_refused(fleet):
    answer = fleet.ask(Submission(run="1", job=JOB, model=vector(float("nan"))))

    assert (answer.status, fleet.rows(ENDINGS)) == ("failed", [])


def test_a_flood_of_junk_is_recorded_only_in_part_and_as_plain_text(fleet):
    for _ in range(1000):
        fleet.aggregator.handle(Rejected(topics.up("a"), "nul \0, escape \x1b[2J, '; --"))
    fleet.wait(1)

    (reason, count), *_ = fleet.rows("SELECT reason, count(*) FROM refusals GROUP BY reason")
    assert (reason.isprintable(), reason.endswith("'; --"), count) == (True, True, 10)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_2000_rounds_with_reconnections_hold_on_to_nothing(fleet):
    def blocks_in_round(last):
        while (number := fleet.told[-1].round) < last:
            fleet.run_to_round(number + 51)
            fleet.aggregator.handle(Disconnected("a blip"))
            fleet.aggregator.handle(Connected())
        gc.collect()
        return sys.getallocatedblocks()

    fleet.submit("1", JOB.changed(rounds=2001, compression="delta"))
    logging.disable()  # Or pytest would hold on to each record.
    try:
        warm, late = blocks_in_round(500), blocks_in_round(2000)
    finally:
        logging.disable(logging.NOTSET)

    assert late - warm < 1000, "that is less than a block in each round"
