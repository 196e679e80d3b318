"""The TS2Vec paper's forecasting: a ridge from each timestamp's features to the rows after it."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from ...methods.core.control import Forecaster
from ...methods.core.kernels import product
from ..features import Features
from ..views.base import WINDOW
from ..views.forecasting import MULTIVARIATE, UNIVARIATE, Tracks
from .base import Outcome, Protocol
from .forecasting import Forecast, encoded, filled_targets, futures, naive, score, slices
from .moments import Moments, moments_by_horizon

PENALTIES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
# Outputs tried at once, so that their errors stay in cache.
_OUTPUTS_AT_ONCE = 512


def search(training: Moments, validation: Iterable[tuple[Tensor, Tensor]]) -> tuple[float, Tensor]:
    """The penalty with the least validation RMSE + MAE, and its weights, from one factorisation."""
    squares, axes = torch.linalg.eigh(training.gram)
    shrinkage = 1 / (squares.clamp(min=0) + torch.tensor(PENALTIES)[:, None])
    along_axes = axes.T @ training.cross
    blocks = along_axes.T.float().contiguous().split(_OUTPUTS_AT_ONCE)
    means = training.target_mean.float().split(_OUTPUTS_AT_ONCE)
    count, sums = 0, torch.zeros(2, len(PENALTIES), dtype=torch.float64)
    for features, targets in validation:
        shrunk = ((features - training.feature_mean) @ axes * shrinkage[:, None]).float()
        count += targets.numel()
        for block, mean, wanted in zip(blocks, means, targets.split(_OUTPUTS_AT_ONCE, 1)):
            wanted = wanted - mean
            for index, rows in enumerate(shrunk):
                errors = product(rows, block).sub_(wanted).view(-1)
                sums[0, index] += errors.dot(errors)
                sums[1, index] += errors.abs_().sum()
    best = int(((sums[0] / count).sqrt() + sums[1] / count).argmin())
    return PENALTIES[best], (axes * shrinkage[best]) @ along_axes


def _linear(vectors: Tensor, training: Moments, weights: Tensor) -> Forecast:
    centre, intercept = training.feature_mean.float(), training.target_mean.float()
    by_output = weights.T.float().contiguous()
    return lambda _track, origins: product(vectors[origins] - centre, by_output, intercept)


def fit(subject: Features | Forecaster, view: Tracks) -> tuple[dict[int, Forecast], dict[str, Any]]:
    data = view.data
    if isinstance(subject, Forecaster):
        return {horizon: naive(subject, view, horizon) for horizon in data.horizons}, {}
    vectors, targets = encoded(subject, view.inputs[0]), filled_targets(view)[0]

    def pairs(origins: range, horizon: int) -> Iterator[tuple[Tensor, Tensor]]:
        return ((vectors[part], futures(targets, part, horizon)) for part in slices(origins))

    forecasts, chosen = {}, {}
    for horizon, training in moments_by_horizon(pairs, WINDOW - 1, data.train_end, data.horizons):
        validation = pairs(range(data.train_end, data.validation_end - horizon), horizon)
        chosen[f"penalty/{horizon}"], weights = search(training, validation)
        forecasts[horizon] = _linear(vectors, training, weights)
    return forecasts, chosen


def evaluate(subject: Features | Forecaster, view: Tracks) -> Outcome:
    """A ridge regression maps the embedding of the last 201 steps to the steps ahead, with its
    penalty chosen on the validation split. Errors are in z-scored units, averaged over horizons.
    """
    forecasts, chosen = fit(subject, view)
    return score(view, forecasts, view.data.validation_end, chosen)


PROTOCOLS = [
    Protocol("ridge-uni", "forecasting", UNIVARIATE, evaluate),
    Protocol("ridge-multi", "forecasting", MULTIVARIATE, evaluate),
]
