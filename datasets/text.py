"""From bytes to lines, cells and numbers. Every reader goes through here."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np

from .tasks import DataError

GAP_SPELLINGS = {"", "?", "na", "n/a", "#n/a", "null", "none"}
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d+)?")
_THOUSANDS_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[-+]?\d+)?")
_NUMBER_WITH_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
# Spreadsheets group digits with no-break spaces.
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}", "-", "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")


class Line(NamedTuple):
    path: Path
    number: int
    text: str
    """Empty for a row of a file that is not text."""

    def error(self, problem: str) -> DataError:
        unit = "line" if self.text else "row"
        return DataError(f"{self.path}, {unit} {self.number}: {problem}")


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Make the file readable.") from error
    # Columns of digits look like noise to the default threshold, which is meant for prose.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    text = str(match)
    if match is None or "\0" in text:
        raise DataError(f"{path}: this is not a text file. Unpack it, or save it as UTF-8 text.")
    if not text or text.isspace():
        raise DataError(f"{path}: the file is empty. Get a complete copy.")
    return text


def read_lines(path: Path) -> list[Line]:
    """The lines that are not blank, numbered as an editor shows them."""
    numbered = enumerate(read_text(path).splitlines(), start=1)
    return [Line(path, number, text) for number, text in numbered if text and not text.isspace()]


def _refuse_doubtful_points(lines: list[Line], separator: str) -> None:
    """1.207 may mean 1207 in a European export, unless another number shows a decimal point."""
    doubtful = None
    for line in lines:
        cells = [cell.strip(' "') for cell in line.text.split(separator) if "." in line.text]
        for cell in filter(_NUMBER_WITH_POINT.fullmatch, cells):
            if not _THOUSANDS_POINT.fullmatch(cell):
                return
            # Three fixed decimals look the same, but then only a label or an index is whole.
            if doubtful is None and (separator == ";" or sum(map(str.isdigit, cells)) > 2):
                doubtful = line.error(
                    f"the point in {cell!r} may mark decimals or thousands. Save the file with "
                    "commas between columns, a decimal point and no thousands separator."
                )
    if doubtful:
        raise doubtful


def read_rows(path: Path) -> Iterator[tuple[Line, list[str]]]:
    """The cells of each row of a delimited file, without the rows that hold only separators."""
    lines = read_lines(path)
    sniffer = csv.Sniffer()
    # Commas and spaces come last, as they also occur inside numbers and dates.
    sniffer.preferred = ["\t", ";", "|", ",", " "]
    # The middle of the file is clear of titles and of a cut-off end.
    line = lines[len(lines) // 2]
    try:
        separator = sniffer.sniff(line.text[:1000], "".join(sniffer.preferred)).delimiter
        if separator in "\t;":
            _refuse_doubtful_points(lines, separator)
        for line in lines:
            text = line.text.strip(" ")
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise line.error(
            f"cannot split this line into columns ({error}). Separate them with tabs or commas."
        ) from error


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def parse_numbers(cells: Sequence[str], line_of: Callable[[int], Line]) -> np.ndarray:
    """Correctly rounded float64 values, with NaN for gaps. `line_of` locates a cell by index."""
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = _parse_spelled_numbers(cells, line_of)
    if np.isinf(values).any():
        index = int(np.isinf(values).argmax())
        raise line_of(index).error(
            f"{cells[index]!r} is infinite. Correct it, or write NaN to mark a gap."
        )
    return values


def _parse_spelled_numbers(cells: Sequence[str], line_of: Callable[[int], Line]) -> np.ndarray:
    spelled = [cell.strip().lower().translate(_PLAIN_SIGNS) for cell in cells]
    spelled = ["nan" if cell in GAP_SPELLINGS else cell for cell in spelled]
    with_comma = next((index for index, cell in enumerate(spelled) if "," in cell), None)
    if with_comma is not None:
        # Other cells are reported below, by their own line.
        numeric = [cell for cell in spelled if re.fullmatch(r"[-+\d.,e]+", cell)]
        decimal = all(map(_DECIMAL_COMMA.fullmatch, numeric))
        if decimal == all(map(_THOUSANDS_COMMA.fullmatch, numeric)):
            raise line_of(with_comma).error(
                f"cannot tell what the comma in {cells[with_comma][:40]!r} means. "
                "Write all numbers with a decimal point and no thousands separator."
            )
        marks = str.maketrans(",", ".", ".") if decimal else str.maketrans("", "", ",")
        spelled = [cell.translate(marks) for cell in spelled]
    values = np.empty(len(cells))
    for index, cell in enumerate(spelled):
        try:
            values[index] = float(cell)
        except ValueError:
            raise line_of(index).error(
                f"{cells[index][:40]!r} is not a number. Correct it, or write NaN to mark a gap."
            ) from None
    return values
