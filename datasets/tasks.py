"""One small type for each task's data. Values are as the files hold them, never scaled."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Task = Literal["classification", "forecasting", "anomaly"]
# 8 GB of float64. The largest split of the archives, InsectWingbeat's, is about a ninth of it.
MAX_VALUES = 10**9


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
    """How this copy differs from the published set, or how a file was read. Tables repeat it."""
    pool: np.ndarray | None = None
    """Further series for pretraining alone."""

    def digest(self) -> str:
        pool = [] if self.pool is None else [self.pool]
        return content_hash(self.train, self.train_labels, self.test, self.test_labels, *pool)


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
    pool: "Forecasting | None" = None
    """Another recording of the same channels, all of which is for pretraining alone."""

    def digest(self) -> str:
        pool = [self.pool.digest()] if self.pool else []
        times = None if self.times is None else self.times.as_unit("s").asi8
        splits = (self.target, self.train_end, self.validation_end, self.season)
        return content_hash(self.values, times, splits, self.horizons, self.long_horizons, *pool)


@dataclass(frozen=True, eq=False)
class AnomalySeries:
    """Float64 (time,) or (time, channels) with NaN at gaps, and a boolean label for each step."""

    name: str
    values: np.ndarray
    labels: np.ndarray
    train_end: int

    @property
    def rows(self) -> np.ndarray:
        """(time, channels)."""
        return self.values.reshape(len(self.values), -1)


@dataclass(frozen=True, eq=False)
class Anomaly:
    """Series that share one encoder."""

    name: str
    series: tuple[AnomalySeries, ...]
    expected: int
    """How many series a complete copy holds."""
    caveat: str = ""
    pool: np.ndarray | None = None
    """Another recording (time, channels), for pretraining alone."""

    def digest(self) -> str:
        return content_hash(
            *(part for one in self.series for part in (one.name, one.values, one.labels)),
            [one.train_end for one in self.series],
            *([] if self.pool is None else [self.pool]),
        )


Dataset = Classification | Forecasting | Anomaly
