"""The contract between a method and the harness."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from torch import Tensor, nn

from ..augmentations import augment
from ..encoders.base import Encoder
from .series import Batch, Series


@dataclass(frozen=True)
class Shape:
    """What a method may know about its training data."""

    task: str
    series: int
    length: int
    """The longest series that a batch can hold."""
    channels: int

    def prediction_steps(self, asked: int, positions: int) -> int:
        """How far to predict along `positions` latents: a third of them at most."""
        return max(1, min(asked, positions // 3))


@dataclass(frozen=True)
class Recipe:
    """How to train, apart from a method's settings. The defaults are those of controlled runs."""

    steps: int = 0
    """The length of a paper run."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    betas: tuple[float, float] = (0.9, 0.999)
    cosine_decay: bool = False
    average_weights: bool = True
    window: int = 512
    piece: int | None = None
    """A series at least twice this long is first cut into equal pieces no shorter than this."""
    centre: bool = False
    """TS2Vec's treatment of ragged data: centred padding counts as gaps; a batch has one window."""
    encoder: Callable[[Shape], Encoder] | None = None
    """Builds the paper's own encoder in place of the shared backbone."""


class Method(nn.Module):
    """A frozen config, heads and a loss. The harness owns the loop, the seeds and the labels.

    Draw randomness from torch's default generator, which the harness seeds for each cell.
    """

    @dataclass(frozen=True)
    class Config:
        lr: float = 1e-3
        weight_decay: float = 0.01
        batch: int = 16
        augment: str = "none"
        """What `view` applies, such as `crop+jitter@0.2+mask`."""

    family: ClassVar[str] = "other"
    """Its group in tables: `contrastive`, `non-contrastive` or `other`."""
    tasks: ClassVar[tuple[str, ...]] = ("classification", "forecasting", "anomaly")
    causal: ClassVar[bool] = False
    """Claims that no encoder output sees a later step, and so gets the backbone's causal form."""
    note: ClassVar[str] = ""
    """What the method needs beyond the shared set-up. Its records and table rows repeat it."""
    paper_tasks: ClassVar[tuple[str, ...]] = ()
    """The tasks for which `paper` has a published recipe."""

    def __init__(self, config: Any, encoder: Encoder, shape: Shape) -> None:
        super().__init__()
        self.config, self.encoder, self.shape = config, encoder, shape
        self.build()

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        """The published recipe for data of this shape, before any cutting."""
        raise NotImplementedError

    def build(self) -> None:
        """Create the heads. `self.encoder.width` is the size of an embedding."""

    def prepare(self, unlabelled: Series) -> None:
        """Look at the whole training set once, on the clock."""

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def after_step(self, progress: float) -> None:
        """Runs after each update, with the share of the budget spent."""

    def represent(self, series: Series) -> Tensor:
        """One vector for each series or trailing window. Override it to probe heads as well."""
        return self.encoder.pooled(series)[0]

    @property
    def reads_encoder(self) -> bool:
        """Whether probes read the encoder alone, which is then all that is averaged and stored."""
        return type(self).represent is Method.represent

    def view(self, series: Series) -> Series:
        """A fresh draw of the configured augmentations."""
        return augment(series, self.config.augment)
