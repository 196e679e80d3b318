"""Tables with one row per timestamp: named columns, dates, and a regular grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .tasks import DataError
from .text import Line, parse_numbers, read_rows

# One mistyped year would otherwise fill the memory with gaps.
MAX_GRID_STEPS_PER_ROW = 10


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    columns: list[list[str]]

    def numbers(self, *indices: int) -> np.ndarray:
        """Columns as (rows, columns), parsed together so that they share a decimal mark."""
        cells = [cell for index in indices for cell in self.columns[index]]
        values = parse_numbers(cells, lambda cell: self.lines[cell % len(self.lines)])
        return values.reshape(len(indices), -1).T

    def flags(self, index: int) -> np.ndarray:
        values = self.numbers(index)[:, 0]
        self._require(np.isin(values, (0, 1)), index, "is not a label. Write 0 or 1.")
        return values == 1

    def ticks(self, index: int) -> np.ndarray:
        """Timestamps as integers: counts as they stand, or dates as Unix seconds."""
        if not self.columns[index][0].strip().replace(".", "", 1).isdecimal():
            return self.dates(index)
        values = self.numbers(index)[:, 0]
        whole = (values == np.round(values)) & (np.abs(values) < 2**62)
        self._require(whole, index, "is not a timestamp. Write a whole number.")
        return values.astype(np.int64)

    def dates(self, index: int) -> np.ndarray:
        """Unix seconds. The whole column decides whether the day or the month comes first."""
        cells = pd.Series(self.columns[index]).str.strip()
        leading = cells.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d").astype(float)
        day_first, month_first = (leading > 12).any()
        if day_first == month_first:
            self._require(
                ~((leading[0] - leading[1]).abs() > 0).to_numpy(),
                index,
                "may have the day or the month first. Write dates as 2016-07-01 13:00:00.",
            )
        dates = pd.to_datetime(
            cells, format="mixed", dayfirst=bool(day_first), utc=True, errors="coerce"
        )
        self._require(
            dates.notna().to_numpy(), index, "is not a date. Write it as 2016-07-01 13:00:00."
        )
        return pd.DatetimeIndex(dates).as_unit("s").asi8

    def on_grid(self, ticks: np.ndarray, values: np.ndarray, step: int | None = None) -> np.ndarray:
        """`values` in time order, `step` apart (by default the commonest step), NaN at gaps."""
        times, rows, groups = np.unique(ticks, return_index=True, return_inverse=True)
        earlier = values[rows[groups]]
        differs = ((values != earlier) & ~(np.isnan(values) & np.isnan(earlier))).any(axis=1)
        if differs.any():
            row = differs.argmax()
            raise self.lines[row].error(
                f"this repeats the timestamp of line {self.lines[rows[groups[row]]].number} with "
                "other values. Remove one of the two rows."
            )
        if len(times) == 1:
            return values[rows]
        gaps = np.diff(times)
        step = step or _commonest(gaps)
        off_grid = ticks % step != _commonest(ticks % step)
        if off_grid.any():
            raise self.lines[off_grid.argmax()].error(
                "this timestamp falls between the regular steps of the others. Correct it, or "
                "remove the row."
            )
        positions = (times - times[0]) // step
        if positions[-1] >= MAX_GRID_STEPS_PER_ROW * len(times):
            before, after = (self.lines[row] for row in rows[gaps.argmax() :][:2])
            raise after.error(
                f"{gaps.max() // step:,} steps lie between this timestamp and that of line "
                f"{before.number}, which passes the limit of {MAX_GRID_STEPS_PER_ROW} steps for "
                "each row of the file. Correct the timestamp."
            )
        grid = np.full((positions[-1] + 1, values.shape[1]), np.nan)
        grid[positions] = values[rows]
        return grid

    def _require(self, valid: np.ndarray, index: int, problem: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            raise self.lines[row].error(f"{self.columns[index][row][:40]!r} {problem}")


def _commonest(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _find_columns(line: Line, cells: list[str], names: Sequence[str]) -> list[int]:
    headings = [cell.strip().lower().replace(" ", "_") for cell in cells]
    found = []
    for name in names:
        matches = [index for index, cell in enumerate(headings) if cell in name.lower().split("/")]
        if len(matches) > 1:
            raise line.error(f"{len(matches)} columns are called {name}. Keep one.")
        found += matches
    return found


def read_table(path: Path, names: Sequence[str], *, header: bool = True) -> Table:
    """The named columns, in the order of `names`. A slash separates a name's spellings."""
    rows = read_rows(path)
    indices, width = list(range(len(names))), len(names)
    if header:
        for line, cells in rows:
            indices = _find_columns(line, cells, names)
            if len(indices) == len(names):
                width = len(cells)
                break
        else:
            raise DataError(
                f"{path}: no row names all of the columns {', '.join(names)}. Add or correct "
                "the header, or get the file again."
            )
    body = list(rows)
    if not body:
        raise DataError(f"{path}: the file holds no rows. Get a complete copy.")
    needed = max(indices) + 1
    for line, cells in body:
        if len(cells) < needed or any(cells[width:]):
            raise line.error(
                f"the row has {len(cells)} columns instead of {width}. If the file was cut off, "
                "get a complete copy; otherwise correct the row."
            )
    return Table([line for line, _ in body], [[row[i] for _, row in body] for i in indices])
