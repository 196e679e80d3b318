"""A study's tables and figure, from its layout and its records."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ..metrics import METRICS, TRACES
from ..store import Record
from . import latex, markdown
from .comparison import counted
from .figures import rendered
from .notes import COLLAPSED
from .scores import to_csv
from .statistics import with_ties
from .tables import NONE, Entry, Row, Table, score_text, with_best

MEAN = "Mean"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c510a")


def _value(record: Record | None, metric: str) -> float:
    if not record or record["status"] != "done":
        return math.nan
    if metric == "teraflops":
        return record["spent"]["flops"] / 1e12
    if metric in TRACES:
        return (record[metric.removesuffix("_rank")] or {}).get("effective_rank", math.nan)
    return record["metrics"][metric]


@dataclass(frozen=True)
class Part:
    layout: Record
    records: dict[str, Record]

    @cached_property
    def own(self) -> list[Record]:
        return [self.records[key] for key, *_ in self.layout["points"] if key in self.records]

    @cached_property
    def columns(self) -> list[str]:
        named = self.layout["columns"]
        return named + [MEAN] * (self.layout["across"] == "dataset" and len(named) > 1)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """By row and column. One that lacks any of its records has no mean."""
        points = []
        for key, row, column in self.layout["points"]:
            record = self.records.get(key, {})
            # A method that lacks the columns' setting is the same in all of them.
            places = (
                [column, *self.columns[len(self.layout["columns"]) :]] if column else self.columns
            )
            figures = {
                "seed": record.get("seed", -1),
                "value": _value(record, self.layout["metric"]),
                "collapsed": bool(record.get("collapsed")),
                "failed": record.get("status") == "failed",
            }
            points += [{"row": row, "column": place, **figures} for place in places]

        def summary(own: pd.DataFrame) -> pd.Series:
            whole = own["value"].notna().all()
            by_seed = own.groupby("seed")["value"].mean() if whole else pd.Series([math.nan])
            counts = {"runs": len(own), **own[["collapsed", "failed"]].sum()}
            return pd.Series({"mean": by_seed.mean(), "spread": by_seed.std(), **counts})

        cells = pd.DataFrame(points).groupby(["row", "column"], sort=False).apply(summary)
        return cells.astype(dict.fromkeys(["runs", "collapsed", "failed"], int))

    @cached_property
    def means(self) -> pd.DataFrame:
        """Rows in the file's order, with the controls last."""
        controls = {
            row: self.records.get(key, {}).get("family") == "control"
            for key, row, _ in self.layout["points"]
        }
        rows = sorted(controls, key=controls.__getitem__)
        return self.cells["mean"].unstack().reindex(index=rows, columns=self.columns)

    def _entry(self, row: str, column: str) -> Entry:
        cell = self.cells.loc[row, column] if (row, column) in self.cells.index else None
        if cell is None or math.isnan(cell["mean"]):
            return Entry("failed" if cell is not None and cell["failed"] else NONE)
        digits = 1 if self.layout["metric"] in TRACES else 3
        text = score_text(cell["mean"], cell["spread"], bool(cell["collapsed"]), digits)
        return Entry(text, cell["mean"])

    def _agreement(self) -> list[str]:
        """How far each column orders the learned methods as one chosen column does."""
        if not (against := self.layout["rank_against"]):
            return []
        learned = {
            row
            for key, row, _ in self.layout["points"]
            if self.records.get(key, {}).get("family") != "control"
        }
        means = self.means[self.means.index.isin(learned)].dropna()
        found = with_ties(means.T).T.rank().corr()[against].drop(against)
        listed = ", ".join(f"{column} {value:.2f}" for column, value in found.items())
        return [
            f"Spearman correlation of {len(means)} methods' order with that at {against}: {listed}."
        ]

    @cached_property
    def table(self) -> Table:
        layout, metric = self.layout, (METRICS | TRACES)[self.layout["metric"]]
        columns = [
            [self._entry(row, column) for row in self.means.index] for column in self.columns
        ]
        if metric.direction:
            columns = [with_best(column, metric.direction) for column in columns]
        sets, seeds = (sorted({r[part] for r in self.own}) for part in ("dataset", "seed"))
        deviation = ", ± the deviation of their means" * (len(seeds) > 1)
        notes = [
            f"{metric.title} by {layout['across'].replace('_', ' ')}"
            f"{''.join(f', {fixed}' for fixed in layout['fixed'])}, on {', '.join(sets)}.",
            f"Means over {counted(len(seeds), 'seeds')}{deviation}.",
            *[f"{COLLAPSED} includes a collapsed run."] * bool(self.cells["collapsed"].any()),
            *[f"{NONE} marks a cell with a run or a figure missing."]
            * bool(self.means.isna().any(axis=None)),
            *["0 is one label for each class."]
            * (layout["across"] == "label_fraction" and "0" in self.columns),
            *["The best of each column is bold."] * bool(metric.direction),
            *self._agreement(),
        ]
        rows = [Row(name, list(entries)) for name, *entries in zip(self.means.index, *columns)]
        return Table(layout["title"], ["", *self.columns], rows, notes)

    def draw(self, axes: Any) -> None:
        # Only numbers have an order for a line to follow.
        joined = all(column[0].isdigit() for column in self.columns)
        places, shown = np.arange(len(self.columns)), self.means.dropna(how="all")
        colours, markers, dashes = cycle(_COLOURS), cycle("osD^vP<>X*"), cycle(["--", ":", "-."])
        # A row that no column changes, such as a control's, is a level line.
        moving = [row for row, means in shown.iterrows() if len(places) == 1 or len({*means}) > 1]
        legend, count = {}, len(moving)
        for row, means in shown.iterrows():
            if row not in moving:
                legend[row] = axes.axhline(means.iloc[0], color="0.35", lw=0.9, ls=next(dashes))
                continue
            cells = self.cells.loc[row].reindex(self.columns)
            at = places + (moving.index(row) - (count - 1) / 2) * (0.25 if joined else 0.6) / count
            style = {"color": next(colours), "marker": next(markers), "ms": 4, "elinewidth": 0.7}
            legend[row] = axes.errorbar(at, means, cells["spread"].fillna(0), lw=joined, **style)
            fallen = (cells["collapsed"] > 0).to_numpy()
            if fallen.any():
                ring = axes.scatter(at[fallen], means[fallen], 70, "none", edgecolors="k", lw=0.6)
                legend |= {"a run collapsed": ring}
        slanted = sum(map(len, self.columns)) > 45
        axes.set_xticks(
            places, self.columns, rotation=20 * slanted, ha="right" if slanted else "center"
        )
        axes.set(
            xlim=(-0.5, len(places) - 0.5),
            xlabel=self.layout["across"].replace("_", " ") * (not slanted),
        )
        axes.set_ylabel(textwrap.fill((METRICS | TRACES)[self.layout["metric"]].title, 22))
        axes.set_title(self.layout["title"], fontsize=9, loc="left", weight="bold")
        axes.grid(axis="y", color="0.92", lw=0.6)
        names = sorted(legend, key="a run collapsed".__eq__)
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": 8}
        axes.legend([legend[name] for name in names], names, **beside)


