"""The backbone trained with labels under the same budget, then frozen and probed like the rest."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from .. import Batch, Method
from ..core.series import send


class Supervised(Method):
    @dataclass(frozen=True)
    class Config(Method.Config):
        lr: float = 3e-3
        augment: str = "none"

    family = "control"
    tasks = ("classification",)
    note = "uses labels"

    def learn_from(self, labels: Tensor) -> None:
        """The harness calls this on this class alone, with each training series' class number."""
        self.labels = labels
        self.classifier = nn.Linear(self.encoder.width, int(labels.max()) + 1)

    def loss(self, batch: Batch) -> Tensor:
        logits = self.classifier(self.encoder.pooled(self.view(batch))[0])
        return cross_entropy(logits, send(self.labels[batch.indices], batch.device))
