"""VUS-PR as the TSB-AD benchmark (Liu and Paparrizos, NeurIPS 2024) defines it."""

import numpy as np

_THRESHOLDS = 250
_DEFAULT_WINDOW = 125


def segments(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first index of each run of true labels, and the index after its last."""
    edges = np.flatnonzero(np.diff(labels, prepend=False, append=False))
    return edges[::2], edges[1::2]


def buffer_window(values: np.ndarray) -> int:
    """The series' period: the lag of the highest peak of its autocorrelation."""
    centred = values[:20_000] - values[:20_000].mean()
    lags = range(3, min(401, len(centred)))
    products = np.array([centred[lag:] @ centred[:-lag] for lag in lags])
    peaks = 1 + np.flatnonzero((products[1:-1] > products[:-2]) & (products[1:-1] > products[2:]))
    lag = lags[peaks[products[peaks].argmax()]] if len(peaks) else 0
    return lag if 6 <= lag <= 303 else _DEFAULT_WINDOW


def vus_pr(labels: np.ndarray, scores: np.ndarray, window: int) -> float:
    size = len(labels)
    thresholds = np.sort(scores)[::-1][np.arange(_THRESHOLDS) * (size - 1) // (_THRESHOLDS - 1)]
    # The first threshold that flags each point; sums over flagged points are then running totals.
    first_flag = np.searchsorted(-thresholds, -scores)

    def by_threshold(flags: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(flags, weights, _THRESHOLDS).cumsum()

    flagged, found = by_threshold(first_flag), by_threshold(first_flag[labels])
    starts, ends = segments(labels)
    anomalous, precisions = labels.sum(), []
    for buffer in range(window + 1):
        distances = np.arange(1, buffer // 2 + 1)
        near = np.concatenate([starts[:, None] - distances, ends[:, None] - 1 + distances])
        credit = np.broadcast_to(np.sqrt(1 - distances / max(buffer, 1)), near.shape)
        inside = (near >= 0) & (near < size)
        points, owners = np.unique(near[inside], return_inverse=True)
        soft = np.bincount(owners, credit[inside], len(points)).clip(max=1) * ~labels[points]
        gained = by_threshold(first_flag[points], soft)

        lows, highs = (starts - buffer // 2).clip(min=0), ends + buffer // 2
        apart = lows[1:] >= highs[:-1]
        regions = zip(lows[np.append(True, apart)], highs[np.append(apart, True)])
        reached = np.array([first_flag[low:high].min() for low, high in regions])

        hits = found + gained
        recall = (
            (hits / (anomalous + gained / 2)).clip(max=1) * by_threshold(reached) / len(reached)
        )
        precisions.append(np.diff(recall, prepend=0) @ (hits / flagged))
    return float(np.mean(precisions))
