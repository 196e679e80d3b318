"""The encoder of T-Loss's paper."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from ..core.kernels import linear
from ..core.series import Series
from .base import Network


def _convolve(layer: nn.Conv1d, steps: Tensor) -> Tensor:
    """Causally, on (series, time, features). Taps that would read only padding are skipped."""
    count, length, _ = steps.shape
    if torch.is_autocast_enabled(steps.device.type):
        steps = steps.to(torch.get_autocast_dtype(steps.device.type))
    dilation = layer.dilation[0]
    taps = min(layer.kernel_size[0], (length - 1) // dilation + 1)
    earlier = [F.pad(steps, (0, 0, k * dilation, -k * dilation)) for k in range(taps - 1, 0, -1)]
    rows = (torch.cat([*earlier, steps], 2) if earlier else steps).flatten(0, 1)
    weight = layer.weight[..., -taps:].mT.flatten(1)
    return linear(rows, weight, layer.bias).view(count, length, -1)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        # Stored encoders know the two convolutions by these numbers.
        self.path = nn.ModuleDict(
            {
                name: weight_norm(nn.Conv1d(width, outputs, 3, dilation=dilation))
                for name, width in (("1", inputs), ("4", outputs))
            }
        )
        self.skip = nn.Conv1d(inputs, outputs, 1) if inputs != outputs else None

    def forward(self, values: Tensor) -> Tensor:
        hidden = steps = values.mT
        layer: Any
        for layer in self.path.values():
            hidden = F.leaky_relu(_convolve(layer, hidden), 0.01)
        return (hidden + (steps if self.skip is None else _convolve(self.skip, steps))).mT


class CausalCNN(Network):
    """160 features per timestamp, whose maxima a linear map widens to 320."""

    def __init__(self, channels: int) -> None:
        widths = [channels, *[40] * 10, 160]
        blocks = [_Block(widths[i], widths[i + 1], 2**i) for i in range(11)]
        super().__init__(nn.Sequential(*blocks), 160)
        self.widen = nn.Linear(160, 320)
        convolutions = [layer for layer in self.modules() if isinstance(layer, nn.Conv1d)]
        self.multiply_adds = sum(layer.weight.numel() for layer in convolutions)

    def _pooled(self, views: tuple[Series, ...]) -> tuple[Tensor, ...]:
        return tuple(self.widen(maxima) for maxima in super()._pooled(views))
