"""Forecast that the last cycle repeats."""

import numpy as np

from ..core.control import Forecaster


class SeasonalNaive(Forecaster):
    def sources(self, horizon: int, season: int) -> np.ndarray:
        return -np.arange(1, horizon + 1) % season
