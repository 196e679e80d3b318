"""Augmentations by name: `a+b` is both, `a/b` one of them for each series, `a@0.3` a strength."""

import difflib
import functools
import math
from collections.abc import Callable

import torch

from ..core.series import Series
from .spectral import freq_add, freq_remove
from .temporal import crop, mask, permute, warp
from .values import gain, jitter, scale, shift

Augmentation = Callable[[Series], Series]

# Each with the lowest and highest strength that means something.
AUGMENTATIONS: dict[str, tuple[Callable[..., Series], float, float]] = {
    "crop": (crop, 0, 1),
    "mask": (mask, 0, 1),
    "jitter": (jitter, 0, math.inf),
    "scale": (scale, 0, math.inf),
    "shift": (shift, 0, math.inf),
    "gain": (gain, 0, math.inf),
    "warp": (warp, 0, math.inf),
    "permute": (permute, 2, 1000),
    "freq_add": (freq_add, 0, 1),
    "freq_remove": (freq_remove, 0, 1),
}


def _named(text: str) -> Augmentation:
    name, _, strength = text.strip().partition("@")
    if name not in AUGMENTATIONS:
        close = difflib.get_close_matches(name, AUGMENTATIONS, 1)
        hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(AUGMENTATIONS)}"
        raise ValueError(f"unknown augmentation '{name}': {hint}")
    function, lowest, highest = AUGMENTATIONS[name]
    if not strength:
        return function
    if not lowest <= float(strength) <= highest:
        raise ValueError(f"the strength in '{text}' must lie between {lowest} and {highest}")
    return lambda series: function(series, float(strength))


@functools.cache
def parse(recipe: str) -> list[list[Augmentation]]:
    """The stages of a recipe, each a list of alternatives."""
    stages = [stage for stage in recipe.split("+") if stage != "none"]
    return [[_named(text) for text in stage.split("/")] for stage in stages]


def augment(series: Series, recipe: str, chance: float = 1.0) -> Series:
    """Apply a recipe, each of whose stages reaches a series with probability `chance`."""
    for alternatives in parse(recipe):
        results = [alternative(series) for alternative in alternatives]
        if len(results) == 1 and chance == 1:
            series = results[0]
            continue
        count = len(series)
        chosen = torch.randint(1, len(results) + 1, (count,)) * (torch.rand(count) < chance)
        series = Series.join(series, *results).take(chosen * count + torch.arange(count))
    return series
