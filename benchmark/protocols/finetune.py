"""Training the whole encoder further with labels, on one schedule for every method."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, cross_entropy

from ...methods import Batch, Method, Recipe, Series
from ...methods.core.series import send
from ..batches import batches, training_set
from ..budget import Budget
from ..features import Features
from ..trainer import probed_part, train
from ..views.classification import SERIES, Labelled
from . import linear
from .base import Outcome, Protocol

STEPS, LEARNING_RATE = 100, 1e-3
# With no average there are no batch statistics to measure afresh, and the decay settles them.
_RECIPE = Recipe(cosine_decay=True, average_weights=False)


class _Classifier(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = LEARNING_RATE

    def __init__(self, features: Features, network: Method, classes: Tensor, width: int) -> None:
        super().__init__(self.Config(), network.encoder, network.shape)
        self.features, self.classes, self.tuned = features, classes, probed_part(network)
        self.head = nn.Linear(width, int(classes.max()) + 1, device=features.device)
        # A random head would spend the first steps undoing what pretraining learnt.
        nn.init.zeros_(self.head.weight)

    def loss(self, batch: Batch) -> Tensor:
        # Max-pooled features lie almost parallel. Unless they are standardised, tuning does harm.
        logits = self.head(batch_norm(self.features.represent(batch), None, None, training=True))
        return cross_entropy(logits, send(self.classes[batch.indices], batch.device))


def tuned(features: Features, values: np.ndarray, classes: np.ndarray) -> Features:
    """A tuned copy: other protocols go on reading the frozen model."""
    if not isinstance(features.model, Method):
        return features
    network, width = copy.deepcopy(features.model), features.series(values).shape[1]
    result = Features(network, features.device, features.channels)
    series, rows = training_set(values, _RECIPE)
    series = Series(series.values.to(features.device), series.lengths)
    model = _Classifier(result, network, torch.from_numpy(classes)[rows], width)
    size, seed = min(model.config.batch, len(series)), int(torch.randint(2**31, ()))
    network.train()
    train(model, series, batches(series, size, _RECIPE, seed), _RECIPE, Budget("steps", STEPS))
    network.eval()
    return result


def evaluate(features: Features, view: Labelled) -> Outcome:
    """All its weights first train for 100 further steps with the labels, and no checkpoint is
    chosen; a method without weights stays as it is. A logistic regression then reads the
    standardised embeddings, with its penalty chosen by cross-validation on the training split.
    """
    return linear.evaluate(tuned(features, *view.labelled()), view)


PROTOCOLS = [Protocol("finetune", "classification", SERIES, evaluate, by_default=False)]
