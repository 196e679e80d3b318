"""Series differenced until stationary and z-scored, both judged on their history alone."""

from dataclasses import dataclass

import numpy as np
import torch

from ...datasets.tasks import Anomaly, AnomalySeries, Classification
from ...methods.core.stationarity import adf_p_values
from ..errors import UsageError
from .base import Scaler, View, ViewKind, carried_forward, differenced, stacked

_MOST_DIFFERENCES = 3
_ORIGIN = "FordA"


@dataclass(frozen=True, eq=False)
class Stream:
    source: AnomalySeries
    values: np.ndarray
    """Float32 (time, channels), row for row with the source."""
    history: int
    """The rows before the first scored one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Streams(View):
    streams: tuple[Stream, ...]


def _stationary(channel: np.ndarray, history: int) -> np.ndarray:
    for _ in range(_MOST_DIFFERENCES):
        past = torch.from_numpy(channel[:history].T.copy())
        if not (adf_p_values(past, 1) > 0.05 or adf_p_values(past) > 0.05):
            break
        channel = differenced(channel)
    return Scaler.of(channel[:history])(channel)


def _prepared(rows: np.ndarray, history: int) -> np.ndarray:
    values = np.hstack([_stationary(channel[:, None], history) for channel in rows.T])
    # An encoder takes a row that lacks one channel for a gap, which would hide all the others.
    gaps = np.isnan(values).all(1, keepdims=True)
    return np.where(gaps, np.nan, np.nan_to_num(carried_forward(values)))


def _stream(series: AnomalySeries, history: int) -> Stream:
    return Stream(series, _prepared(series.rows, history), history)


def _differenced(data: Anomaly) -> Streams:
    streams = tuple(_stream(series, series.train_end) for series in data.series)
    pool = [] if data.pool is None else [_prepared(data.pool, len(data.pool))]
    unlabelled = stacked([*(stream.values[: stream.history] for stream in streams), *pool])
    return Streams(task="anomaly", unlabelled=unlabelled, streams=streams)


def _cold(data: Anomaly, source: Classification) -> Streams:
    if data.series[0].rows.shape[1] > 1:
        raise UsageError(f"a cold start reads one channel; name it, or use --pretrain-on {_ORIGIN}")
    streams = tuple(_stream(one, max(1, len(one.values) // 10)) for one in data.series)
    unlabelled = Scaler.of(source.train)(source.train)
    return Streams(task="anomaly", unlabelled=unlabelled, streams=streams)


DIFFERENCED = ViewKind("differenced", _differenced)
COLD = ViewKind("cold", _cold, trains_on=_ORIGIN)
