"""T-Loss (Franceschi et al., NeurIPS 2019): a subseries is nearer its context than a stranger."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from . import Batch, Method, Recipe, Shape, mlp
from .core.series import random_between
from .encoders.causal_cnn import CausalCNN
from .losses.logistic import triplet_loss


class TLoss(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "mask"
        negatives: int = 10
        head: bool = True
        """The paper's encoder ends in a map after its maximum. Without one, the loss spends its
        steps on shrinking the large dot products of max-pooled features, and stays at chance."""

    family = "contrastive"
    paper_tasks = ("classification",)

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        training = {"lr": 1e-3, "weight_decay": 0.0, "batch": 10}
        return Recipe(
            steps=1500,
            settings={**training, "augment": "none", "head": False},
            optimizer="adam",
            average_weights=False,
            window=3000,
            encoder=lambda shape: CausalCNN(shape.channels),
        )

    def build(self) -> None:
        width = self.encoder.width
        self.projector = (
            mlp(width, 512, 128, batch_norm=True) if self.config.head else nn.Identity()
        )

    def loss(self, batch: Batch) -> Tensor:
        short = random_between(1, batch.length)
        long = random_between(short, batch.length)

        def scaled(steps: int, lengths: Tensor) -> Tensor:
            # On ragged data each series gives the same share of its own length.
            return torch.ceil(lengths * steps / batch.length).long()

        anchors = batch.random_cut(scaled(long, batch.lengths))
        positives = anchors.random_cut(scaled(short, batch.lengths))
        strangers = batch.draw(self.config.negatives * len(batch))
        negatives = strangers.random_cut(scaled(short, strangers.lengths))
        pooled = self.encoder.pooled(*map(self.view, (anchors, positives, negatives)))
        vectors = self.projector(torch.cat(pooled)).unflatten(0, (-1, len(batch)))
        return triplet_loss(vectors[0], vectors[1], vectors[2:])
