"""A batch of series of any lengths, the one input type of encoders and augmentations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nan


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a CPU tensor to the training device without waiting for the work queued there."""
    return tensor.to(device, non_blocking=True)


def random_below(limits: Tensor) -> Tensor:
    """One uniform integer in [0, limit) for each limit, or 0 where that range is empty."""
    shares = send(torch.rand(limits.shape, dtype=torch.float64), limits.device)
    return (shares * limits.clamp(min=1)).long()


def random_between(low: int, high: int) -> int:
    """A uniform integer, both ends included."""
    return int(torch.randint(low, high + 1, ()))


def at_steps(values: Tensor, steps: Tensor) -> Tensor:
    """(series, time, features) at one step for each series, or at a row of steps for each."""
    chosen = values.take_along_dim(send(steps, values.device).view(len(values), -1, 1), 1)
    return chosen.view(*steps.shape, -1)


@dataclass(frozen=True, eq=False)
class Series:
    values: Tensor
    """(series, time, channels). NaN marks gaps and everything past a series' length."""
    lengths: Tensor
    """Kept on the CPU, so that reading a length never waits for a GPU."""

    @staticmethod
    def padded(values: Tensor) -> Series:
        """Series that end at their last observation. An empty one is a single gap."""
        observed = ~values.isnan().all(2)
        steps = torch.arange(1, values.shape[1] + 1, device=values.device)
        lengths = (observed * steps).amax(1).clamp(min=1).cpu()
        return Series(values[:, : int(lengths.max())], lengths)

    @staticmethod
    def whole(values: Tensor) -> Series:
        """Series of one length, in which every NaN is a gap."""
        return Series(values, torch.full((len(values),), values.shape[1]))

    @staticmethod
    def join(*parts: Series) -> Series:
        longest = max(part.length for part in parts)
        values = [F.pad(part.values, (0, 0, 0, longest - part.length), value=nan) for part in parts]
        return Series(torch.cat(values), torch.cat([part.lengths for part in parts]))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def length(self) -> int:
        """The width of `values` in time."""
        return self.values.shape[1]

    @property
    def device(self) -> torch.device:
        return self.values.device

    @property
    def inside(self) -> Tensor:
        """(series, time): true before each series' end, gaps included."""
        steps = torch.arange(self.length, device=self.device)
        return steps < send(self.lengths, self.device)[:, None]

    def with_values(self, values: Tensor) -> Series:
        return Series(values.masked_fill(~self.inside[..., None], nan), self.lengths)

    def take(self, indices: Tensor) -> Series:
        lengths = self.lengths[indices]
        return Series(self.values[send(indices, self.device), : int(lengths.max())], lengths)

    def cut(self, starts: Tensor, length: Tensor | int, source: Tensor | None = None) -> Series:
        """A piece from each start, ending early with its series (by default, one per series)."""
        source = torch.arange(len(self)) if source is None else source
        lengths = (self.lengths[source] - starts).clamp(max=torch.as_tensor(length)).clamp(min=1)
        return self.pieces(send(starts, self.device), lengths, source)

    def pieces(self, starts: Tensor, lengths: Tensor, source: Tensor) -> Series:
        """Pieces known to fit their series, so that `starts` can stay on the device."""
        steps = starts[:, None] + torch.arange(int(lengths.max()), device=self.device)
        values = self.values[send(source, self.device)[:, None], steps.clamp(max=self.length - 1)]
        return Series(values, lengths).with_values(values)

    def random_cut(self, length: Tensor | int) -> Series:
        """A uniformly placed piece of each series, or all of one that is too short."""
        return self.cut(random_below(self.lengths - length + 1), length)


@dataclass(frozen=True, eq=False)
class Batch(Series):
    indices: Tensor
    """Each series' row in the unlabelled set that `prepare` was given."""
    draw: Callable[[int], Series]
    """That many further training series, drawn with replacement."""
