import math
import platform

import pytest
import torch

from airfed.errors import TrainingError
from airfed.forecasting import networks
from airfed.learning.optimizers import OPTIMIZERS
from airfed.learning.self_test import train_one_step


def test_it_takes_one_step_and_names_torch_and_the_processor(monkeypatch):
    adam, steps = OPTIMIZERS["adam"], []

    def counted(*arguments):
        step = adam(*arguments)
        return lambda gradients: steps.append(step(gradients))

    monkeypatch.setitem(OPTIMIZERS, "adam", counted)

    assert train_one_step() == f"torch {torch.__version__} on {platform.machine()}"
    assert len(steps) == 1


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        pytest.param(lambda weights: None, "head.bias unchanged", id="nothing moves"),
        pytest.param(lambda weights: weights[-1].add_(1), "left hidden", id="only the head moves"),
        pytest.param(lambda weights: weights[0].fill_(math.nan), "not finite", id="NaN"),
    ],
)
def test_a_faulty_step_is_reported(monkeypatch, step, complaint):
    monkeypatch.setitem(OPTIMIZERS, "adam", lambda weights, *_: lambda _: step(weights))

    with pytest.raises(TrainingError, match=complaint):
        train_one_step()


def test_an_infinite_loss_is_reported(monkeypatch):
    monkeypatch.setattr(networks, "loss", lambda _, outputs, __: outputs.mean() + math.inf)

    with pytest.raises(TrainingError, match="not finite"):
        train_one_step()
