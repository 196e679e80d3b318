"""The error of filling in hidden values."""

from torch import Tensor


def masked_error(predicted: Tensor, truth: Tensor, hidden: Tensor) -> Tensor:
    """The mean squared error over the hidden values of (series, time, channels) that are known."""
    scored = hidden & ~truth.isnan()
    return ((predicted - truth.nan_to_num()).square() * scored).sum() / scored.sum().clamp(min=1)
