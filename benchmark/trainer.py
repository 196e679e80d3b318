"""The one training loop."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..methods import Batch, Method, Recipe, Series, cosine_ramp
from ..methods.core.flops import FlopCounter
from .budget import Budget, Meter

# Reading a loss waits for a GPU, so there they are read this many steps at a time.
_GPU_STEPS_UNREAD = 50


@dataclass
class Spent:
    steps: int = 0
    series: int = 0
    flops: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    """The share of the budget spent before each step and at the end: all that a replay needs."""
    projections: list[Tensor] = field(default_factory=list)
    """The first and then the last outputs of a head named `projector`, to judge collapse by."""


def probed_part(model: Method) -> nn.Module:
    return model.encoder if model.reads_encoder else model


def _optimizer(model: Method, recipe: Recipe) -> torch.optim.Optimizer:
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    lr, decay = model.config.lr, model.config.weight_decay
    fused = all(weight.is_floating_point() for weight in weights)
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(weights, lr, momentum=0.9, weight_decay=decay, fused=fused)
    kind = torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam
    return kind(weights, lr, recipe.betas, weight_decay=decay, fused=fused)


@contextmanager
def _watching_projector(model: Method, seen: list[Tensor]) -> Iterator[None]:
    latest: deque[Tensor] = deque(maxlen=20)

    def keep(_module: nn.Module, _inputs: object, output: object) -> None:
        if isinstance(output, Tensor) and output.ndim == 2:
            (latest if seen else seen).append(output.detach())

    projector = getattr(model, "projector", None)
    with (
        projector.register_forward_hook(keep) if isinstance(projector, nn.Module) else nullcontext()
    ):
        yield
    seen.extend(latest)


def _read(unread: list[Tensor], losses: list[float]) -> None:
    for loss in torch.stack(unread).tolist():
        losses.append(loss)
        if not math.isfinite(loss):
            raise FloatingPointError(f"the loss is {loss} at step {len(losses)}")
    unread.clear()


def train(
    model: Method,
    unlabelled: Series,
    batches: Iterator[Batch],
    recipe: Recipe,
    budget: Budget,
    replay: Sequence[float] | None = None,
) -> Spent:
    """Train until the budget is spent, and leave the averaged weights in the model."""
    optimizer = _optimizer(model, recipe)
    weights = [w.detach() for w in probed_part(model).parameters() if w.requires_grad]
    averages = [weight.clone() for weight in weights] if recipe.average_weights else []
    spent, counter = Spent(), FlopCounter()
    unread: list[Tensor] = []
    meter = Meter(budget, unlabelled.device, replay)

    model.train()
    with counter:
        model.prepare(unlabelled)
    meter.flops = counter.total
    progress = meter.share()
    with _watching_projector(model, spent.projections):
        while progress < 1:
            if recipe.cosine_decay:
                optimizer.param_groups[0]["lr"] = cosine_ramp(model.config.lr, 0, progress)
            batch = next(batches)
            optimizer.zero_grad()
            with counter:
                loss = model.loss(batch)
            loss.backward()
            optimizer.step()
            meter.steps, meter.flops = meter.steps + 1, counter.total
            if averages:
                torch._foreach_lerp_(averages, weights, 1 / (meter.steps + 1))
            spent.series += len(batch)
            unread.append(loss.detach().reshape(()))
            progress = meter.share()
            if loss.is_cpu or progress >= 1 or len(unread) == _GPU_STEPS_UNREAD:
                _read(unread, spent.losses)
            with counter:
                model.after_step(progress)

    spent.steps, spent.flops, spent.shares = meter.steps, counter.total, meter.shares
    spent.seconds = meter.clock.read()
    for weight, average in zip(weights, averages):
        weight.copy_(average)
    return spent
