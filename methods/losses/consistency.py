"""TF-C's time-frequency consistency."""

from collections.abc import Sequence

from torch import Tensor

from .pair import nt_xent


def consistency_loss(
    time: Sequence[Tensor], frequency: Sequence[Tensor], temperature: float, margin: float
) -> Tensor:
    """The original pair should be closer than any pair with an augmented view.

    Each domain gives its original projection and then its augmented one.
    """
    original, *others = (nt_xent(t, f, temperature) for t in time for f in frequency)
    return len(others) * (margin + original) - sum(others)
