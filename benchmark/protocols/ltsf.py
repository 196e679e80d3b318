"""Long-horizon forecasting: what a frozen encoder adds to a linear model of the raw window."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from ...methods.core.control import Forecaster
from ...methods.core.kernels import product
from ..features import Features
from ..views.forecasting import CHANNELS, LOOK_BACK, Tracks
from .base import Outcome, Protocol
from .forecasting import Forecast, encoded, filled_targets, futures, naive, score, slices
from .moments import Moments, moments_by_horizon

# Penalties for each training pair; the embedding's apply to standardised features.
WINDOW_PENALTIES = (1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0)
EMBEDDING_PENALTIES = (math.inf, 100.0, 10.0, 1.0, 0.1, 0.01, 1e-3)

Inputs = Callable[[int, slice], tuple[Tensor, Tensor]]


def _solve(training: Moments, window: float, embedding: float) -> tuple[Tensor, Tensor]:
    variances = (training.gram.diagonal()[LOOK_BACK:] / training.count).clamp(min=1e-12)
    penalties = torch.cat([torch.full((LOOK_BACK,), window), embedding * variances])
    used = int(penalties.isfinite().sum())
    system = training.gram[:used, :used] + torch.diag(training.count * penalties[:used])
    weights = torch.zeros_like(training.cross)
    weights[:used] = torch.cholesky_solve(training.cross[:used], torch.linalg.cholesky(system))
    return weights, training.target_mean - training.feature_mean @ weights


def _search(training: Moments, validation: Moments) -> tuple[float, float, float]:
    """The window's penalty is chosen first and alone, so every method starts from `raw`'s model."""

    def error(window: float, embedding: float) -> float:
        return validation.squared_error(*_solve(training, window, embedding))

    window = min(WINDOW_PENALTIES, key=lambda penalty: error(penalty, math.inf))
    errors = {penalty: error(window, penalty) for penalty in EMBEDDING_PENALTIES}
    embedding = min(errors, key=errors.__getitem__)
    return window, embedding, errors[embedding]


def _linear(inputs: Inputs, weights: Tensor, intercept: Tensor) -> Forecast:
    by_output, intercept = weights.T.float().contiguous(), intercept.float()

    def forecast(track: int, origins: slice) -> Tensor:
        features, level = inputs(track, origins)
        return product(features, by_output, intercept).add_(level)

    return forecast


def fit(subject: Features | Forecaster, view: Tracks) -> tuple[dict[int, Forecast], dict[str, Any]]:
    data, horizons = view.data, view.data.long_horizons
    if isinstance(subject, Forecaster):
        return {horizon: naive(subject, view, horizon) for horizon in horizons}, {}
    vectors = [encoded(subject, track) for track in view.inputs]
    targets = filled_targets(view)

    def inputs(track: int, origins: slice) -> tuple[Tensor, Tensor]:
        rows = targets[track, origins.start + 1 - LOOK_BACK : origins.stop, 0]
        windows = rows.unfold(0, LOOK_BACK, 1)
        level = windows.mean(1, keepdim=True)
        return torch.cat([windows - level, vectors[track][origins]], 1), level

    def pairs(origins: range, horizon: int) -> Iterator[tuple[Tensor, Tensor]]:
        for track in range(len(targets)):
            for part in slices(origins):
                features, level = inputs(track, part)
                yield features, futures(targets[track], part, horizon) - level

    forecasts = {}
    chosen: dict[str, Any] = {}
    for (horizon, training), (_, validation) in zip(
        moments_by_horizon(pairs, LOOK_BACK - 1, data.train_end, horizons),
        moments_by_horizon(pairs, data.train_end - 1, data.validation_end, horizons),
    ):
        window, embedding, error = _search(training, validation)
        forecasts[horizon] = _linear(inputs, *_solve(training, window, embedding))
        chosen[f"window_penalty/{horizon}"] = window
        chosen[f"embedding_penalty/{horizon}"] = embedding if math.isfinite(embedding) else "inf"
        chosen[f"validation_mse/{horizon}"] = error
    return forecasts, chosen


def evaluate(subject: Features | Forecaster, view: Tracks) -> Outcome:
    """A ridge regression forecasts each channel from its mean-removed last 336 steps and the
    embedding, with penalties chosen on the validation split. Errors are in z-scored units,
    averaged over horizons.
    """
    forecasts, chosen = fit(subject, view)
    return score(view, forecasts, view.data.validation_end - 1, chosen)


PROTOCOLS = [Protocol("ltsf", "forecasting", CHANNELS, evaluate)]
