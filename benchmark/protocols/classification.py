"""What the classification probes share: a fit that sees no test label, and the metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..features import Features
from ..views.classification import Labelled
from .base import Outcome

Probe = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, dict[str, Any]]]
"""From training features, their class numbers and test features to predictions and choices."""


def standardised(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    train, test = train.astype(np.float64), test.astype(np.float64)
    mean, deviation = train.mean(0), train.std(0)
    # Below this a float32 feature varies by rounding alone, which must not be magnified.
    deviation = np.where(deviation > 1e-6 * np.abs(mean), deviation, 1)
    return (train - mean) / deviation, (test - mean) / deviation


def metrics(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    classes = np.union1d(truth, predicted)[:, None]
    actual, claimed = truth == classes, predicted == classes
    hits, sizes = (actual & claimed).sum(1), actual.sum(1)
    return {
        "accuracy": float(hits.sum() / len(truth)),
        "balanced_accuracy": float((hits[sizes > 0] / sizes[sizes > 0]).mean()),
        "macro_f1": float((2 * hits / (sizes + claimed.sum(1))).mean()),
    }


def classify(probe: Probe, features: Features, view: Labelled) -> Outcome:
    train, classes = view.labelled()
    predicted, chosen = probe(features.series(train), classes, features.series(view.test))
    return Outcome(metrics(view.test_labels, np.unique(view.train_labels)[predicted]), chosen)
