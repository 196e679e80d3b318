"""Ranking the methods of one comparison."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ...datasets import CATALOGUE, SUITES
from ..store import Record
from .scores import SETUP, scores

# For each task: the metric that ranks, whether more is better, and those shown beside it.
METRICS = {
    "classification": ("accuracy", True, ["balanced_accuracy", "macro_f1"]),
    "forecasting": ("mse", False, ["mae"]),
    "anomaly": ("vus_pr", True, ["average_precision", "f1", "delay_adjusted_f1"]),
}
_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced",
    "macro_f1": "Macro F1",
    "mse": "MSE",
    "mae": "MAE",
    "vus_pr": "VUS-PR",
    "average_precision": "AP",
    "f1": "F1",
    "delay_adjusted_f1": "Delay F1",
}
_RATES = {"train_series_per_second": "Train/s", "encode_vectors_per_second": "Encode/s"}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def comparisons(records: list[Record]) -> dict[tuple[Any, ...], list[Record]]:
    """Records that may share a ranking: one suite, one protocol and one set-up."""
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in sorted(records, key=lambda r: (list(METRICS).index(r["task"]), r["protocol"])):
        key = tuple(record[part] for part in ("suite", "protocol", *SETUP))
        groups.setdefault(key, []).append(record)
    return groups


def _with_spread(values: pd.DataFrame) -> str:
    """The mean of a (data set, seed) table, and the deviation of the seeds' means."""
    by_seed = values.dropna(axis=1).mean()
    spread = f" ± {by_seed.std():.3f}" if len(by_seed) > 1 else ""
    return f"{values.mean(axis=1).mean():.3f}{spread}"


def _rate(records: list[Record], name: str) -> str:
    rates = pd.Series(
        [r["throughput"][name] for r in records if name in r["throughput"]], dtype=float
    )
    return f"{rates.median():,.0f}" if len(rates) else "-"


def _remarks(records: list[Record]) -> list[str]:
    failed = sum(record["status"] != "done" for record in records)
    collapsed = sum(record.get("collapsed", False) for record in records)
    remarks = [
        "control" if records[0]["control"] else "",
        records[0]["note"],
        f"COLLAPSED in {collapsed} of {len(records)}" if collapsed else "",
        f"FAILED in {failed} of {len(records)}" if failed else "",
    ]
    return [remark for remark in remarks if remark]


def _title(records: list[Record], present: set[str]) -> str:
    first = records[0]
    parts = [first["suite"], first["protocol"], first["budget"]]
    parts += [first["backbone"]] if first["budget"] != "paper" else []
    parts += [first["precision"]] if first["precision"] != "fp32" else []
    parts += [f"{first['gpu_memory']:g} GiB"] if first["gpu_memory"] else []
    parts += [first["timed_on"]] if first["timed_on"] else []
    if first["suite"] in SUITES:
        members = [n for n in SUITES[first["suite"]].datasets if CATALOGUE[n].task == first["task"]]
        partial = [r["partial"] for r in records if r["partial"]]
        parts.append(partial[0] if partial else f"{len(present)} of {len(members)} data sets")
    return ", ".join(parts)


def _notes(done: list[Record], ranked: set[tuple[str, int]], left_out: set[str]) -> list[str]:
    seeds = ", ".join(map(str, sorted({seed for _, seed in ranked})))
    workers = " or ".join(map(str, sorted({r["shared_with"]["workers"] for r in done}))) or 1
    notes = [
        f"Seeds: {seeds}. Rates are medians in series or windows a second, for one worker of "
        f"{workers} on its machine."
    ]
    if left_out:
        notes.append(
            f"Not ranked, as defaults were tuned on their series: {', '.join(sorted(left_out))}."
        )
    if done and "series_scored" in done[0]["metrics"]:
        scored, clean = (done[0]["metrics"][n] for n in ("series_scored", "series_without_anomaly"))
        notes.append(
            f"{scored} series are ranked; {clean} have no test anomaly and count only in "
            "Delay F1, the paper's pooled delay-adjusted F1, which never ranks."
        )
    return notes + sorted({f"{r['dataset']}: {r['data_caveat']}" for r in done if r["data_caveat"]})


