"""A linear layer, dropout and each series' maximum over time, as one operation.

Only one row per series and feature reaches the maximum, so the backward pass reads those rows
alone. That spares two of the three widest matrix products of a training step.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.kernels import dropout_mask, product
from ..core.series import send
from .packed import Packing


def peak_rows(rows: Tensor, packing: Packing) -> Tensor:
    """(series, feature): the row at which each feature of each series is largest."""
    # Repeating a series' last row pads it without changing its maximum.
    steps = torch.arange(packing.longest).minimum(packing.lengths[:, None] - 1)
    places = send(packing.starts[:, None] + steps, rows.device)
    even = places.numel() == packing.count
    padded = rows[: packing.count] if even else rows.index_select(0, places.flatten())
    image = padded.detach().view(len(places), 1, -1, rows.shape[1]).permute(0, 3, 1, 2)
    _, peaks = F.max_pool2d(image, (1, packing.longest), return_indices=True)
    return places.gather(1, peaks.flatten(1))


class _LinearMaximum(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, packing: Packing, dropout: float
    ) -> Tensor:
        outputs = product(rows, weight.to(rows.dtype), bias.to(rows.dtype))
        kept = (
            dropout_mask(outputs, dropout) if dropout else outputs.new_ones(()).expand_as(outputs)
        )
        peaks = peak_rows(outputs.mul_(kept) if dropout else outputs, packing)
        factors = kept.gather(0, peaks).to(weight.dtype) / (1 - dropout)
        ctx.save_for_backward(rows, weight, peaks, factors)
        return outputs.gather(0, peaks) * factors

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        rows, weight, peaks, factors = ctx.saved_tensors
        grad = grad * factors
        weight_grad = F.embedding_bag(
            peaks.T, rows, mode="sum", per_sample_weights=grad.T.to(rows.dtype)
        )
        by_row, order = peaks.flatten().sort(stable=True)
        rows_grad = F.embedding_bag(
            order % len(weight),
            weight.to(rows.dtype),
            torch.searchsorted(by_row, torch.arange(len(rows), device=rows.device)),
            mode="sum",
            per_sample_weights=grad.flatten()[order].to(rows.dtype),
        )
        return rows_grad, weight_grad, grad.sum(0), None, None


def linear_maximum(
    rows: Tensor, weight: Tensor, bias: Tensor, packing: Packing, dropout: float
) -> Tensor:
    return _LinearMaximum.apply(rows, weight, bias, packing, dropout)
