"""What all views share."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

WINDOW = 201
"""The trailing rows from which a timestamp's features come, as in the TS2Vec paper."""


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    task: str
    unlabelled: np.ndarray
    """Float32 (series, time, channels) from the training split, padded with NaN."""
    covariates: int = 0
    """How many leading channels are the calendar."""

    def classes(self) -> np.ndarray:
        """Each training series' class number, for the supervised control."""
        raise NotImplementedError


@dataclass(frozen=True)
class ViewKind:
    name: str
    build: Callable[..., Any]
    """Takes the data set, and then `trains_on` if there is one."""
    trains_on: str | None = None
    """Another data set that the encoder is trained on instead."""


class Scaler:
    """A z-score for each channel of (..., channels). A constant channel is only centred."""

    def __init__(self, training: np.ndarray) -> None:
        rows = training.reshape(-1, training.shape[-1])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            self.mean, deviation = np.nan_to_num(np.nanmean(rows, 0)), np.nanstd(rows, 0)
        self.deviation = np.where(deviation > 1e-12 * np.abs(self.mean), deviation, 1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.mean) / self.deviation).astype(np.float32)


def carried_forward(values: np.ndarray) -> np.ndarray:
    """Each gap of (time, channels) filled with the last value before it."""
    return pd.DataFrame(values).ffill().to_numpy()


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
