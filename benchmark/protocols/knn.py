"""The nearest training series by standardised features."""

from typing import Any

import numpy as np

from ..features import Features
from ..views.classification import SERIES, Labelled
from .base import Outcome, Protocol
from .classification import classify, standardised


def probe(
    train: np.ndarray, classes: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    from sklearn.metrics import pairwise_distances_argmin

    train, test = standardised(train, test)
    return classes[pairwise_distances_argmin(test, train)], {}


def evaluate(features: Features, view: Labelled) -> Outcome:
    """Each test series takes the class of the nearest standardised training embedding."""
    return classify(probe, features, view)


PROTOCOLS = [Protocol("knn", "classification", SERIES, evaluate)]
