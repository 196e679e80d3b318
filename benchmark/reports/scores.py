"""Which records count, and their scores as one tidy table."""

from typing import Any

import pandas as pd

from ..store import Record

SETUP = ("budget", "backbone", "precision", "gpu_memory", "timed_on")
COLUMNS = ["suite", "dataset", "method", "seed", "budget", "protocol", "metric", "value"]
_MORE_COLUMNS = [*SETUP[1:], "collapsed", "key"]


def current(stored: list[Record], requests: list[Record]) -> list[Record]:
    """Each record under each suite that asked for it, without those of other versions.

    A table never mixes two versions of a data set, a method or a protocol: the version last asked
    for counts. The others stay in `runs/`, and count again when they are asked for again.
    """
    records = {record["key"]: record for record in stored}
    asked = {(key, record["suite"]): record["finished"] for key, record in records.items()}
    for request in sorted(requests, key=lambda request: request["time"]):
        asked |= {
            (key, request["suite"]): request["time"] for key in request["keys"] if key in records
        }
    latest: dict[tuple[Any, ...], Any] = {}
    kept = []
    for key, suite in sorted(asked, key=asked.__getitem__, reverse=True):
        record = records[key]
        table = suite, record["protocol"], *(record[part] for part in SETUP)
        code = record["code"]
        versions = {
            (*table, "data", record["dataset"]): record["data_hash"],
            (*table, "method", record["method"]): code["method"],
            (*table, "harness"): (code["training"], code["evaluation"], record["protocol_version"]),
            (*table, record["dataset"], record["method"], record["seed"]): key,
        }
        if all(latest.get(subject, version) == version for subject, version in versions.items()):
            latest |= versions
            kept.append(record | {"suite": suite})
    return kept


def scores(records: list[Record]) -> pd.DataFrame:
    """One row for each metric. Where series are ranked, each series is a `dataset`."""
    rows = []
    for record in records:
        if record["status"] != "done":
            continue
        by_series = record["series"]
        per_series = {name for metrics in by_series.values() for name in metrics}
        overall = {name: v for name, v in record["metrics"].items() if name not in per_series}
        shared = {name: record.get(name) for name in COLUMNS + _MORE_COLUMNS}
        for dataset, metrics in [*by_series.items(), (record["dataset"], overall)]:
            rows += [
                shared | {"dataset": dataset, "metric": m, "value": v} for m, v in metrics.items()
            ]
    table = pd.DataFrame(rows, columns=COLUMNS + _MORE_COLUMNS)
    return table.sort_values([*COLUMNS[:-1], "backbone", "precision", "key"], ignore_index=True)


def scores_csv(records: list[Record]) -> str:
    table = scores(records)
    for column in ("dataset", "method"):
        # A spreadsheet would run a name that starts like a formula.
        table[column] = table[column].astype(str).str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    return table.to_csv(index=False, lineterminator="\n")
