"""The text formats of classification sets, each read into labelled series.

Read as a `pool`, a file needs no labels, and any that it has are dropped.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .tasks import DataError
from .text import Line, is_number, parse_numbers, read_lines, read_rows

_LABEL_HEADINGS = {"label", "labels", "class", "target"}
"""Of a collection. A log has its own, since its `target` is a channel to forecast."""
INDEX_HEADING = re.compile(r"|(\w+[ _])?id|index|unnamed:[ _]0|__index_level_0__")
"""pandas writes its index as a first column with no heading."""
_NUMERIC_LABEL = re.compile(r"[-+]?\d{1,20}(\.\d{0,20})?([eE][-+]?\d{1,2})?")
_ARFF_VALUE = r"""(?:'[^']*'|"[^"]*"|[^,'"]+)"""
_CUT_OFF = "If the file was cut off, get a complete copy"


class Series(NamedTuple):
    line: Line
    label: str
    channels: list[np.ndarray]


def class_name(cell: str) -> str:
    """One spelling for each class: formats of one set write 1 as 1, 1.0 or 1.0000000e+00."""
    name = unicodedata.normalize("NFC", cell.strip().strip("'\""))
    if _NUMERIC_LABEL.fullmatch(name):
        return f"{Decimal(name).normalize() + 0:f}"
    return name


def _series(line: Line, label: str | None, channels: list[list[str]]) -> Series:
    name = "" if label is None else class_name(label)
    if label is not None and name in ("", "?", "NaN"):
        raise line.error("the series has no label. Give it one, or remove the line.")
    return Series(line, name, [parse_numbers(cells, lambda _: line) for cells in channels])


def read_delimited(path: Path, pool: bool = False, label: str | None = None) -> Iterator[Series]:
    """One series a row. The label comes first, unless `label` or a header names another column."""
    wanted, number = {label.lower()} if label else _LABEL_HEADINGS, label and label.isdecimal()
    label_column, first_column, labelled = int(label or 0) - 1 if number else 0, 0, bool(number)
    widths: list[int] = []
    for line, cells in read_rows(path):
        if not widths:
            headings = [cell.strip().lower() for cell in cells]
            named = [index for index, cell in enumerate(headings) if cell in wanted and not number]
            if named:
                label_column, labelled = named[0], True
            if named or not (is_number(cells[0]) or any(map(is_number, cells[1:]))):
                # A row's number would give its class away in a sorted file.
                first_column = int(
                    bool(INDEX_HEADING.fullmatch(headings[0])) and (labelled or pool)
                )
                continue
            if label and not labelled and not pool:
                raise line.error(f"no header above names {label!r}. Correct --label-column.")
            if len(cells) > 4 and cells == [str(index) for index in range(len(cells))]:
                if pool:
                    continue
                raise line.error(
                    "this row may be column numbers or a series. Remove it, or put a header "
                    "above it that calls the label's column 'label'."
                )
        if pool and not widths:
            labelled = len(cells) > label_column if labelled else not is_number(cells[0])
            label_column *= labelled
        if len(cells) <= max(label_column, 1):
            raise line.error(f"a row needs a label and values. {_CUT_OFF}.")
        widths.append(len(cells))
        name = cells.pop(label_column) if labelled or not pool else None
        yield _series(line, None if pool else name, [cells[first_column:]])
    if len(widths) > 2 and widths[-1] < min(widths[:-1]) == max(widths):
        raise line.error(
            f"the last row has {widths[-1]} columns and all others {widths[0]}. {_CUT_OFF}; "
            "if the series is shorter, pad it with NaN."
        )


