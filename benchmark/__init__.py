"""How it is measured: plan, load, pretrain, encode, probe, record, report."""

import importlib
from typing import Any

__all__ = ["Embedder", "calendar", "run_benchmark"]
_HOMES = {"Embedder": "embedder", "calendar": "views.forecasting", "run_benchmark": "api"}


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `--help` does not wait for torch.
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(name)
