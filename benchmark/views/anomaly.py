"""Series differenced until stationary and z-scored, both judged on their history alone."""

from dataclasses import dataclass

import numpy as np
import torch

from ...datasets.tasks import Anomaly, AnomalySeries, Classification
from ...methods.core.stationarity import adf_p_values
from .base import Scaler, View, ViewKind, differenced, stacked

_MOST_DIFFERENCES = 3


@dataclass(frozen=True, eq=False)
class Stream:
    source: AnomalySeries
    values: np.ndarray
    """Float32 (time, 1), row for row with the source."""
    history: int
    """The rows before the first scored one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Streams(View):
    streams: tuple[Stream, ...]


def _stream(series: AnomalySeries, history: int) -> Stream:
    values = series.values[:, None]
    for _ in range(_MOST_DIFFERENCES):
        past = torch.from_numpy(values[:history].T.copy())
        if not (adf_p_values(past, 1) > 0.05 or adf_p_values(past) > 0.05):
            break
        values = differenced(values)
    return Stream(series, Scaler(values[:history])(values), history)


def _differenced(data: Anomaly) -> Streams:
    streams = tuple(_stream(series, series.train_end) for series in data.series)
    unlabelled = stacked([stream.values[: stream.history] for stream in streams])
    return Streams(task="anomaly", unlabelled=unlabelled, streams=streams)


def _cold(data: Anomaly, source: Classification) -> Streams:
    streams = tuple(_stream(one, max(1, len(one.values) // 10)) for one in data.series)
    return Streams(task="anomaly", unlabelled=Scaler(source.train)(source.train), streams=streams)


DIFFERENCED = ViewKind("differenced", _differenced)
COLD = ViewKind("cold", _cold, trains_on="FordA")
