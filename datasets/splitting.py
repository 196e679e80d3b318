"""Splitting a collection by class."""

from pathlib import Path

import numpy as np

from .tasks import DataError, content_hash


def _identities(values: np.ndarray) -> np.ndarray:
    """Equal for copies of a series, whatever their padding, in single or double precision."""
    with np.errstate(over="ignore"):
        return np.array([content_hash(one[~np.isnan(one)].astype(np.float32)) for one in values])


def training_rows(
    path: Path, values: np.ndarray, labels: np.ndarray, share: float, seed: int
) -> np.ndarray:
    """True for this share of each class. Copies of a series stay together, or they would leak."""
    _, firsts, copies = np.unique(_identities(values), return_index=True, return_inverse=True)
    classes, numbers, sizes = np.unique(labels[firsts], return_inverse=True, return_counts=True)
    if 2 * len(classes) > len(firsts):
        raise DataError(
            f"{path}: its {len(firsts):,} distinct series have {len(classes):,} labels, too many "
            "to split. Name the label's column with --label-column or, if each row is a "
            "timestamp, the time's with --time-column."
        )
    if sizes.min() < 2:
        lone = classes[sizes.argmin()]
        raise DataError(
            f"{path}: only series {(labels == lone).argmax() + 1} has the label "
            f"{str(lone)[:40]!r}, so its class cannot be split. Correct or remove it."
        )
    # In the order of their content, so that sorting the file's rows changes no split.
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    by_class = shuffled[np.argsort(numbers[shuffled], kind="stable")]
    places = np.arange(len(firsts)) - np.repeat(sizes.cumsum() - sizes, sizes)
    quotas = np.round(share * sizes).clip(1, sizes - 1)
    return np.isin(copies, by_class[places < np.repeat(quotas, sizes)])
