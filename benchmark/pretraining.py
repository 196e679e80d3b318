"""From a method's settings and unlabelled series to a frozen model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..methods import Method, Recipe, Series, Shape
from ..methods.controls.supervised import Supervised
from ..methods.controls.untrained import Untrained
from ..methods.encoders import BACKBONES, Encoder
from .batches import batches, training_set
from .budget import Budget
from .errors import UsageError
from .seeding import seeded
from .trainer import Spent, probed_part, train
from .views.base import WINDOW, View

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}
_CALIBRATION_BATCHES = 16


@dataclass(frozen=True)
class Setup:
    """What all the methods of one comparison share."""

    budget: Budget
    backbone: str = "dilated"
    precision: str = "fp32"
    gpu_memory: float | None = None
    """A cap in GiB."""


def _recipe(kind: type[Method], view: View, budget: Budget) -> Recipe:
    if budget.unit == "paper":
        return kind.paper(Shape(view.task, *view.unlabelled.shape))
    if view.task == "classification":
        return Recipe()
    # Pieces of two windows let a window start at most offsets, and still fill many batches.
    return Recipe(window=WINDOW, piece=2 * WINDOW)


@dataclass(frozen=True)
class Blueprint:
    """All that building a model takes. None of it is data."""

    kind: type[Method]
    config: Any
    shape: Shape
    setup: Setup
    seed: int
    encoder: Callable[[Shape], Encoder] | None
    """A paper's own, in place of the backbone."""

    def build(self, classes: np.ndarray | None = None) -> Method:
        with seeded(self.seed, "backbone"):
            if self.encoder:
                encoder = self.encoder(self.shape)
            else:
                encoder = BACKBONES[self.setup.backbone](self.shape.channels, self.kind.causal)
        encoder.precision = PRECISIONS[self.setup.precision]
        with seeded(self.seed, "heads"):
            model = self.kind(self.config, encoder, self.shape)
            if isinstance(model, Supervised) and classes is not None:
                model.learn_from(torch.from_numpy(classes))
        return model


class Pretraining:
    """One method on one view with one seed. Training data stays here; a method sees batches."""

    def __init__(
        self,
        kind: type[Method],
        settings: Mapping[str, Any],
        view: View,
        setup: Setup,
        seed: int,
        device: torch.device,
    ) -> None:
        self.kind, self.setup, self.seed, self.device = kind, setup, seed, device
        self.recipe = _recipe(kind, view, setup.budget)
        self.config: Any = kind.Config(**{**self.recipe.settings, **settings})
        values, classes = view.labelled() if kind is Supervised else (view.unlabelled, None)
        series, rows = training_set(values, self.recipe)
        if view.task != "classification" and len(series) == 1:
            series = series.take(torch.zeros(2, dtype=torch.long))
        self.series = Series(series.values.to(device), series.lengths)
        length = min(series.length, self.recipe.window)
        self.shape = Shape(view.task, len(series), length, series.values.shape[2])
        self.batch = min(getattr(self.config, "batch", Method.Config.batch), len(series))
        self._classes = None if classes is None else classes[rows.numpy()]

    @property
    def blueprint(self) -> Blueprint:
        return Blueprint(
            self.kind, self.config, self.shape, self.setup, self.seed, self.recipe.encoder
        )

    def resolved(self) -> dict[str, Any]:
        """The full configuration, after the paper's recipe and the caps for small data."""
        recipe = asdict(replace(self.recipe, encoder=None))
        training = {k: v for k, v in recipe.items() if k not in ("settings", "encoder", "steps")}
        encoder = "paper's own" if self.recipe.encoder else self.setup.backbone
        capped = {"batch": self.batch, "window": self.shape.length}
        return asdict(self.config) | training | capped | {"encoder": encoder}

    def start(self) -> Method:
        """The model before training."""
        return self.blueprint.build(self._classes).to(self.device)

    def run(self, replay: Sequence[float] | None = None) -> tuple[Method, Spent]:
        if self.kind is Untrained:
            return self.untrained(), Spent()
        if len(self.series) < 2:
            raise UsageError("pretraining needs at least two series that are not empty")
        model, budget = self.start(), self.setup.budget
        budget = Budget("steps", self.recipe.steps) if budget.unit == "paper" else budget
        with seeded(self.seed, "augmentation", self.device):
            stream = batches(self.series, self.batch, self.recipe, self.seed)
            spent = train(model, self.series, stream, self.recipe, budget, replay)
            if self.recipe.average_weights:
                self._calibrate(model.eval())
        return model.eval(), spent

    def _prepared(self) -> Method:
        model = self.start()
        if not model.reads_encoder:
            with seeded(self.seed, "augmentation", self.device):
                model.prepare(self.series)
        return model.eval()

    def untrained(self) -> Method:
        model = self._prepared()
        self._calibrate(model)
        return model

    def restore(self, weights: dict[str, Tensor]) -> Method:
        model = self._prepared()
        probed_part(model).load_state_dict(weights)
        return model

    @torch.no_grad()
    def _calibrate(self, model: Method) -> None:
        """Measure batch statistics afresh: averaged or untrained weights have none that fit."""
        norms = [m for m in probed_part(model).modules() if isinstance(m, nn.BatchNorm1d)]
        if not norms:
            return
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
            norm.train()
        stream = batches(self.series, self.batch, self.recipe, self.seed)
        for _ in range(_CALIBRATION_BATCHES):
            batch = next(stream)
            # A frozen encoder takes a ragged batch length by length: too few for statistics.
            model.represent(Series.whole(batch.values))
        model.eval()
