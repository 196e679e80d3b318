"""Coarse latents, for the methods that run a sequence model over an encoder's outputs."""

from ..encoders.base import Encoder
from .kernels import max_pool
from .series import Series


def coarse_latents(encoder: Encoder, series: Series) -> Series:
    """The encoder's outputs at one per 8 steps, or more often where that leaves under 16.

    The papers' encoders have such a stride. Blocks do not overlap, so causality is kept. Past a
    series' end the latents are zero.
    """
    steps, lengths = encoder(series), encoder.output_lengths(series.lengths)
    block = max(1, min(8 // encoder.stride, steps.shape[1] // 16))
    latents = max_pool(steps, block)
    return Series(latents, (lengths // block).clamp(min=1))


def standardised(latents: Series) -> Series:
    """Batch normalisation over the steps that lie inside their series."""
    inside, count = latents.inside[..., None], int(latents.lengths.sum())
    centred = (latents.values - (latents.values * inside).sum((0, 1)) / count) * inside
    return Series(centred * (centred.square().sum((0, 1)) / count + 1e-5).rsqrt(), latents.lengths)
