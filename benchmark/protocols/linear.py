"""The headline probe: logistic regression on standardised features."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..features import Features
from ..views.classification import SERIES, Labelled
from .base import Outcome, Protocol
from .classification import classify, standardised

STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0)
"""scikit-learn's C, the inverse of the penalty."""
FOLDS = 5


def _principal(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both sets along the training set's principal axes, which an L2 penalty cannot tell apart."""
    wide = train.shape[1] > len(train)
    squares, axes = np.linalg.eigh(train @ train.T if wide else train.T @ train)
    kept = squares > 1e-12 * squares[-1]
    axes = train.T @ (axes[:, kept] / np.sqrt(squares[kept])) if wide else axes[:, kept]
    return train @ axes, test @ axes


def _logits_along_path(
    train: np.ndarray, classes: np.ndarray, test: np.ndarray, strengths: Sequence[float]
) -> Iterator[np.ndarray]:
    """Test logits of the multinomial fit at each strength, each starting from the one before.

    The features are uncorrelated, so rescaling them by their curvature lets L-BFGS converge in a
    small share of the steps that it needs on the correlated features of an encoder.
    """
    from scipy.optimize import minimize

    train, test = (np.column_stack([part, np.ones(len(part))]) for part in (train, test))
    count, rows = len(train), np.arange(len(train))
    penalised = np.append(np.ones(train.shape[1] - 1), 0)[:, None]
    weights = np.zeros((train.shape[1], classes.max() + 1))
    for strength in strengths:
        penalty = penalised / (strength * count)
        shares = _softmax(train @ weights)[0]
        curvature = np.square(train).T @ (shares * (1 - shares)).mean(1, keepdims=True) / count
        scale = 1 / np.sqrt(curvature + penalty + 1e-12)

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            current = flat.reshape(len(scale), -1) * scale  # noqa: B023
            logits, decay = train @ current, penalty * current  # noqa: B023
            errors, log_totals = _softmax(logits)
            errors[rows, classes] -= 1
            loss = (log_totals - logits[rows, classes]).mean() + (decay * current).sum() / 2
            return loss, ((train.T @ errors / count + decay) * scale).ravel()  # noqa: B023

        options = {"maxiter": 1000, "ftol": 1e-7, "gtol": 1e-5}
        found = minimize(
            objective, (weights / scale).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        weights = found.x.reshape(weights.shape) * scale
        yield test @ weights


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    highest = logits.max(1, keepdims=True)
    shares = np.exp(logits - highest)
    totals = shares.sum(1, keepdims=True)
    return shares / totals, (highest + np.log(totals))[:, 0]


def probe(
    train: np.ndarray, classes: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    from sklearn.model_selection import StratifiedKFold

    train, test = _principal(*standardised(train, test))
    best = STRENGTHS.index(1)
    if np.bincount(classes).min() >= FOLDS:
        # The Brier score: on a few dozen series accuracy ties, and one outlier rules log loss.
        losses = np.zeros(len(STRENGTHS))
        for fit, held in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(train, classes):
            path = _logits_along_path(train[fit], classes[fit], train[held], STRENGTHS)
            truth = np.eye(classes.max() + 1)[classes[held]]
            losses += [np.square(_softmax(logits)[0] - truth).sum() for logits in path]
        best = int(losses.argmin())
    *_, logits = _logits_along_path(train, classes, test, STRENGTHS[: best + 1])
    return logits.argmax(1), {"C": STRENGTHS[best]}


def evaluate(features: Features, view: Labelled) -> Outcome:
    """A logistic regression reads the standardised embeddings, with its penalty chosen by
    cross-validation on the training split.
    """
    return classify(probe, features, view)


PROTOCOLS = [Protocol("linear", "classification", SERIES, evaluate)]
