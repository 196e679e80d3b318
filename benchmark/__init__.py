"""How it is measured: plan, load, pretrain, encode, probe, record, report."""

from typing import Any

__all__ = ["Embedder"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `--help` does not wait for torch.
    if name == "Embedder":
        from .embedder import Embedder

        return Embedder
    raise AttributeError(name)
