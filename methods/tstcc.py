"""TS-TCC (Eldele et al., IJCAI 2021): each view's past predicts the other view's future."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import Batch, Method, Recipe, Series, Shape, augment, mlp, nt_xent
from .core.latents import coarse_latents, standardised
from .core.series import at_steps, send
from .encoders.strided import Strided
from .losses.predictive import temporal_contrast

CONTEXT = 100


class TSTCC(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        augment: str = "none"
        weak_augment: str = "scale+jitter"
        strong_augment: str = "permute@8+jitter@0.3"
        steps_ahead: int = 6
        temperature: float = 0.2
        context_weight: float = 0.7
        standardise: bool = True
        """As the paper's encoder does. Without it latents start parallel, and nothing is learnt."""

    family = "contrastive"
    paper_tasks = ("classification",)

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        batch = 128 if shape.channels == 1 else 8
        views = {
            "augment": "none",
            "weak_augment": "gain",
            "strong_augment": "permute@8+jitter@0.8",
        }
        return Recipe(
            steps=40 * max(1, shape.series // batch),
            settings={
                "lr": 3e-4,
                "weight_decay": 3e-4,
                "batch": batch,
                "standardise": False,
                **views,
            },
            optimizer="adam",
            betas=(0.9, 0.99),
            average_weights=False,
            window=3000,
            encoder=lambda shape: Strided(shape.channels, 320),
        )

    def build(self) -> None:
        self.embed = nn.Linear(self.encoder.width, CONTEXT)
        self.token = nn.Parameter(torch.randn(1, 1, CONTEXT))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(CONTEXT, 4, 64, batch_first=True, norm_first=True)
            for _ in range(4)
        )
        self.predictors = nn.Linear(CONTEXT, self.config.steps_ahead * self.encoder.width)
        self.projector = mlp(CONTEXT, 64, 32, batch_norm=True)

    def loss(self, batch: Batch) -> Tensor:
        config = self.config
        weak, strong = (
            coarse_latents(self.encoder, self.view(augment(batch, recipe)))
            for recipe in (config.weak_augment, config.strong_augment)
        )
        if config.standardise:
            weak, strong = standardised(weak), standardised(strong)
        forth, weak_context = self.predict(weak, strong)
        back, strong_context = self.predict(strong, weak)
        contexts = self.projector(weak_context), self.projector(strong_context)
        return forth + back + config.context_weight * nt_xent(*contexts, config.temperature)

    def predict(self, source: Series, target: Series) -> tuple[Tensor, Tensor]:
        """The loss of predicting `target` from the past of `source`, and that past's summary."""
        ahead = self.shape.prediction_steps(
            self.config.steps_ahead, min(source.length, target.length)
        )
        lengths = source.lengths.minimum(target.lengths)
        seen = (torch.rand(()) * (lengths - ahead).clamp(min=0)).long() + 1
        past = self.embed(F.normalize(source.values[:, : int(seen.max())], dim=2))
        tokens = torch.cat([self.token.expand(len(past), 1, -1), past], 1)
        unseen = send(torch.arange(tokens.shape[1]) > seen[:, None], past.device)
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=unseen)
        context = tokens[:, 0]
        predictions = self.predictors(context).unflatten(1, (self.config.steps_ahead, -1))
        steps = (seen[:, None] + torch.arange(ahead)).minimum(lengths[:, None] - 1)
        futures = at_steps(target.values, steps)
        return temporal_contrast(predictions[:, :ahead], F.normalize(futures, dim=2)), context
