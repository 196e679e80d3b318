"""A column of dates in any one spelling. The whole column decides what its numbers mean."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .tasks import DataError

SECOND = 10**6
"""Times are whole microseconds since 1970."""
Require = Callable[[np.ndarray, str], None]
"""Stops at the first cell that is not valid, with this problem."""

CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.I)
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d|^\d{4}[-/]\d\d$"
    r"|(?=.*\d).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b",
    re.I,
)
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_ISO = "Write dates as 2016-07-01 13:00:00"


def is_date(cell: str) -> bool:
    return bool(_DATE.search(cell[:60].strip()))


def _parsed(cells: pd.Series, spelling: str, day_first: bool = False) -> pd.DatetimeIndex:
    try:
        dates = pd.to_datetime(
            cells, format=spelling, dayfirst=day_first, utc=True, errors="coerce"
        )
    except (ValueError, re.error) as error:
        raise DataError(f"{error}. Write --date-format like '%d/%m/%Y %H:%M'.") from error
    return pd.DatetimeIndex(dates).as_unit("us")


def compact_spelling(cells: Sequence[str]) -> str | None:
    """The format of a column such as 20160701, which as a count would leap at each month's end."""
    column = pd.Series(cells).str.strip()
    spelling = _COMPACT.get(len(column[0]))
    recent = spelling and column.str.fullmatch(r"(19|20)\d+").all()
    return spelling if spelling and recent and _parsed(column, spelling).notna().all() else None


def parse_dates(cells: Sequence[str], require: Require, spelling: str | None = None) -> np.ndarray:
    column = pd.Series(cells).str.strip()
    if spelling:
        dates = _parsed(column, spelling)
        require(dates.notna(), f"does not fit the format {spelling}. Correct one of the two.")
        return dates.asi8
    require(
        ~column.str.fullmatch(CLOCK).to_numpy(),
        f"has no date. {_ISO}, or keep the rows' order with --time-column none.",
    )
    advice = f"{_ISO}, or give their format, such as --date-format '%d/%m/%Y %H:%M'."
    days = column.str.replace(r"\d\d?:\d\d[\d:.]*", " ", regex=True)
    year_last = days.str.match(r"\D*\d\d?[-/. ]+\d\d?[-/. ]+\d").to_numpy()
    parts = days[year_last].str.extract(r"(\d+)\D+(\d+)\D+(\d+)").astype(int)
    day_first, month_first = (parts[[0, 1]] > 12).any()
    if day_first == month_first:
        certain = ~year_last
        certain[year_last] = parts[0] == parts[1]
        require(certain, f"may have the day or the month first. {advice}")
    # pandas reads a date many times as fast if its year comes first.
    usual = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
    year_last = year_last & ~column.str.match(usual).to_numpy()
    column = column.str.replace(usual, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)
    # Apart, since pandas would also put the day first in 2016-07-01.
    times, valid = np.empty(len(column), np.int64), np.empty(len(column), bool)
    for members, swapped in ((year_last, bool(day_first)), (~year_last, False)):
        dates = _parsed(column[members], "mixed", swapped)
        times[members], valid[members] = dates.asi8, dates.notna()
    require(valid, f"is not a date. {_ISO}.")
    if (parts[2] < 100).any():
        # 21/01/02 may be in 2021, and sorting by the other reading would shuffle the rows.
        onward = np.diff(times, prepend=times[0]) * np.sign(times[-1] - times[0]) >= 0
        require(onward, f"is out of order, so the year may come first. {advice}")
    return times
