"""Counts what a network does with one example, whatever its layers are."""

from typing import NamedTuple

import torch
from torch import nn

from airfed.federation.reports import Effort
from airfed.federation.tensors import Array

# Training goes through the network forwards once, and backwards for twice that cost.
FORWARD_SHARE = 1 / 3


class Cost(NamedTuple):
    """A recurrent layer makes a call for each step of its input."""

    calls: int
    activations: int
    multiplies: int

    @classmethod
    def of(cls, network: nn.Module, example: Array) -> Cost:
        """Layers with no weights are taken to be free."""
        layers = [layer for layer in network.modules() if list(layer.parameters(recurse=False))]
        outputs: dict[nn.Module, list[int]] = {layer: [] for layer in layers}

        def note(layer: nn.Module, _: object, result: torch.Tensor) -> None:
            outputs[layer].append((result[0] if isinstance(result, tuple) else result).numel())

        hooks = [layer.register_forward_hook(note) for layer in layers]
        with torch.inference_mode():
            network.eval()(torch.tensor(example[None]))
        for hook in hooks:
            hook.remove()
        # A layer that was never called has lent its weights to a function, taken to use them once.
        costs = [cls._of_layer(layer, size) for layer in layers for size in outputs[layer] or [0]]
        return cls(*map(sum, zip(*costs, strict=True)))

    @classmethod
    def _of_layer(cls, layer: nn.Module, outputs: int) -> Cost:
        weights = list(layer.parameters(recurse=False))
        width, depth = len(torch.atleast_1d(weights[0])), 1
        if isinstance(layer, nn.RNNBase):
            width, depth = layer.hidden_size, layer.num_layers
        uses = max(outputs // width, 1)
        calls = uses * depth if isinstance(layer, nn.RNNBase) else 1
        return cls(calls, uses * width * depth, uses * sum(map(torch.numel, weights)))

    def effort(self, trained: int, batches: int, scored: int) -> Effort:
        """Of training on some examples, in so many batches, and of scoring others."""
        examples, calls = trained + scored * FORWARD_SHARE, batches + bool(scored) * FORWARD_SHARE
        return Effort(calls * self.calls, examples * self.activations, examples * self.multiplies)
