"""Augmentations that change values and leave time alone. Gaps stay gaps."""

import torch
from torch import Tensor

from ..core.series import Series


def _per_channel(series: Series) -> Tensor:
    return torch.randn_like(series.values[:, :1])


def jitter(series: Series, deviation: float = 0.1) -> Series:
    return Series(series.values + deviation * torch.randn_like(series.values), series.lengths)


def scale(series: Series, deviation: float = 0.1) -> Series:
    return Series(series.values * (1 + deviation * _per_channel(series)), series.lengths)


def shift(series: Series, deviation: float = 0.1) -> Series:
    return Series(series.values + deviation * _per_channel(series), series.lengths)


def gain(series: Series, deviation: float = 1.1) -> Series:
    """TS-TCC's scaling: a factor around 2 at each timestamp, shared by the channels."""
    factors = 2 + deviation * torch.randn_like(series.values[..., :1])
    return Series(series.values * factors, series.lengths)
