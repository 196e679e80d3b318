"""Barlow Twins (Zbontar et al., ICML 2021): the views' cross-correlation nears the identity."""

from dataclasses import dataclass

from torch import Tensor

from . import Batch, Method, mlp
from .losses.redundancy import barlow_loss


class BarlowTwins(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-4
        augment: str = "crop+scale+jitter+mask"
        off_diagonal: float = 0.0051

    family = "non-contrastive"

    def build(self) -> None:
        # The loss standardises each feature, which would cancel a bias.
        self.projector = mlp(self.encoder.width, 512, 512, 128, batch_norm=True, last_bias=False)

    def loss(self, batch: Batch) -> Tensor:
        first, second = self.encoder.pooled(self.view(batch), self.view(batch))
        return barlow_loss(self.projector(first), self.projector(second), self.config.off_diagonal)
