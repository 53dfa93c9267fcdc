import pytest

from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.messages import Acceptance, Announcement, Order, Reply, Submission
from airfed.federation.score import Score
from airfed.federation.strategies.fedavg import FedAvg
from airfed.store.opening import open_database
from airfed.wire import topics
from airfed_aggregator.aggregator import Aggregator
from tests.support.running import query
from tests.support.toy_federation import vector

JOB = Job(rounds=1, stations=("a",), compression="none", publish=True)


@pytest.fixture
def run_jobs(tmp_path, clock):
    """Submits jobs at once, answers as station "a", and returns how the runs ended."""

    def run_jobs(*jobs):
        sent = []
        with open_database(tmp_path / "aggregator.db", "aggregator") as database:
            aggregator = Aggregator(database, lambda _, message: sent.append(message), clock)
            for number, job in enumerate(jobs):
                for _ in range(2):
                    aggregator.receive(
                        topics.JOBS, Submission(run=str(number), job=job, model=vector(0))
                    )
            for message in sent:
                if said := answer(message):
                    aggregator.receive(topics.up("a"), said)
        return query(database.path, "SELECT status, published, reason FROM runs ORDER BY id")

    return run_jobs


def answer(message):
    """Each round's model validates worse than the last."""
    about = {"run": message.run, "round": message.round, "base": message.base}
    if isinstance(message, Announcement):
        return Acceptance(run=message.run, samples=1)
    if isinstance(message, Order):
        score, change = Score(count=1, error_sum=message.round), tensors.dump(vector(1))
        return Reply(score=score, compute_s=1, loss=1, change=change, **about)
    return None


def test_jobs_run_in_turn_and_once_each_however_often_submitted(run_jobs):
    assert run_jobs(JOB, JOB.changed(publish=False)) == [
        ("finished", 1, None),
        ("finished", 0, None),
    ]


def test_first_weights_that_no_round_improved_on_are_not_published(run_jobs):
    assert run_jobs(JOB.changed(patience=1)) == [("finished", 0, None)]


def test_a_job_that_names_something_absent_fails_alone(run_jobs):
    first, second = run_jobs(JOB.changed(strategy="magic"), JOB)

    assert "'magic' is not installed" in first[2]
    assert second[0] == "finished"


def test_a_strategy_that_raises_fails_its_run_and_not_the_queue(run_jobs, monkeypatch):
    sound = FedAvg.aggregate
    monkeypatch.setattr(FedAvg, "aggregate", lambda self, *a: 1 / self.job.seed and sound(self, *a))

    first, second = run_jobs(JOB, JOB.changed(seed=1))

    assert "ZeroDivisionError" in first[2]
    assert second[0] == "finished"
