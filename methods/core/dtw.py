"""Dynamic time warping between all pairs of a batch."""

import torch
from torch import Tensor

from .flops import nominal
from .series import Series, send

_CELLS_AT_ONCE = 1 << 25


def _warp(mirrored: Tensor, last_rows: Tensor, last_columns: Tensor) -> Tensor:
    """Cheapest paths through (pair, time, reversed time) costs, an anti-diagonal at a time."""
    pairs, length, _ = mirrored.shape
    # Slot i + 1 of a diagonal holds row i, and slot 0 the border before the first row.
    older, old, new = mirrored.new_full((3, length + 1, pairs), torch.inf)
    older[0].zero_()
    ends, totals = last_rows + last_columns, mirrored.new_zeros(pairs)
    endings, costs = set(ends.tolist()), mirrored.permute(1, 2, 0)
    ends, slots = send(ends, mirrored.device), send(last_rows[None] + 1, mirrored.device)
    for diagonal in range(max(endings) + 1):
        low, high = max(0, diagonal - length + 1), min(diagonal, length - 1) + 1
        best = old[low:high].minimum(old[low + 1 : high + 1]).minimum(older[low:high])
        torch.add(best, costs.diagonal(length - 1 - diagonal).T, out=new[low + 1 : high + 1])
        if not diagonal:
            older[0].fill_(torch.inf)
        if diagonal in endings:
            totals = torch.where(ends == diagonal, new.gather(0, slots)[0], totals)
        older, old, new = old, new, older
    return totals


@nominal(lambda series: 0)
def dtw_distances(series: Series) -> Tensor:
    """(series, series) roots of summed squared distances along the best path. Gaps count as 0."""
    values, last = series.values.nan_to_num(), series.lengths - 1
    squares = values.square().sum(2, keepdim=True)
    ones = torch.ones_like(squares)
    # One product of these gives |a|² + |b|² - 2ab.
    left = torch.cat([-2 * values, squares, ones], 2)
    right = torch.cat([values, ones, squares], 2).flip(1)
    distances = values.new_zeros(len(series), len(series))
    at_once = max(1, _CELLS_AT_ONCE // (series.length * max(series.length, left.shape[2])))
    for pairs in torch.triu_indices(len(series), len(series), 1).split(at_once, 1):
        first, second = send(pairs, series.device)
        totals = _warp(left[first] @ right[second].mT, *last[pairs])
        distances[first, second] = totals.clamp(min=0).sqrt()
    return distances + distances.T
