from functools import partial
from pathlib import Path
from threading import Event

import psutil
import pytest
import torch

from airfed.errors import TrainingError
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.participant import Enrolment
from airfed.federation.record import Bundle
from airfed.federation.work import Work
from airfed.learning.network import Network, initial_weights
from airfed.learning.optimizers import OPTIMIZERS
from airfed.learning.plugins import task_for
from airfed.learning.trainer import Trainer
from airfed.learning.worker import Worker
from tests.support.stations import add_hours

JOB = Job(model="direct-1x32")


@pytest.fixture
def data(station):
    add_hours(station, {hour: 20 + hour % 24 for hour in range(200)})
    return task_for(JOB).freeze(station)


def work(**changes):
    fields = {"run": "run", "station": "a", "round": 1, "goal": "train"} | changes
    return Work(**{"model": initial_weights(JOB)} | fields, state=Bundle(), instructions=Bundle())


def trained(trainer, **changes):
    return tensors.sha256(trainer.do(work(**changes)).model)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [("adam", torch.optim.Adam), ("sgd", partial(torch.optim.SGD, momentum=0.9))],
)
def test_our_optimisers_step_as_torchs_classes_do(name, theirs):
    ours, reference = torch.tensor([1.0, -2.0]), torch.tensor([1.0, -2.0])
    step, optimizer = OPTIMIZERS[name]([ours], 0.1, 0.9), theirs([reference], lr=0.1)
    for gradient in torch.tensor([[0.5, -1.0], [0.1, 3.0], [-2.0, 0.0]]):
        step([gradient])
        reference.grad = gradient
        optimizer.step()

    torch.testing.assert_close(ours, reference)


def test_a_result_depends_on_station_and_round_but_not_on_earlier_work(data):
    trainer = Trainer(Network(JOB), data)
    first = trained(trainer)

    assert len({first, trained(trainer, station="b"), trained(trainer, round=2)}) == 3
    assert trained(trainer) == first


def test_the_rate_decays_each_round(data):
    def step_size(number):
        job = JOB.changed(optimizer="sgd", batch_size=1000, learning_rate=0.1, decay=0.5)
        model = Trainer(Network(job), data).do(work(round=number)).model
        return tensors.subtract(model, initial_weights(JOB))["head.bias"]

    assert step_size(3) == pytest.approx(step_size(1) / 4, rel=1e-3)


def test_divergence_is_an_error_and_not_an_update(data):
    with pytest.raises(TrainingError, match="lower the job's learning_rate"):
        Trainer(Network(JOB.changed(optimizer="sgd", learning_rate=1000, epochs=9)), data).do(
            work()
        )


@pytest.fixture
def worker(request):
    """At its default priority, it would starve on a busy machine."""
    worker = Worker(Event(), on_death=print, **getattr(request, "param", {"nice": 0}))
    yield worker
    worker.rest()


def workers():
    children = psutil.Process().children()
    return [child for child in children if "airfed.learning.worker_process" in child.cmdline()]


def test_the_worker_gives_the_same_result_even_after_being_killed(data, worker, capsys):
    enrolment = Enrolment(run="run", job=JOB, data=data)
    first = worker.do(enrolment, work(), Event())
    (process,) = workers()
    process.kill()
    second = worker.do(enrolment, work(), Event())

    expected = trained(Trainer(Network(JOB), data))
    assert tensors.sha256(first.model) == tensors.sha256(second.model) == expected
    assert "killed by SIGKILL" in capsys.readouterr().out


@pytest.mark.parametrize("worker", [{}], indirect=True, ids=["by default"])
def test_the_worker_gives_way_to_everything_else(worker):
    assert worker.self_test().startswith("torch ")
    (process,) = workers()

    assert process.nice() == 19
    assert Path(f"/proc/{process.pid}/oom_score_adj").read_text() == "1000\n"


def test_the_worker_passes_on_why_work_cannot_be_done(data, worker):
    with pytest.raises(TrainingError, match="do not fit the model"):
        worker.do(Enrolment(run="run", job=JOB, data=data), work(model={}), Event())


def test_work_that_is_no_longer_wanted_ends_the_worker(data, worker):
    endless = Enrolment(run="run", job=JOB.changed(epochs=1000, batch_size=1), data=data)
    unwanted = Event()
    worker.do(endless, work(goal="validate"), unwanted)
    unwanted.set()

    with pytest.raises(TrainingError, match="called off"):
        worker.do(endless, work(), unwanted)
    assert workers() == []
