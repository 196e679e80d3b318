"""The predictor of the methods that have no negatives."""

import torch
from torch import nn

from .heads import mlp


@torch.no_grad()
def quick_predictor(*widths: int) -> nn.Module:
    """An MLP that learns ten times as fast as the rest: one that lags lets projections collapse.

    Batch normalisation or a cosine follows each layer, so smaller weights give the same outputs,
    and Adam's steps then change them ten times as much.
    """
    predictor = mlp(*widths, batch_norm=True)
    for layer in predictor.modules():
        if isinstance(layer, nn.Linear):
            for weight in layer.parameters():
                weight.div_(10)
    return predictor
