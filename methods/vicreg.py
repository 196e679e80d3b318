"""VICReg (Bardes et al., ICLR 2022): views agree, while features vary and stay uncorrelated."""

from dataclasses import dataclass

from torch import Tensor

from . import Batch, Method, mlp
from .losses.redundancy import vicreg_loss


class VICReg(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "crop+scale+jitter"
        invariance: float = 25.0
        variance: float = 25.0
        covariance: float = 1.0

    family = "non-contrastive"

    def build(self) -> None:
        # No term depends on the features' means, so a bias would get no gradient.
        self.projector = mlp(self.encoder.width, 512, 512, 128, batch_norm=True, last_bias=False)

    def loss(self, batch: Batch) -> Tensor:
        config = self.config
        first, second = map(self.projector, self.encoder.pooled(self.view(batch), self.view(batch)))
        return vicreg_loss(first, second, config.invariance, config.variance, config.covariance)
