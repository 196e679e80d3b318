"""What is measured. Each module here is one method; these are the parts to write another with."""

from .augmentations import augment
from .core.heads import cosine_ramp, follow, frozen_copy, mlp
from .core.method import Method, Recipe, Shape
from .core.series import Batch, Series
from .losses.pair import dot_loss, nt_xent

__all__ = [
    "Batch",
    "Method",
    "Recipe",
    "Series",
    "Shape",
    "augment",
    "cosine_ramp",
    "dot_loss",
    "follow",
    "frozen_copy",
    "mlp",
    "nt_xent",
]
