"""How much the embeddings of training data vary, and in how many directions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from .features import Features
from .views.base import WINDOW, View

_SAMPLE = 256
# Vectors have collapsed to a point when their spread is this share of what it was before
# training, and to a line when their effective rank falls under LINE from over twice that. Judging
# against the start keeps data that itself varies little from being blamed on the method.
LEAST_SPREAD = 0.05
LINE = 2.0


def sample(features: Features, view: View) -> np.ndarray:
    """Embeddings of evenly spaced training series, or of timestamps in up to four long ones."""
    values = view.unlabelled
    if view.task == "classification":
        return features.series(values[:: -(-len(values) // _SAMPLE)])
    spans = [one[: WINDOW + _SAMPLE] for one in values[:: -(-len(values) // 4)]]
    return np.concatenate([features.steps(span)[-_SAMPLE:] for span in spans])


def variation(vectors: np.ndarray) -> tuple[np.ndarray, float]:
    """Each dimension's deviation at unit length, and the effective rank (Roy and Vetterli, 2007)."""
    vectors = vectors.astype(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    spread = (vectors / np.maximum(lengths, 1e-30)).std(0)
    singular = np.linalg.svd(vectors - vectors.mean(0), compute_uv=False)
    singular = singular[singular > 1e-6 * lengths.max()]
    shares = singular / singular.sum()
    return spread, float(np.exp(-(shares * np.log(shares)).sum())) if len(shares) else 0.0


def _summary(trained: Sequence[np.ndarray], start: np.ndarray) -> dict[str, Any]:
    """Averages over the `trained` samples, beside the same figures before training."""
    spreads, ranks = zip(*map(variation, [start, *trained]))
    means = [float(spread.mean()) if len(spread) else 0.0 for spread in spreads]
    mean, rank = float(np.mean(means[1:])), float(np.mean(ranks[1:]))
    constant = rank == 0 and start.shape[1] > 0
    return {
        "mean_spread": mean,
        "effective_rank": rank,
        "start_mean_spread": means[0],
        "start_effective_rank": ranks[0],
        "collapsed": constant or mean < LEAST_SPREAD * means[0] or rank < LINE < ranks[0] / 2,
    }


def of_embeddings(trained: np.ndarray, start: np.ndarray) -> dict[str, Any]:
    spread = [float(f"{value:.3g}") for value in variation(trained)[0]]
    return _summary([trained], start) | {"spread": spread}


def of_projections(projections: Sequence[Tensor]) -> dict[str, Any] | None:
    """A loss can collapse in its head long before that shows in the averaged encoder."""
    batches = [projection.float().cpu().numpy() for projection in projections]
    return _summary(batches[1:], batches[0]) if len(batches) > 1 else None


def verdict(embedding: dict[str, Any] | None, projection: dict[str, Any] | None) -> bool:
    return any(summary["collapsed"] for summary in (embedding, projection) if summary)
