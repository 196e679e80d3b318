"""Dynamic time warping between all pairs of a batch."""

import numpy as np
import torch
from torch import Tensor

from .flops import nominal
from .series import Series

_CELLS_AT_ONCE = 1 << 25


def _warp(costs: np.ndarray, last_rows: np.ndarray, last_columns: np.ndarray) -> np.ndarray:
    """Cheapest paths through (pair, time, time) costs, one anti-diagonal of all pairs at a time."""
    pairs, length, _ = costs.shape
    mirrored = costs[:, :, ::-1]
    # Slot i + 1 of a diagonal holds row i, and slot 0 the border before the first row.
    older, old, new = np.full((3, pairs, length + 1), np.inf, costs.dtype)
    older[:, 0] = 0
    ends, totals = last_rows + last_columns, np.empty(pairs, costs.dtype)
    for diagonal in range(ends.max() + 1):
        low, high = max(0, diagonal - length + 1), min(diagonal, length - 1) + 1
        best = np.minimum(
            np.minimum(old[:, low:high], old[:, low + 1 : high + 1]), older[:, low:high]
        )
        np.add(best, mirrored.diagonal(length - 1 - diagonal, 1, 2), out=new[:, low + 1 : high + 1])
        older[:, 0] = np.inf
        done = np.flatnonzero(ends == diagonal)
        totals[done] = new[done, last_rows[done] + 1]
        older, old, new = old, new, older
    return totals


@nominal(lambda series: 0)
def dtw_distances(series: Series) -> Tensor:
    """(series, series) roots of summed squared distances along the best path. Gaps count as 0."""
    values, last = series.values.nan_to_num(), (series.lengths - 1).numpy()
    squares = values.square().sum(2, keepdim=True)
    ones = torch.ones_like(squares)
    # One product of these gives |a|² + |b|² - 2ab.
    left, right = torch.cat([-2 * values, squares, ones], 2), torch.cat([values, ones, squares], 2)
    distances = values.new_zeros(len(series), len(series))
    at_once = max(1, _CELLS_AT_ONCE // (series.length * max(series.length, left.shape[2])))
    for first, second in torch.triu_indices(len(series), len(series), 1).split(at_once, 1):
        costs = (left[first] @ right[second].mT).cpu().numpy()
        totals = _warp(costs, last[first.numpy()], last[second.numpy()])
        distances[first, second] = torch.from_numpy(totals).clamp(min=0).sqrt().to(series.device)
    return distances + distances.T
