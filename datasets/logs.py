"""A user's table of timestamps as a forecasting or an anomaly set, split by time."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from .dates import SECOND, compact_spelling, is_date
from .forecasting import main_cycle
from .reading import NONE, Reading
from .sheets import Sheet, described
from .tables import Table
from .tasks import Anomaly, AnomalySeries, DataError, Forecasting
from .text import is_number

DEFAULT_HORIZONS = (24,)
_DAY = 86400 * SECOND
# Counts in this range of seconds, from 1979 to 2103, are Unix times.
_UNIX = 3e8, 4.2e9
# A spreadsheet counts days. These are the same years.
_SERIAL, _SERIAL_1970 = (29_000, 74_000), 25_569


@dataclass(frozen=True)
class _Log:
    path: Path
    names: list[str]
    values: np.ndarray
    labels: np.ndarray
    ticks: np.ndarray
    dated: bool
    notes: list[str]

    @property
    def times(self) -> pd.DatetimeIndex | None:
        return pd.to_datetime(self.ticks, unit="us") if self.dated else None


def _ticks(sheet: Sheet, table: Table) -> tuple[np.ndarray, bool]:
    """Each row's time, and whether that is a date."""
    columns, spelling = sheet.time_columns(), sheet.reading.date_format
    if columns is None:
        raise DataError(
            f"{sheet.path}: no column holds dates or is called time. Name it with --time-column, "
            "or keep the rows' order with --time-column none. If each row is a series, save the "
            "table as CSV."
        )
    if not columns:
        return np.arange(len(table.lines)), False
    cells = list(map(" ".join, zip(*(table.columns[index] for index in columns))))
    times = Table(table.lines, [cells])
    spelling = spelling or compact_spelling(cells)
    if spelling or is_date(cells[0]) or not is_number(cells[0]):
        return times.dates(0, spelling), True
    counts = times.numbers(0)[:, 0]
    times.require(~np.isnan(counts), 0, "is not a time. Correct it, or remove the row.")
    for unit in (1, 1e3, 1e6, 1e9):
        if _UNIX[0] <= counts.min() / unit and counts.max() / unit <= _UNIX[1]:
            return np.round(counts * (SECOND / unit)).astype(np.int64), True
    heading = sheet.headings[columns[0]].lower()
    if ("date" in heading or "stamp" in heading) and _SERIAL[
        0
    ] < counts.min() < counts.max() < _SERIAL[1]:
        # Saved days have few decimals, which must not turn 13:00 into 12:59:59.
        unit = 60 * SECOND if np.median(np.abs(np.diff(counts))) > 1 / 1500 else 1000
        return np.round((counts - _SERIAL_1970) * _DAY / unit).astype(np.int64) * unit, True
    return counts, False


def _read(path: Path, reading: Reading) -> _Log:
    sheet = Sheet.open(path, reading)
    table, label = sheet.table(), sheet.label_column()
    channels, (ticks, dated) = sheet.channels(table), _ticks(sheet, table)
    labels = np.zeros(len(ticks)) if label is None else table.flags(label)
    grid, times, uneven = table.near_grid(
        ticks, np.column_stack([table.numbers(*channels), labels])
    )
    notes = [described(sheet, channels)]
    if gaps := int(np.isnan(grid[:, :-1]).any(1).sum()):
        notes.append(f"{gaps:,} steps have gaps")
    if uneven:
        notes.append(f"{uneven:,} rows are off the usual step, and take the nearest free one")
    names = [sheet.headings[index] for index in channels]
    return _Log(path, names, grid[:, :-1].copy(), grid[:, -1] == 1, times, dated, notes)


def _require_training_values(log: _Log, train_end: int) -> None:
    empty = np.isnan(log.values[:train_end]).all(0)
    if empty.any() or train_end >= len(log.values):
        raise DataError(
            f"{log.path}: splitting its {len(log.values):,} steps after {train_end:,} leaves no "
            f"test step, or no training value of {log.names[empty.argmax()]}. Change --split, or "
            "choose other --columns."
        )


