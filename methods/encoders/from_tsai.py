"""tsai's InceptionTime and FCN, without their pooling and classifier."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from .base import Network


def _pad_left(layer: Any, inputs: tuple[Tensor]) -> Tensor:
    size = layer.kernel_size if isinstance(layer.kernel_size, int) else layer.kernel_size[0]
    return F.pad(inputs[0], (size - 1, 0))


def _network(layers: nn.Module, causal: bool) -> Network:
    for layer in layers.modules() if causal else ():
        if isinstance(layer, nn.Conv1d | nn.MaxPool1d):
            layer.padding = (0,)
            layer.register_forward_pre_hook(_pad_left)
    return Network(layers, width=128)


def inception(channels: int, causal: bool) -> Network:
    from tsai.models.InceptionTime import InceptionTime

    return _network(InceptionTime(channels, 1).inceptionblock, causal)


def fcn(channels: int, causal: bool) -> Network:
    from tsai.models.FCN import FCN

    model = FCN(channels, 1)
    return _network(nn.Sequential(model.convblock1, model.convblock2, model.convblock3), causal)
