"""What all views share."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

WINDOW = 201
"""The trailing rows from which a timestamp's features come, as in the TS2Vec paper."""


@dataclass(frozen=True, eq=False)
class Scaler:
    """A z-score for each channel of (..., channels)."""

    mean: np.ndarray
    deviation: np.ndarray

    @staticmethod
    def of(training: np.ndarray) -> "Scaler":
        """A constant channel is only centred."""
        rows = training.reshape(-1, training.shape[-1])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            mean, deviation = np.nan_to_num(np.nanmean(rows, 0)), np.nanstd(rows, 0)
        return Scaler(mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, 1))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.mean) / self.deviation).astype(np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    task: str
    unlabelled: np.ndarray
    """Float32 (series, time, channels) from the training split and any pool, padded with NaN."""
    covariates: int = 0
    """How many leading channels are the calendar."""
    scale: Scaler | None = None
    """What made the encoder's inputs, if one z-score is all that it took."""

    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        """The series whose labels may be used, and each one's class number."""
        raise NotImplementedError


@dataclass(frozen=True)
class ViewKind:
    name: str
    build: Callable[..., Any]
    """Takes the data set, and then `trains_on` if there is one."""
    trains_on: str | None = None
    """Another data set that the encoder is trained on instead."""
    look_back: int = WINDOW


def carried_forward(values: np.ndarray) -> np.ndarray:
    """Each gap of (time, channels) filled with the last value before it."""
    return pd.DataFrame(values).ffill().to_numpy(copy=True)


def differenced(values: np.ndarray) -> np.ndarray:
    """Each row's change since the last observed one. The first has none, and is a gap."""
    return values - np.vstack([np.full_like(values[:1], np.nan), carried_forward(values)[:-1]])


def stacked(series: Sequence[np.ndarray]) -> np.ndarray:
    """(time, channels) series of any lengths in one array padded with NaN."""
    shape = len(series), max(map(len, series)), series[0].shape[1]
    padded = np.full(shape, np.nan, series[0].dtype)
    for row, one in zip(padded, series):
        row[: len(one)] = one
    return padded
