"""CoST's two branches, which sit on an encoder's (series, time, feature) outputs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.series import send


class Trend(nn.Module):
    """The mean of causal convolutions with kernels 1, 2, 4, ..., 128, at one timestamp a series."""

    def __init__(self, inputs: int, outputs: int, length: int) -> None:
        super().__init__()
        self.kernels = [2**k for k in range(8) if 2**k <= length]
        self.experts = nn.ModuleList(nn.Linear(size * inputs, outputs) for size in self.kernels)

    def forward(self, steps: Tensor, times: Tensor) -> Tensor:
        back = send(times[:, None] - torch.arange(self.kernels[-1]), steps.device)
        series = torch.arange(len(steps), device=steps.device)[:, None]
        recent = steps[series, back.clamp(min=0)] * (back >= 0)[..., None]
        pairs = zip(self.kernels, self.experts)
        return torch.stack([expert(recent[:, :size].flatten(1)) for size, expert in pairs]).mean(0)


class Season(nn.Module):
    """A complex affine map for each frequency of a series of one fixed length."""

    def __init__(self, inputs: int, outputs: int, length: int) -> None:
        super().__init__()
        self.length = length
        frequencies, bound = length // 2 + 1, (inputs * outputs) ** -0.5
        # Real and imaginary parts side by side: fused optimisers take no complex weights.
        self.weight = nn.Parameter(
            torch.empty(frequencies, inputs, 2 * outputs).uniform_(-bound, bound)
        )
        self.bias = nn.Parameter(torch.empty(frequencies, 1, 2 * outputs).uniform_(-bound, bound))

    def forward(self, steps: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(steps, self.length, dim=1).transpose(0, 1)
        parts = torch.cat([spectrum.real, spectrum.imag], 1) @ self.weight
        of_real, of_imaginary = parts.chunk(2, 1)
        mapped = torch.complex(*(of_real + self.bias).chunk(2, 2))
        mapped = mapped + 1j * torch.complex(*of_imaginary.chunk(2, 2))
        return F.dropout(
            torch.fft.irfft(mapped, self.length, dim=0).transpose(0, 1), 0.1, self.training
        )
