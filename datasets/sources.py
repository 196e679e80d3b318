"""Finding a data set's files on this machine, and loading what was found."""

import difflib
import importlib.util
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from . import anomaly, classification, forecasting, generated, logs
from .catalogue import CATALOGUE, archive_of
from .formats import READERS
from .reading import Reading
from .tasks import DataError, Dataset, Task

# Below the first level only folders named like an archive's are entered, so that a data folder
# which also holds other things stays quick to search.
_ARCHIVE_FOLDER = re.compile(
    r"ucr|uea|variate|archive|ett|nab|yahoo|tsb|anomaly|data|labels|benchmark|filesareinhere", re.I
)
_SKIPPED_FOLDER = re.compile(r"\.|__macosx|missing_value_and_variable_length", re.I)
_MAX_DEPTH = 7
_CLASSIFICATION_FOLDERS = {name.casefold() for name, entry in CATALOGUE.items() if entry.size}
_KDD135_FILE = "KDD-TSAD_135/135_UCR_Anomaly_InternalBleeding16_TEST.csv"


@dataclass(frozen=True)
class Source:
    """The files of one data set. Small enough to send to a worker, which loads it there."""

    name: str
    task: Task
    files: tuple[Path, ...]
    partial: str = ""
    """Empty for a complete copy, otherwise such as "4 of 250 series"."""
    reading: Reading | None = None
    """The options that apply to a set that was named by its path. None for any other."""
    pool: Path | None = None
    """Unlabelled data that joins pretraining."""


def cache_dir() -> Path:
    chosen = os.environ.get("TWINBENCH_CACHE") or platformdirs.user_cache_dir("twinbench")
    return Path(chosen).expanduser().absolute()


def _bundled_dir() -> Path | None:
    # Importing aeon takes seconds, and only its folder is needed.
    spec = importlib.util.find_spec("aeon")
    return Path(spec.origin).parent / "datasets" / "data" if spec and spec.origin else None


def _checked_dir(data_dir: Path) -> Path:
    folder = Path(data_dir).expanduser().absolute()
    if not folder.is_dir():
        raise DataError(
            f"{folder} is not a folder. Give --data-dir the folder that holds the data."
        )
    return folder