def parts(layout: Record, records: list[Record]) -> list[Part]:
    by_key = {r["key"]: r for r in sorted(records, key=lambda r: r["status"] == "done")}
    return [Part(part, by_key) for part in layout["parts"]]


def _draw(figure: Any, found: list[Part]) -> None:
    heights = [max(2.0, 0.17 * len(part.means)) for part in found]
    figure.set_size_inches(5.2, sum(heights) + len(found) - 1)
    margins = {"left": 0, "right": 1, "bottom": 0, "top": 1, "hspace": 1 / np.mean(heights)}
    grid = figure.add_gridspec(len(found), height_ratios=heights, **margins)
    for place, part in enumerate(found):
        part.draw(figure.add_subplot(grid[place]))


def files(layout: Record, records: list[Record]) -> dict[str, str | bytes]:
    name, found = layout["name"], parts(layout, records)
    blocks = [markdown.to_markdown(part.table) for part in found]
    numbers = pd.concat(
        [part.cells for part in found], keys=[p.layout["title"] for p in found], names=["part"]
    )
    return {
        f"{name}.md": "\n".join(
            [f"# {markdown.escaped(layout['question'])}\n", *blocks, f"![]({name}.png)\n"]
        ),
        f"{name}.tex": "".join(
            latex.to_latex(p.table, f"{name}-{n}") for n, p in enumerate(found, 1)
        ),
        f"{name}.csv": to_csv(numbers.reset_index()),
        **dict(rendered(name, partial(_draw, found=found))),
    }
