"""TS2Vec's loss: instance and temporal contrast at every scale, with hard or soft targets."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..core.kernels import max_pool
from .pair import opposite_half, pair_loss


def _off_diagonal(weights: Tensor) -> Tensor:
    return weights.fill_diagonal_(0)


def hierarchical_loss(
    views: Tensor,
    *,
    instance: float = 0.5,
    temporal: float = 0.5,
    hierarchy: bool = True,
    temporal_unit: int = 0,
    series_weights: Tensor | None = None,
    step_weights: Callable[[int, int], Tensor] | None = None,
) -> Tensor:
    """The loss of (series, 2, time, feature), with the given share for each term.

    Soft targets come as weights between two series, and as `step_weights(level, length)` between
    two timestamps, whichever views they are in.
    """
    count, _, length, width = views.shape
    if series_weights is None:
        series_targets = torch.arange(2 * count) ^ 1
    else:
        series_targets = _off_diagonal(
            series_weights.repeat_interleave(2, 0).repeat_interleave(2, 1)
        )
    steps = views.flatten(0, 1)
    levels = length.bit_length() if hierarchy else 1
    # Starting from the views keeps the total differentiable when no term applies.
    total = 0 * views[0, 0, 0, 0] if length == 1 or count == 1 else views.new_zeros(())
    for level in range(levels):
        if level:
            steps, length = max_pool(steps, 2), length // 2
        if instance and count > 1:
            total = total + instance * pair_loss(steps.transpose(0, 1), series_targets)
        if temporal and length > 1 and level >= temporal_unit:
            if step_weights is None:
                step_targets = opposite_half(length)
            else:
                step_targets = _off_diagonal(step_weights(level, length).repeat(2, 2))
            total = total + temporal * pair_loss(steps.reshape(count, -1, width), step_targets)
    return total / levels
