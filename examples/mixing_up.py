"""Mixing-up (Wickstrøm et al., 2022): tell how much of each of two series a mixture holds."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F

from twinbench.methods import Batch, Method, mlp


class MixingUp(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        alpha: float = 1.0
        temperature: float = 0.5

    family = "contrastive"

    def build(self) -> None:
        self.projector = mlp(self.encoder.width, 128, 128, batch_norm=True)

    def loss(self, batch: Batch) -> torch.Tensor:
        alpha, count = self.config.alpha, len(batch)
        share = float(torch.distributions.Beta(alpha, alpha).sample())
        partners = batch.take(torch.randperm(count))
        mixed = batch.with_values(share * batch.values + (1 - share) * partners.values.nan_to_num())
        pooled = self.encoder.pooled(*map(self.view, (mixed, batch, partners)))
        mixture, first, second = (F.normalize(self.projector(view)) for view in pooled)
        odds = (mixture @ torch.cat([first, second]).T / self.config.temperature).log_softmax(1)
        return -(share * odds.diagonal() + (1 - share) * odds.diagonal(count)).mean()
