"""The TS2Vec paper's anomaly score: how far hiding a timestamp's value moves its features."""

import numpy as np
import pandas as pd

from ...methods.core.control import Scorer
from ..features import Features
from ..views.anomaly import COLD, DIFFERENCED, Stream, Streams
from .alarms import expanding_threshold
from .anomaly import detect, from_training
from .base import Outcome, Protocol

RECENT = 21
# A flat stretch can make the recent distances zero.
_LEAST_DISTANCE = 1e-6


def relative_to_recent(distances: np.ndarray) -> np.ndarray:
    """Each distance's excess over the mean of the RECENT before it, gaps skipped."""
    known = pd.Series(distances).dropna()
    recent = known.shift().rolling(RECENT).mean()
    scores = ((known - recent) / recent.clip(lower=_LEAST_DISTANCE)).iloc[RECENT + 1 :]
    return scores.reindex(range(len(distances))).to_numpy()


def scores(features: Features, stream: Stream) -> np.ndarray:
    chunks = zip(features.chunks(stream.values), features.chunks(stream.values, hide_last=True))
    distances = np.concatenate([np.abs(seen - hidden).sum(1) for seen, hidden in chunks])
    return relative_to_recent(np.where(np.isnan(stream.values[:, 0]), np.nan, distances))


def from_earlier_scores(scores: np.ndarray, stream: Stream) -> np.ndarray:
    return expanding_threshold(scores, stream.history)


def evaluate(subject: Features | Scorer, view: Streams) -> Outcome:
    """A step's anomaly score is how far hiding its value moves the embedding of the 201 steps that
    end there, relative to the 21 steps before.
    """
    return detect(scores, from_training, subject, view)


def evaluate_cold(subject: Features | Scorer, view: Streams) -> Outcome:
    """The encoder trains on FordA alone. A step's anomaly score is how far hiding its value moves
    the embedding of the 201 steps that end there, relative to the 21 steps before.
    """
    return detect(scores, from_earlier_scores, subject, view)


PROTOCOLS = [
    Protocol("mask-distance", "anomaly", DIFFERENCED, evaluate),
    Protocol("mask-distance-cold", "anomaly", COLD, evaluate_cold, by_default=False),
]
