"""The contract that every method must meet, tried on small generated sets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..methods import Method, Series
from . import collapse
from .batches import batches
from .budget import Budget
from .errors import UsageError, describe
from .features import Features
from .pretraining import Pretraining, Setup
from .registry import Choice
from .seeding import seeded
from .trainer import Spent
from .views.base import View

_CPU = torch.device("cpu")


class _Generated(View):
    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        return self.unlabelled, np.arange(len(self.unlabelled)) % 4


def waves(count: int, length: int, channels: int = 2) -> np.ndarray:
    """Noisy sines, each with its own frequency, phase and size."""
    random = np.random.default_rng(0)
    cycles, phase, size = (
        random.uniform(low, high, (count, 1, channels)) for low, high in ((1, 6), (0, 6), (0.5, 2))
    )
    angles = 2 * np.pi * cycles * np.linspace(0, 1, length)[:, None] + phase
    return (size * np.sin(angles) + 0.1 * random.standard_normal(angles.shape)).astype(np.float32)


def _ragged() -> np.ndarray:
    values = waves(17, 40)
    for series, length in zip(values, [40, 1, 2, 3, *range(5, 40, 3)]):
        series[length:] = np.nan
    return values


def _awkward_sets() -> dict[str, np.ndarray]:
    gaps, constant = waves(12, 17), waves(12, 17)
    gaps[np.random.default_rng(0).random(gaps.shape) < 0.15] = np.nan
    gaps[0], constant[..., 0], constant[1] = np.nan, 0, 0
    return {
        "gaps and an empty series": gaps,
        "a constant channel": constant,
        "two series": waves(2, 17, 1),
        "length 8": waves(12, 8, 1),
        "ragged lengths": _ragged(),
    }


@dataclass
class Contract:
    """Each check returns what is wrong, or nothing."""

    kind: type[Method]
    settings: dict[str, Any]
    backbone: str = "dilated"

    def _job(self, values: np.ndarray, steps: int) -> Pretraining:
        view = _Generated(task="classification", unlabelled=values)
        setup = Setup(Budget("steps", steps), self.backbone)
        return Pretraining(self.kind, self.settings, view, setup, 0, _CPU)

    def _train(self, values: np.ndarray, steps: int) -> tuple[Features, Spent]:
        model, spent = self._job(values, steps).run()
        return Features(model, _CPU), spent

    @cached_property
    def _model(self) -> Method:
        return self._job(waves(24, 40), 3).run()[0]

    def deterministic(self) -> str | None:
        values = waves(24, 40)
        first, again, second = (
            Features(model, _CPU).series(values)
            for model in (self._model, self._model, self._job(values, 3).run()[0])
        )
        if not np.array_equal(first, again):
            return "one model gave two embeddings of the same series; is `represent` random?"
        if not np.array_equal(first, second):
            return "two runs with one seed differ; draw from torch's default generator"
        return None

    def independent_of_batch(self) -> str | None:
        values = _ragged()
        together = Features(self._model, _CPU).series(values)
        alone = np.concatenate([Features(self._model, _CPU).series(one[None]) for one in values])
        if np.abs(together - alone).max() > 1e-4 * np.abs(alone).max():
            return "a series embeds differently alone and among others, or when padded"
        return None

    def blind_to_the_future(self) -> str | None:
        now, values = 20, waves(3, 40)
        changed = values.copy()
        changed[:, now + 1 :] += 3

        def past(series: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
            yield (
                "its features of a timestamp change",
                Features(self._model, _CPU).steps(series[0])[: now + 1],
            )
            if self.kind.causal:
                outputs = self._model.encoder(Series.whole(torch.from_numpy(series))).detach()
                yield (
                    "it claims `causal`, but its encoder's outputs change",
                    outputs[:, : now + 1].numpy(),
                )

        for (what, before), (_, after) in zip(past(values), past(changed)):
            if np.abs(before - after).max() > 1e-5 * np.abs(before).max():
                return f"{what} with later values"
        return None

    def finite_on_awkward_data(self) -> str | None:
        for name, values in _awkward_sets().items():
            try:
                self._train(values, 3)[0].series(values)
            except Exception as error:
                error.add_note(f"on {name}")
                raise
        return None

    def no_collapse(self) -> str | None:
        values = waves(48, 24, 1)
        job = self._job(values, 200)
        model, spent = job.run()
        trained, start = (Features(one, _CPU).series(values) for one in (model, job.untrained()))
        summaries = {
            "embeddings": collapse.of_embeddings(trained, start),
            "projections": collapse.of_projections(spent.projections),
        }
        for name, found in summaries.items():
            if found and found["collapsed"]:
                return (
                    f"in 200 steps the {name}' spread went from {found['start_mean_spread']:.2g} "
                    f"to {found['mean_spread']:.2g} and their effective rank from "
                    f"{found['start_effective_rank']:.1f} to {found['effective_rank']:.1f}"
                )
        return None

    def every_parameter_gets_a_gradient(self) -> str | None:
        job = self._job(waves(24, 160), 1)
        model, stream = job.start().train(), batches(job.series, min(job.batch, 4), job.recipe, 0)
        with seeded(0, "augmentation"):
            model.prepare(job.series)
            for _ in range(4):
                model.loss(next(stream)).backward()
        idle = [
            name
            for name, weight in model.named_parameters()
            if weight.requires_grad and (weight.grad is None or not weight.grad.any())
        ]
        return f"none reaches {', '.join(idle[:5])}{', ...' * (len(idle) > 5)}" if idle else None

    def all(self) -> list[Callable[[], str | None]]:
        return [
            self.deterministic,
            self.independent_of_batch,
            self.blind_to_the_future,
            self.finite_on_awkward_data,
            self.no_collapse,
            self.every_parameter_gets_a_gradient,
        ]


def run_checks(choice: Choice, backbone: str) -> Iterator[tuple[str, str | None]]:
    kind, _ = choice.load()
    if not issubclass(kind, Method) or kind.loss is Method.loss:
        raise UsageError(f"{choice.label} has no `loss`, so there is no training to check")
    for check in Contract(kind, choice.settings, backbone).all():
        try:
            fault = check()
        except Exception as error:
            cause = describe(error, choice.path and choice.path.parent)
            fault = ", ".join([*getattr(error, "__notes__", []), cause])
        yield check.__name__.replace("_", " "), fault
