"""Uniform noise as an anomaly score: what each metric gives for no skill at all."""

import numpy as np

from ..core.control import Scorer


class RandomScore(Scorer):
    def scores(self, name: str, length: int) -> np.ndarray:
        return np.random.default_rng([self.seed, *name.encode()]).random(length)
