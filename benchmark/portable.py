"""An encoder's card: what its file must say for it to be rebuilt with no run and no data."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..methods import Method, Series, Shape
from ..methods.controls.untrained import Untrained
from .budget import Budget
from .checks import waves
from .errors import UsageError
from .pretraining import Blueprint, Setup
from .registry import Kind
from .trainer import probed_part
from .views.base import Scaler

Card = dict[str, Any]


@torch.no_grad()
def _fingerprint(model: Method, channels: int) -> list[float]:
    device = next(model.parameters()).device
    series = Series.whole(torch.from_numpy(waves(1, 32, channels)).to(device))
    vector = model.represent(series)[0]
    return vector[:: -(-len(vector) // 16)].tolist()


def card_of(
    blueprint: Blueprint, model: Method, label: str, view: str, scale: Scaler | None
) -> Card:
    return {
        "method": label,
        "config": asdict(blueprint.config),
        "shape": asdict(blueprint.shape),
        "causal": blueprint.kind.causal,
        "backbone_alone": model.reads_encoder and not blueprint.encoder,
        "budget": str(blueprint.setup.budget),
        "backbone": blueprint.setup.backbone,
        "seed": blueprint.seed,
        "view": view,
        "scale": scale and [scale.mean.tolist(), scale.deviation.tolist()],
        "fingerprint": _fingerprint(model, blueprint.shape.channels),
    }


def rebuilt(path: Path, card: Card, weights: dict[str, Tensor], kind: Kind | None) -> Method:
    """`kind` is None for a researcher's method: a file never decides what code runs."""
    advice = "give the method that trained it, as in Embedder.load(path, method='mine.py')"
    shape, setup = Shape(**card["shape"]), Setup(Budget.parse(card["budget"]), card["backbone"])
    if kind is None and not card["backbone_alone"]:
        raise UsageError(f"{path} holds more than the backbone; {advice}")
    method: Any = kind or type("Backbone", (Untrained,), {"causal": card["causal"]})
    try:
        config = method.Config(**card["config"]) if kind else None
        own = (
            None
            if card["backbone_alone"] or setup.budget.unit != "paper"
            else method.paper(shape).encoder
        )
        model = Blueprint(method, config, shape, setup, card["seed"], own).build()
        if not model.reads_encoder:
            stand_in = waves(shape.series, shape.length, shape.channels)
            model.prepare(Series.whole(torch.from_numpy(stand_in)))
        probed_part(model).load_state_dict(weights)
    except (RuntimeError, TypeError, NotImplementedError) as error:
        raise UsageError(f"{path} does not fit this method ({error!s:.200}); {advice}") from error
    stored, now = np.array(card["fingerprint"]), _fingerprint(model.eval(), shape.channels)
    if len(now) != len(stored) or np.abs(now - stored).max() > 1e-3 * np.abs(stored).max():
        raise UsageError(f"{path} no longer embeds as it did when it was saved; {advice}")
    return model
