"""Tables with one row per timestamp: named columns, dates, and a regular grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .dates import SECOND, parse_dates
from .tasks import DataError
from .text import Line, is_number, parse_numbers, read_rows

# One mistyped year would otherwise fill the memory with gaps.
MAX_GRID_STEPS_PER_ROW = 10
_FLAG_WORDS = {
    **dict.fromkeys(["true", "yes", "anomaly", "anomalous", "abnormal"], "1"),
    **dict.fromkeys(["false", "no", "normal"], "0"),
}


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
        cells = [_FLAG_WORDS.get(cell.strip().lower(), cell) for cell in self.columns[index]]
        problem = "is not a label. Write 0 or 1."
        self.require(np.array(list(map(is_number, cells))), index, problem)
        values = parse_numbers(cells, self.lines.__getitem__)
        self.require(np.isin(values, (0, 1)), index, problem)
        return values == 1

    def ticks(self, index: int) -> np.ndarray:
        """Timestamps as integers: counts as they stand, or dates as Unix seconds."""
        if not self.columns[index][0].strip().replace(".", "", 1).isdecimal():
            return self.dates(index) // SECOND
        values = self.numbers(index)[:, 0]
        whole = (values == np.round(values)) & (np.abs(values) < 2**62)
        self.require(whole, index, "is not a timestamp. Write a whole number.")
        return values.astype(np.int64)

    def dates(self, index: int, spelling: str | None = None) -> np.ndarray:
        """Microseconds since 1970."""
        return parse_dates(
            self.columns[index], lambda valid, why: self.require(valid, index, why), spelling
        )

    def _distinct(self, ticks: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each time once, in order, and its row."""
        times, rows, groups = np.unique(ticks, return_index=True, return_inverse=True)
        earlier = values[rows[groups]]
        differs = ((values != earlier) & ~(np.isnan(values) & np.isnan(earlier))).any(axis=1)
        if differs.any():
            row = differs.argmax()
            raise self.lines[row].error(
                f"this repeats the timestamp of line {self.lines[rows[groups[row]]].number} with "
                "other values. Keep one row for each time, with a column for each channel."
            )
        return times, rows

    def _placed(self, values: np.ndarray, rows: np.ndarray, strides: np.ndarray) -> np.ndarray:
        """These rows, each that many steps after the one before, with NaN between."""
        if strides.sum() >= MAX_GRID_STEPS_PER_ROW * len(rows):
            before, after = (self.lines[row] for row in rows[strides.argmax() :][:2])
            raise after.error(
                f"{strides.max():,.0f} steps lie between this timestamp and that of line "
                f"{before.number}, which passes the limit of {MAX_GRID_STEPS_PER_ROW} steps for "
                "each row of the file. Correct the timestamp."
            )
        positions = np.append(0, strides.cumsum()).astype(int)
        grid = np.full((positions[-1] + 1, values.shape[1]), np.nan)
        grid[positions] = values[rows]
        return grid

    def on_grid(self, ticks: np.ndarray, values: np.ndarray, step: int | None = None) -> np.ndarray:
        """`values` in time order, `step` apart (by default the commonest step), NaN at gaps."""
        times, rows = self._distinct(ticks, values)
        if len(times) == 1:
            return values[rows]
        step = step or _commonest(np.diff(times))
        off_grid = ticks % step != _commonest(ticks % step)
        if off_grid.any():
            raise self.lines[off_grid.argmax()].error(
                "this timestamp falls between the regular steps of the others. Correct it, or "
                "remove the row."
            )
        return self._placed(values, rows, np.diff(times) // step)

    def near_grid(
        self, ticks: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """As `on_grid` for a clock that wavers, or months. Also gives each step's time, and how
        many rows were over a quarter of a step out of place.
        """
        times, rows = self._distinct(ticks, values)
        if len(times) == 1:
            return values[rows], times, 0
        exact = np.diff(times) / np.median(np.diff(times))
        strides = exact.round().clip(min=1)
        grid = self._placed(values, rows, strides)
        between = np.interp(np.arange(len(grid)), np.append(0, strides.cumsum()), times - times[0])
        uneven = int((np.abs(exact - strides) > 0.25).sum())
        offsets = between if times.dtype.kind == "f" else between.round().astype(np.int64)
        return grid, times[0] + offsets, uneven

    def require(self, valid: np.ndarray, index: int, problem: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            raise self.lines[row].error(f"{self.columns[index][row][:40]!r} {problem}")


def spelling(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")


def _commonest(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _find_columns(line: Line, cells: list[str], names: Sequence[str]) -> list[int]:
    headings = list(map(spelling, cells))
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
    return body_of(path, list(rows), indices, width)


def body_of(
    path: Path, body: list[tuple[Line, list[str]]], indices: Sequence[int], width: int
) -> Table:
    """Some columns of the rows under a header of this width."""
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
