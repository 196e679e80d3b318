"""Losses that judge pairs one by one, from their logits."""

from torch import Tensor
from torch.nn.functional import logsigmoid


def triplet_loss(anchors: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    """T-Loss on (series, feature) anchors and positives and (draw, series, feature) negatives."""
    near, far = (anchors * positives).sum(-1), (anchors * negatives).sum(-1)
    return -logsigmoid(near).mean() - logsigmoid(-far).mean()


def positive_unlabelled_loss(neighbours: Tensor, distant: Tensor, weight: float) -> Tensor:
    """TNC's loss, where `weight` is the chance that a distant window is similar after all."""
    unlabelled = (1 - weight) * logsigmoid(-distant) + weight * logsigmoid(distant)
    return -(logsigmoid(neighbours).mean() + unlabelled.mean()) / 2
