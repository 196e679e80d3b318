"""From anomaly scores to alarms and their F1, as the TS2Vec paper's code has it."""

import numpy as np
import pandas as pd

from .vus import segments

DEVIATIONS = 4
DELAY = 3


def fixed_threshold(training_scores: np.ndarray) -> float:
    known = training_scores[~np.isnan(training_scores)]
    return float(known.mean() + DEVIATIONS * known.std()) if len(known) else np.inf


def expanding_threshold(scores: np.ndarray, least: int) -> np.ndarray:
    """For each point, the threshold of the scores before it, once there are `least` of them."""
    earlier = pd.Series(scores).shift().expanding(least)
    return (earlier.mean() + DEVIATIONS * earlier.std(ddof=0)).to_numpy()


def suppressed(alarms: np.ndarray) -> np.ndarray:
    """Cancel an alarm within DELAY steps of a surviving one: differencing makes a spike two."""
    alarms = alarms.copy()
    for index in np.flatnonzero(alarms[DELAY:]) + DELAY:
        alarms[index] = not alarms[index - DELAY : index].any()
    return alarms


def delay_adjusted(alarms: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Credit a whole anomaly if an alarm comes within DELAY steps of its start, else none of it."""
    alarms = alarms.copy()
    for start, end in zip(*segments(labels)):
        alarms[start:end] = alarms[start : min(start + DELAY + 1, end)].any()
    return alarms


def f1(alarms: np.ndarray, labels: np.ndarray) -> float:
    return float(2 * (alarms & labels).sum() / max(1, alarms.sum() + labels.sum()))
