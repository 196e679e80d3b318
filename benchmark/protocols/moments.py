"""Ridge regression from running sums, so that no table of training pairs is ever built."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...methods.core.kernels import product

Pairs = Callable[[range, int], Iterable[tuple[Tensor, Tensor]]]
"""For some origins and a horizon, chunks of features and of their targets, flattened by step."""


@dataclass(frozen=True)
class Moments:
    """Float64 sums of squares and products about the means."""

    count: int
    feature_mean: Tensor
    target_mean: Tensor
    gram: Tensor
    cross: Tensor
    target_squares: float

    def squared_error(self, weights: Tensor, intercept: Tensor) -> float:
        """The mean squared error of a linear map on these pairs, without predicting them."""
        bias = self.feature_mean @ weights + intercept - self.target_mean
        fit = (weights * (self.gram @ weights - 2 * self.cross)).sum() + self.target_squares
        return float((fit / self.count + bias.square().sum()) / len(intercept))


def moments_by_horizon(
    pairs: Pairs, first: int, end: int, horizons: Sequence[int]
) -> Iterator[tuple[int, Moments]]:
    """For each horizon, the moments of origins from `first` whose targets lie before `end`.

    A shorter horizon has the pairs of a longer one and a few more, so each pair is summed once.
    """
    count, shift = 0, None
    sums: list[Tensor] = []
    for horizon in sorted(horizons, reverse=True):
        for features, targets in pairs(range(first, end - horizon), horizon):
            # Summing near the mean keeps a large offset from drowning the variation.
            shift = features.mean(0) if shift is None else shift
            features = features - shift
            exact = features.double()
            terms = (
                exact.sum(0),
                torch.from_numpy(np.dot(exact.numpy().T, exact.numpy())),
                targets.sum(0).double(),
                targets.square().sum(0).double(),
                product(features.T, targets.T).double(),
            )
            for term, total in zip(terms, sums):
                term += total[..., : term.shape[-1]]
            sums = list(terms)
            count += len(features)
        first = end - horizon
        assert shift is not None
        total, gram, target_total, squares, cross = sums
        yield (
            horizon,
            Moments(
                count,
                shift + total / count,
                target_total / count,
                gram - torch.outer(total, total) / count,
                cross - torch.outer(total, target_total) / count,
                float(squares.sum() - target_total.square().sum() / count),
            ),
        )
