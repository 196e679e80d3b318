"""Small networks that sit on an encoder during training."""

import copy
import math
from itertools import pairwise
from typing import TypeVar

import torch
from torch import nn

M = TypeVar("M", bound=nn.Module)


def mlp(*widths: int, batch_norm: bool = False, last_bias: bool = True) -> nn.Sequential:
    """Linear layers of these widths, with ReLU (after batch normalisation, if asked) between."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths[:-1]):
        # Batch normalisation cancels a bias, which would then get no gradient.
        layers.append(nn.Linear(before, after, bias=not batch_norm))
        layers += [nn.BatchNorm1d(after), nn.ReLU()] if batch_norm else [nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1], bias=last_bias))


def frozen_copy(module: M) -> M:
    return copy.deepcopy(module).requires_grad_(False)


@torch.no_grad()
def follow(target: nn.Module, online: nn.Module, momentum: float) -> None:
    """Move a `frozen_copy` one step along the moving average of the network it copies."""
    torch._foreach_lerp_(list(target.parameters()), list(online.parameters()), 1 - momentum)


def cosine_ramp(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (math.cos(math.pi * progress) + 1) / 2
