"""Whole series, with one z-score for each channel."""

from dataclasses import dataclass, replace

import numpy as np

from ...datasets.tasks import Classification
from ..seeding import stream_seed
from .base import Scaler, View, ViewKind, stacked


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled(View):
    train: np.ndarray
    """The training series whose labels may be used."""
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray

    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        return self.train, np.unique(self.train_labels, return_inverse=True)[1]

    def with_fewer_labels(self, fraction: float, seed: int) -> "Labelled":
        """This share of each class, and at least one. A larger share holds every smaller one."""
        order = np.random.default_rng(stream_seed(seed, "labels")).permutation(len(self.train))
        classes = (order[self.train_labels[order] == name] for name in np.unique(self.train_labels))
        rows = np.sort(np.concatenate([c[: max(1, round(fraction * len(c)))] for c in classes]))
        return replace(self, train=self.train[rows], train_labels=self.train_labels[rows])


def _series(data: Classification) -> Labelled:
    scale = Scaler.of(data.train)
    train = scale(data.train)
    return Labelled(
        task="classification",
        unlabelled=train if data.pool is None else stacked([*train, *scale(data.pool)]),
        scale=scale,
        train=train,
        train_labels=data.train_labels,
        test=scale(data.test),
        test_labels=data.test_labels,
    )


SERIES = ViewKind("series", _series)
