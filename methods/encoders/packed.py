"""Dilated convolutions over series laid end to end, one row per timestamp.

Any number of views of any lengths then take one matrix product per layer, with no padding
between them: a table of row numbers says where each row's neighbours are.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.kernels import linear, product
from ..core.series import send

# Multiply-adds that skipping absent neighbours must save to pay for its extra operations.
_WORTH_SKIPPING = 1 << 26


def padded_count(rows: int) -> int:
    """One of eight sizes per octave, so that kernels are reused. At least one row is spare."""
    unit = max(16, 1 << max(0, rows.bit_length() - 4))
    return (rows // unit + 1) * unit


class Packing:
    """Where each timestamp of a batch lies. The last row is spare and stands for zero padding."""

    def __init__(self, lengths: Tensor, device: torch.device) -> None:
        self.lengths, self.device = lengths, device
        self.longest, self.count = int(lengths.max()), int(lengths.sum())
        self.size = padded_count(self.count)
        self.starts = lengths.cumsum(0) - lengths
        self.series = torch.repeat_interleave(lengths)
        self.steps = torch.arange(self.count) - self.starts[self.series]
        spare = (0, self.size - self.count)
        self._before = send(F.pad(self.steps, spare).int(), device)
        self._ahead = send(F.pad(lengths[self.series] - self.steps, spare).int(), device)
        self._rows = torch.arange(self.size, dtype=torch.int32, device=device)
        self._shifted: dict[int, Tensor] = {0: self._rows}

    def _shift(self, offset: int) -> Tensor:
        if offset not in self._shifted:
            present = self._ahead > offset if offset > 0 else self._before >= -offset
            self._shifted[offset] = torch.where(present, self._rows + offset, self.size - 1)
        return self._shifted[offset]

    def neighbours(self, offsets: tuple[int, ...]) -> Tensor:
        """For each row in turn, the row at each offset, or the spare one beyond its series."""
        return torch.stack([self._shift(offset) for offset in offsets], 1).view(-1)

    def pairs(self, offset: int) -> Tensor:
        """The rows that have a neighbour at this offset."""
        targets = self.steps + offset
        return ((targets >= 0) & (targets < self.lengths[self.series])).nonzero()[:, 0]


class Taps:
    """The neighbours that the convolutions of one block read."""

    def __init__(self, packing: Packing, offsets: tuple[int, ...], weights: int) -> None:
        self.offsets = offsets
        self.reaching = [o for o in offsets if 0 < abs(o) < packing.longest]
        # Each series lacks a neighbour for at most `offset` rows.
        absent = sum(min(abs(o) * len(packing.lengths), packing.count) for o in offsets)
        self.sparse = not self.reaching or (
            absent > packing.count and absent * weights > _WORTH_SKIPPING
        )
        if self.sparse:
            self.pairs = {o: send(packing.pairs(o), packing.device) for o in self.reaching}
        else:
            self.sources = packing.neighbours(offsets)
            if torch.is_grad_enabled():
                self.readers = packing.neighbours(tuple(-o for o in offsets))


class _GeluConvolution(torch.autograd.Function):
    """The backward pass gathers gradients as the forward gathers inputs, so nothing scatters."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, taps: Taps) -> Tensor:
        active = F.gelu(rows)
        active[-1] = 0
        ctx.save_for_backward(rows, active, weight)
        ctx.taps = taps
        columns = active.index_select(0, taps.sources).view(len(rows), -1)
        return product(columns, weight.transpose(0, 1).flatten(1), bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        # No output depends on a spare row, so its gradient is already the zero that padding needs.
        rows, active, weight = ctx.saved_tensors
        columns = grad.index_select(0, ctx.taps.readers).view(len(rows), -1)
        rows_grad = torch.ops.aten.gelu_backward(product(columns, weight.flatten(0, 1).T), rows)
        weight_grad = product(active.T, columns.T).T.reshape(weight.shape)
        return rows_grad, weight_grad, grad.sum(0), None


def gelu_convolution(rows: Tensor, weight: Tensor, bias: Tensor, taps: Taps) -> Tensor:
    """Convolve GELU(rows) with a (tap, out, in) weight, padding each series with zeros."""
    if not taps.sparse:
        return _GeluConvolution.apply(rows, weight.to(rows.dtype), bias.to(rows.dtype), taps)
    active = F.gelu(rows)
    result = linear(active, weight[taps.offsets.index(0)], bias)
    for offset, readers in taps.pairs.items():
        sources = active.index_select(0, readers + offset)
        result.index_add_(0, readers, linear(sources, weight[taps.offsets.index(offset)]))
    return result
