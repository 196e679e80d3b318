"""Controls that have no network: they give features, forecasts or scores directly."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from .series import Series


class Control:
    @dataclass(frozen=True)
    class Config:
        """A control is never tuned."""

    family: ClassVar[str] = "control"
    tasks: ClassVar[tuple[str, ...]]
    note: ClassVar[str] = ""

    def __init__(self, seed: int) -> None:
        self.seed = seed


class FeatureControl(Control):
    def fit(self, unlabelled: Series, view: str, covariates: int) -> None:
        """Look at the training series, whose first `covariates` channels are the calendar."""

    def represent(self, series: Series) -> Tensor:
        """One vector for each series or trailing window."""
        raise NotImplementedError


class Forecaster(Control):
    tasks = ("forecasting",)

    def sources(self, horizon: int, season: int) -> np.ndarray:
        """For each step ahead, how many steps before the origin its forecast is copied from."""
        raise NotImplementedError


class Scorer(Control):
    tasks = ("anomaly",)

    def scores(self, name: str, length: int) -> np.ndarray:
        raise NotImplementedError
