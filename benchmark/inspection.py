"""What a plan needs to know of a data set, remembered so that a rerun need not parse it again."""

import functools
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import datasets
from ..datasets import Anomaly, Classification, Dataset, Source, sources
from ..methods import Recipe
from .errors import UsageError
from .fingerprint import digest, source_hash
from .store import Store
from .views.base import WINDOW

# How often default training passes over a window's length: steps, series, views and backward.
_TRAINING_PASSES = 200 * 16 * 2 * 3


@dataclass(frozen=True)
class Data:
    source: Source
    hash: str
    caveat: str
    work: int
    """Timestamps that a cell encodes: a rough measure of how long it takes."""
    values: int
    look_back: int | None
    """The most steps that a forecast may look back and still have a training pair."""
    content: Dataset | None = field(default=None, compare=False, repr=False)
    """The data itself, on a machine that lacks the files."""

    def load(self) -> Dataset:
        loaded = self.content or datasets.load(self.source)
        if loaded.digest() != self.hash:
            raise UsageError("the data changed after this run began; run the command again")
        return loaded


def inspect_data(source: Source) -> Data:
    """Reading every file now stops a run on a malformed one before anything trains."""
    data, window, look_back = datasets.load(source), WINDOW, None
    if isinstance(data, Classification):
        values, window = data.train.size + data.test.size, min(data.train.shape[1], Recipe.window)
        timestamps = values // data.train.shape[2]
    elif isinstance(data, Anomaly):
        values = timestamps = sum(one.values.size for one in data.series)
    else:
        values = timestamps = data.values.size
        look_back = data.train_end - max(*data.horizons, *data.long_horizons) - 1
    work = _TRAINING_PASSES * window + timestamps
    return Data(source, data.digest(), data.caveat, work, values, look_back)


@functools.cache
def _readers() -> str:
    return source_hash([Path(sources.__file__), Path(__file__)])


def _bytes_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered(source: Source, store: Store, may_write: bool) -> Data:
    """Keyed by the files' bytes and the readers' code, so a change to either is parsed afresh."""
    with suppress(OSError):  # The readers have the message for a file that cannot be opened.
        paths = filter(None, [*source.files, source.pool])
        files = [(path.parent.name, path.name, _bytes_hash(path)) for path in paths]
        name = digest(source.name, source.task, source.reading, files, _readers())
        if known := store.recall(name):
            return Data(source, *known)
        data = inspect_data(source)
        if may_write:
            store.remember(name, [data.hash, data.caveat, data.work, data.values, data.look_back])
        return data
    return inspect_data(source)
