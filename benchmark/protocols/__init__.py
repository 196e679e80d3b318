"""Evaluations of frozen embeddings. A module adds its own by listing them in `PROTOCOLS`."""

import functools
import importlib
import pkgutil

from .base import Protocol


@functools.cache
def all_protocols() -> dict[str, Protocol]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return {one.name: one for module in modules for one in getattr(module, "PROTOCOLS", ())}
