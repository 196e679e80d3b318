"""A train file and a test file become one checked classification set."""

from pathlib import Path

import numpy as np

from .catalogue import CATALOGUE, Size
from .formats import READERS
from .tasks import Classification, DataError

# 8 GB of float64. The largest split of the archives, InsectWingbeat's, is about a ninth of it.
MAX_VALUES = 10**9


def _lengths(values: np.ndarray) -> np.ndarray:
    """The steps of each series up to its last observation."""
    observed = ~np.isnan(values).all(axis=2)
    return (values.shape[1] - observed[:, ::-1].argmax(axis=1)) * observed.any(axis=1)


def read_split(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Values (series, time, channels), padded with NaN to the longest series, and labels."""
    rows = list(READERS[path.suffix.lower()](path))
    if not rows:
        raise DataError(f"{path}: the file holds no series. Get a complete copy.")
    channel_count = len(rows[0].channels)
    for row in rows:
        if len(row.channels) != channel_count:
            raise row.line.error(
                f"this series has {len(row.channels)} channels and the first has "
                f"{channel_count}. Give every series the same channels."
            )
    longest = max(rows, key=lambda row: max(map(len, row.channels)))
    shape = (len(rows), max(map(len, longest.channels)), channel_count)
    if np.prod(shape) > MAX_VALUES:
        raise longest.line.error(
            f"padding {shape[0]:,} series to this one's {shape[1]:,} steps passes the limit of "
            f"{MAX_VALUES:,} values. Shorten the longest series, or use fewer."
        )
    values = np.full(shape, np.nan)
    for padded, row in zip(values, rows):
        for index, channel in enumerate(row.channels):
            padded[: len(channel), index] = channel
    # Some formats pad to the longest series of both splits; trimming makes all formats agree.
    width = _lengths(values).max()
    if width == 0:
        raise DataError(f"{path}: every value is missing. Get a complete copy.")
    return np.ascontiguousarray(values[:, :width]), np.array([row.label for row in rows])


def load_classification(name: str, train_file: Path, test_file: Path) -> Classification:
    train, train_labels = read_split(train_file)
    test, test_labels = read_split(test_file)
    if train.shape[2] != test.shape[2]:
        raise DataError(
            f"{test_file}: its series have {test.shape[2]} channels, but those of "
            f"{train_file.name} have {train.shape[2]}. Take both files from one copy of the set."
        )
    classes = np.unique(train_labels)
    if len(classes) < 2:
        raise DataError(
            f"{train_file}: every series has the label '{classes[0]}'. Classification needs at "
            "least two classes: check which column holds the label."
        )
    unseen = test_labels[~np.isin(test_labels, classes)]
    if 2 * len(unseen) > len(test_labels):
        raise DataError(
            f"{test_file}: most labels, such as '{unseen[0]}', never occur in {train_file.name}. "
            "Check which column holds the label, and that both files spell classes alike."
        )

    caveats = []
    if len(unseen):
        caveats.append(f"{len(unseen)} test series are of classes absent from training")
    published = CATALOGUE[name].size if name in CATALOGUE else None
    if published:
        lengths = np.concatenate([_lengths(train), _lengths(test)])
        # A set of one length may still have gaps at the ends of some series.
        one_length = published.length or lengths.min() == lengths.max()
        length = int(lengths.max()) if one_length else None
        size = Size(len(train), len(test), train.shape[2], length, len(classes))
        if size != published:
            caveats.append(f"this copy has {size}; the published set has {published}")
    return Classification(name, train, train_labels, test, test_labels, "; ".join(caveats))
