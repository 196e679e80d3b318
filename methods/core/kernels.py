"""Faster forms of three torch operations that dominate a step on a CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
_HAS_BF16 = _HAS_ONEDNN and torch.ops.mkldnn._is_mkldnn_bf16_supported()
# Below this many multiply-adds, building a oneDNN kernel for a new shape costs more than it saves.
_ONEDNN_FROM = 1 << 21


def product(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`rows @ weight.T + bias` without gradients. oneDNN doubles MKL's speed on AMD processors."""
    if rows.dtype == torch.bfloat16 and rows.is_cpu and not _HAS_BF16:
        # The arithmetic of bf16 hardware, which sums in float32. torch's stand-in is far slower.
        wide = product(rows.float(), weight.float(), None if bias is None else bias.float())
        return wide.to(rows.dtype)
    large = len(rows) * weight.numel() >= _ONEDNN_FROM
    if large and _HAS_ONEDNN and rows.is_cpu and rows.dtype == torch.float32:
        # oneDNN has fast kernels for a dense weight or its transpose only.
        weight = weight if weight.T.is_contiguous() else weight.contiguous()
        return torch.ops.mkldnn._linear_pointwise.default(rows, weight, bias, "none", [], "")
    return F.linear(rows, weight, bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return product(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        rows, weight = ctx.saved_tensors
        bias_grad = grad.sum(0) if ctx.needs_input_grad[2] else None
        return product(grad, weight.T), product(rows.T, grad.T).T, bias_grad


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`product` with gradients, in the precision of the rows."""
    return _Linear.apply(rows, weight.to(rows.dtype), None if bias is None else bias.to(rows.dtype))


def dropout_mask(rows: Tensor, rate: float) -> Tensor:
    """Ones to keep and zeros to drop, four from each 64-bit draw. The rate is exact to 2^-16."""
    draws = torch.empty(-(-rows.numel() // 4), dtype=torch.int64, device=rows.device)
    noise = draws.random_(-(2**63), None).view(torch.int16)[: rows.numel()].view(rows.shape)
    return noise.ge_(round(rate * 2**16) - 2**15).to(rows.dtype)


def max_pool(steps: Tensor, size: int) -> Tensor:
    """Maxima of (series, time, features) over blocks of `size` steps; an odd tail is dropped."""
    # As a channel-last image the pooling is vectorised and copies nothing.
    image = steps.unsqueeze(1).permute(0, 3, 1, 2)
    return F.max_pool2d(image, (1, size)).permute(0, 2, 3, 1).squeeze(1)
