"""The TS2Vec paper's probe: an RBF support vector machine on unscaled features."""

import warnings
from typing import Any

import numpy as np

from ..features import Features
from ..views.classification import SERIES, Labelled
from .base import Outcome, Protocol
from .classification import classify

STRENGTHS = (*(10.0**power for power in range(-4, 5)), np.inf)
_MOST_SERIES = 10_000
# Without a cap, infinite C never ends on identical vectors of different classes.
_MOST_ITERATIONS = 10**7


def _kernel(left: np.ndarray, right: np.ndarray, gamma: float) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(left, right, gamma)


def _fit(kernel: np.ndarray, classes: np.ndarray, strength: float) -> Any:
    from sklearn.svm import SVC

    machine = SVC(C=strength, kernel="precomputed", max_iter=_MOST_ITERATIONS)
    with warnings.catch_warnings(action="ignore"):
        try:
            return machine.fit(kernel, classes)
        except ValueError:
            # Inseparable classes have no finite hard-margin solution.
            return machine.set_params(C=STRENGTHS[-2]).fit(kernel, classes)


def _search(kernel: np.ndarray, classes: np.ndarray) -> float:
    from sklearn.model_selection import StratifiedKFold

    with warnings.catch_warnings(action="ignore"):
        folds = list(StratifiedKFold(5).split(kernel, classes))
    accuracies = np.zeros(len(STRENGTHS))
    for fit, held in folds:
        if len(np.unique(classes[fit])) == 1:
            continue
        among, across = kernel[np.ix_(fit, fit)], kernel[np.ix_(held, fit)]
        for index, strength in enumerate(STRENGTHS):
            machine = _fit(among, classes[fit], strength)
            accuracy = (machine.predict(across) == classes[held]).mean()
            # Once no coefficient reaches its bound, every larger C gives the same machine.
            unbounded = np.abs(machine.dual_coef_).max() < strength
            accuracies[index : None if unbounded else index + 1] += accuracy
            if unbounded:
                break
    return STRENGTHS[int(accuracies.argmax())]


def probe(
    train: np.ndarray, classes: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    from sklearn.model_selection import train_test_split

    searched = len(train) >= 50 and len(train) // (classes.max() + 1) >= 5
    if len(train) > _MOST_SERIES:
        strata = classes if np.bincount(classes).min() > 1 else None
        train, _, classes, _ = train_test_split(
            train, classes, train_size=_MOST_SERIES, random_state=0, stratify=strata
        )
    train = train.astype(np.float64)
    gamma = 1 / (train.shape[1] * train.var()) if train.var() else 1.0
    kernel = _kernel(train, train, gamma)
    machine = _fit(kernel, classes, _search(kernel, classes) if searched else np.inf)
    parts = np.array_split(test, -(-len(test) // 2048))
    predicted = [machine.predict(_kernel(part.astype(np.float64), train, gamma)) for part in parts]
    return np.concatenate(predicted), {"C": "inf" if np.isinf(machine.C) else machine.C}


def evaluate(features: Features, view: Labelled) -> Outcome:
    """An RBF support vector machine reads the embeddings, with its penalty chosen by
    cross-validation on the training split.
    """
    return classify(probe, features, view)


PROTOCOLS = [Protocol("svm", "classification", SERIES, evaluate)]
