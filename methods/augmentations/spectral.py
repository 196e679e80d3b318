"""TF-C's changes to the spectrum, returned in the time domain so that any method can use them."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..core.series import Series


def _change_bins(series: Series, rate: float, change: Callable[[Tensor], Tensor]) -> Series:
    spectrum = torch.fft.rfft(series.values.nan_to_num(), dim=1)
    chosen = torch.rand(spectrum.shape, device=series.device) < rate
    chosen[:, 0] = False  # The mean is a level, not a frequency.
    values = torch.fft.irfft(torch.where(chosen, change(spectrum), spectrum), series.length, dim=1)
    return Series(values.masked_fill(series.values.isnan(), torch.nan), series.lengths)


def freq_remove(series: Series, rate: float = 0.1) -> Series:
    return _change_bins(series, rate, torch.zeros_like)


def freq_add(series: Series, rate: float = 0.1) -> Series:
    """Add waves of up to a tenth of the channel's largest amplitude."""

    def add(spectrum: Tensor) -> Tensor:
        size = spectrum.abs()
        amplitude = 0.1 * size.amax(1, keepdim=True) * torch.rand_like(size)
        return spectrum + torch.polar(amplitude, 2 * math.pi * torch.rand_like(size))

    return _change_bins(series, rate, add)
