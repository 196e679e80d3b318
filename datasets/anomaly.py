"""Labelled anomaly series: Yahoo S5 in its three layouts, NAB and the UCR anomaly archive."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .catalogue import SERIES_COUNTS
from .tables import read_table
from .tasks import Anomaly, AnomalySeries, DataError
from .text import Line, parse_numbers, read_lines, read_text

YAHOO_ORIGINAL = re.compile(r"(real_|synthetic_|A[34]Benchmark-TS)(\d+)\.csv", re.I)
YAHOO_TSB_UAD = re.compile(
    r"Yahoo_?(?:A[12])?(real_|synthetic_|A[34]Benchmark-TS)(\d+)_data\.out", re.I
)
YAHOO_TSB_AD = re.compile(r"\d+_(YAHOO_id_\d+)_\w+_tr_(\d+)_1st_\d+\.csv", re.I)
UCR_ANOMALY = re.compile(r"(\d+)_UCR_Anomaly_(.+)_(\d+)_(\d+)_(\d+)\.txt", re.I)

_TSB_AD_COUNT = 259
_KDD135_TRAIN_END = 1200


def expected_series(name: str, files: Sequence[Path]) -> int:
    """How many series a complete copy holds, in the layout of these files."""
    return _TSB_AD_COUNT if YAHOO_TSB_AD.fullmatch(files[0].name) else SERIES_COUNTS[name]


def _checked(
    name: str, path: Path, values: np.ndarray, labels: np.ndarray, train_end: int | None = None
) -> AnomalySeries:
    """A series whose first half trains, unless its file names another split."""
    train_end = len(values) // 2 if train_end is None else train_end
    if np.isnan(values[:train_end]).all() or np.isnan(values[train_end:]).all():
        raise DataError(
            f"{path}: splitting its {len(values):,} steps after {train_end:,} leaves no value to "
            "train on or none to test on. Get a complete copy."
        )
    return AnomalySeries(name, np.ascontiguousarray(values), labels, train_end)


def _collect(name: str, files: Sequence[Path], series: list[AnomalySeries]) -> Anomaly:
    def counting_order(one: AnomalySeries) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), one.name)

    return Anomaly(name, tuple(sorted(series, key=counting_order)), expected_series(name, files))


def read_timed_series(name: str, path: Path) -> AnomalySeries:
    table = read_table(path, ("timestamp/timestamps", "value", "is_anomaly/anomaly"))
    grid = table.on_grid(table.ticks(0), np.column_stack([table.numbers(1), table.flags(2)]))
    return _checked(name, path, grid[:, 0], grid[:, 1] == 1)


def _read_yahoo_series(path: Path) -> AnomalySeries:
    if match := YAHOO_TSB_AD.fullmatch(path.name):
        table = read_table(path, ("Data", "Label"))
        return _checked(match[1], path, table.numbers(0)[:, 0], table.flags(1), int(match[2]))
    match = YAHOO_ORIGINAL.fullmatch(path.name) or YAHOO_TSB_UAD.fullmatch(path.name)
    assert match
    # The same name in both layouts, so that they have one digest.
    group = {"real_": "A1", "synthetic_": "A2"}.get(match[1].lower(), match[1][:2].upper())
    name = f"{group}-{match[2]}"
    if match.re is YAHOO_ORIGINAL:
        return read_timed_series(name, path)
    table = read_table(path, ("value", "label"), header=False)
    return _checked(name, path, table.numbers(0)[:, 0], table.flags(1))


def load_yahoo(name: str, *files: Path) -> Anomaly:
    data = _collect(name, files, [_read_yahoo_series(path) for path in files])
    if data.expected == _TSB_AD_COUNT:
        caveat = (
            f"TSB-AD's selection of {_TSB_AD_COUNT} of the {SERIES_COUNTS[name]} series, "
            "with its own training lengths"
        )
        return replace(data, caveat=caveat)
    return data


def _read_nab_windows(path: Path) -> dict[str, list[tuple[float, float]]]:
    try:
        return {
            key: [(pd.Timestamp(a).timestamp(), pd.Timestamp(b).timestamp()) for a, b in windows]
            for key, windows in json.loads(read_text(path)).items()
        }
    except (ValueError, TypeError, AttributeError) as error:
        raise DataError(
            f"{path}: this is not NAB's table of [start, end] windows ({error}). "
            "Get the file again."
        ) from error


def load_nab(name: str, windows_file: Path, *files: Path) -> Anomaly:
    """Rows keep the files' order: NAB's series are irregular, and some repeat a timestamp."""
    windows = _read_nab_windows(windows_file)
    series = []
    for path in files:
        key = f"{path.parent.name}/{path.name}"
        if key not in windows:
            raise DataError(f"{windows_file}: {key} has no entry. Add one, or remove {path}.")
        table = read_table(path, ("timestamp", "value"))
        seconds = table.ticks(0)
        labels = np.zeros(len(seconds), dtype=bool)
        for start, end in windows[key]:
            inside = (start <= seconds) & (seconds <= end)
            if not inside.any():
                raise DataError(
                    f"{path}: no row lies in the window that {windows_file.name} starts at "
                    f"{pd.Timestamp(start, unit='s')}. Get a complete copy of both files."
                )
            labels |= inside
        series.append(_checked(path.stem, path, table.numbers(1)[:, 0], labels))
    return _collect(name, files, series)


def _read_ucr_anomaly_series(path: Path) -> AnomalySeries:
    match = UCR_ANOMALY.fullmatch(path.name)
    assert match
    train_end, begin, end = map(int, match.groups()[2:])

    def line_of(index: int) -> Line:
        return [line for line in read_lines(path) for _ in line.text.split()][index]

    # Most files hold one value a line, and some hold all on one line.
    values = parse_numbers(read_text(path).split(), line_of)
    # Counted from 0 without the end, as in aeon's copy of series 135; equal bounds mean one step.
    end += begin == end
    if not begin < end <= len(values):
        raise DataError(
            f"{path}: the name puts the anomaly at steps {begin:,} to {end:,}, but the file holds "
            f"{len(values):,} values. Get a complete copy."
        )
    labels = np.zeros(len(values), dtype=bool)
    labels[begin:end] = True
    return _checked(f"{match[1]}_{match[2]}", path, values, labels, train_end)


def load_ucr_anomaly(name: str, *files: Path) -> Anomaly:
    return _collect(name, files, [_read_ucr_anomaly_series(path) for path in files])


def load_kdd135_anomaly(name: str, path: Path) -> Anomaly:
    series = read_timed_series("135_InternalBleeding16", path)
    return _collect(name, [path], [replace(series, train_end=_KDD135_TRAIN_END)])
