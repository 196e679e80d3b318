"""Masked reconstruction (Zerveas et al., KDD 2021): fill in hidden stretches, with no contrast."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from . import Batch, Method
from .losses.reconstruction import masked_error


def stretches(values: Tensor, rate: float, span: float) -> Tensor:
    """(series, time, 1): true for about `rate` of the steps, in runs of mean length `span`."""
    shape, device = values.shape[:2], values.device
    # A two-state Markov chain, drawn at once: each step keeps its state or takes a fresh one.
    fresh = torch.rand(shape, device=device) < 1 / (span * (1 - rate))
    latest = (fresh * torch.arange(shape[1], device=device)).cummax(1).values
    return (torch.rand(shape, device=device) < rate).gather(1, latest)[..., None]


class MaskedReconstruction(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-3
        augment: str = "mask"
        rate: float = 0.15
        span: float = 3.0

        def __post_init__(self) -> None:
            if not (0 < self.rate < 1 and self.span * (1 - self.rate) >= 1):
                raise ValueError("rate must lie between 0 and 1, and span be at least 1/(1-rate)")

    family = "non-contrastive"

    def build(self) -> None:
        self.decoder = nn.Linear(self.encoder.width, self.shape.channels)

    def loss(self, batch: Batch) -> Tensor:
        hidden = stretches(batch.values, self.config.rate, self.config.span)
        seen = self.view(batch.with_values(batch.values.masked_fill(hidden, torch.nan)))
        if seen.length != batch.length:
            raise ValueError("reconstruction needs every step in place; leave out `crop`")
        return masked_error(self.decoder(self.encoder(seen)), batch.values, hidden)
