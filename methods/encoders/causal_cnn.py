"""The encoder of T-Loss's paper."""

from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from ..core.series import Series
from .base import Network


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.path = nn.Sequential()
        for width in (inputs, outputs):
            self.path.append(nn.ConstantPad1d((2 * dilation, 0), 0))
            self.path.append(weight_norm(nn.Conv1d(width, outputs, 3, dilation=dilation)))
            self.path.append(nn.LeakyReLU(0.01))
        self.skip = nn.Conv1d(inputs, outputs, 1) if inputs != outputs else nn.Identity()

    def forward(self, values: Tensor) -> Tensor:
        return self.path(values) + self.skip(values)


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
