"""The contrastive loss in which every vector of a group is an anchor and all others compete."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.flops import nominal
from ..core.kernels import product
from ..core.series import send

# From this many vectors a CPU takes one group at a time: its similarities then stay in cache, and
# memory does not grow with the number of groups.
_LARGE_GROUP = 192
_GPU_ELEMENTS = 1 << 27


def _times_transposed(left: Tensor, right: Tensor) -> Tensor:
    return product(left[0], right[0])[None] if len(left) == 1 else left @ right.mT


def _sum_and_gradient(vectors: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    scores = _times_transposed(vectors, vectors)
    anchors = torch.arange(len(targets), device=vectors.device)
    soft = targets.is_floating_point()
    wanted = (scores * targets).sum(2) if soft else scores[:, anchors, targets]
    scores.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
    highest = scores.amax(2, keepdim=True)
    shares = scores.softmax(2)
    log_totals = highest - shares.amax(2, keepdim=True).log()
    mass = targets.sum(1, keepdim=True) if soft else 1
    loss = ((mass * log_totals)[..., 0] - wanted).sum()
    # The scores are symmetric, so each column's softmax comes without a transposed copy.
    columns = scores.sub_(log_totals.mT).exp_()
    if isinstance(mass, Tensor):
        pull = shares.mul_(mass).addcmul_(columns, mass.T).sub_(targets + targets.T)
    else:
        pull = shares.add_(columns)
        pull[:, anchors, targets] -= 2
    return loss, _times_transposed(pull, vectors.mT)


class _PairLoss(torch.autograd.Function):
    """Finds the gradient along with the loss, so that no similarity matrix is kept."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, targets: Tensor) -> Tensor:
        groups, size, _ = vectors.shape
        at_once = max(1, _GPU_ELEMENTS // size**2)
        if vectors.is_cpu and size >= _LARGE_GROUP:
            at_once = 1
        losses, gradients = zip(*(_sum_and_gradient(v, targets) for v in vectors.split(at_once)))
        ctx.save_for_backward(torch.cat(gradients) if len(gradients) > 1 else gradients[0])
        ctx.anchors = groups * size
        return torch.stack(losses).sum() / ctx.anchors

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * (grad / ctx.anchors), None


@nominal(lambda vectors, targets: vectors.numel() * vectors.shape[1])
def pair_loss(vectors: Tensor, targets: Tensor) -> Tensor:
    """Mean cross-entropy of (group, vector, feature) dot products, each vector's own left out.

    `targets` holds each vector's partner, partners being mutual, or else a (vector, vector)
    matrix of weights with a zero diagonal.
    """
    return _PairLoss.apply(vectors, send(targets, vectors.device))


def opposite_half(pairs: int) -> Tensor:
    """The partners of `pairs` vectors followed by their `pairs` partners."""
    return torch.arange(2 * pairs).roll(pairs)


def dot_loss(first: Tensor, second: Tensor) -> Tensor:
    """The pair loss on raw dot products of two views, each (..., pair, feature)."""
    vectors = torch.cat([first, second], -2)
    return pair_loss(vectors.reshape(-1, *vectors.shape[-2:]), opposite_half(first.shape[-2]))


def nt_xent(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """InfoNCE on cosines, as in SimCLR."""
    scale = temperature**-0.5
    return dot_loss(F.normalize(first, dim=-1) * scale, F.normalize(second, dim=-1) * scale)
