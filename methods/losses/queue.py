"""MoCo's loss, whose negatives are the keys of earlier steps."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.series import send


class KeyQueue(nn.Module):
    """First in, first out. It starts with random keys that belong to no series."""

    keys: Tensor
    owners: Tensor

    def __init__(self, size: int, width: int, fresh: bool = False) -> None:
        """With `fresh`, a batch's keys join before they are scored, and so are negatives too."""
        super().__init__()
        self.fresh = fresh
        self.register_buffer("keys", F.normalize(torch.randn(size, width), dim=1))
        self.register_buffer("owners", torch.full((size,), -1))

    def forward(self, queries: Tensor, keys: Tensor, owners: Tensor, temperature: float) -> Tensor:
        """The loss of telling each query's key from those in the queue, which it then joins."""
        queries, keys = F.normalize(queries, dim=1), F.normalize(keys.detach(), dim=1)
        owners = send(owners, keys.device)
        earlier = self.keys, self.owners
        size = len(self.keys)
        self.keys = torch.cat([keys, self.keys])[:size]
        self.owners = torch.cat([owners, self.owners])[:size]
        rivals, rival_owners = (self.keys, self.owners) if self.fresh else earlier
        # On a small set the queue holds older keys of the query's own series: no negatives.
        negatives = (queries @ rivals.T).masked_fill(owners[:, None] == rival_owners, -torch.inf)
        scores = torch.cat([(queries * keys).sum(1, keepdim=True), negatives], 1) / temperature
        return -scores.log_softmax(1)[:, 0].mean()
