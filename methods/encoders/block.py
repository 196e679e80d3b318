"""The residual block of the dilated CNN."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.kernels import linear
from .packed import Packing, Taps, gelu_convolution


class Convolution(nn.Module):
    """The weights of a three-tap convolution as (tap, out, in), with torch's default start."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = (3 * inputs) ** -0.5
        self.weight = nn.Parameter(torch.empty(3, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(outputs).uniform_(-bound, bound))


class Block(nn.Module):
    """second(GELU(first(GELU(x)))) + skip(x)."""

    def __init__(self, inputs: int, outputs: int, dilation: int, causal: bool) -> None:
        super().__init__()
        self.dilation = dilation
        self.offsets = (-2 * dilation, -dilation, 0) if causal else (-dilation, 0, dilation)
        self.first, self.second = Convolution(inputs, outputs), Convolution(outputs, outputs)
        self.skip = nn.Linear(inputs, outputs) if inputs != outputs else None

    def skipped(self, rows: Tensor) -> Tensor:
        return rows if self.skip is None else linear(rows, self.skip.weight, self.skip.bias)

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        taps = Taps(packing, self.offsets, len(self.second.bias) ** 2)
        hidden = gelu_convolution(rows, self.first.weight, self.first.bias, taps)
        result = gelu_convolution(hidden, self.second.weight, self.second.bias, taps)
        return result.add_(self.skipped(rows))

    def as_linear(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A widening block that reaches past its series, as one layer's input, weight and bias."""
        assert self.skip is not None
        centre = self.offsets.index(0)
        hidden = linear(F.gelu(rows), self.first.weight[centre], self.first.bias)
        weight = torch.cat([self.second.weight[centre], self.skip.weight], 1)
        return torch.cat([F.gelu(hidden), rows], 1), weight, self.second.bias + self.skip.bias
