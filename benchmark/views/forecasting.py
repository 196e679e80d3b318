"""One long series, whole or channel by channel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.tasks import Forecasting
from .base import Scaler, View, ViewKind, carried_forward, stacked

LOOK_BACK = 336
"""The raw rows that a channel-by-channel forecast reads, as in PatchTST."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks(View):
    data: Forecasting
    inputs: np.ndarray
    """(track, time, input channels): what the encoder reads."""
    targets: np.ndarray
    """(track, time, target channels), z-scored: what is forecast from that track."""


def calendar(times: Any) -> np.ndarray:
    """The (7, time) channels that come first in what the ridge protocols' encoders read."""
    times = pd.DatetimeIndex(times)
    week = times.isocalendar().week.to_numpy(float)
    parts = times.minute, times.hour, times.dayofweek, times.day, times.dayofyear, times.month
    return np.stack([*parts, week])


def _tracks(
    data: Forecasting,
    columns: Callable[[Forecasting], np.ndarray],
    arranged: Callable[[np.ndarray], np.ndarray],
    targets: np.ndarray,
) -> tuple[Tracks, Scaler]:
    """The encoder reads `columns` of the data or its pool, z-scored and `arranged` in tracks."""
    scale = Scaler.of(columns(data)[: data.train_end])

    def inputs(recording: Forecasting) -> np.ndarray:
        # The features of a gap lie far from all others, and a ridge would forecast wildly.
        return np.ascontiguousarray(arranged(carried_forward(scale(columns(recording)))))

    own = inputs(data)
    view = Tracks(
        task="forecasting",
        unlabelled=stacked([*own[:, : data.train_end], *(inputs(data.pool) if data.pool else [])]),
        data=data,
        inputs=own,
        targets=arranged(Scaler.of(targets[: data.train_end])(targets)),
    )
    return view, scale


def _with_calendar(data: Forecasting, channels: list[int] | slice) -> Tracks:
    def columns(recording: Forecasting) -> np.ndarray:
        dates = [] if recording.times is None else [calendar(recording.times).T]
        return np.hstack([*dates, recording.values[:, channels]])

    view, scale = _tracks(data, columns, lambda rows: rows[None], data.values[:, channels])
    return replace(view, scale=scale, covariates=view.inputs.shape[2] - view.targets.shape[2])


def _less_recent_mean(data: Forecasting) -> np.ndarray:
    # Like differencing, this drops the level and is the same in every window. It also keeps the
    # slow movements that long horizons need, and so had the lower validation error.
    return data.values - pd.DataFrame(data.values).rolling(LOOK_BACK, 1).mean().to_numpy()


def _channels(data: Forecasting) -> Tracks:
    return _tracks(data, _less_recent_mean, lambda rows: rows.T[..., None], data.values)[0]


UNIVARIATE = ViewKind("univariate", lambda data: _with_calendar(data, [data.target]))
MULTIVARIATE = ViewKind("multivariate", lambda data: _with_calendar(data, slice(None)))
CHANNELS = ViewKind("channels", _channels, look_back=LOOK_BACK)
