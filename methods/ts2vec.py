"""TS2Vec (Yue et al., AAAI 2022): a timestamp keeps its meaning in two overlapping contexts."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from . import Batch, Method, Recipe, Shape
from .augmentations.temporal import overlapping_crops
from .losses.hierarchical import hierarchical_loss


def published_steps(shape: Shape) -> int:
    return 200 if shape.series * shape.length * shape.channels <= 100_000 else 600


class TS2Vec(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-3
        augment: str = "mask"
        instance: bool = True
        temporal: bool = True
        hierarchy: bool = True
        temporal_unit: int = 0

        def __post_init__(self) -> None:
            if not (self.instance or self.temporal):
                raise ValueError("with both instance and temporal off there is no loss")

    family = "contrastive"
    paper_tasks = Method.tasks

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        settings = {"lr": 1e-3, "batch": 8, "augment": "mask"}
        return Recipe(published_steps(shape), settings, window=3000, piece=3000, centre=True)

    def loss(self, batch: Batch) -> Tensor:
        return self.contrast(batch)

    def contrast(self, batch: Batch, **soft_targets: Any) -> Tensor:
        config = self.config
        crops = overlapping_crops(batch, shortest=2 ** (config.temporal_unit + 1))
        first, second = self.view(crops.first), self.view(crops.second)
        share = 1 / (config.instance + config.temporal)
        return hierarchical_loss(
            self.encoder.overlap(first, second, crops.lead, crops.length),
            instance=share * config.instance,
            temporal=share * config.temporal,
            hierarchy=config.hierarchy,
            temporal_unit=config.temporal_unit,
            **soft_targets,
        )
