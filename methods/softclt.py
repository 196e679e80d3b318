"""SoftCLT (Lee et al., ICLR 2024): TS2Vec in which similar series and near steps partly match."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from . import Batch, Recipe, Series, Shape
from .core.dtw import dtw_distances
from .core.series import send
from .ts2vec import TS2Vec


def _to_unit_range(values: Tensor, dim: int) -> Tensor:
    low = values.nan_to_num(torch.inf).amin(dim, keepdim=True)
    high = values.nan_to_num(-torch.inf).amax(dim, keepdim=True)
    return (values - low) / (high - low).clamp(min=1e-12)


def series_distances(series: Series) -> Tensor:
    """DTW between min-max scaled series, min-max scaled in turn over the pairs of distinct ones."""
    distances = dtw_distances(Series(_to_unit_range(series.values, 1), series.lengths))
    scaled = _to_unit_range(distances.fill_diagonal_(torch.nan).flatten(), 0)
    return scaled.view_as(distances).fill_diagonal_(0)


class SoftCLT(TS2Vec):
    @dataclass(frozen=True)
    class Config(TS2Vec.Config):
        lr: float = 3e-4
        augment: str = "mask"
        instance_sharpness: float = 5.0
        temporal_sharpness: float = 1.0
        """At zero, either term has TS2Vec's hard targets."""
        alpha: float = 0.5
        all_pairs: bool = False

    paper_tasks = ("classification", "anomaly")

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        recipe = super().paper(shape)
        changes: dict[str, float] = {"all_pairs": True}
        if shape.task == "anomaly":
            changes = {"instance": False, "temporal_sharpness": 8.0, "batch": 64}
        return replace(recipe, settings={**recipe.settings, **changes})

    def prepare(self, unlabelled: Series) -> None:
        if self.config.all_pairs:
            self.distances = series_distances(unlabelled)

    def loss(self, batch: Batch) -> Tensor:
        config = self.config
        soft_series = config.instance and config.instance_sharpness
        return self.contrast(
            batch,
            series_weights=self.series_weights(batch) if soft_series else None,
            step_weights=self.step_weights if config.temporal_sharpness else None,
        )

    def series_weights(self, batch: Batch) -> Tensor:
        config = self.config
        if config.all_pairs:
            rows = send(batch.indices, batch.device)
            distances = self.distances[rows][:, rows]
        else:
            distances = series_distances(batch)
        soft = 2 * config.alpha * torch.sigmoid(-config.instance_sharpness * distances)
        return soft + (1 - config.alpha) * torch.eye(len(batch), device=batch.device)

    def step_weights(self, level: int, length: int) -> Tensor:
        steps = torch.arange(length, device=next(self.parameters()).device)
        gaps = (steps[:, None] - steps).abs()
        weights = 2 * torch.sigmoid(-self.config.temporal_sharpness * 2**level * gaps)
        return weights.masked_fill(weights < 1e-6, 0)
