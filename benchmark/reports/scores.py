"""Records' scores as one tidy table."""

import pandas as pd

from ..store import Record
from .versions import SETUP

COLUMNS = ["suite", "dataset", "method", "seed", "budget", "protocol", "metric", "value"]
_MORE_COLUMNS = [*SETUP[1:], "collapsed", "reference", "key"]
_NAMES = [
    "dataset",
    "method",
    "rival",
    "notes",
    "pretrain_on",
    "unlabelled",
    "part",
    "row",
    "column",
]


def metrics_by_row(record: Record) -> dict[str, dict[str, float]]:
    """Where series are ranked, each series is a row, and the data set keeps the pooled metrics."""
    if record["status"] != "done":
        return {}
    per_series = {name for metrics in record["series"].values() for name in metrics}
    overall = {name: value for name, value in record["metrics"].items() if name not in per_series}
    rows = {record["dataset"]: overall}
    return rows | {name: rows.get(name, {}) | own for name, own in record["series"].items()}


def scores(records: list[Record]) -> pd.DataFrame:
    rows = []
    for record in records:
        shared = {name: record.get(name) for name in COLUMNS + _MORE_COLUMNS}
        shared["reference"] = bool(shared["reference"])
        for dataset, metrics in metrics_by_row(record).items():
            rows += [
                shared | {"dataset": dataset, "metric": m, "value": v} for m, v in metrics.items()
            ]
    table = pd.DataFrame(rows, columns=COLUMNS + _MORE_COLUMNS)
    return table.sort_values([*COLUMNS[:-1], "backbone", "precision", "key"], ignore_index=True)


def to_csv(table: pd.DataFrame) -> str:
    # A spreadsheet would run text that starts like a formula.
    guarded = {
        column: table[column]
        .fillna("")
        .astype(str)
        .str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
        for column in table.columns.intersection(_NAMES)
    }
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")
