"""SimCLR (Chen et al., ICML 2020): two views of a series are closer than any other two."""

from dataclasses import dataclass

from torch import Tensor

from . import Batch, Method, mlp, nt_xent


class SimCLR(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "crop+scale+jitter"
        temperature: float = 0.2

    family = "contrastive"

    def build(self) -> None:
        # Max-pooled features start almost parallel; without normalisation they often stay so.
        self.projector = mlp(self.encoder.width, 512, 128, batch_norm=True)

    def loss(self, batch: Batch) -> Tensor:
        first, second = self.encoder.pooled(self.view(batch), self.view(batch))
        return nt_xent(self.projector(first), self.projector(second), self.config.temperature)
