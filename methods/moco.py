"""MoCo v2 (Chen et al., 2020): a query finds its key among those that a slow copy made earlier."""

from dataclasses import dataclass

from torch import Tensor, nn

from . import Batch, Method, cosine_ramp, follow, frozen_copy, mlp
from .losses.queue import KeyQueue


class MoCo(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "crop+scale+jitter+mask"
        temperature: float = 0.2
        queue: int = 256
        momentum: float = 0.99
        final_momentum: float = 0.999

    family = "contrastive"

    def build(self) -> None:
        # Normalised for the same reason as SimCLR's.
        self.projector = mlp(self.encoder.width, 512, 128, batch_norm=True)
        self.key_encoder = frozen_copy(self.encoder)
        self.key_projector = frozen_copy(self.projector)
        size = min(self.config.queue, self.shape.series)
        self.queues = nn.ModuleList(KeyQueue(size, 128) for _ in range(2))

    def loss(self, batch: Batch) -> Tensor:
        views = self.view(batch), self.view(batch)
        queries = map(self.projector, self.encoder.pooled(*views))
        keys = map(self.key_projector, reversed(self.key_encoder.pooled(*views)))
        forth, back = (
            queue(query, key, batch.indices, self.config.temperature)
            for queue, query, key in zip(self.queues, queries, keys)
        )
        return (forth + back) / 2

    def after_step(self, progress: float) -> None:
        momentum = cosine_ramp(self.config.momentum, self.config.final_momentum, progress)
        follow(self.key_encoder, self.encoder, momentum)
        follow(self.key_projector, self.projector, momentum)
