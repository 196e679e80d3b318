"""SimSiam (Chen and He, CVPR 2021): predict the other view's projection, held constant."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn.functional import cosine_similarity

from . import Batch, Method, mlp
from .core.predictor import quick_predictor


class SimSiam(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "crop+scale+jitter"
        stop_gradient: bool = True

    family = "non-contrastive"

    def build(self) -> None:
        self.projector = nn.Sequential(
            mlp(self.encoder.width, 512, 512, 512, batch_norm=True, last_bias=False),
            nn.BatchNorm1d(512, affine=False),
        )
        self.predictor = quick_predictor(512, 128, 512)

    def loss(self, batch: Batch) -> Tensor:
        views = self.view(batch), self.view(batch)
        first, second = map(self.projector, self.encoder.pooled(*views))
        return -(self.agreement(first, second) + self.agreement(second, first)) / 2

    def agreement(self, source: Tensor, target: Tensor) -> Tensor:
        target = target.detach() if self.config.stop_gradient else target
        return cosine_similarity(self.predictor(source), target).mean()