def _split_header(path: Path) -> tuple[list[tuple[str, str]], list[Line]]:
    """The (keyword, rest) pairs above @data, in lower case, and the lines below it."""
    lines = [line for line in read_lines(path) if not line.text.lstrip().startswith(("#", "%"))]
    header: list[tuple[str, str]] = []
    for index, line in enumerate(lines):
        keyword, *rest = line.text.lower().split(maxsplit=1)
        if keyword == "@data":
            return header, lines[index + 1 :]
        header.append((keyword, "".join(rest).strip()))
    raise DataError(
        f"{path}: there is no @data line, so this is not a {path.suffix} file. "
        "Check the extension, or get the file again."
    )


def _check_header(line: Line, what: str, declared: object, found: int) -> None:
    if declared is not None and str(declared) != str(found):
        raise line.error(
            f"the header gives the {what} as {declared}, but here it is {found}. "
            f"{_CUT_OFF}; otherwise correct the header or the line."
        )


def _check_class(series: Series, declared: set[str]) -> None:
    if declared and series.label and series.label.lower() not in declared:
        raise series.line.error(
            f"the label {series.label[:40]!r} is not among the header's classes. "
            f"{_CUT_OFF}; otherwise correct the header or the label."
        )


def read_ts(path: Path, pool: bool = False) -> Iterator[Series]:
    """aeon's and sktime's format: channels and then the label, separated by colons."""
    pairs, lines = _split_header(path)
    header = dict(pairs)
    labelled, *names = header.get("@classlabel", "").split() or ["true"]
    has_target = header.get("@targetlabel") == "true"
    if not pool and (labelled != "true" or has_target):
        raise DataError(f"{path}: the header declares no classes. Use a classification set.")
    if header.get("@timestamps") == "true":
        raise DataError(f"{path}: (time, value) pairs are not read. Save the values alone.")
    classes = set(map(class_name, names))
    channel_count = "1" if header.get("@univariate") == "true" else header.get("@dimensions")
    equal_length = header.get("@equallength") == "true"
    length = header.get("@serieslength") if equal_length else None
    for line in lines:
        channels = line.text.split(":")
        label = channels.pop() if labelled == "true" or has_target else None
        if not channels:
            raise line.error(f"the line does not end in ':' and a label. {_CUT_OFF}.")
        _check_header(line, "number of channels", channel_count, len(channels))
        series = _series(
            line, None if pool else label, [channel.split(",") for channel in channels]
        )
        if equal_length and length is None:
            length = str(len(series.channels[0]))
        for channel in series.channels:
            _check_header(line, "length", length, len(channel))
        _check_class(series, classes)
        yield series


def read_arff(path: Path, pool: bool = False) -> Iterator[Series]:
    """Weka's format. A relational attribute holds the channels; the last one is the class."""
    header, lines = _split_header(path)
    attributes = [rest for keyword, rest in header if keyword == "@attribute"]
    relational = any(attribute.endswith("relational") for attribute in attributes)
    nominal = re.search(r"\{(.*)\}", attributes[-1]) if attributes else None
    if nominal is None and not pool:
        raise DataError(f"{path}: the last @attribute must list the classes, as in {{a,b}}.")
    names = re.findall(rf"\s*({_ARFF_VALUE})", nominal[1]) if nominal else []
    classes, length = set(map(class_name, names)), len(attributes) - bool(nominal) - relational
    for line in lines:
        text = line.text.strip()
        # A quoted label may hold commas.
        label_start = text.rfind(text[-1], 0, -1) if text[-1] in "'\"" else len(text)
        comma = text.rfind(",", 0, label_start) if nominal else len(text)
        channels = [channel.split(",") for channel in text[:comma].strip("'\" ").split("\\n")]
        for cells in channels:
            _check_header(line, "length", length, len(cells))
        series = _series(line, None if pool else text[comma + 1 :], channels)
        _check_class(series, classes)
        yield series


# In order of preference, where a folder holds a set in several formats.
READERS: dict[str, Callable[[Path, bool], Iterator[Series]]] = {
    ".tsv": read_delimited,
    ".ts": read_ts,
    ".arff": read_arff,
    ".csv": read_delimited,
    ".txt": read_delimited,
}
