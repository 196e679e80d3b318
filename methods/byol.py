"""BYOL (Grill et al., NeurIPS 2020): predict a slow copy's projection of the other view."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn.functional import cosine_similarity

from . import Batch, Method, cosine_ramp, follow, frozen_copy, mlp
from .core.predictor import quick_predictor


class BYOL(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "crop+scale+jitter"
        momentum: float = 0.99
        predictor: bool = True
        slow_target: bool = True
        """Off, the target is the online network itself, held constant."""

    family = "non-contrastive"

    def build(self) -> None:
        self.projector = nn.Sequential(
            mlp(self.encoder.width, 512, 128, batch_norm=True, last_bias=False),
            # As in SimSiam. Without it, projections of data with one strong factor fall on a line.
            nn.BatchNorm1d(128, affine=False),
        )
        self.predictor = quick_predictor(128, 512, 128) if self.config.predictor else nn.Identity()
        self.target_encoder = frozen_copy(self.encoder)
        self.target_projector = frozen_copy(self.projector)

    def loss(self, batch: Batch) -> Tensor:
        views = self.view(batch), self.view(batch)
        predictions = (self.predictor(self.projector(h)) for h in self.encoder.pooled(*views))
        targets = map(self.target_projector, reversed(self.target_encoder.pooled(*views)))
        forth, back = (2 - 2 * cosine_similarity(p, z).mean() for p, z in zip(predictions, targets))
        return forth + back

    def after_step(self, progress: float) -> None:
        momentum = cosine_ramp(self.config.momentum, 1, progress) * self.config.slow_target
        follow(self.target_encoder, self.encoder, momentum)
        follow(self.target_projector, self.projector, momentum)
