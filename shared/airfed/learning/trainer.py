"""The project's one training loop. The worker and the simulator both call it."""

import hashlib
import math
import time
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch

from airfed.errors import TrainingError
from airfed.federation import tensors
from airfed.federation.job import Job
from airfed.federation.reports import Effort, Usage
from airfed.federation.score import Score, pool
from airfed.federation.strategies.base import Fitted, Trained
from airfed.federation.tensors import Array, Tensors
from airfed.federation.work import Outcome, Work
from airfed.learning.cost import Cost
from airfed.learning.model_file import pretrained
from airfed.learning.optimizers import OPTIMIZERS
from airfed.learning.plugins import strategy_for, task_for
from airfed.learning.task import Examples, Split

_PREDICTION_BATCH = 256
_DIVERGED = "training diverged; lower the job's learning_rate"


class Network:
    """A job's model. Weights come and go as arrays, and every use starts by loading some."""

    def __init__(self, job: Job) -> None:
        # With more threads, sums would be ordered by the machine and runs would not repeat.
        torch.set_num_threads(1)
        torch.manual_seed(job.seed)
        self.job = job
        self.task = task_for(job)
        self._module = self.task.network()
        # These share memory with the module. Integer buffers, such as counters, stay at home.
        self._arrays = {
            name: tensor.numpy()
            for name, tensor in self._module.state_dict().items()
            if tensor.is_floating_point()
        }

    @cached_property
    def cost(self) -> Cost:
        return Cost.of(self._module, self.task.blank_input())

    def weights(self) -> Tensors:
        return {name: array.copy() for name, array in self._arrays.items()}

    def predict(self, model: Tensors, inputs: Array) -> Array:
        self._load(model)
        self._module.eval()
        with torch.inference_mode():
            batches = torch.tensor(inputs).split(_PREDICTION_BATCH)
            outputs = torch.cat([self._module(batch) for batch in batches]).numpy()
        if not np.isfinite(outputs).all():
            raise TrainingError(_DIVERGED)
        return outputs

    def fit(self, model: Tensors, examples: Examples, rate: float, seed: int) -> Fitted:
        self._load(model)
        self._module.train()
        torch.default_generator.manual_seed(seed)
        inputs, targets = torch.from_numpy(examples.inputs), torch.from_numpy(examples.targets)
        parameters: list[torch.Tensor] = [p for p in self._module.parameters() if p.requires_grad]
        step = OPTIMIZERS[self.job.optimizer](parameters, rate)
        loss_sum = 0.0
        for _ in range(self.job.epochs):
            for batch in torch.randperm(len(inputs)).split(self.job.batch_size):
                outputs = self._module(inputs.index_select(0, batch))
                loss = self.task.loss(outputs, targets.index_select(0, batch))
                gradients = list(torch.autograd.grad(loss, parameters, materialize_grads=True))
                with torch.no_grad():
                    step(gradients)
                loss_sum += loss.item() * len(batch)
        fitted = Fitted(self.weights(), loss_sum / (len(inputs) * self.job.epochs))
        if not (math.isfinite(fitted.loss) and tensors.all_finite(fitted.model)):
            raise TrainingError(_DIVERGED)
        return fitted

    def _load(self, model: Tensors) -> None:
        if not tensors.same_layout(model, self._arrays):
            raise TrainingError(f"the weights do not fit the model {self.job.model!r}")
        for name, array in model.items():
            np.copyto(self._arrays[name], array)


def initial_weights(job: Job) -> Tensors:
    """The weights that the job's `init` names. Random ones are decided by its seed."""
    return pretrained(job) or Network(job).weights()


@dataclass(frozen=True)
class _LocalData:
    network: Network
    examples: Examples
    rate: float
    seed: int

    def fit(self, model: Tensors) -> Fitted:
        return self.network.fit(model, self.examples, self.rate, self.seed)


class Trainer:
    """Does a station's work on its frozen data. Earlier calls never affect a result.

    Given several stations' data, it trains on it all as one, as central training would.
    """

    def __init__(self, network: Network, *data: Tensors) -> None:
        self._network = network
        self._strategy = strategy_for(network.job)
        self._data = data
        self._examples: dict[Split, Examples] = {}

    def do(self, work: Work) -> Outcome:
        started_s, cpu_s = time.perf_counter(), time.process_time()
        score = self._test(work.model) if work.goal == "test" else self._validate(work.model)
        trained = self._train(work)._asdict() if work.goal == "train" else {}
        effort = self._effort(bool(trained), score.count)
        return Outcome(
            score=score,
            compute_s=time.perf_counter() - started_s,
            usage=Usage(effort=effort, cpu_s=time.process_time() - cpu_s),
            **trained,
        )

    def _train(self, work: Work) -> Trained:
        job = self._network.job
        data = _LocalData(
            self._network,
            self._examples_of("train"),
            rate=job.learning_rate * job.decay ** (work.round - 1),
            seed=_seed(job.seed, work.station, work.round),
        )
        return self._strategy.train(work.model, work.state, work.instructions, data)

    def _effort(self, has_trained: bool, scored: int) -> Effort:
        job = self._network.job
        trained = len(self._examples_of("train").inputs) if has_trained else 0
        return self._network.cost.effort(trained, job.batch_size, job.epochs, scored)

    def _examples_of(self, split: Split) -> Examples:
        if split not in self._examples:
            parts = [self._network.task.examples(data, split) for data in self._data]
            self._examples[split] = Examples.joined(parts)
        return self._examples[split]

    def _test(self, model: Tensors) -> Score:
        outputs = partial(self._network.predict, model)
        return pool(self._network.task.test(data, outputs) for data in self._data)

    def _validate(self, model: Tensors) -> Score:
        examples = self._examples_of("validation")
        if not len(examples.inputs):
            return Score()
        return self._network.task.score(self._network.predict(model, examples.inputs), examples)


def _seed(job_seed: int, station: str, round_number: int) -> int:
    digest = hashlib.sha256(f"{job_seed} {station} {round_number}".encode()).digest()
    return int.from_bytes(digest[:8])
