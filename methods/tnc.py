"""TNC (Tonekaboni et al., ICLR 2021): windows of one stationary stretch of time are alike."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from . import Batch, Method, Recipe, Series, Shape
from .core.series import random_below, send
from .core.stationarity import adf_p_values
from .losses.logistic import positive_unlabelled_loss


def neighbourhood_sizes(series: Series, centres: Tensor, widths: Tensor) -> Tensor:
    """The first of 1, 2 and 3 widths around each centre that is not stationary, or else 3."""
    reach = torch.tensor([[1], [2], [3]]) * widths
    starts = (centres - reach).clamp(min=0)
    source = torch.arange(len(series)).repeat(3)
    spans = series.cut(starts.flatten(), (centres + reach - starts).flatten(), source)
    p_values = adf_p_values(spans.values.mT.flatten(0, 1)).nan_to_num(0.01)
    stationary = p_values.view(3, len(series), -1).mean(2) < 0.01
    return 1 + stationary[:2].cumprod(0).sum(0)


class TNC(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-3
        augment: str = "mask"
        window: float = 0.1
        """A window's share of its series."""
        draws: int = 5
        unlabelled_weight: float = 0.05

    family = "contrastive"
    paper_tasks = ("classification",)

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        settings = {"lr": 1e-5, "weight_decay": 1e-4, "batch": 5, "draws": 10, "augment": "none"}
        steps = 150 * math.ceil(7 * shape.series / 5)  # 150 epochs of 7 anchors a series
        return Recipe(steps, settings, optimizer="adam", average_weights=False, window=3000)

    def build(self) -> None:
        width = self.encoder.width
        hidden, verdict = nn.Linear(2 * width, 4 * width), nn.Linear(4 * width, 1)
        nn.init.xavier_uniform_(hidden.weight)
        nn.init.xavier_uniform_(verdict.weight)
        self.discriminator = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(0.5), verdict)

    def centres(self, batch: Series, widths: Tensor) -> Tensor:
        """(1 + 2 * draws, series): an anchor, then its neighbours, then distant windows."""
        lengths, shape = batch.lengths, (self.config.draws, len(batch))
        margin = (2 * widths).minimum(lengths // 2)
        anchors = margin + random_below(lengths - 2 * margin)
        sizes = neighbourhood_sizes(batch, anchors, widths)
        anchors, widths, lengths = (send(one, batch.device) for one in (anchors, widths, lengths))
        spread = sizes * widths
        near = (anchors + spread * torch.randn(shape, device=batch.device)).long()
        late, half = 2 * anchors > lengths, widths // 2
        low = torch.where(late, half, (anchors + 5 * spread).minimum(lengths - widths - 1))
        high = torch.where(late, anchors - 5 * spread + 1, lengths - half)
        return torch.cat([anchors[None], near, low + random_below((high - low).expand(shape))])

    def loss(self, batch: Batch) -> Tensor:
        lengths = batch.lengths
        widths = (self.config.window * lengths).long().clamp(min=2).minimum(lengths)
        half, latest = send(widths // 2, batch.device), send(lengths - widths, batch.device)
        starts = (self.centres(batch, widths) - half).clamp(min=0).minimum(latest)
        source = torch.arange(len(batch)).repeat(len(starts))
        windows = batch.pieces(starts.flatten(), widths[source], source)
        encodings = self.encoder.pooled(self.view(windows))[0].unflatten(0, starts.shape)
        anchors, others = encodings[:1], encodings[1:]
        logits = self.discriminator(torch.cat([anchors.expand_as(others), others], 2))
        neighbours, distant = logits.chunk(2)
        return positive_unlabelled_loss(neighbours, distant, self.config.unlabelled_weight)
