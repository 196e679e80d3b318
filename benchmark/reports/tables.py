"""Leaderboards and appendix tables as text, ready for any format."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from ..metrics import HIGHER, LOWER, METRICS
from . import notes
from .comparison import Comparison
from .standings import remarks

GROUPS = {
    "contrastive": "Contrastive",
    "non-contrastive": "Non-contrastive",
    "other": "Other methods",
    "control": "Controls",
    "published": "Published only",
}
NONE = "-"
_LONGEST_INLINE_REMARK = 30


class Entry(NamedTuple):
    text: str
    value: float = math.nan
    best: bool = False


class Row(NamedTuple):
    name: str
    entries: list[Entry]
    group: str = ""
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    """The heading of the rows' names, and then of each entry."""
    rows: list[Row]
    notes: list[str]

    @cached_property
    def footnotes(self) -> dict[str, str]:
        """The mark of each distinct remark."""
        found = dict.fromkeys(remark for row in self.rows for remark in row.remarks)
        return {text: chr(97 + n % 26) * (1 + n // 26) for n, text in enumerate(found)}

    def marks(self, row: Row) -> str:
        return ",".join(mark for text, mark in self.footnotes.items() if text in row.remarks)

    def narrowed(self) -> Table:
        """For formats that print remarks in the row: long ones move to the notes."""
        long = [text for text in self.footnotes if len(text) > _LONGEST_INLINE_REMARK]
        moved = {text: f"[{number}]" for number, text in enumerate(long, 1)}
        rows = [r._replace(remarks=tuple(moved.get(t, t) for t in r.remarks)) for r in self.rows]
        beneath = [f"{mark} {text}." for text, mark in moved.items()]
        return replace(self, rows=rows, notes=beneath + self.notes)


def with_best(entries: list[Entry], direction: int, digits: int = 3) -> list[Entry]:
    """All that print as the best are marked, as a reader could not tell them apart."""
    merits = [direction * round(entry.value, digits) for entry in entries]
    known = [merit for merit in merits if not math.isnan(merit)]
    best = max(known) if len(known) > 1 else None
    return [entry._replace(best=merit == best) for entry, merit in zip(entries, merits)]


def _digits(comparison: Comparison) -> int:
    """Three decimals, or three significant digits where even the best error or score is tiny."""
    values = comparison.scores.loc[comparison.scores["metric"] == comparison.metrics[0], "value"]
    best = values.max() if comparison.headline.direction == HIGHER else values.min()
    return min(8, 2 - math.floor(math.log10(best))) if 0 < best < 0.02 else 3


def score_text(mean: float, spread: float, collapsed: bool, digits: int) -> str:
    deviation = "" if math.isnan(spread) else f" ± {spread:.{digits}f}"
    return f"{mean:.{digits}f}{deviation}{notes.COLLAPSED * collapsed}"


def _gain(row: Any, digits: int) -> str:
    gain, low, high = (f"{v:+.{digits}f}" for v in (row.gain, row.gain_low, row.gain_high))
    return gain if math.isnan(row.gain_low) else f"{gain} [{low}, {high}]"


def _amount(value: float) -> str:
    if value >= 100 or not value:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def leaderboard(comparison: Comparison, standings: pd.DataFrame, brief: bool = False) -> Table:
    """Grouped by family, or if `brief`, best first and narrow enough for a terminal."""
    if brief:
        standings = standings[standings["family"] != "published"]
    else:
        standings = standings.sort_values(
            "family", key=lambda f: f.map(list(GROUPS).index), kind="stable"
        )
    rows: list[Any] = list(standings.itertuples())
    collapsed = {
        m for m, own in comparison.counting.items() if any(r.get("collapsed") for r in own)
    }

    def column(name: str, text: Callable[[Any], str] | str | None = None) -> list[Entry]:
        def entry(row: Any) -> Entry:
            if math.isnan(value := float(getattr(row, name))):
                return Entry(NONE)
            shown = text(row) if callable(text) else format(value, text) if text else _amount(value)
            return Entry(shown, value)

        return list(map(entry, rows))

    (name, *others), digits = comparison.metrics, _digits(comparison)
    headline = column(
        name, lambda r: score_text(getattr(r, name), r.spread, r.Index in collapsed, digits)
    )
    columns = {
        comparison.headline.title: with_best(headline, comparison.headline.direction, digits),
        "Rank": with_best(column("rank", ".2f"), LOWER, 2),
        "W/T/L": column("wins", lambda r: f"{r.wins:.0f}/{r.ties:.0f}/{r.losses:.0f}"),
        "Gain": column("gain", lambda r: _gain(r, digits)),
        "Holm p": column("p_holm", ".2g"),
        **{METRICS[m].title: with_best(column(m, ".3f"), METRICS[m].direction) for m in others},
        "TFLOP": column("teraflops"),
        "Seconds": column("train_seconds"),
        "Train/s": column("train_series_per_second"),
        "Encode/s": column("encode_vectors_per_second"),
        "Published": column("published", ".3f"),
    }
    dropped = ("W/T/L", "Gain", "Holm p", "TFLOP", "Published") if brief else ()
    columns = {
        title: entries
        for place, (title, entries) in enumerate(columns.items())
        if place < 2 or (title not in dropped and any(entry.text != NONE for entry in entries))
    }
    lines = [
        Row(
            row.Index,
            list(entries),
            GROUPS[row.family],
            tuple(remarks(comparison, row.Index)) if row.Index in comparison.by_method else (),
        )
        for row, *entries in zip(rows, *columns.values())
    ]
    said = [*notes.scope(comparison), *([] if brief else notes.columns(comparison, standings))]
    return Table(comparison.title, ["Method", *columns], lines, said)


def line_name(row: str, horizon: int) -> str:
    return f"{row} at {horizon}" if horizon else row


def _detail(cell: Any, seeds: int, digits: int) -> Entry:
    if cell is None or cell.failed:
        return Entry("failed" if cell else NONE)
    text = score_text(cell.mean, cell.spread, bool(cell.collapsed), digits)
    whole = cell.seeds == seeds
    return Entry(text, cell.mean) if whole else Entry(f"{text} ({cell.seeds} of {seeds} seeds)")


def appendix(comparison: Comparison, details: pd.DataFrame) -> Table:
    """Each method's score on each data set, horizon or series."""
    methods = sorted(comparison.order, key=lambda m: list(GROUPS).index(comparison.family(m)))
    quoted = comparison.published.set_index(["dataset", "horizon", "method"])["value"].to_dict()
    quoted_methods = sorted(set(comparison.published["method"]))
    by_row: dict[tuple[str, int], dict[str, Any]] = {}
    cell: Any
    for cell in details.itertuples():
        by_row.setdefault((cell.dataset, cell.horizon), {})[cell.method] = cell
    rows, digits = [], _digits(comparison)
    for (dataset, horizon), cells in by_row.items():
        seeds = max(one.seeds + one.failed for one in cells.values())
        measured = [_detail(cells.get(method), seeds, digits) for method in methods]
        figures = [quoted.get((dataset, horizon, method)) for method in quoted_methods]
        entries = with_best(measured, comparison.headline.direction, digits)
        entries += [Entry(NONE) if f is None else Entry(f"{f:.3f}", f) for f in figures]
        name = line_name(dataset, horizon) + " (dev)" * (dataset in comparison.tuned_on)
        rows.append(Row(name, entries))
    said = ["Means over seeds, ± their deviation where there are several."]
    said += [f"{notes.COLLAPSED} includes a collapsed run."] * bool(details["collapsed"].any())
    said += ["(dev): these series serve for tuning defaults."] * bool(comparison.tuned_on)
    header = ["Data", *methods, *(f"{method} (published)" for method in quoted_methods)]
    title = f"{comparison.headline.title} in detail: {comparison.title}"
    return Table(title, header, rows, [*said, *notes.sources(comparison, quoted_methods)])
