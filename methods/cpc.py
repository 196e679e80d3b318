"""CPC (van den Oord et al., 2018): a summary of the past picks the future out of a crowd."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from . import Batch, Method
from .core.latents import coarse_latents
from .core.series import at_steps, random_below, send
from .losses.predictive import cpc_loss


class CPC(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-4
        augment: str = "mask"
        steps_ahead: int = 12

    family = "contrastive"
    causal = True
    note = "causal encoder"

    def build(self) -> None:
        width = self.encoder.width
        self.summariser = nn.GRU(width, 160, batch_first=True)
        self.predictors = nn.Linear(160, self.config.steps_ahead * width, bias=False)

    def loss(self, batch: Batch) -> Tensor:
        latents = coarse_latents(self.encoder, self.view(batch))
        ahead = self.shape.prediction_steps(self.config.steps_ahead, latents.length)
        now, lengths = random_below(latents.lengths - ahead), latents.lengths
        summaries, _ = self.summariser(latents.values[:, : int(now.max()) + 1])
        contexts = at_steps(summaries, now)
        predictions = self.predictors(contexts).unflatten(1, (self.config.steps_ahead, -1))

        # Every latent of the batch is a candidate: other series, and other times of this one.
        futures = now[:, None] + torch.arange(1, ahead + 1)
        targets = (lengths.cumsum(0) - lengths)[:, None] + futures
        valid = futures < lengths[:, None]
        rows = (torch.arange(latents.length) < lengths[:, None]).flatten().nonzero()[:, 0]
        return cpc_loss(
            predictions[:, :ahead],
            latents.values.flatten(0, 1).index_select(0, send(rows, batch.device)),
            send(targets, batch.device),
            send(valid, batch.device),
        )
