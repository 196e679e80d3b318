"""Augmentations that drop or move timestamps, all channels together."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nan

from ..core.series import Series, at_steps, random_below, random_between, send


def crop(series: Series, least: float = 0.5) -> Series:
    """Keep more than `least` of each series. From one half up, any two crops overlap."""
    share = least + (1 - least) * float(torch.rand(()))
    return series.random_cut((series.lengths * share).long() + 1)


def mask(series: Series, rate: float = 0.5) -> Series:
    """Turn timestamps into gaps, which the dilated encoder zeroes after its input layer."""
    hidden = torch.rand_like(series.values[..., :1]) < rate
    return Series(series.values.masked_fill(hidden, nan), series.lengths)


def warp(series: Series, deviation: float = 0.2) -> Series:
    """Resample at a speed that moves smoothly through six draws around 1; the ends stay put."""
    knots = 1 + deviation * torch.randn(len(series), 1, 1, 6, device=series.device)
    speeds = F.interpolate(knots, (1, series.length), mode="bicubic", align_corners=True)
    clock = speeds[:, 0, 0].clamp(min=0.05).cumsum(1)
    clock = clock - clock[:, :1]
    last = send(series.lengths - 1, series.device)[:, None]
    times = (clock / clock.gather(1, last).clamp(min=1e-9)).clamp(max=1) * last
    before, after = (at_steps(series.values, near.long()) for near in (times.floor(), times.ceil()))
    return series.with_values(before.lerp(after, times.frac()[..., None].to(before.dtype)))


def permute(series: Series, most: float = 5) -> Series:
    """Cut each series into fewer than `most` segments and shuffle them."""
    count, cuts = len(series), int(most) - 2
    lengths = series.lengths[:, None]
    used = torch.arange(cuts) < torch.randint(cuts + 1, (count, 1))
    borders = torch.where(used, 1 + random_below((lengths - 1).expand(-1, cuts)), lengths)
    steps = torch.arange(series.length, device=series.device).repeat(count, 1)
    segments = torch.searchsorted(send(borders.sort().values, series.device), steps, right=True)
    places = torch.rand(count, cuts + 1, device=series.device).gather(1, segments)
    order = places.masked_fill(~series.inside, 2).argsort(dim=1, stable=True)
    return Series(at_steps(series.values, order), series.lengths)


@dataclass(frozen=True)
class Overlap:
    """Two crops of each series. The last `length` steps of the first open the second."""

    first: Series
    second: Series
    lead: int
    """The steps of the first crop before the shared ones."""
    length: int


def overlapping_crops(series: Series, shortest: int = 2) -> Overlap:
    """TS2Vec's crops: one geometry for the batch, at an offset drawn for each series."""
    total = series.length
    length = random_between(min(shortest, total), total)
    begin = random_between(0, total - length)
    lead = begin - random_between(0, begin)
    tail = random_between(begin + length, total) - begin - length
    starts = random_below(series.lengths - (lead + length + tail) + 1)
    first, second = series.cut(starts, lead + length), series.cut(starts + lead, length + tail)
    return Overlap(first, second, lead, length)
