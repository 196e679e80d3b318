"""Losses that avoid collapse by decorrelating features, on (series, feature) views."""

import torch
import torch.nn.functional as F
from torch import Tensor


def _off_diagonal_squares(matrix: Tensor) -> Tensor:
    return matrix.square().sum() - matrix.diagonal().square().sum()


def barlow_loss(first: Tensor, second: Tensor, off_diagonal: float) -> Tensor:
    first, second = (F.batch_norm(view, None, None, training=True) for view in (first, second))
    correlation = first.T @ second / len(first)
    agreement = (correlation.diagonal() - 1).square().sum()
    return agreement + off_diagonal * _off_diagonal_squares(correlation)


def vicreg_loss(
    first: Tensor, second: Tensor, invariance: float, variance: float, covariance: float
) -> Tensor:
    total = invariance * F.mse_loss(first, second)
    for view in (first, second):
        centred = view - view.mean(0)
        matrix = centred.T @ centred / (len(view) - 1)
        total = total + variance * F.relu(1 - torch.sqrt(matrix.diagonal() + 1e-4)).mean()
        total = total + covariance * _off_diagonal_squares(matrix) / view.shape[1]
    return total
