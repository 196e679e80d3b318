"""Leaderboards and appendix tables as text, ready for any format."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ..metrics import HIGHER, LOWER, METRICS
from .comparison import BASELINE, Comparison, counted
from .published import SOURCES
from .standings import remarks

GROUPS = {
    "contrastive": "Contrastive",
    "non-contrastive": "Non-contrastive",
    "other": "Other methods",
    "control": "Controls",
    "published": "Published only",
}
COLLAPSED = "†"
NONE = "-"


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
    notes: list[str] = field(default_factory=list)

    def footnotes(self) -> dict[str, str]:
        """The mark of each distinct remark."""
        found = dict.fromkeys(remark for row in self.rows for remark in row.remarks)
        return {text: chr(97 + n % 26) * (1 + n // 26) for n, text in enumerate(found)}


def _with_best(entries: list[Entry], direction: int, digits: int = 3) -> list[Entry]:
    """All that print as the best are marked, as a reader could not tell them apart."""
    merits = [direction * round(entry.value, digits) for entry in entries]
    known = [merit for merit in merits if not math.isnan(merit)]
    best = max(known) if len(known) > 1 else None
    return [entry._replace(best=merit == best) for entry, merit in zip(entries, merits)]


def _score(mean: float, spread: float, collapsed: bool) -> str:
    deviation = "" if math.isnan(spread) else f" ± {spread:.3f}"
    return f"{mean:.3f}{deviation}{COLLAPSED * collapsed}"


def _gain(row: Any) -> str:
    interval = "" if math.isnan(row.gain_low) else f" [{row.gain_low:+.3f}, {row.gain_high:+.3f}]"
    return f"{row.gain:+.3f}{interval}"


def _amount(value: float) -> str:
    return (
        f"{value:,.0f}"
        if value >= 100 or not value
        else f"{value:.3g}"
        if value >= 1
        else f"{value:.2f}"
    )


def _sources(comparison: Comparison, methods: list[str]) -> list[str]:
    figures = comparison.published[comparison.published["method"].isin(methods)]
    return [
        f"Published figures of {', '.join(sorted(set(own['method'])))} are quoted and never rank. "
        f"Source: {SOURCES[str(source)]}."
        for source, own in figures.groupby("source")
    ]


def _notes(comparison: Comparison, standings: pd.DataFrame, brief: bool) -> list[str]:
    headline, done = comparison.headline, comparison.done
    covered = counted(len(comparison.ranked_rows), comparison.units)
    seeds = f"seed{'s' * (len(comparison.seeds) > 1)} {', '.join(map(str, comparison.seeds))}"
    workers = " or ".join(map(str, sorted({r["shared_with"]["workers"] for r in done}))) or 1
    devices = " and ".join(sorted({r["hardware"]["device"] for r in done}))
    counts = done[0]["metrics"] if done else {}
    notes = [
        f"Means cover {covered} and {seeds}; {headline.title} ranks, and "
        f"{'higher' if headline.direction == HIGHER else 'lower'} is better.",
        not brief
        and standings["spread"].notna().any()
        and "± is the deviation of the seeds' means.",
        not brief
        and standings["wins"].notna().any()
        and f"W/T/L counts wins, ties and losses against {comparison.reference}.",
        not brief
        and standings["gain"].notna().any()
        and f"Gain is the improvement on {BASELINE}, with its 95% bootstrap interval "
        f"over {comparison.units} if there are three or more.",
        not brief and comparison.tests.summary,
        done
        and f"Compute is for one pretraining; rates are series or windows a second for each "
        f"worker, with {workers} running on {devices}.",
        any(r["collapsed"] for r in done) and f"{COLLAPSED} includes a collapsed run.",
        comparison.left_out
        and f"Not ranked, as defaults were tuned on their series: "
        f"{', '.join(sorted(comparison.left_out))}.",
        "series_without_anomaly" in counts
        and "Delay F1 is the TS2Vec paper's pooled, delay-adjusted F1. It never ranks, and alone "
        f"counts the series with no test anomaly: {counts['series_without_anomaly']} here.",
        len(comparison.ranked) < len(comparison.by_method)
        and "To rank a method with missing cells, run them, or give the report command "
        "--seeds, --datasets or --methods.",
        *sorted({f"{r['dataset']}: {r['data_caveat']}" for r in done if r["data_caveat"]}),
        *([] if brief else _sources(comparison, list(standings["published"].dropna().index))),
    ]
    return [note for note in notes if isinstance(note, str) and note]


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

    name, *others = comparison.metrics
    headline = column(name, lambda r: _score(getattr(r, name), r.spread, r.Index in collapsed))
    columns = {
        comparison.headline.title: _with_best(headline, comparison.headline.direction),
        "Rank": _with_best(column("rank", ".2f"), LOWER, 2),
        "W/T/L": column("wins", lambda r: f"{r.wins:.0f}/{r.ties:.0f}/{r.losses:.0f}"),
        "Gain": column("gain", _gain),
        "Holm p": column("p_holm", ".2g"),
        **{METRICS[m].title: _with_best(column(m, ".3f"), METRICS[m].direction) for m in others},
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
    return Table(
        comparison.title, ["Method", *columns], lines, _notes(comparison, standings, brief)
    )


def _detail(cell: Any, seeds: int) -> Entry:
    if cell is None or cell.failed:
        return Entry("failed" if cell else NONE)
    text = _score(cell.mean, cell.spread, bool(cell.collapsed))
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
    rows = []
    for (dataset, horizon), cells in by_row.items():
        seeds = max(one.seeds + one.failed for one in cells.values())
        measured = [_detail(cells.get(method), seeds) for method in methods]
        figures = [quoted.get((dataset, horizon, method)) for method in quoted_methods]
        entries = _with_best(measured, comparison.headline.direction)
        entries += [Entry(NONE) if f is None else Entry(f"{f:.3f}", f) for f in figures]
        name = (
            dataset + f" at {horizon}" * bool(horizon) + " (dev)" * (dataset in comparison.tuned_on)
        )
        rows.append(Row(name, entries))
    notes = ["Means over seeds, ± their deviation where there are several."]
    notes += [f"{COLLAPSED} includes a collapsed run."] * bool(details["collapsed"].any())
    notes += ["(dev): defaults were tuned on these series."] * bool(comparison.tuned_on)
    header = ["Data", *methods, *(f"{method} (published)" for method in quoted_methods)]
    title = f"{comparison.headline.title} in detail: {comparison.title}"
    return Table(title, header, rows, notes + _sources(comparison, quoted_methods))