def leaderboard(records: list[Record]) -> list[Table]:
    """The ranking, and then each method's score on each data set or series."""
    first, done = records[0], [record for record in records if record["status"] == "done"]
    headline, more_is_better, beside = METRICS[first["task"]]
    by_method = {
        m: [r for r in records if r["method"] == m] for m in sorted({r["method"] for r in records})
    }

    # Means over different cells do not compare, so a method is ranked only if it has all the cells
    # of the best-covered one. Controls are quick to run everywhere, and so do not set that bar.
    cells = {m: {(r["dataset"], r["seed"]) for r in done if r["method"] == m} for m in by_method}
    bar = max(cells, key=lambda m: (bool(cells[m]), not by_method[m][0]["control"], len(cells[m])))
    present = {dataset for dataset, _ in cells[bar]}
    tuned_on = SUITES[first["suite"]].unranked if first["suite"] in SUITES else frozenset()
    left_out = set() if first["budget"] == "paper" or present <= tuned_on else present & tuned_on
    ranked = {cell for cell in cells[bar] if cell[0] not in left_out}
    complete = [method for method in by_method if ranked and ranked <= cells[method]]
    counted = [r for r in done if r["method"] in complete and (r["dataset"], r["seed"]) in ranked]

    values = (
        scores(counted).set_index(["metric", "method", "dataset", "seed"])["value"].sort_index()
    )
    rows = []
    if complete:
        means = values[headline].groupby(["dataset", "method"]).mean().unstack()
        ranks = means.round(10).rank(axis=1, ascending=not more_is_better).mean()
        for method in means.mean().sort_values(ascending=not more_is_better, kind="stable").index:
            own = [record for record in counted if record["method"] == method]
            rows.append(
                [
                    method,
                    _with_spread(values[headline, method].unstack()),
                    f"{ranks[method]:.2f}",
                    *(
                        f"{values[name, method].groupby('dataset').mean().mean():.3f}"
                        for name in beside
                    ),
                    *(_rate(own, name) for name in _RATES),
                    "; ".join(_remarks(by_method[method])),
                ]
            )
    header = [
        "Method",
        _TITLES[headline],
        "Rank",
        *map(_TITLES.__getitem__, beside),
        *_RATES.values(),
        "Notes",
    ]
    for method in [method for method in by_method if method not in complete]:
        has = f"unranked: has {len(cells[method] & ranked)} of {len(ranked)} cells"
        rows.append(
            [method, *["-"] * (len(header) - 2), "; ".join([has, *_remarks(by_method[method])])]
        )
    title = _title(records, present)
    ranking = Table(title, header, rows, _notes(done, ranked, left_out))
    return (
        [ranking, _by_dataset(title, done, [row[0] for row in rows], tuned_on)]
        if done
        else [ranking]
    )


def _by_dataset(
    title: str, done: list[Record], methods: list[str], tuned_on: frozenset[str]
) -> Table:
    headline = METRICS[done[0]["task"]][0]
    table = scores(done)
    table = table[table["metric"].str.fullmatch(rf"{headline}(/\d+)?")]
    table = table.assign(horizon=table["metric"].str.partition("/")[2].replace("", "0").astype(int))
    cells = table.groupby(["dataset", "horizon", "method"]).agg(
        mean=("value", "mean"), spread=("value", "std"), collapsed=("collapsed", "any")
    )
    text: dict[str, dict[str, str]] = {}
    for (dataset, horizon, method), (mean, spread, collapsed) in zip(cells.index, cells.to_numpy()):
        row = (
            dataset + (f" {horizon}" if horizon else "") + (" (dev)" if dataset in tuned_on else "")
        )
        deviation = "" if pd.isna(spread) else f" ± {spread:.3f}"
        text.setdefault(row, {})[method] = (
            f"{mean:.3f}{deviation}{' collapsed' if collapsed else ''}"
        )
    rows = [[row, *(found.get(method, "-") for method in methods)] for row, found in text.items()]
    return Table(f"{_TITLES[headline]} in detail: {title}", ["Data", *methods], rows)
