"""Whole series, with one z-score for each channel."""

from dataclasses import dataclass

import numpy as np

from ...datasets.tasks import Classification
from .base import Scaler, View, ViewKind


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled(View):
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray

    def classes(self) -> np.ndarray:
        return np.unique(self.train_labels, return_inverse=True)[1]


def _series(data: Classification) -> Labelled:
    scale = Scaler(data.train)
    return Labelled(
        task="classification",
        unlabelled=scale(data.train),
        train_labels=data.train_labels,
        test=scale(data.test),
        test_labels=data.test_labels,
    )


SERIES = ViewKind("series", _series)
