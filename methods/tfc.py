"""TF-C (Zhang et al., NeurIPS 2022): a series and its spectrum meet in one space."""

import copy
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from . import Batch, Method, Recipe, Series, Shape, augment, mlp, nt_xent
from .core.series import send
from .encoders.strided import Flattened
from .losses.consistency import consistency_loss


class TFC(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-4
        augment: str = "mask"
        time_augment: str = "jitter@0.3/scale/permute"
        frequency_augment: str = "freq_add/freq_remove"
        temperature: float = 0.2
        margin: float = 1.0
        consistency_weight: float = 0.8
        full_spectrum: bool = False
        """Two-sided and unnormalised, in place of one-sided at the scale of the series."""
        joint: bool = False
        """Probes read both projections side by side, in place of the time encoder."""

    family = "contrastive"
    note = "second encoder"
    paper_tasks = ("classification",)

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        training = {"lr": 3e-4, "weight_decay": 3e-4, "batch": 128, "augment": "none"}
        model = {"time_augment": "jitter@0.8/scale/permute", "full_spectrum": True, "joint": True}
        return Recipe(
            steps=40 * max(1, shape.series // 128),
            settings=training | model,
            optimizer="adam",
            betas=(0.9, 0.99),
            average_weights=False,
            window=3000,
            encoder=lambda shape: Flattened(shape.channels, shape.length),
        )

    def build(self) -> None:
        self.frequency_encoder = copy.deepcopy(self.encoder)
        self.time_projector = mlp(self.encoder.width, 256, 128, batch_norm=True)
        self.frequency_projector = mlp(self.encoder.width, 256, 128, batch_norm=True)

    def spectrum(self, series: Series) -> Series:
        """Amplitudes on the training window's frequency grid, averaged over a series' windows."""
        size = self.shape.length
        padded = F.pad(series.values.nan_to_num(), (0, 0, 0, -series.length % size))
        frames = padded.unflatten(1, (-1, size))
        if self.config.full_spectrum:
            amplitudes = torch.fft.fft(frames, dim=2).abs()
        else:
            amplitudes = torch.fft.rfft(frames, dim=2, norm="ortho").abs()
        counts = send(torch.ceil(series.lengths / size), series.device)
        return Series.whole(amplitudes.sum(1) / counts[:, None, None])

    def loss(self, batch: Batch) -> Tensor:
        config = self.config
        time = self.encoder.pooled(batch, self.view(augment(batch, config.time_augment)))
        frequency = self.frequency_encoder.pooled(
            self.spectrum(batch), self.spectrum(augment(batch, config.frequency_augment))
        )
        within = nt_xent(time[0], time[1], config.temperature)
        within = within + nt_xent(frequency[0], frequency[1], config.temperature)
        between = consistency_loss(
            [self.time_projector(view) for view in time],
            [self.frequency_projector(view) for view in frequency],
            config.temperature,
            config.margin,
        )
        return (1 - config.consistency_weight) * within + config.consistency_weight * between

    @property
    def reads_encoder(self) -> bool:
        return not self.config.joint

    def represent(self, series: Series) -> Tensor:
        time = self.encoder.pooled(series)[0]
        if self.reads_encoder:
            return time
        frequency = self.frequency_encoder.pooled(self.spectrum(series))[0]
        return torch.cat([self.time_projector(time), self.frequency_projector(frequency)], 1)
