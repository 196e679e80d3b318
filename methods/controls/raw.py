"""The scaled values themselves, given to the same probes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.control import FeatureControl
from ..core.series import Series


class Raw(FeatureControl):
    tasks = ("classification", "forecasting", "anomaly")

    def fit(self, unlabelled: Series, view: str, covariates: int) -> None:
        self.length, self.view, self.covariates = unlabelled.length, view, covariates

    def represent(self, series: Series) -> Tensor:
        values = series.values.nan_to_num()
        if self.view == "series":
            return F.pad(values, (0, 0, 0, self.length - series.length)).flatten(1)
        if self.view == "channels":
            # That view's protocol already reads the raw window beside any embedding.
            return values[:, 0, :0]
        # The calendar's history follows from its last step, and would only invite overfitting.
        calendar, measured = values[:, -1, : self.covariates], values[..., self.covariates :]
        return torch.cat([calendar, measured.flatten(1)], 1)
