"""How much the embeddings of training data vary, and in how many directions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from .features import Features
from .views.base import WINDOW, View

_SAMPLE = 256
# Vectors have collapsed to a point when their spread is this share of what it was before training.
LEAST_SPREAD = 0.05
# They have collapsed to a line when one direction holds this share of their variance, and their
# effective rank is under LINE_RANK and half of what it was. Judging against the start keeps data
# that itself varies little from being blamed on the method.
LINE_SHARE, LINE_RANK = 0.85, 3.0
# Batch normalisation keeps a collapsing head's spread, and may leave it a few directions: an
# effective rank under this and a quarter of what it was.
FEW_RANK = 4.0


class Variation(NamedTuple):
    spread: np.ndarray
    """Each dimension's deviation among the vectors at unit length."""
    effective_rank: float
    """The exponential of the entropy of the singular values, about the mean."""
    leading_share: float


def sample(features: Features, view: View) -> np.ndarray:
    """Embeddings of evenly spaced training series, or of timestamps in up to four long ones."""
    values = view.unlabelled
    if view.task == "classification":
        return features.series(values[:: -(-len(values) // _SAMPLE)])
    spans = [one[: WINDOW + _SAMPLE] for one in values[:: -(-len(values) // 4)]]
    return np.concatenate([features.steps(span)[-_SAMPLE:] for span in spans])


def variation(vectors: np.ndarray) -> Variation:
    vectors = vectors.astype(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    spread = (vectors / np.maximum(lengths, 1e-30)).std(0)
    singular = np.linalg.svd(vectors - vectors.mean(0), compute_uv=False)
    singular = singular[singular > 1e-6 * lengths.max()]
    if not len(singular):
        return Variation(spread, 0, 0)
    shares = singular / singular.sum()
    rank = np.exp(-(shares * np.log(shares)).sum())
    return Variation(spread, float(rank), float(singular[0] ** 2 / np.square(singular).sum()))


def _summary(trained: Sequence[np.ndarray], start: np.ndarray) -> dict[str, Any]:
    """Averages over the `trained` samples, beside the same figures before training."""
    figures = [(v.spread.mean(), *v[1:]) for v in map(variation, [start, *trained])]
    (start_spread, start_rank, _), (spread, rank, leading) = figures[0], np.mean(figures[1:], 0)
    point = rank == 0 or spread < LEAST_SPREAD * start_spread
    line = leading > LINE_SHARE and rank < min(LINE_RANK, start_rank / 2)
    few = rank < min(FEW_RANK, start_rank / 4)
    return {
        "mean_spread": float(spread),
        "effective_rank": float(rank),
        "leading_share": float(leading),
        "start_mean_spread": float(start_spread),
        "start_effective_rank": start_rank,
        "collapsed": bool(point or line or few),
    }


def of_embeddings(trained: np.ndarray, start: np.ndarray) -> dict[str, Any] | None:
    if not trained.size:
        return None
    spread = [float(f"{value:.3g}") for value in variation(trained).spread]
    return _summary([trained], start) | {"spread": spread}


def of_projections(projections: Sequence[Tensor]) -> dict[str, Any] | None:
    """A loss can collapse in its head long before that shows in the averaged encoder."""
    batches = [projection.float().cpu().numpy() for projection in projections]
    return _summary(batches[1:], batches[0]) if len(batches) > 1 else None


def verdict(embedding: dict[str, Any] | None, projection: dict[str, Any] | None) -> bool:
    return any(summary["collapsed"] for summary in (embedding, projection) if summary)
