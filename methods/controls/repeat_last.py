"""Forecast that nothing changes."""

import numpy as np

from ..core.control import Forecaster


class RepeatLast(Forecaster):
    def sources(self, horizon: int, season: int) -> np.ndarray:
        return np.zeros(horizon, dtype=int)
