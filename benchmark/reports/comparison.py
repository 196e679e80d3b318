"""One ranking's records, and what is covered, averaged and ranked in them."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np
import pandas as pd

from ...datasets import CATALOGUE, SUITES
from ..metrics import METRICS, SHOWN
from ..store import Record
from .published import published
from .scores import scores
from .statistics import Tests, run_tests, with_ties
from .versions import scenario

BASELINE = "untrained"


def counted(number: int, units: str) -> str:
    return f"{number} {units.removesuffix('s') if number == 1 and units != 'series' else units}"


class Comparison:
    """Means over different cells do not compare, so every method answers for all that any has."""

    def __init__(self, records: list[Record]) -> None:
        self.records = sorted(records, key=lambda r: (r["method"], r["dataset"], r["seed"]))
        self.first = self.records[0]
        self.done = [record for record in self.records if record["status"] == "done"]
        self.metrics = SHOWN[self.first["task"]]
        self.headline = METRICS[self.metrics[0]]
        self.units = "series" if self.first["task"] == "anomaly" else "data sets"
        self.scores = scores(self.done)

        self.suite = SUITES.get(self.first["suite"])
        self.datasets = sorted({record["dataset"] for record in records})
        self.tuned_on = (
            self.suite.unranked.intersection(self.datasets) if self.suite else frozenset()
        )
        keep_all = self.first["budget"] == "paper" or len(self.tuned_on) == len(self.datasets)
        self.left_out = frozenset() if keep_all else self.tuned_on

        self.by_method: dict[str, list[Record]] = defaultdict(list)
        for record in self.records:
            self.by_method[record["method"]].append(record)
        self.counting = {
            method: [record for record in own if record["dataset"] not in self.left_out]
            for method, own in self.by_method.items()
        }
        self.cells = {(r["dataset"], r["seed"]) for own in self.counting.values() for r in own}
        self.devices = sorted({record["hardware"]["device"] for record in self.done})
        self.ranked = [m for m, own in self.counting.items() if len(own) == len(self.cells)]

    @cached_property
    def seeds(self) -> str:
        seeds = sorted({seed for _, seed in self.cells})
        named = f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
        least = min(Counter(dataset for dataset, _ in self.cells).values())
        return named if least == len(seeds) else f"{least} or more of {named} on each"

    @cached_property
    def rows(self) -> dict[str, list[str]]:
        """What is scored in each data set: itself, or each of its series."""
        found = {record["dataset"]: sorted(record["series"]) for record in self.done}
        return {dataset: found.get(dataset) or [dataset] for dataset in self.datasets}

    @cached_property
    def ranked_rows(self) -> list[str]:
        return [
            row for name, rows in self.rows.items() if name not in self.left_out for row in rows
        ]

    @cached_property
    def by_seed(self) -> pd.Series:
        """The scores that count, by metric, method, row and seed."""
        scores = self.scores[~self.scores["dataset"].isin(self.left_out)]
        return scores.set_index(["metric", "method", "dataset", "seed"])["value"].sort_index()

    @cached_property
    def means(self) -> pd.DataFrame:
        """(row, ranked method): the headline metric over seeds, NaN where a seed failed."""
        own = self.scores[self.scores["metric"] == self.metrics[0]]
        means = own.groupby(["dataset", "method"])["value"].mean().unstack()
        means = means.reindex(index=self.ranked_rows, columns=self.ranked).astype(float)
        for method in self.ranked:
            for record in self.counting[method]:
                if record["status"] != "done":
                    means.loc[self.rows[record["dataset"]], method] = np.nan
        return means

    @cached_property
    def merits(self) -> pd.DataFrame:
        return with_ties((self.headline.direction * self.means).fillna(-np.inf))

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self.merits.rank(axis=1, ascending=False)

    @cached_property
    def order(self) -> list[str]:
        """Best mean first, then by rank those with a failure, then those with missing cells."""
        means, ranks = self.merits.mean(), self.ranks.mean()
        ranked = sorted(self.ranked, key=lambda method: (-means[method], ranks[method]))
        return ranked + [method for method in self.by_method if method not in ranked]

    @cached_property
    def reference(self) -> str | None:
        """Whom wins and losses are counted against."""
        return BASELINE if BASELINE in self.ranked else self.order[0] if self.ranked else None

    @cached_property
    def tests(self) -> Tests:
        ranked = self.order[: len(self.ranked)]
        return run_tests(self.merits[ranked], self.ranks, self.units)

    @cached_property
    def published(self) -> pd.DataFrame:
        """For data that equals the published set, and for methods here or outside twinbench."""
        figures = published(self.first["task"], self.first["protocol"])
        altered = {
            record["dataset"]
            for record in self.records
            if record["data_caveat"] or scenario(record)
        }
        built_in = [method for method, own in self.by_method.items() if not own[0]["plugin"]]
        wanted = figures["method"].isin(built_in) | (figures["source"] == "fits")
        return figures[wanted & figures["dataset"].isin(set(self.datasets) - altered)]

    def family(self, method: str) -> str:
        return self.by_method[method][0]["family"]

    @cached_property
    def coverage(self) -> str:
        if partial := [record["partial"] for record in self.records if record["partial"]]:
            return partial[0]
        if not self.suite:
            return counted(len(self.datasets), "data sets")
        members = sum(CATALOGUE[name].task == self.first["task"] for name in self.suite.datasets)
        if members == 1 and self.first["task"] == "anomaly" and self.done:
            return counted(len(self.ranked_rows), self.units)
        return f"{len(self.datasets)} of {counted(members, 'data sets')}"

    @cached_property
    def title(self) -> str:
        first = self.first
        parts = [
            *(first[part] for part in ("suite", "protocol", "budget")),
            first["budget"] != "paper" and first["backbone"],
            first["precision"] != "fp32" and first["precision"],
            first["gpu_memory"] and f"{first['gpu_memory']:g} GiB",
            first["timed_on"]
            and f"{counted(first['timed_workers'], 'workers')} on {first['timed_on']}",
            *scenario(first),
            self.coverage,
            first.get("edition") and f"earlier data or protocol {first['edition']}",
        ]
        return ", ".join(filter(None, parts))
