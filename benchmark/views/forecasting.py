"""One long series, whole or channel by channel."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.tasks import Forecasting
from .base import Scaler, View, ViewKind, carried_forward

LOOK_BACK = 336
"""The raw rows that a channel-by-channel forecast reads, as in PatchTST."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks(View):
    data: Forecasting
    inputs: np.ndarray
    """(track, time, input channels): what the encoder reads."""
    targets: np.ndarray
    """(track, time, target channels), z-scored: what is forecast from that track."""


def _calendar(times: pd.DatetimeIndex) -> np.ndarray:
    week = times.isocalendar().week.to_numpy(float)
    parts = times.minute, times.hour, times.dayofweek, times.day, times.dayofyear, times.month
    return np.column_stack([*parts, week])


def _scaled(data: Forecasting, values: np.ndarray) -> np.ndarray:
    return Scaler(values[: data.train_end])(values)


def _tracks(data: Forecasting, inputs: np.ndarray, targets: np.ndarray, covariates: int) -> Tracks:
    # The features of a gap lie far from all others, and a ridge would forecast wildly from them.
    inputs = np.stack([carried_forward(track) for track in inputs])
    return Tracks(
        task="forecasting",
        unlabelled=np.ascontiguousarray(inputs[:, : data.train_end]),
        covariates=covariates,
        data=data,
        inputs=inputs,
        targets=targets,
    )


def _with_calendar(data: Forecasting, values: np.ndarray) -> Tracks:
    calendar = values[:, :0] if data.times is None else _calendar(data.times)
    inputs = _scaled(data, np.hstack([calendar, values]))[None]
    return _tracks(data, inputs, inputs[..., calendar.shape[1] :], calendar.shape[1])


def _channels(data: Forecasting) -> Tracks:
    # Like differencing, this drops the level and is the same in every window. It also keeps the
    # slow movements that long horizons need, and so had the lower validation error.
    recent = pd.DataFrame(data.values).rolling(LOOK_BACK, min_periods=1).mean().to_numpy()
    inputs, targets = (_scaled(data, v).T[..., None] for v in (data.values - recent, data.values))
    return _tracks(data, inputs, targets, 0)


UNIVARIATE = ViewKind(
    "univariate", lambda data: _with_calendar(data, data.values[:, [data.target]])
)
MULTIVARIATE = ViewKind("multivariate", lambda data: _with_calendar(data, data.values))
CHANNELS = ViewKind("channels", _channels)
