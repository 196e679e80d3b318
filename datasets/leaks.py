"""Finding a set's test data in other data that is about to train."""

import numpy as np

from .tasks import Anomaly, Classification, Dataset, Forecasting

# As a share of a channel's deviation: what saving with fewer digits may do to a copy.
_ROUNDING = 2e-3
_RUN = 16


def copies_of(test: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of `others` hold a test series, perhaps rounded, or with a label at either end."""
    from scipy.spatial import KDTree

    found, (_, length, channels) = np.zeros(len(others), bool), test.shape
    if others.shape[2] != channels:
        return found
    scale = np.nan_to_num(np.ma.masked_invalid(test).std((0, 1)).filled(0)) + 1e-300

    def flat(values: np.ndarray) -> np.ndarray:
        padding = (0, 0), (0, max(0, length - values.shape[1])), (0, 0)
        return np.pad(np.nan_to_num(values[:, :length]) / scale, padding).reshape(len(values), -1)

    known = flat(test)
    sketch = np.random.default_rng(0).standard_normal((known.shape[1], 6))
    tree = KDTree(known @ sketch)
    for candidates in (flat(others), flat(others[:, 1:])):
        nearest = known[tree.query(candidates @ sketch)[1]]
        found |= np.abs(candidates - nearest).max(1) <= _ROUNDING
    return found


def _runs(data: Forecasting | Anomaly, tested: bool) -> np.ndarray:
    """A number for each stretch of one channel that varies too much to recur by chance."""
    if isinstance(data, Forecasting):
        parts = [data.values[data.validation_end :] if tested else data.values[: data.train_end]]
    else:
        parts = [s.rows[s.train_end :] if tested else s.rows[: s.train_end] for s in data.series]
    weights, found = np.random.default_rng(0).integers(2**26, size=_RUN), [np.array([], int)]
    for channel in (channel for part in parts if len(part) >= _RUN for channel in part.T):
        bits = np.nan_to_num(channel).astype(np.float32).view(np.int32).astype(np.int64)
        ordered = np.sort(np.lib.stride_tricks.sliding_window_view(bits, _RUN))
        varied = (np.diff(ordered) > 0).sum(1) >= _RUN * 3 // 4
        found.append(np.convolve(bits, weights, "valid")[varied])
    return np.concatenate(found)


def leak(origin: Dataset, target: Dataset) -> str:
    """What the origin's training split holds of the target's test split, or nothing."""
    if isinstance(origin, Classification) and isinstance(target, Classification):
        count, units = copies_of(target.test, origin.train).sum(), "series"
    elif isinstance(origin, Classification) or isinstance(target, Classification):
        return ""
    else:
        count, units = np.isin(_runs(origin, False), _runs(target, True)).sum(), "stretches"
    return f"{count} training {units} of {origin.name} are test {units} of {target.name}" * bool(
        count
    )
