"""Another set's training split for pretraining, each channel as a series of its own.

The encoder then has one input channel, and so serves a target with any number of them.
"""

from dataclasses import replace

import numpy as np

from ...datasets.tasks import Anomaly, Classification, Dataset, Forecasting
from .anomaly import DIFFERENCED
from .base import View, ViewKind
from .classification import SERIES, Labelled
from .forecasting import CHANNELS

_VIEWS = {Classification: SERIES, Forecasting: CHANNELS, Anomaly: DIFFERENCED}


def _singly(data: Dataset) -> View:
    view = _VIEWS[type(data)].build(data)
    _, length, channels = view.unlabelled.shape
    values = np.ascontiguousarray(view.unlabelled.transpose(0, 2, 1)).reshape(-1, length, 1)
    if isinstance(view, Labelled):
        view = replace(view, train=values, train_labels=view.train_labels.repeat(channels))
    return replace(view, unlabelled=values, scale=None)


SINGLY = ViewKind("singly", _singly)
