"""The training set and its order of batches, which depend on the seed and never on the method."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..methods import Batch, Recipe, Series
from .errors import UsageError
from .seeding import stream_seed


def _pieces(series: Series, piece: int) -> Series:
    counts = (series.lengths // piece).clamp(min=1)
    source = torch.repeat_interleave(counts)
    number = torch.arange(len(source)) - (counts.cumsum(0) - counts)[source]
    size, longer = (series.lengths // counts)[source], (series.lengths % counts)[source]
    return series.cut(number * size + number.minimum(longer), size + (number < longer), source)


def _centred(series: Series) -> Series:
    observed = (~series.values.isnan().all(2)).long()
    before, after = observed.argmax(1), observed.flip(1).argmax(1)
    steps = torch.arange(series.length) - ((before + after) // 2 - before)[:, None]
    return Series.whole(series.values.take_along_dim(steps[..., None] % series.length, 1))


def training_set(values: np.ndarray, recipe: Recipe) -> tuple[Series, Tensor]:
    """The series to train on, and their rows among the pieces before empty ones were dropped."""
    series = Series.padded(torch.from_numpy(values))
    if recipe.piece and series.length >= 2 * recipe.piece:
        series = _pieces(series, recipe.piece)
    rows = (~series.values.isnan()).flatten(1).any(1).nonzero()[:, 0]
    if not len(rows):
        raise UsageError("the training series hold no values")
    series = series.take(rows)
    return (_centred(series) if recipe.centre else series), rows


def batches(series: Series, size: int, recipe: Recipe, seed: int) -> Iterator[Batch]:
    """Endless batches, reshuffled each epoch, with an incomplete last one dropped."""
    order = np.random.default_rng(stream_seed(seed, "order"))

    def draw(count: int) -> Series:
        return series.take(torch.randint(len(series), (count,))).random_cut(recipe.window)

    while True:
        shuffled = torch.from_numpy(order.permutation(len(series)))
        for indices in shuffled[: len(series) // size * size].view(-1, size):
            room = (series.lengths[indices] - recipe.window).clamp(min=0) + 1
            places = torch.from_numpy(order.random(1 if recipe.centre else size))
            windows = series.cut((places * room).long(), recipe.window, indices)
            yield Batch(windows.values, windows.lengths, indices, draw)
