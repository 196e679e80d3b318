"""Any object with `fit` and `transform` as an entrant, which no budget binds."""

import copy
import hashlib
import inspect
import io
import pickle
import re
import sys
from importlib import metadata
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..methods import Method, Series
from ..methods.core.control import Control, FeatureControl
from .errors import UsageError
from .fingerprint import digest, source_hash
from .plugins import is_library, source_file
from .views.base import WINDOW

_MOST_WINDOWS = 2048


def _wants_a_table(transformer: Any) -> bool:
    """scikit-learn's own transformers take two axes, apart from the one that calls a function."""
    while hasattr(transformer, "steps"):
        transformer = transformer.steps[0][1]
    return type(transformer).__module__.startswith("sklearn.") and not hasattr(transformer, "func")


class Outside(FeatureControl):
    family = "other"
    tasks = Method.tasks
    note = "outside the budget"
    prototype: ClassVar[Any]

    def _array(self, values: Tensor) -> np.ndarray:
        fitted = F.pad(values.nan_to_num(), (0, 0, 0, self.length - values.shape[1]))
        array = fitted.mT.contiguous().cpu().double().numpy()
        return array.reshape(len(array), -1) if _wants_a_table(self.transformer) else array

    def fit(self, unlabelled: Series, view: str, covariates: int) -> None:
        if view != "series":
            count = min(_MOST_WINDOWS, int(unlabelled.lengths.sum()))
            rows = torch.multinomial(unlabelled.lengths.double(), count, replacement=True)
            room = (unlabelled.lengths[rows] - WINDOW).clamp(min=0) + 1
            unlabelled = unlabelled.cut((torch.rand(count) * room).long(), WINDOW, rows)
        self.length = unlabelled.length if view == "series" else WINDOW
        self.transformer = copy.deepcopy(type(self).prototype)
        self.transformer.fit(self._array(unlabelled.values))

    def represent(self, series: Series) -> Tensor:
        vectors = np.array(self.transformer.transform(self._array(series.values)), np.float32)
        if len(vectors) != len(series):
            raise UsageError(f"`transform` gave {len(vectors)} rows for {len(series)} series")
        return torch.from_numpy(vectors.reshape(len(series), -1))


def kind_of(entrant: Any) -> type[Method] | type[Control]:
    if inspect.isclass(entrant) and issubclass(entrant, Method | Control):
        return entrant
    if inspect.isclass(entrant) or not all(hasattr(entrant, m) for m in ("fit", "transform")):
        raise UsageError(
            f"{entrant!r:.80} is no method; give a name, a subclass of Method, or an object with "
            "`fit` and `transform`"
        )
    return type("Outside", (Outside,), {"prototype": entrant})


def packed(entrant: Any) -> tuple[bytes, str]:
    """An object of this process as bytes for its workers, and a hash of its state and code."""
    import cloudpickle

    modules: set[str] = set()
    # cloudpickle gives each class that it copies a random token, which says nothing of its code.
    tokens: list[str] = []

    class Watching(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if inspect.isclass(value) or inspect.isfunction(value):
                modules.add(value.__module__ or "")
            elif inspect.ismodule(value):
                modules.add(value.__name__)
            recipe = super().reducer_override(value)
            if inspect.isclass(value) and recipe is not NotImplemented:
                tokens.extend(re.findall(r"'([0-9a-f]{32})'", repr(recipe[1])))
            return recipe

    try:
        Watching(stream := io.BytesIO()).dump(entrant)
    except (pickle.PicklingError, TypeError) as error:
        raise UsageError(f"{entrant!r:.80} cannot be sent to a worker: {error}") from error
    # What the main module defines is in the bytes; the rest is there by name alone.
    files = filter(None, (source_file(sys.modules.get(name)) for name in modules - {"__main__"}))
    owners = metadata.packages_distributions()
    libraries = {owner for name in modules for owner in owners.get(name.partition(".")[0], [])}
    own = source_hash(file for file in files if not is_library(file))
    versions = sorted((name, metadata.version(name)) for name in libraries)
    content = re.sub("|".join(tokens).encode() or b"^", b"", stream.getvalue())
    return stream.getvalue(), digest(hashlib.sha256(content).hexdigest(), own, versions)