def _walk(root: Path, name: str) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that may hold `name`, with its file names: nearest first, then by name."""
    queue = [(root, 0)]
    for folder, depth in queue:
        _, children, files = next(os.walk(folder), ("", [], []))
        yield folder, sorted(files)
        for child in sorted(children) if depth < _MAX_DEPTH else ():
            if child.casefold() == name.casefold() or (
                child.casefold() not in _CLASSIFICATION_FOLDERS
                and not _SKIPPED_FOLDER.match(child)
                and (depth == 0 or _ARCHIVE_FOLDER.search(child))
            ):
                queue.append((folder / child, depth + 1))


def _find_splits(root: Path, name: str) -> tuple[Path, ...]:
    lone_half = None
    for folder, files in _walk(root, name):
        spelled = {file.casefold(): file for file in files}
        train, test = (
            [
                folder / spelled[file]
                for suffix in READERS
                if (file := f"{name}_{split}{suffix}".casefold()) in spelled
            ]
            for split in ("TRAIN", "TEST")
        )
        # Formats may round differently, so a pair in one format comes first.
        pairs = [(first, second) for first in train for second in test]
        if pairs:
            return min(pairs, key=lambda pair: pair[0].suffix != pair[1].suffix)
        if train or test:
            lone_half = lone_half or ((train + test)[0], "TEST" if train else "TRAIN")
    if lone_half:
        path, absent = lone_half
        raise DataError(
            f"{path} has no {name}_{absent}{path.suffix} beside it. Add that file, or remove "
            "this one."
        )
    return ()


def _find_matching(root: Path, name: str, pattern: re.Pattern[str]) -> tuple[Path, ...]:
    """One path for each matching file name, so that two copies of an archive count once."""
    found: dict[str, Path] = {}
    for folder, files in _walk(root, name):
        for file in filter(pattern.fullmatch, files):
            found.setdefault(file.casefold(), folder / file)
    return tuple(found.values())


def _find_ett(root: Path, name: str) -> tuple[Path, ...]:
    return _find_matching(root, name, re.compile(rf"{name}\.csv", re.I))


def _find_yahoo(root: Path, name: str) -> tuple[Path, ...]:
    layouts = (anomaly.YAHOO_ORIGINAL, anomaly.YAHOO_TSB_UAD, anomaly.YAHOO_TSB_AD)
    return max((_find_matching(root, name, layout) for layout in layouts), key=len)


def _find_nab(root: Path, name: str) -> tuple[Path, ...]:
    for folder, _ in _walk(root, name):
        # A clone's results/ has files in folders of the same names, so only data/ is searched.
        files = sorted(folder.glob("data/*/[!.]*.csv"))
        windows = folder / "labels" / "combined_windows.json"
        if files and windows.is_file():
            return (windows, *files)
        if files and folder.name.casefold() == "nab":
            raise DataError(f"{windows} is missing. Copy NAB's labels folder beside its data.")
    return ()


def _find_ucr_anomaly(root: Path, name: str) -> tuple[Path, ...]:
    return _find_matching(root, name, anomaly.UCR_ANOMALY)


_FINDERS: dict[str, Callable[[Path, str], tuple[Path, ...]]] = {
    "ett": _find_ett,
    "yahoo": _find_yahoo,
    "nab": _find_nab,
    "ucr-anomaly": _find_ucr_anomaly,
}
_LOADERS: dict[tuple[str, Task], Callable[..., Dataset]] = {
    ("generated", "classification"): generated.frequencies,
    ("ett", "forecasting"): forecasting.load_ett,
    ("kdd135", "forecasting"): forecasting.load_kdd135_forecast,
    ("yahoo", "anomaly"): anomaly.load_yahoo,
    ("nab", "anomaly"): anomaly.load_nab,
    ("ucr-anomaly", "anomaly"): anomaly.load_ucr_anomaly,
    ("kdd135", "anomaly"): anomaly.load_kdd135_anomaly,
}


def find_in(root: Path, name: str) -> Source | None:
    files = _FINDERS.get(archive_of(name), _find_splits)(root, name)
    if not files:
        return None
    task = CATALOGUE[name].task if name in CATALOGUE else "classification"
    if task != "anomaly":
        return Source(name, task, files)
    count = sum(path.suffix != ".json" for path in files)
    expected = anomaly.expected_series(name, files)
    return Source(name, task, files, f"{count} of {expected} series" if count < expected else "")


def find(name: str, data_dir: Path | None) -> Source | None:
    """Look in `data_dir`, then among aeon's bundled sets, then in the cache. Never downloads."""
    roots = [] if data_dir is None else [_checked_dir(data_dir)]
    bundled = _bundled_dir()
    if archive_of(name) == "generated":
        return Source(name, "classification", ())
    if archive_of(name) == "kdd135":
        if bundled and (bundled / _KDD135_FILE).is_file():
            return Source(name, CATALOGUE[name].task, (bundled / _KDD135_FILE,))
        return None
    if name in CATALOGUE:
        roots += [parent / name for parent in (bundled, cache_dir()) if parent]
    return next(filter(None, (find_in(root, name) for root in roots)), None)


def resolve(name: str, data_dir: Path | None) -> str:
    """The name as the catalogue, or the user's own files in `data_dir`, spell it."""
    known = {one.casefold(): one for one in CATALOGUE}
    wanted = name.strip().casefold()
    if wanted not in known and data_dir is not None:
        for _, files in _walk(_checked_dir(data_dir), wanted):
            for file in map(Path, files):
                own, _, split = file.stem.rpartition("_")
                if own and split.upper() in ("TRAIN", "TEST") and file.suffix.lower() in READERS:
                    known.setdefault(own.casefold(), own)
    if wanted in known:
        return known[wanted]
    close = " or ".join(known[one] for one in difflib.get_close_matches(wanted, known))
    hint = f", did you mean {close}?" if close else "."
    raise DataError(
        f"Unknown data set {name!r}{hint} `twinbench list` shows all names; for a set of your own, "
        "give its path."
    )


def load(source: Source) -> Dataset:
    name, files, reading, pool = source.name, source.files, source.reading, source.pool
    if source.task == "classification" and files:
        return classification.load_classification(name, *files, reading=reading, pool=pool)
    if reading:
        load_log = logs.load_anomaly if source.task == "anomaly" else logs.load_forecasting
        return load_log(name, files[0], reading, pool)
    if pool:
        raise DataError(f"{name} takes no pool. Name its file by path, or leave out --unlabelled.")
    return _LOADERS[archive_of(name), source.task](name, *files)
