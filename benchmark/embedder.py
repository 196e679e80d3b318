"""Any method as a scikit-learn transformer, for a researcher's own arrays."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..methods import Method
from ..methods.controls.supervised import Supervised
from . import machine, portable
from .encoder_file import StoredEncoder, write_encoder
from .errors import UsageError
from .features import Features
from .gpu_mode import repeatable
from .kept import open_encoder
from .outside import kind_of
from .plan import DEFAULT_BUDGET, make_setup
from .pretraining import Pretraining
from .registry import CONTROLS, METHODS, Choice, Kind, choose, with_settings
from .trainer import probed_part
from .views.base import Scaler, View, stacked

Collection = np.ndarray | Sequence[Any]


def _arrays(series: Collection) -> list[np.ndarray]:
    """Each series as (time, channels)."""
    members = series if isinstance(series, Sequence) else np.asarray(series)
    arrays = [np.asarray(one, dtype=float) for one in members]
    arrays = [one[:, None] if one.ndim == 1 else one.T for one in arrays]
    if not arrays or any(one.ndim != 2 or not one.size for one in arrays):
        raise UsageError("give (series, time), (series, channels, time) or a list of such series")
    if len({one.shape[1] for one in arrays}) > 1:
        raise UsageError("the series differ in their number of channels; time is the last axis")
    if any(np.isinf(one).any() for one in arrays):
        raise UsageError("the series hold infinity; mark a gap with NaN")
    return arrays


def _pooled(steps: np.ndarray, window: int, causal: bool) -> np.ndarray:
    from scipy.ndimage import maximum_filter1d

    if window == 1:
        return steps
    return maximum_filter1d(steps, window, 0, mode="nearest", origin=(window - 1) // 2 * causal)


class Embedder(TransformerMixin, BaseEstimator):
    """Pretrains as the benchmark does on whole series, and embeds with the frozen result.

    `method` is what follows `--methods`, or a subclass of `Method`. Input is (series, time),
    (series, channels, time) or a list of series of any lengths. NaN marks a gap. Each channel is
    z-scored with what `fit` saw.
    """

    def __init__(
        self,
        method: str | type[Method] = "ts2vec",
        budget: str = DEFAULT_BUDGET,
        seed: int = 0,
        backbone: str = "dilated",
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.budget, self.seed = method, budget, seed
        self.backbone, self.device, self.settings = backbone, device, settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Collection, y: object = None) -> Embedder:
        """Labels are accepted for a pipeline's sake, and never read."""
        values = stacked(_arrays(X))
        if isinstance(self.method, str):
            kind = (choice := choose(self.method)).load()[0]
        else:
            # The brackets keep a class from being taken for a built-in method of its name.
            choice = Choice(f"{(kind := kind_of(self.method)).__name__}()")
        choice = with_settings(choice, kind, self.settings or {})
        setup = make_setup(self.budget, self.backbone, "fp32", None)
        if not issubclass(kind, Method) or kind is Supervised:
            raise UsageError(f"{choice.label} is a control with no self-supervised encoder")
        if setup.budget.unit == "paper" and "classification" not in kind.paper_tasks:
            raise UsageError(f"{choice.label} has no published recipe for whole series")
        scale = Scaler.of(values)
        view = View(task="classification", unlabelled=scale(values))
        job = Pretraining(kind, choice.settings, view, setup, self.seed, self._device())
        with repeatable(job.device):
            self.model_, spent = job.run()
            self.card_ = portable.card_of(job.blueprint, self.model_, choice.label, "series", scale)
        self.loss_curve_ = spent.losses
        return self

    def _device(self) -> torch.device:
        return machine.devices(self.device)[0]

    def _checked(self, X: Collection) -> list[np.ndarray]:
        check_is_fitted(self)
        arrays, channels = _arrays(X), self.card_["shape"]["channels"]
        if arrays[0].shape[1] != channels:
            calendar = "; a dated forecast's first 7 are `calendar(times)`"
            raise UsageError(
                f"fitted on {channels} channels, but given {arrays[0].shape[1]}"
                + calendar * self.card_["view"].endswith("variate")
            )
        return arrays

    def rescale(self, X: Collection) -> Embedder:
        """Keep the encoder, and take each channel's z-score from these training series."""
        scale = Scaler.of(np.concatenate(self._checked(X)))
        self.card_ = self.card_ | {"scale": [scale.mean.tolist(), scale.deviation.tolist()]}
        return self

    def _ready(self, X: Collection) -> tuple[Features, list[np.ndarray]]:
        arrays, device = self._checked(X), self._device()
        if not self.card_["scale"]:
            raise UsageError(
                f"this encoder was fed the '{self.card_['view']}' view, in which each series has "
                "its own z-score; prepare yours alike, and call rescale(X) on their training part"
            )
        scale = Scaler(*map(np.array, self.card_["scale"]))
        return Features(self.model_.to(device), device), list(map(scale, arrays))

    def transform(self, X: Collection) -> np.ndarray:
        """(series, features)."""
        features, arrays = self._ready(X)
        with repeatable(features.device):
            return features.series(stacked(arrays))

    def transform_steps(
        self, series: Collection, causal: bool = True, window: int | Sequence[int] = 1
    ) -> Any:
        """(time, features) for one (channels, time) series, or one such for each of a collection.

        If `causal`, a timestamp's features come from the 201 steps that end there, and else from
        the whole series. They are the maxima over `window` timestamps, which end or centre there.
        Several windows give their features side by side.
        """
        check_is_fitted(self)
        windows = np.atleast_1d(window)
        if windows.dtype.kind not in "iu" or not windows.size or windows.min() < 1:
            raise UsageError("a window is a whole number of steps from 1, or a list of them")
        series = series if isinstance(series, Sequence) else np.asarray(series)
        depth = 1 + np.ndim(series[0]) if len(series) else 0
        single = depth == 1 or (depth == 2 and len(series) == self.card_["shape"]["channels"])
        features, arrays = self._ready([series] if single else series)
        with repeatable(features.device):
            encoded = map(features.steps if causal else features.in_one_pass, arrays)
            results = [np.hstack([_pooled(steps, w, causal) for w in windows]) for steps in encoded]
        if single:
            return results[0]
        return results if isinstance(series, Sequence) else np.stack(results)

    def save(self, path: str | Path) -> None:
        """One safetensors file, which holds no code."""
        check_is_fitted(self)
        weights = probed_part(self.model_).state_dict()
        write_encoder(
            Path(path).expanduser(),
            StoredEncoder(weights, {"loss_curve": self.loss_curve_}, self.card_),
        )

    @classmethod
    def load(
        cls,
        path: str | Path,
        method: str | type[Method] | None = None,
        device: str = "auto",
        data_dir: str | Path | None = None,
    ) -> Embedder:
        """From a file of `save` or of a run's `encoders/`, or from a record in its `runs/`.

        `method` is needed only for a method of your own that probes more than the backbone, and
        `data_dir` only for an encoder whose file has no card.
        """
        weights, training, card = open_encoder(Path(path), method, data_dir)
        assert card
        name = card["method"].partition(":")[0]
        given = method or (name if name in METHODS | CONTROLS else None)
        kind: Kind | None = choose(given).load()[0] if isinstance(given, str) else given
        loaded = cls(
            method or card["method"], card["budget"], card["seed"], card["backbone"], device
        )
        loaded.model_ = portable.rebuilt(Path(path), card, weights, kind)
        loaded.card_, loaded.loss_curve_ = card, training["loss_curve"]
        return loaded
