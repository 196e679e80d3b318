"""An anomaly score for any encoder: the distance to the series' nearest training embedding."""

import numpy as np
import torch

from ...methods.core.control import Scorer
from ...methods.core.kernels import product
from ..features import Features
from ..views.anomaly import DIFFERENCED, Stream, Streams
from ..views.base import WINDOW
from .anomaly import detect, from_training
from .base import Outcome, Protocol

MOST_REFERENCES = 1 << 14


def scores(features: Features, stream: Stream) -> np.ndarray:
    # Early windows are mostly padding, and windows this close in time share most of their rows.
    margin = min(WINDOW - 1, stream.history // 4)
    times = np.flatnonzero(~np.isnan(stream.values[margin : stream.history, 0])) + margin
    if not len(times):
        return np.full(len(stream.values), np.nan)
    if len(times) > MOST_REFERENCES:
        # A regular stride could meet only some phases of the series' period.
        times = np.sort(np.random.default_rng(0).choice(times, MOST_REFERENCES, replace=False))
    kept, start = [], 0
    for chunk in features.chunks(stream.values[: stream.history]):
        kept.append(chunk[times[(times >= start) & (times < start + len(chunk))] - start])
        start += len(chunk)
    references = torch.from_numpy(np.concatenate(kept))
    centre = references.mean(0)
    references -= centre
    halves = references.square().sum(1) / -2

    distances, start = [], 0
    for chunk in features.chunks(stream.values):
        queries = torch.from_numpy(chunk) - centre
        closeness = product(queries, references, halves).numpy()
        # A training score, which only sets the threshold, may not match itself or its neighbours.
        for row in range(min(len(chunk), stream.history - start)):
            low, high = times.searchsorted([start + row - margin, start + row + margin + 1])
            closeness[row, low:high] = -np.inf
        nearest = closeness.argmax(1)
        lone = np.isinf(closeness[np.arange(len(chunk)), nearest])
        distances.append(np.where(lone, np.nan, (queries - references[nearest]).norm(dim=1)))
        start += len(chunk)
    result = np.concatenate(distances).astype(np.float64)
    result[:margin] = np.nan
    return result


def evaluate(subject: Features | Scorer, view: Streams) -> Outcome:
    """A step's anomaly score is the distance from the embedding of the 201 steps that end there to
    the nearest one in the series' training part.
    """
    return detect(scores, from_training, subject, view)


PROTOCOLS = [Protocol("nearest", "anomaly", DIFFERENCED, evaluate)]
