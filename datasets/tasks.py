"""One small type for each task's data. Values are as the files hold them, never scaled."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Task = Literal["classification", "forecasting", "anomaly"]


class DataError(Exception):
    """Data is missing or malformed. The message names the file, the cause and the remedy."""


def content_hash(*parts: object) -> str:
    """A hash of parsed content, so the same data has one hash in any file format."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "fb":
            # NaN has many bit patterns and zero has two.
            values = np.where(np.isnan(part), np.nan, part + 0.0)
            digest.update(repr(part.shape).encode())
            digest.update(np.ascontiguousarray(values, dtype="<f8").data)
        else:
            digest.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return digest.hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Classification:
    """Series are float64 (series, time, channels); NaN marks gaps and pads the end."""

    name: str
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray
    caveat: str = ""
    """How this copy differs from the published set. Tables repeat it."""

    def digest(self) -> str:
        return content_hash(self.train, self.train_labels, self.test, self.test_labels)


@dataclass(frozen=True, eq=False)
class Forecasting:
    """One float64 series (time, channels) on a regular grid, ending with its test split."""

    name: str
    values: np.ndarray
    times: pd.DatetimeIndex | None
    """None for a series without a calendar."""
    target: int
    """The channel of the univariate task."""
    train_end: int
    validation_end: int
    horizons: tuple[int, ...]
    long_horizons: tuple[int, ...]
    season: int
    """Steps in the series' main cycle."""
    caveat: str = ""

    def digest(self) -> str:
        times = None if self.times is None else self.times.as_unit("s").asi8
        splits = (self.target, self.train_end, self.validation_end, self.season)
        return content_hash(self.values, times, splits, self.horizons, self.long_horizons)


@dataclass(frozen=True, eq=False)
class AnomalySeries:
    """Float64 values (time,) with NaN at gaps, and a boolean label for each."""

    name: str
    values: np.ndarray
    labels: np.ndarray
    train_end: int


@dataclass(frozen=True, eq=False)
class Anomaly:
    """Series that share one encoder."""

    name: str
    series: tuple[AnomalySeries, ...]
    expected: int
    """How many series a complete copy holds."""
    caveat: str = ""

    def digest(self) -> str:
        return content_hash(
            *(part for one in self.series for part in (one.name, one.values, one.labels)),
            [one.train_end for one in self.series],
        )


Dataset = Classification | Forecasting | Anomaly
