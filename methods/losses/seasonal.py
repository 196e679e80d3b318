"""CoST's contrast of amplitudes and phases."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .pair import dot_loss


def _polar(steps: Tensor) -> tuple[Tensor, Tensor]:
    spectrum = torch.fft.rfft(F.normalize(steps, dim=2), dim=1).transpose(0, 1)
    # The offset keeps the gradients finite at a zero coefficient.
    real, imaginary = spectrum.real + 1e-6, spectrum.imag
    return torch.hypot(real, imaginary + 1e-6), torch.atan2(imaginary, real)


def seasonal_loss(first: Tensor, second: Tensor) -> Tensor:
    """The mean of the two terms for (series, time, feature) views."""
    amplitude, phase = (dot_loss(a, b) for a, b in zip(_polar(first), _polar(second)))
    return (amplitude + phase) / 2