def _pool(path: Path, log: _Log, reading: Reading, train_end: int) -> _Log:
    """The pool's rows from before the training split's end: later ones would show the future."""
    pool = _read(path, replace(reading, columns=tuple(log.names), label_column=NONE))
    if pool.dated != log.dated:
        raise DataError(f"{path}: only one of it and {log.path.name} has dates. Give both some.")
    count = int(np.searchsorted(pool.ticks, log.ticks[train_end]))
    if np.isnan(pool.values[:count]).all():
        raise DataError(
            f"{path}: it has no value from before the end of {log.path.name}'s training split, "
            "and later ones could leak. Use an earlier recording, or raise --split."
        )
    log.notes.append(f"{count:,} of the pool's {len(pool.ticks):,} steps are early enough to train")
    return replace(pool, values=pool.values[:count], ticks=pool.ticks[:count])


def _season(log: _Log, target: int, train_end: int) -> int:
    """A day, a week or a year where the training split holds several, and else its own cycle."""
    step = np.median(np.diff(log.ticks[:train_end]))
    for days in (1, 7, 365.25) if log.dated else ():
        if 2 <= (steps := round(days * _DAY / step)) <= train_end // 2:
            return steps
    return main_cycle(log.values[:train_end, target])


def load_forecasting(name: str, path: Path, reading: Reading, pool: Path | None) -> Forecasting:
    log, horizons = _read(path, reading), tuple(sorted({*reading.horizons} or DEFAULT_HORIZONS))
    length = len(log.values)
    train_end, validation_end = (round(share * length) for share in reading.borders("forecasting"))
    _require_training_values(log, train_end)
    if min(train_end, validation_end - train_end, length - validation_end) <= horizons[-1]:
        raise DataError(
            f"{path}: each split of its {length:,} steps must be longer than the horizon of "
            f"{horizons[-1]}. Change --horizons or --split."
        )
    names = [one.lower() for one in log.names]
    usual = next((one for one in ("target", "y", "ot") if one in names), names[-1])
    if (wanted := (reading.target or usual).lower()) not in names:
        raise DataError(f"{path}: --target must be one of the channels {', '.join(log.names)}.")
    target = names.index(wanted)
    season = reading.season or _season(log, target, train_end)
    if season > train_end:
        raise DataError(f"{path}: --season is longer than the {train_end:,} training steps.")
    earlier = _pool(pool, log, reading, train_end) if pool else None
    notes = [
        f"of {length:,} steps, {train_end:,} train and {validation_end - train_end:,} validate",
        f"target {log.names[target]}, horizons {', '.join(map(str, horizons))}, season {season}",
    ]
    data = Forecasting(
        name,
        log.values,
        log.times,
        target,
        train_end,
        validation_end,
        horizons,
        horizons,
        season,
        "; ".join(log.notes + notes),
    )
    more = replace(data, values=earlier.values, times=earlier.times) if earlier else None
    return replace(data, pool=more)


def load_anomaly(name: str, path: Path, reading: Reading, pool: Path | None) -> Anomaly:
    log = _read(path, reading)
    train_end = int(reading.borders("anomaly")[0] * len(log.values) + 1e-6)
    _require_training_values(log, train_end)
    if not 0 < log.labels[train_end:].mean() < 1:
        raise DataError(
            f"{path}: the test split, from step {train_end:,}, needs anomalous and normal steps. "
            "Change --split, or forecast instead with --label-column none."
        )
    earlier = _pool(pool, log, reading, train_end).values if pool else None
    notes = [*log.notes, f"of {len(log.values):,} steps, {train_end:,} train"]
    series = AnomalySeries(name, log.values, log.labels, train_end)
    return Anomaly(name, (series,), 1, "; ".join(notes), earlier)
