"""InfoNCE between predicted and true future latents, each (series, step ahead, feature)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def cpc_loss(predictions: Tensor, candidates: Tensor, targets: Tensor, valid: Tensor) -> Tensor:
    """Each valid prediction picks row `targets` out of the (candidate, feature) latents."""
    losses = F.cross_entropy((predictions @ candidates.T).mT, targets * valid, reduction="none")
    return (losses * valid).sum() / valid.sum().clamp(min=1)


def temporal_contrast(predictions: Tensor, futures: Tensor) -> Tensor:
    """TS-TCC's form: each future latent picks its own series' prediction out of the batch's."""
    scores = torch.einsum("ikf,jkf->kij", futures, predictions)
    return -scores.log_softmax(2).diagonal(dim1=1, dim2=2).mean()
