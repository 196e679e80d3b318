"""A set whose classes differ in one known way, to see what an augmentation destroys."""

import numpy as np

from .tasks import Classification

TRAIN, TEST, LENGTH = 60, 1000, 64
_PERIODS = {"high": (4.0, 5.0), "low": (5.5, 7.0)}


def frequencies(name: str) -> Classification:
    """A quick or a slower tone, under noise and a larger slow wave that says nothing."""
    random, count = np.random.default_rng(0), TRAIN + TEST
    labels = np.resize(list(_PERIODS), count)

    def waves(periods: np.ndarray, least: float, most: float) -> np.ndarray:
        phases, sizes = random.uniform(0, 2 * np.pi, count), random.uniform(least, most, count)
        return (sizes * np.sin(2 * np.pi * np.arange(LENGTH)[:, None] / periods + phases)).T

    tones = waves(random.uniform(*np.array([_PERIODS[label] for label in labels]).T), 0.3, 0.8)
    values = tones + waves(random.uniform(20, 60, count), 0.5, 2)
    # Rounded, so that the last bit of another machine's sine changes no hash.
    values = (values + random.normal(0, 0.4, values.shape)).round(3)[..., None]
    return Classification(name, values[:TRAIN], labels[:TRAIN], values[TRAIN:], labels[TRAIN:])
