"""The numbers of a leaderboard and of its appendix. Their CSV files hold them as they are."""

from typing import Any

import numpy as np
import pandas as pd

from ..store import Record
from .comparison import BASELINE, Comparison
from .statistics import bootstrap_interval, differences, wins_ties_losses

RATES = ("train_series_per_second", "encode_vectors_per_second")
_COLUMNS = [
    *("spread", "rank", "wins", "ties", "losses", "p_holm", "gain", "gain_low", "gain_high"),
    *("steps", "teraflops", "train_seconds", *RATES, "published"),
]


def _origin(record: Record) -> str:
    return f"reference from commit {record['commit']:.7} on {record['hardware']['device']}"


def remarks(comparison: Comparison, method: str) -> list[str]:
    first, counting = comparison.by_method[method][0], comparison.counting[method]
    done, total = [record for record in counting if record["status"] == "done"], len(counting)
    failed, collapsed = total - len(done), sum(record["collapsed"] for record in done)
    ranked, devices = method in comparison.ranked, sorted({r["hardware"]["device"] for r in done})
    ran_here = any(not record.get("reference") for record in done)
    found = [
        first["family"] == "control" and "control",
        first["note"],
        *sorted({_origin(record) for record in counting if record.get("reference")}),
        len(comparison.devices) > 1 and ran_here and f"ran on {' and '.join(devices)}",
        collapsed and f"collapsed in {collapsed} of {total} cells",
        failed and f"failed in {failed} of {total} cells{': ranked last there' * ranked}",
        not ranked and f"unranked: has {total} of {len(comparison.cells)} cells",
    ]
    return [remark for remark in found if remark]


def _cost(records: list[Record]) -> dict[str, float]:
    """Means for one cell, and median rates."""
    spent = pd.DataFrame(
        [r["spent"] for r in records], columns=["steps", "flops", "seconds"]
    ).mean()
    rates = pd.DataFrame([r["throughput"] for r in records], columns=list(RATES)).median()
    totals = {"teraflops": spent["flops"] / 1e12, "train_seconds": spent["seconds"]}
    return {"steps": spent["steps"], **totals, **dict(zip(RATES, rates))}


def _standing(comparison: Comparison, method: str) -> dict[str, Any]:
    merits, reference = comparison.merits, comparison.reference
    row: dict[str, Any] = {"rank": comparison.ranks[method].mean()}
    gaps = differences(merits[method], merits[reference])
    if reference and method != reference:
        row |= dict(zip(("wins", "ties", "losses"), wins_ties_losses(gaps)))
        row["p_holm"] = comparison.tests.p_holm(method, reference)
    if comparison.means[method].isna().any():
        return row
    for name in comparison.metrics:
        row[name] = comparison.by_seed[name, method].groupby("dataset").mean().mean()
    row["spread"] = (
        comparison.by_seed[comparison.metrics[0], method].unstack().dropna(axis=1).mean().std()
    )
    if reference == BASELINE != method and np.isfinite(merits[BASELINE]).all():
        row["gain"], row["gain_low"], row["gain_high"] = gaps.mean(), *bootstrap_interval(gaps)
    return row | _cost(comparison.counting[method])


def standings(comparison: Comparison) -> pd.DataFrame:
    """A row for each method, best first. NaN stands for a figure that would mislead."""
    rows = {
        method: {
            "family": comparison.family(method),
            **(_standing(comparison, method) if method in comparison.ranked else {}),
            "notes": "; ".join(remarks(comparison, method)),
        }
        for method in comparison.order
    }
    quoted = comparison.published.query("horizon == 0")
    for method, figures in quoted[quoted["dataset"].isin(comparison.ranked_rows)].groupby("method"):
        if len(figures) == len(comparison.ranked_rows):
            outside = {"family": "published", "notes": ""}
            rows.setdefault(str(method), outside)["published"] = figures["value"].mean()
    headline, *others = comparison.metrics
    columns = ["family", headline, _COLUMNS[0], *others, *_COLUMNS[1:], "notes"]
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="method"), columns)
    return table.assign(covers=f"{len(comparison.ranked_rows)} ranked; {comparison.coverage}")


def details(comparison: Comparison) -> pd.DataFrame:
    """The headline metric by row, horizon and method. Horizon 0 is the mean over all."""
    scores = comparison.scores
    scores = scores[scores["metric"].str.fullmatch(rf"{comparison.metrics[0]}(/\d+)?")]
    scores = scores.assign(horizon=[int(name.partition("/")[2] or 0) for name in scores["metric"]])
    horizons = scores.groupby("dataset")["horizon"].unique()
    failures = [
        {"dataset": row, "method": record["method"], "horizon": horizon, "failed": True}
        for record in comparison.records
        if record["status"] != "done"
        for row in comparison.rows[record["dataset"]]
        for horizon in horizons.get(row, [0])
    ]
    both = pd.concat([scores.assign(failed=False), pd.DataFrame(failures)])
    both = both.astype({"value": float, "collapsed": float, "horizon": int, "failed": int})
    table = both.groupby(["dataset", "horizon", "method"], as_index=False).agg(
        mean=("value", "mean"),
        spread=("value", "std"),
        seeds=("value", "count"),
        collapsed=("collapsed", "sum"),
        failed=("failed", "sum"),
    )
    table.loc[table["failed"] > 0, ["mean", "spread"]] = np.nan
    quoted = comparison.published[["dataset", "horizon", "method", "value"]]
    return table.astype({"collapsed": int}).merge(
        quoted.rename(columns={"value": "published"}), how="left"
    )
