"""CoST (Woo et al., ICLR 2022): trend is contrasted in time, and season in frequency."""

from dataclasses import dataclass

import torch
from torch import Tensor

from . import Batch, Method, Recipe, Series, Shape, augment, follow, frozen_copy, mlp
from .core.series import at_steps
from .encoders.dilated import Dilated
from .encoders.trend_season import Season, Trend
from .losses.queue import KeyQueue
from .losses.seasonal import seasonal_loss
from .ts2vec import published_steps


class CoST(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-4
        augment: str = "none"
        chance_augment: str = "scale@0.5+shift@0.5+jitter@0.5"
        """Each stage reaches half of the series."""
        seasonal_weight: float = 0.0005
        temperature: float = 0.07
        queue: int = 256
        momentum: float = 0.99
        fresh_keys: bool = True
        """Earlier keys come from other timestamps, so position alone would tell them apart."""
        branches: bool = False
        """Probes read trend and season at the last step, in place of the encoder."""

    family = "contrastive"
    paper_tasks = ("forecasting",)

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        training = {"lr": 1e-3, "weight_decay": 1e-4, "batch": 128, "augment": "none"}
        return Recipe(
            steps=published_steps(shape),
            settings={**training, "momentum": 0.999, "fresh_keys": False, "branches": True},
            optimizer="sgd",
            cosine_decay=True,
            average_weights=False,
            window=201,
            piece=201,
            encoder=lambda shape: Dilated(shape.channels, dropout=0),
        )

    def build(self) -> None:
        width, half = self.encoder.width, self.encoder.width // 2
        self.trend = Trend(width, half, self.shape.length)
        self.season = Season(width, half, self.shape.length)
        self.projector = mlp(half, half, half)
        self.key_encoder = frozen_copy(self.encoder)
        self.key_trend = frozen_copy(self.trend)
        self.key_projector = frozen_copy(self.projector)
        self.queue = KeyQueue(
            min(self.config.queue, self.shape.series), half, self.config.fresh_keys
        )

    def loss(self, batch: Batch) -> Tensor:
        config = self.config
        views = [self.view(augment(batch, config.chance_augment, chance=0.5)) for _ in range(2)]
        steps = self.encoder(Series.join(*views))
        times = (torch.rand(()) * views[0].lengths.minimum(views[1].lengths)).long()
        queries = self.projector(self.trend(steps[: len(batch)], times))
        keys = self.key_projector(self.key_trend(self.key_encoder(views[1]), times))
        trend = self.queue(queries, keys, batch.indices, config.temperature)
        return trend + config.seasonal_weight * seasonal_loss(*self.season(steps).chunk(2))

    def after_step(self, progress: float) -> None:
        follow(self.key_encoder, self.encoder, self.config.momentum)
        follow(self.key_trend, self.trend, self.config.momentum)
        follow(self.key_projector, self.projector, self.config.momentum)

    @property
    def reads_encoder(self) -> bool:
        return not self.config.branches

    def represent(self, series: Series) -> Tensor:
        if self.reads_encoder:
            return super().represent(series)
        size = self.shape.length
        recent = series.cut((series.lengths - size).clamp(min=0), size)
        steps, last = self.encoder(recent), recent.lengths - 1
        return torch.cat([self.trend(steps, last), at_steps(self.season(steps), last)], 1)
