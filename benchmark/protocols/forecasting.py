"""What the forecasting protocols share: targets, test errors and the picture."""

import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...methods.core.control import Forecaster
from ..errors import UsageError
from ..features import Features
from ..views.base import carried_forward
from ..views.forecasting import Tracks
from .base import Outcome

Forecast = Callable[[int, slice], Tensor]
"""From a track and some origins to one row for each origin, flattened by step."""
_ORIGINS_AT_ONCE = 1024
# A ridge holds several square matrices of this side, each of 0.8 GB.
MOST_FEATURES = 10_000


def slices(origins: range) -> Iterator[slice]:
    for start in origins[::_ORIGINS_AT_ONCE]:
        yield slice(start, min(start + _ORIGINS_AT_ONCE, origins.stop))


def filled_targets(view: Tracks) -> Tensor:
    """Gaps carry the last value, for fitting and for looking back. They are never scored."""
    return torch.from_numpy(np.stack([np.nan_to_num(carried_forward(t)) for t in view.targets]))


def futures(track: Tensor, origins: slice, horizon: int) -> Tensor:
    """The `horizon` rows of (time, channels) after each origin, as a view."""
    channels = track.shape[1]
    rows = track[origins.start + 1 : origins.stop + horizon].contiguous().view(-1)
    return rows.unfold(0, horizon * channels, channels)


def encoded(features: Features, track: np.ndarray) -> Tensor:
    """Each row's features, mapped from a scratch file: they take 320 times the track's room."""
    with tempfile.TemporaryFile() as file:
        for chunk in features.chunks(track):
            if not chunk.shape[1]:
                return torch.empty(len(track), 0)
            if chunk.shape[1] > MOST_FEATURES:
                raise UsageError(
                    f"a ridge on {chunk.shape[1]:,} features passes the limit of "
                    f"{MOST_FEATURES:,}; use ltsf, or fewer --columns"
                )
            file.write(chunk.tobytes())
        file.flush()
        return torch.from_numpy(np.memmap(file, np.float32, "r+").reshape(len(track), -1))


def naive(control: Forecaster, view: Tracks, horizon: int) -> Forecast:
    known, back = filled_targets(view), torch.from_numpy(control.sources(horizon, view.data.season))

    def forecast(track: int, origins: slice) -> Tensor:
        return known[track][torch.arange(origins.start, origins.stop)[:, None] - back].flatten(1)

    return forecast


def _errors(view: Tracks, forecast: Forecast, origins: range, horizon: int) -> dict[str, float]:
    count = squared = absolute = 0.0
    for track, truth in enumerate(torch.from_numpy(view.targets)):
        for part in slices(origins):
            actual = futures(truth, part, horizon)
            errors = (forecast(track, part) - actual).abs_()
            if truth[part.start : part.stop + horizon].isnan().any():
                errors = errors[~actual.isnan()]
            count += errors.numel()
            absolute += float(errors.sum())
            squared += float(errors.square_().sum())
    if not count:
        raise UsageError(f"the test split of {view.data.name} holds no values")
    return {"mse": squared / count, "mae": absolute / count}


def _panel(view: Tracks, forecast: Forecast, origin: int, horizon: int) -> dict[str, Any]:
    tracks, _, channels = view.targets.shape
    track, channel = min(view.data.target, tracks - 1), min(view.data.target, channels - 1)
    truth = view.targets[track, origin + 1 - horizon : origin + 1 + horizon, channel]
    predicted = forecast(track, slice(origin, origin + 1)).view(horizon, channels)[:, channel]
    return {
        "origin": origin,
        "truth": [None if np.isnan(value) else round(value, 3) for value in truth.tolist()],
        "forecast": [round(value, 3) for value in predicted.tolist()],
    }


def score(
    view: Tracks, forecasts: dict[int, Forecast], first: int, chosen: dict[str, Any]
) -> Outcome:
    """Errors in z-scored units over every test origin from `first`, and their means."""
    end, horizons = len(view.data.values), sorted(forecasts)
    errors = {h: _errors(view, forecasts[h], range(first, end - h), h) for h in horizons}
    metrics = {name: float(np.mean([e[name] for e in errors.values()])) for name in ("mse", "mae")}
    metrics |= {f"{name}/{h}": errors[h][name] for name in ("mse", "mae") for h in horizons}
    shown = min(horizons, key=lambda horizon: abs(horizon - 96))
    origins = np.linspace(first, end - shown - 1, 5).astype(int)[1:-1].tolist()
    return Outcome(
        metrics, chosen, picture=[_panel(view, forecasts[shown], o, shown) for o in origins]
    )
