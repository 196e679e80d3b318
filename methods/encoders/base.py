"""What methods and protocols may ask of any encoder."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.flops import nominal
from ..core.series import Series

# Timestamps encoded at once outside training: few enough for the activations to stay in cache.
CHUNK = {"cpu": 1 << 12, "cuda": 1 << 18}


def chunk_size(device: torch.device) -> int:
    return CHUNK.get(device.type, CHUNK["cpu"])


def window_by_window(
    represent: Callable[[Series], Tensor], values: Tensor, window: int, hide_last: bool
) -> Tensor:
    """`represent` of each `window` consecutive rows of (time, channels), in batches."""
    results = []
    for part in values.unfold(0, window, 1).mT.split(max(1, chunk_size(values.device) // window)):
        windows = part.clone(memory_format=torch.contiguous_format)
        if hide_last:
            windows[:, -1] = torch.nan
        results.append(represent(Series.whole(windows)))
    return torch.cat(results)


def _cost(encoder: "Encoder", *arguments: Any) -> int:
    steps = sum(int(view.lengths.sum()) for view in arguments if isinstance(view, Series))
    return steps * encoder.multiply_adds


class Encoder(nn.Module):
    """Maps series to `width` features per timestamp, each series as if alone and unpadded."""

    width: int
    stride = 1
    """Input steps for each output step."""
    precision = torch.float32
    """The arithmetic of training passes. Outputs are as wide as inputs."""

    @cached_property
    def multiply_adds(self) -> int:
        """The nominal cost of one timestamp: every weight is used once."""
        return sum(weight.numel() for weight in self.parameters() if weight.ndim > 1)

    @property
    def reduced(self) -> bool:
        return self.training and self.precision != torch.float32

    def output_lengths(self, lengths: Tensor) -> Tensor:
        return lengths

    @nominal(_cost)
    def forward(self, series: Series) -> Tensor:
        """(series, time, width), zero past each series' end."""
        return self._steps(series)

    @nominal(_cost)
    def pooled(self, *views: Series) -> tuple[Tensor, ...]:
        """For each view, the maximum over time: (series, width)."""
        return self._pooled(views)

    @nominal(_cost)
    def overlap(self, first: Series, second: Series, lead: int, length: int) -> Tensor:
        """(series, 2, length, width): the first view's outputs from `lead`, the second's from 0."""
        return self._overlap(first, second, lead, length)

    def trailing(self, values: Tensor, window: int, hide_last: bool = False) -> Tensor:
        """The last output of each `window` consecutive rows of (time, channels)."""
        return window_by_window(lambda part: self(part)[:, -1].clone(), values, window, hide_last)

    def _steps(self, series: Series) -> Tensor:
        raise NotImplementedError

    def _pooled(self, views: tuple[Series, ...]) -> tuple[Tensor, ...]:
        maxima = []
        for view in views:
            steps = Series(self._steps(view), self.output_lengths(view.lengths))
            maxima.append(steps.values.masked_fill(~steps.inside[..., None], -torch.inf).amax(1))
        return tuple(maxima)

    def _overlap(self, first: Series, second: Series, lead: int, length: int) -> Tensor:
        parts = self._steps(first)[:, lead : lead + length], self._steps(second)[:, :length]
        return torch.stack([F.pad(part, (0, 0, 0, length - part.shape[1])) for part in parts], 1)


class Network(Encoder):
    """An ordinary (series, channels, time) network as an encoder. It reads gaps as zeros."""

    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def _run(self, series: Series) -> Tensor:
        with torch.autocast(series.device.type, self.precision, enabled=self.reduced):
            return self.layers(series.values.nan_to_num().mT).mT.to(series.values.dtype)

    def _steps(self, series: Series) -> Tensor:
        lengths = self.output_lengths(series.lengths)
        if self.training:
            # Batch statistics need the whole batch, so a ragged one is padded with zeros.
            steps = self._run(series)
            return steps * Series(steps, lengths).inside[..., None]
        longest = int(self.output_lengths(torch.tensor(series.length)))
        steps = series.values.new_zeros(len(series), longest, self.width)
        for length in series.lengths.unique():
            members = (series.lengths == length).nonzero()[:, 0]
            outputs = self._run(series.take(members))
            steps[members, : outputs.shape[1]] = outputs
        return steps
