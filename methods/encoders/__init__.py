"""The backbones that `--backbone` chooses from. Each has a causal form with the same weights."""

from collections.abc import Callable

from .base import Encoder
from .dilated import Dilated
from .from_tsai import fcn, inception

BACKBONES: dict[str, Callable[[int, bool], Encoder]] = {
    "dilated": Dilated,
    "causal": lambda channels, _causal: Dilated(channels, causal=True),
    "inception": inception,
    "fcn": fcn,
}
NEEDS_TSAI = ("inception", "fcn")
