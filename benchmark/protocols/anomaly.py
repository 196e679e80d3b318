"""What the anomaly protocols share: each series' metrics, their summary and the picture."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...methods.core.control import Scorer
from ..errors import UsageError
from ..features import Features
from ..views.anomaly import Stream, Streams
from .alarms import delay_adjusted, f1, fixed_threshold, suppressed
from .base import Outcome
from .vus import buffer_window, segments, vus_pr

Scoring = Callable[[Features, Stream], np.ndarray]
"""A score for every row of a stream, NaN where there is none."""
Thresholding = Callable[[np.ndarray, Stream], float | np.ndarray]
_PANELS, _PANEL_POINTS = 3, 300
# Below every real score: a row with too little history to be scored ranks last.
_UNSCORED = -2.0


def from_training(scores: np.ndarray, stream: Stream) -> float:
    return fixed_threshold(scores[: stream.history])


def _panel(stream: Stream, scores: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    step = -(-len(scores) // _PANEL_POINTS)
    bins = np.arange(len(scores)) // step
    values = pd.Series(stream.source.rows[stream.history :, 0]).groupby(bins)
    curves = {
        "score": pd.Series(scores).groupby(bins).max(),
        "low": values.min(),
        "high": values.max(),
    }
    return {
        "series": stream.source.name,
        "start": stream.history,
        "step": step,
        "anomalies": (np.column_stack(segments(labels)) + stream.history).tolist(),
        **{
            name: [None if np.isnan(v) else float(f"{v:.4g}") for v in c]
            for name, c in curves.items()
        },
    }


def detect(
    scoring: Scoring, thresholding: Thresholding, subject: Features | Scorer, view: Streams
) -> Outcome:
    from sklearn.metrics import average_precision_score

    by_series, all_adjusted, all_labels = {}, [], []
    picture: list[dict[str, Any]] = []
    for stream in view.streams:
        source, test = stream.source, slice(stream.history, None)
        observed = ~np.isnan(source.rows).all(1)
        if isinstance(subject, Scorer):
            scores = subject.scores(source.name, len(observed))
        else:
            scores = scoring(subject, stream)
        scores = np.where(observed, scores, np.nan)
        alarms = suppressed((scores > thresholding(scores, stream))[test])
        adjusted = delay_adjusted(alarms, source.labels[test])
        # Gaps keep their place in time for the delay, and count in no metric.
        scored = observed[test]
        labels = source.labels[test][scored]
        all_adjusted.append(adjusted[scored])
        all_labels.append(labels)
        if not labels.any():
            continue
        ranked = np.nan_to_num(scores[test][scored], nan=_UNSCORED)
        window = buffer_window(pd.Series(source.rows[:, 0]).dropna().to_numpy())
        by_series[source.name] = {
            "vus_pr": vus_pr(labels, ranked, window),
            "average_precision": float(average_precision_score(labels, ranked)),
            "f1": f1(alarms[scored], labels),
        }
        if len(picture) < _PANELS:
            picture.append(_panel(stream, scores[test], source.labels[test]))
    if not by_series:
        raise UsageError("no series has a labelled anomaly in its test part, so nothing can rank")
    metrics = pd.DataFrame(by_series).mean(axis=1).to_dict() | {
        "delay_adjusted_f1": f1(np.concatenate(all_adjusted), np.concatenate(all_labels)),
        "series_scored": len(by_series),
        "series_without_anomaly": len(view.streams) - len(by_series),
    }
    return Outcome(metrics, series=by_series, picture=picture)
