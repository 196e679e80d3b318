"""aeon's MiniRocket (Dempster et al., KDD 2021): 9,996 fixed convolution features."""

import functools
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.control import FeatureControl
from ..core.series import Series

_KERNEL_LENGTH = 9


@functools.cache
def _compiled_transformer() -> Any:
    from aeon.transformations.collection.convolution_based import MiniRocket

    for channels in (1, 2):
        MiniRocket(n_kernels=84).fit_transform(np.random.default_rng(0).random((2, channels, 9)))
    return MiniRocket


class MiniRocket(FeatureControl):
    tasks = ("classification",)
    note = "9,996 features"

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # Compiling here keeps it off the clock, which starts at `fit`.
        self.transformer = _compiled_transformer()(random_state=seed % 2**31)

    def _array(self, series: Series) -> np.ndarray:
        values = F.pad(series.values.nan_to_num(), (0, 0, 0, self.length - series.length))
        return values.mT.contiguous().cpu().numpy()

    def fit(self, unlabelled: Series, view: str, covariates: int) -> None:
        self.length = max(unlabelled.length, _KERNEL_LENGTH)
        self.transformer.fit(self._array(unlabelled))

    def represent(self, series: Series) -> Tensor:
        return torch.from_numpy(self.transformer.transform(self._array(series)))
