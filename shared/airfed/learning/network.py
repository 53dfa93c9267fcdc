"""A job's model in torch, with the project's one training loop."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import torch

from airfed.errors import TrainingError
from airfed.federation import buffers, tensors
from airfed.federation.job import Job
from airfed.federation.strategies.base import Fitted, Nudge, Slope
from airfed.federation.tensors import Array, Tensors
from airfed.learning.batches import batches_of
from airfed.learning.cost import Cost
from airfed.learning.model_file import pretrained
from airfed.learning.optimizers import OPTIMIZERS
from airfed.learning.plugins import task_for
from airfed.learning.task import Examples

# Work on all of a data set is done in pieces of this many examples, to bound its memory.
_PIECE = 256
_DIVERGED = "training diverged; lower the job's learning_rate"


class Network:
    """Weights come and go as arrays, and every use starts by loading some.

    `examples_seen` and `batches_seen` count those that a gradient has been taken on.
    """

    def __init__(self, job: Job) -> None:
        # With more threads, sums would be ordered by the machine and runs would not repeat.
        torch.set_num_threads(1)
        torch.manual_seed(job.seed)
        self.job = job
        self.task = task_for(job)
        self.examples_seen = self.batches_seen = 0
        self._module = module = self.task.network()
        self._parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
        # These share memory with the module.
        self._arrays = {
            name if name in self._parameters else buffers.PREFIX + name: tensor.detach().numpy()
            for name, tensor in (*module.named_parameters(), *module.named_buffers())
            if tensor.is_floating_point()
        }
        # Integer buffers stay at home, and start afresh with each use.
        self._counters = [(b, b.clone()) for b in module.buffers() if not b.is_floating_point()]

    @cached_property
    def cost(self) -> Cost:
        return Cost.of(self._module, self.task.blank_input())

    def weights(self) -> Tensors:
        return {name: array.copy() for name, array in self._arrays.items()}

    def predict(self, model: Tensors, inputs: Array) -> Array:
        self._load(model, training=False)
        with torch.inference_mode():
            batches = torch.tensor(inputs).split(_PIECE)
            outputs = torch.cat([self._module(batch) for batch in batches]).numpy()
        if not np.isfinite(outputs).all():
            raise TrainingError(_DIVERGED)
        return outputs

    def fit(
        self,
        model: Tensors,
        examples: Examples,
        rate: float,
        seed: int,
        *,
        batches: Iterable[torch.Tensor] | None = None,
        nudge: Nudge | None = None,
    ) -> Fitted:
        """`batches` are drawn after seeding. By default they are the job's."""
        self._load(model, training=True)
        torch.default_generator.manual_seed(seed)
        inputs, targets = torch.from_numpy(examples.inputs), torch.from_numpy(examples.targets)
        step = OPTIMIZERS[self.job.optimizer](
            list(self._parameters.values()), rate, self.job.momentum
        )
        live, loss_sum, sizes = buffers.apart(self._arrays)[0], 0.0, []
        for batch in batches or batches_of(self.job, [len(inputs)]):
            loss, gradients = self._descend(
                inputs.index_select(0, batch), targets.index_select(0, batch)
            )
            if nudge:
                terms = nudge(live)
                own = zip(gradients, self._parameters, strict=True)
                gradients = [gradient + torch.from_numpy(terms[name]) for gradient, name in own]
            with torch.no_grad():
                step(gradients)
            loss_sum += loss * len(batch)
            sizes.append(len(batch))
        fitted = Fitted(self.weights(), loss_sum / sum(sizes), len(sizes))
        _check(fitted.loss, fitted.model)
        return fitted

    def slope(self, model: Tensors, examples: Examples, seed: int | None = None) -> Slope:
        """With a seed, the network behaves as in training: it drops out, and moves its buffers."""
        self._load(model, training=seed is not None)
        torch.default_generator.manual_seed(seed or 0)
        inputs, targets = torch.from_numpy(examples.inputs), torch.from_numpy(examples.targets)
        pieces = math.ceil(len(inputs) / _PIECE)
        mean_loss, sums = 0.0, list(map(torch.zeros_like, self._parameters.values()))
        for piece in zip(inputs.tensor_split(pieces), targets.tensor_split(pieces), strict=True):
            (loss, gradients), share = self._descend(*piece), len(piece[0]) / len(inputs)
            mean_loss += share * loss
            for total, gradient in zip(sums, gradients, strict=True):
                total.add_(gradient, alpha=share)
        named = {name: total.numpy() for name, total in zip(self._parameters, sums, strict=True)}
        _check(mean_loss, named)
        return Slope(mean_loss, named)

    def _descend(
        self, inputs: torch.Tensor, targets: torch.Tensor
    ) -> tuple[float, list[torch.Tensor]]:
        self.examples_seen += len(inputs)
        self.batches_seen += 1
        loss = self.task.loss(self._module(inputs), targets)
        parameters = list(self._parameters.values())
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        # The fused optimiser reads memory as it lies, whatever its strides.
        return loss.item(), [gradient.contiguous() for gradient in gradients]

    def _load(self, model: Tensors, *, training: bool) -> None:
        if not tensors.same_layout(model, self._arrays):
            raise TrainingError(f"the weights do not fit the model {self.job.model!r}")
        for name, array in model.items():
            np.copyto(self._arrays[name], array)
        for counter, first in self._counters:
            counter.copy_(first)
        self._module.train(training)


def initial_weights(job: Job) -> Tensors:
    """The weights that the job's `init` names. Random ones are decided by its seed."""
    return pretrained(job) or Network(job).weights()


def _check(loss: float, values: Tensors) -> None:
    if not (math.isfinite(loss) and tensors.all_finite(values)):
        raise TrainingError(_DIVERGED)
