"""A train and a test file, or one file to split, become one checked classification set."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .arrays import Arrays
from .catalogue import CATALOGUE, Size
from .dates import is_date
from .formats import READERS, read_delimited
from .leaks import copies_of
from .reading import Reading
from .splitting import training_rows
from .tasks import MAX_VALUES, Classification, DataError

Split = tuple[np.ndarray, np.ndarray]
"""Values (series, time, channels), padded with NaN to the longest series, and labels."""


def _lengths(values: np.ndarray) -> np.ndarray:
    """The steps of each series up to its last observation."""
    observed = ~np.isnan(values).all(axis=2)
    return (values.shape[1] - observed[:, ::-1].argmax(axis=1)) * observed.any(axis=1)


def _trimmed(path: Path, values: np.ndarray, labels: np.ndarray) -> Split:
    """Some formats pad to the longest series of both splits; trimming makes all formats agree."""
    width = _lengths(values).max()
    if width == 0:
        raise DataError(f"{path}: every value is missing. Get a complete copy.")
    return np.ascontiguousarray(values[:, :width]), labels


def read_split(path: Path, label_column: str | None = None, pool: bool = False) -> Split:
    suffix = path.suffix.lower()
    if suffix == ".npz":
        arrays = Arrays(path)
        return _trimmed(path, *((arrays.series(), np.array([])) if pool else arrays.labelled()))
    if suffix not in READERS:
        raise DataError(f"{path}: save a collection as one of {', '.join(READERS)} or .npz.")
    read = READERS[suffix]
    rows = list(
        read_delimited(path, pool, label_column) if read is read_delimited else read(path, pool)
    )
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
    return _trimmed(path, values, np.array([row.label for row in rows]))


def _splits(files: tuple[Path, ...], reading: Reading) -> tuple[Split, Split, list[str]]:
    path = files[0]
    if len(files) == 2:
        return (
            read_split(path, reading.label_column),
            read_split(files[1], reading.label_column),
            [],
        )
    if path.suffix.lower() == ".npz" and (arrays := Arrays(path)).find("x_train", "data_train"):
        if reading.split or reading.split_seed:
            raise DataError(f"{path} holds its own split. Leave out --split and --split-seed.")
        return (
            _trimmed(path, *arrays.labelled("train")),
            _trimmed(path, *arrays.labelled("test")),
            [],
        )
    values, labels = read_split(path, reading.label_column)
    share, seed = reading.borders("classification")[0], reading.split_seed
    rows = training_rows(path, values, labels, share, seed)
    train, test = (_trimmed(path, values[part], labels[part]) for part in (rows, ~rows))
    _, length, channels = values.shape
    size = Size(int(rows.sum()), int((~rows).sum()), channels, length, len(np.unique(labels)))
    return train, test, [f"split by class with seed {seed}: {size}"]


def _with_pool(data: Classification, path: Path, label_column: str | None) -> Classification:
    pool, _ = read_split(path, label_column, pool=True)
    delimited = READERS.get(path.suffix.lower()) is read_delimited
    if delimited and 1 < pool.shape[1] != data.train.shape[1] and not (pool[:, 0] % 1).any():
        pool = pool[:, 1:]  # Whole numbers ahead of the series are labels, as in the UCR archive.
    if pool.shape[2] != data.train.shape[2]:
        raise DataError(
            f"{path}: its series have {pool.shape[2]} channels, and those of {data.name} "
            f"{data.train.shape[2]}. Use a pool of the same sensors, or --pretrain-on."
        )
    leaking = copies_of(data.test, pool)
    if leaking.all():
        raise DataError(f"{path} holds only test series of {data.name}, which never train.")
    dropped = f", and not the {leaking.sum():,} that are test series" * bool(leaking.any())
    caveats = [data.caveat, f"{(~leaking).sum():,} series of the pool train{dropped}"]
    return replace(data, pool=pool[~leaking], caveat="; ".join(filter(None, caveats)))


def load_classification(
    name: str, *files: Path, reading: Reading | None = None, pool: Path | None = None
) -> Classification:
    train_file, test_file, reading = files[0], files[-1], reading or Reading()
    (train, train_labels), (test, test_labels), caveats = _splits(files, reading)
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
    if 2 * len(classes) > len(train) and all(map(is_date, classes)):
        raise DataError(f"{train_file}: its rows are timestamps. Name one file for the whole log.")
    unseen = test_labels[~np.isin(test_labels, classes)]
    if 2 * len(unseen) > len(test_labels):
        raise DataError(
            f"{test_file}: most labels, such as '{unseen[0]}', never occur in {train_file.name}. "
            "Check which column holds the label, and that both files spell classes alike."
        )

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
    data = Classification(name, train, train_labels, test, test_labels, "; ".join(caveats))
    return _with_pool(data, pool, reading.label_column) if pool else data
