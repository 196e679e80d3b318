"""NumPy's .npz files of (series, time) or (series, channels, time), read without pickle."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np

from .formats import class_name
from .tasks import MAX_VALUES, DataError


def _declared_size(archive: zipfile.ZipFile, member: str) -> int:
    with archive.open(member) as file:
        first = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        return math.prod(read(file)[0])


class Arrays:
    """Names match in any letter case and order of words: `X_train` is `train_x`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as archive:
                self.sizes = {
                    name.removesuffix(".npy"): _declared_size(archive, name)
                    for name in archive.namelist()
                }
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"{path}: not an .npz file ({error}). Use numpy.savez.") from error

    def find(self, *spellings: str) -> str | None:
        wanted = [set(spelling.split("_")) for spelling in spellings]
        return next((name for name in self.sizes if set(name.lower().split("_")) in wanted), None)

    def _read(self, name: str) -> np.ndarray:
        if self.sizes[name] > MAX_VALUES:
            raise DataError(
                f"{self.path}: {name} has {self.sizes[name]:,} values, past the limit of "
                f"{MAX_VALUES:,}. Use fewer or shorter series."
            )
        try:
            with np.load(self.path, allow_pickle=False) as arrays:
                return arrays[name]
        except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(
                f"{self.path}: {name} is damaged, or holds Python objects, which are never "
                "unpickled. Pad ragged series with NaN, and save labels with .astype(str)."
            ) from error

    def _named(self, part: str, *spellings: str) -> str:
        if name := self.find(*(f"{spelling}_{part}".strip("_") for spelling in spellings)):
            return name
        raise DataError(
            f"{self.path} holds {', '.join(self.sizes) or 'no arrays'}. Name them X and y, or "
            "X_train, y_train, X_test and y_test."
        )

    def series(self, part: str = "") -> np.ndarray:
        """Float64 (series, time, channels). A file's only array needs no name."""
        alone = len(self.sizes) == 1
        name = next(iter(self.sizes)) if alone else self._named(part, "x", "data")
        values = self._read(name)
        if values.dtype.kind not in "fiub" or values.ndim not in (2, 3) or not values.size:
            raise DataError(
                f"{self.path}: {name} is {values.dtype} {values.shape}. Save numbers as "
                "(series, time) or (series, channels, time)."
            )
        if np.isinf(values).any():
            raise DataError(f"{self.path}: {name} holds infinity. Write NaN to mark a gap.")
        values = values[..., None] if values.ndim == 2 else values.transpose(0, 2, 1)
        if values.shape[1] == 1:
            raise DataError(f"{self.path}: {name} has one step a series. Make time the last axis.")
        return np.ascontiguousarray(values, np.float64)

    def labelled(self, part: str = "") -> tuple[np.ndarray, np.ndarray]:
        name = self._named(part, "y", "label", "labels")
        values, labels = self.series(part), self._read(name)
        if labels.shape not in ((len(values),), (len(values), 1)):
            raise DataError(
                f"{self.path}: {name} has the shape {labels.shape}. Give one label for each of "
                f"the {len(values):,} series."
            )
        names = np.array([class_name(label) for label in labels.ravel().astype(str)])
        if (absent := np.isin(names, ["", "nan"])).any():
            raise DataError(
                f"{self.path}: series {absent.argmax()} has no label in {name}. Move series "
                "without one to a file for --unlabelled."
            )
        return values, names
