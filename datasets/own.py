"""From a path that a user names to the data sets that lie there."""

import os
import re
from pathlib import Path

from .catalogue import CATALOGUE
from .formats import READERS, read_delimited
from .reading import Reading
from .sheets import Sheet
from .sources import Source
from .tasks import DataError

SUFFIXES = (*READERS, ".npz", ".parquet")
MAX_TABLE_BYTES, MAX_COLLECTION_BYTES = 10**9, 8 * 10**9
_HALF = re.compile(r"(?:(.+)[_-])?(train|test)", re.I)
_LOG_OPTIONS = ("time_column", "date_format", "label_column", "columns", "split")


def is_path(text: str) -> bool:
    """A folder here that is named like a known set must be written as ./Name."""
    if os.sep in text or "/" in text or Path(text).suffix.lower() in SUFFIXES:
        return True
    return Path(text).exists() and text.casefold() not in map(str.casefold, CATALOGUE)


def checked(text: str | Path) -> Path:
    """A path that exists, and is a folder or a file of a kind and size that can be read."""
    path = Path(os.path.normpath(Path(text).expanduser().absolute()))
    if not path.exists():
        raise DataError(f"{path}: no such file or folder.")
    if path.is_dir():
        return path
    if path.suffix.lower() not in SUFFIXES:
        raise DataError(f"{path}: save it as one of {', '.join(SUFFIXES)}.")
    whole = path.suffix.lower() in (".ts", ".arff", ".npz")
    limit = MAX_COLLECTION_BYTES if whole else MAX_TABLE_BYTES
    if path.stat().st_size > limit:
        raise DataError(f"{path} passes the limit of {limit / 1e9:g} GB. Keep a part of it.")
    return path


def _pairs(folder: Path, reading: Reading) -> list[Source]:
    """Each train file with its test file, best format first."""
    halves = {
        ((match[1] or folder.name).casefold(), file.suffix.lower(), match[2].lower()): (
            match[1] or folder.name,
            file,
        )
        for file in sorted(folder.iterdir())
        if (match := _HALF.fullmatch(file.stem)) and not file.name.startswith(".")
    }
    return [
        Source(name, "classification", (train, halves[key, suffix, "test"][1]), "", reading)
        for wanted in SUFFIXES[:-1]
        for (key, suffix, half), (name, train) in halves.items()
        if (suffix, half) == (wanted, "train") and (key, suffix, "test") in halves
    ]


def _in_folder(folder: Path, reading: Reading) -> list[Source]:
    found = {source.name: source for source in reversed(_pairs(folder, reading))}
    # UEA's folders also hold a pair for each channel.
    named = [source for name, source in found.items() if name.casefold() == folder.name.casefold()]
    return named or [found[name] for name in sorted(found)]


def _single(path: Path, reading: Reading) -> Source:
    # A published set's name would bring its published figures, which are for another split.
    name = path.name if path.stem.casefold() in map(str.casefold, CATALOGUE) else path.stem
    suffix = path.suffix.lower()
    if suffix == ".parquet" or READERS.get(suffix) is read_delimited:
        sheet = Sheet.open(path, reading)
        if suffix == ".parquet" or sheet.time_columns() is not None or reading.horizons:
            if sheet.label_column() is not None:
                return Source(name, "anomaly", (path,), "", reading.only(*_LOG_OPTIONS))
            options = reading.only(*_LOG_OPTIONS, "target", "horizons", "season")
            return Source(name, "forecasting", (path,), "", options)
    options = reading.only("label_column", "split", "split_seed")
    return Source(name, "classification", (path,), "", options)


def locate(text: str | Path, reading: Reading | None = None) -> list[Source]:
    """A file's set, a folder's, or those of the folders inside it."""
    path, reading = checked(text), reading or Reading()
    paired = reading.only("label_column")
    if path.is_file():
        single = _single(path, reading)
        pairs = _pairs(path.parent, paired) if single.task == "classification" else []
        found = [source for source in pairs if path in source.files] or [single]
    else:
        inner = sorted(folder for folder in path.glob("[!.]*") if folder.is_dir())
        found = _in_folder(path, paired) or [s for one in inner for s in _in_folder(one, paired)]
    if not found:
        raise DataError(
            f"{path} holds no <Name>_TRAIN and <Name>_TEST files of one format. Name a single "
            "file to have it split."
        )
    for source in found:
        list(map(checked, source.files))
    return found
