"""The classifiers. Each takes a batch of 28 by 28 images, and gives a logit for each class."""

from collections.abc import Callable

import torch
from torch import nn

from airfed.fashion.idx import CLASSES, SIDE


class _ChannelsLast(nn.Module):
    """A CPU pools several times faster in this layout, and later layers keep it."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.contiguous(memory_format=torch.channels_last)


class _Block(nn.Module):
    """A residual block that halves the side."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *_normalised(inputs, outputs, 3, 2), nn.ReLU(), *_normalised(outputs, outputs, 3, 1)
        )
        self.shortcut = nn.Sequential(*_normalised(inputs, outputs, 1, 2))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.path(maps) + self.shortcut(maps))


class _RowByRow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(SIDE, 64, batch_first=True)
        self.head = nn.Linear(64, len(CLASSES))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.lstm(images)[0][:, -1])
        return logits


def _normalised(inputs: int, outputs: int, kernel: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


def _pooled(inputs: int, outputs: int, kernel: int, padding: int) -> list[nn.Module]:
    """Pooling before the activation gives the same result for a quarter of its work."""
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=padding)
    return [convolution, _ChannelsLast(), nn.MaxPool2d(2), nn.ReLU()]


def _dense(*widths: int) -> list[nn.Module]:
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in zip(widths, [*widths[1:], len(CLASSES)], strict=True):
        layers += nn.Linear(inputs, outputs), nn.ReLU()
    return layers[:-1]


def _on_one_channel(*layers: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Unflatten(1, (1, SIDE)), *layers)


NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "mlp": lambda: nn.Sequential(*_dense(SIDE * SIDE, 128)),
    "cnn": lambda: _on_one_channel(
        *_pooled(1, 32, 3, 1), *_pooled(32, 64, 3, 1), *_dense(64 * 7 * 7, 128)
    ),
    "fcn": lambda: _on_one_channel(
        nn.Conv2d(1, 32, 3, 2, 1), nn.ReLU(), nn.Conv2d(32, 64, 3, 2, 1), nn.ReLU(),
        nn.Conv2d(64, len(CLASSES), 7), nn.Flatten(),
    ),
    "resnet": lambda: _on_one_channel(
        *_normalised(1, 16, 3, 2), _ChannelsLast(), nn.ReLU(), _Block(16, 32), _Block(32, 64),
        nn.AdaptiveAvgPool2d(1), *_dense(64),
    ),
    "lstm": _RowByRow,
    "lenet": lambda: _on_one_channel(
        *_pooled(1, 6, 5, 0), *_pooled(6, 16, 5, 0), *_dense(16 * 4 * 4, 120, 84)
    ),
}  # fmt: skip
