"""A user's CSV or Parquet table: where its header is, and what each column is for."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path

from .dates import CLOCK, is_date
from .formats import INDEX_HEADING
from .reading import NONE, Reading
from .tables import Table, body_of, spelling
from .tasks import DataError
from .text import GAP_SPELLINGS, Line, is_number, read_rows

MAX_TABLE_VALUES = 10**8
_TIME = re.compile(r"(time|timestamps?|date_?time|date)([_(\[]\D*)?|ds")
_FIRST_TIME = {"t", "step"}
_LABEL = re.compile(r"(is_?)?(label|labels|class|anomaly|anomalous|outlier)")
# Titles and the header lie within this many rows.
_HEAD = 60

Rows = Iterator[tuple[Line, list[str]]]


def _parquet_rows(path: Path) -> Rows:
    """As text, so that both formats are read by one set of rules."""
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(path)
        if (size := file.metadata.num_rows * file.metadata.num_columns) > MAX_TABLE_VALUES:
            raise DataError(
                f"{path}: its {size:,} values pass the limit of {MAX_TABLE_VALUES:,}. Keep fewer "
                "rows or columns."
            )
        yield Line(path, 0, ""), file.schema_arrow.names
        columns = (
            (column.cast("string").fill_null("").to_pylist() for column in batch.columns)
            for batch in file.iter_batches()
        )
        for number, cells in enumerate(chain.from_iterable(zip(*one) for one in columns), 1):
            if any(cells):
                yield Line(path, number, ""), list(cells)
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(
            f"{path}: not a flat Parquet table ({error}). Save it again, with a number, a date or "
            "text in each cell."
        ) from error


@dataclass(frozen=True)
class Sheet:
    path: Path
    reading: Reading
    headings: list[str]
    """Column numbers from 1, if the file has no header."""
    head: list[tuple[Line, list[str]]]
    """The first rows under the header."""
    rest: Rows

    @staticmethod
    def open(path: Path, reading: Reading) -> Sheet:
        rows = _parquet_rows(path) if path.suffix.lower() == ".parquet" else read_rows(path)
        head = list(islice(rows, _HEAD))
        if len(head) < 2:
            raise DataError(f"{path}: the file holds no rows. Get a complete copy.")
        named, width = set(map(spelling, reading.time_column)), len(head[-1][1])

        def fitness(place: int) -> tuple[bool, bool, int]:
            names = [spelling(cell) for cell in head[place][1] if cell.strip()]
            words = [name for name in names if not _has_value(name)]
            timed = any(name in named or _TIME.fullmatch(name) for name in words)
            pandas_made = not head[place][1][0] and names == list(map(str, range(len(names))))
            wordy = len(words) == len(names) and not set(words) & GAP_SPELLINGS
            return timed or ((wordy or pandas_made) and 2 * len(names) >= width), timed, place

        found, _, place = max(map(fitness, range(len(head) - 1)))
        if not found:
            return Sheet(path, reading, [str(n + 1) for n in range(width)], head, rows)
        headings = [cell.strip() for cell in head[place][1]]
        # Loggers write units under the names.
        body = list(dropwhile(lambda row: not any(map(_has_value, row[1])), head[place + 1 :]))
        return Sheet(path, reading, headings, body or head[place + 1 :], rows)

    def column(self, name: str) -> int:
        matches = [i for i, one in enumerate(self.headings) if spelling(one) == spelling(name)]
        if len(matches) > 1:
            raise DataError(f"{self.path}: {len(matches)} columns are called {name}. Rename one.")
        if not matches:
            close = difflib.get_close_matches(name, self.headings, 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {_few(self.headings)}."
            raise DataError(f"{self.path} has no column {name!r}. {hint}")
        return matches[0]

    def time_columns(self) -> list[int] | None:
        """One, or a date and a time of day. Empty for the rows' order, and None if unknown."""
        if names := self.reading.time_column:
            return [self.column(name) for name in names if name.lower() != NONE]
        cells = [cell.strip() for cell in self.head[-1][1]]
        dates = [index for index, cell in enumerate(cells) if is_date(cell)]
        clocks = [index for index, cell in enumerate(cells) if CLOCK.fullmatch(cell)]
        named = [
            index
            for index, name in enumerate(map(spelling, self.headings))
            if _TIME.fullmatch(name) or (not index and name in _FIRST_TIME)
        ]
        counted = [index for index in named if index < len(cells) and is_number(cells[index])]
        if dates and (dates[0] in named or not counted):
            return dates[:1] + clocks[:1] * (":" not in cells[dates[0]])
        return named[:1] or None

    def label_columns(self) -> list[int]:
        """All that look like labels or are named as one. None of them is ever a channel."""
        name = self.reading.label_column
        usual = [i for i, one in enumerate(self.headings) if _LABEL.fullmatch(spelling(one))]
        return usual if not name or name.lower() == NONE else [self.column(name), *usual]

    def label_column(self) -> int | None:
        name, columns = self.reading.label_column, self.label_columns()
        if not name and len(columns) > 1:
            choices = " or ".join(self.headings[index] for index in columns)
            raise DataError(f"{self.path}: the label may be {choices}. Give --label-column.")
        return columns[0] if columns and (name or "").lower() != NONE else None

    def table(self) -> Table:
        width = len(self.headings)
        last = max(index for index, heading in enumerate(self.headings) if heading)
        rows = list(islice(chain(self.head, self.rest), MAX_TABLE_VALUES // width + 1))
        if len(rows) * width > MAX_TABLE_VALUES:
            raise rows[-1][0].error(
                f"the table passes the limit of {MAX_TABLE_VALUES:,} values. Keep fewer rows."
            )
        return body_of(self.path, rows, range(last + 1), width)

    def channels(self, table: Table) -> list[int]:
        """The named columns, or else all that mostly hold numbers and have no other use."""
        taken = {*(self.time_columns() or []), *self.label_columns()}
        if self.reading.columns:
            chosen = list(dict.fromkeys(map(self.column, self.reading.columns)))
            if self.label_column() in chosen:
                raise DataError(f"{self.path}: the label cannot be a channel. Correct --columns.")
            return chosen
        chosen = [
            self.column(heading)
            for index, (heading, cells) in enumerate(zip(self.headings, table.columns))
            if index not in taken
            and not INDEX_HEADING.fullmatch(spelling(heading))
            and _numeric(cells)
        ]
        if not chosen:
            raise DataError(f"{self.path}: no column holds numbers. Name some with --columns.")
        return chosen


def _has_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _numeric(cells: list[str]) -> bool:
    """A value with a unit or a typing slip still counts, so that it is reported and not dropped."""
    filled = (cell for cell in cells if cell.strip().lower() not in GAP_SPELLINGS | {"nan"})
    sample = list(islice(filled, 1000))
    starts = (
        re.match(r"\W{0,3}\d", cell) and not is_date(cell) and ":" not in cell for cell in sample
    )
    return 2 * sum(map(bool, starts)) > len(sample)


def _few(names: list[str]) -> str:
    return ", ".join(names[:12]) + f" and {len(names) - 12} more" * (len(names) > 12)


def described(sheet: Sheet, channels: list[int]) -> str:
    used = {*channels, *(sheet.time_columns() or []), sheet.label_column()}
    unused = [name for index, name in enumerate(sheet.headings) if name and index not in used]
    text = f"channels {_few([sheet.headings[index] for index in channels])}"
    return text + f"; left out {_few(unused)}" * bool(unused)
