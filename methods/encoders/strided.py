"""The three convolution blocks of TS-TCC's paper, which TF-C's 2022 code also uses."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.series import Series
from .base import Network


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    convolution = nn.Conv1d(inputs, outputs, 8, padding=4, bias=False)
    return [convolution, nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(2, 2, padding=1)]


class Strided(Network):
    stride = 8

    def __init__(self, channels: int, width: int) -> None:
        layers = [*_block(channels, 32), nn.Dropout(0.35), *_block(32, 64), *_block(64, width)]
        super().__init__(nn.Sequential(*layers), width)
        # Each block runs at half the rate of the one before.
        self.multiply_adds = 8 * (channels * 32 + 32 * 64 // 2 + 64 * width // 4)

    def output_lengths(self, lengths: Tensor) -> Tensor:
        for _ in range(3):
            lengths = (lengths + 1) // 2 + 1
        return lengths


class Flattened(Strided):
    """Sums a series up by all its outputs side by side, which fixes the input's length."""

    def __init__(self, channels: int, length: int) -> None:
        super().__init__(channels, 128)
        self.length = length
        self.width = 128 * int(self.output_lengths(torch.tensor(length)))

    def _pooled(self, views: tuple[Series, ...]) -> tuple[Tensor, ...]:
        fitted = [F.pad(view.values, (0, 0, 0, self.length - view.length)) for view in views]
        return tuple(self._run(Series.whole(values)).flatten(1) for values in fitted)
