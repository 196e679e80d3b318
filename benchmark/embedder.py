"""Any method as a scikit-learn transformer, for a researcher's own arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..methods import Method
from ..methods.controls.supervised import Supervised
from . import machine
from .errors import UsageError
from .features import Features
from .plan import DEFAULT_BUDGET, make_setup
from .pretraining import Pretraining
from .registry import choose
from .views.base import Scaler, View, stacked

Collection = np.ndarray | Sequence[Any]


def _padded(series: Collection) -> np.ndarray:
    arrays = [
        np.asarray(one, dtype=float)
        for one in (series if isinstance(series, Sequence) else np.asarray(series))
    ]
    arrays = [one[:, None] if one.ndim == 1 else one.T for one in arrays]
    if not arrays or any(one.ndim != 2 or not one.size for one in arrays):
        raise UsageError("give (series, time), (series, channels, time) or a list of such series")
    if len({one.shape[1] for one in arrays}) > 1:
        raise UsageError("the series differ in their number of channels; time is the last axis")
    if any(np.isinf(one).any() for one in arrays):
        raise UsageError("the series hold infinity; mark a gap with NaN")
    return stacked(arrays)


class Embedder(TransformerMixin, BaseEstimator):
    """Pretrains as the benchmark does on whole series, and embeds with the frozen result.

    Input is (series, time), (series, channels, time) or a list of series of any lengths. NaN
    marks a gap. Each channel is z-scored with what `fit` saw.
    """

    def __init__(
        self,
        method: str = "ts2vec",
        budget: str = DEFAULT_BUDGET,
        seed: int = 0,
        backbone: str = "dilated",
        device: str = "auto",
    ) -> None:
        self.method, self.budget, self.seed = method, budget, seed
        self.backbone, self.device = backbone, device

    def fit(self, X: Collection, y: object = None) -> "Embedder":
        choice, values = choose(self.method), _padded(X)
        kind, setup = choice.load()[0], make_setup(self.budget, self.backbone, "fp32", None)
        if not issubclass(kind, Method) or kind is Supervised:
            raise UsageError(f"{choice.label} is a control with no self-supervised encoder")
        if setup.budget.unit == "paper" and "classification" not in kind.paper_tasks:
            raise UsageError(f"{choice.label} has no published recipe for whole series")
        self.scale_, self.channels_ = Scaler(values), values.shape[2]
        view = View(task="classification", unlabelled=self.scale_(values))
        device = machine.devices(self.device)[0]
        self.model_, spent = Pretraining(
            kind, choice.settings, view, setup, self.seed, device
        ).run()
        self.loss_curve_ = spent.losses
        return self

    def _ready(self, X: Collection) -> tuple[Features, np.ndarray]:
        check_is_fitted(self)
        values = _padded(X)
        if values.shape[2] != self.channels_:
            raise UsageError(f"fitted on {self.channels_} channels, but given {values.shape[2]}")
        return Features(self.model_, machine.devices(self.device)[0]), self.scale_(values)

    def transform(self, X: Collection) -> np.ndarray:
        """(series, features)."""
        features, values = self._ready(X)
        return features.series(values)

    def transform_steps(self, series: np.ndarray) -> np.ndarray:
        """(time, features) for one (channels, time) series, each from its last 201 steps."""
        features, values = self._ready([series])
        return features.steps(values[0])
