"""The HTML leaderboard: one file that holds its data, style and script."""

import json
import math
import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..options import as_list
from ..store import Record
from . import paragraph
from .comparison import Comparison
from .scores import metrics_by_row
from .tables import GROUPS, Table, line_name

_CURVE_POINTS = 50


def command(record: Record) -> str:
    """Files go by their names: the page may be shared, and their folders are private."""
    files = {role: Path(path).name for role, path in record.get("paths", {}).items()}
    reading = record.get("reading", {}).items()
    name, colon, settings = record["method"].partition(":")
    options = {
        "datasets": files.get("dataset", record["dataset"]),
        "methods": (Path(record["plugin"]).name if record["plugin"] else name) + colon + settings,
        "protocols": record["protocol"],
        "budget": record["budget"],
        "backbone": record["backbone"] != "dilated" and record["backbone"],
        "precision": record["precision"] != "fp32" and record["precision"],
        "gpu-memory": record["gpu_memory"],
        "workers": record["timed_workers"],
        "label-fraction": record.get("label_fraction") is not None
        and str(record["label_fraction"]),
        "pretrain-on": files.get("pretrain_on", record.get("pretrain_on")),
        "unlabelled": files.get("unlabelled"),
        **{name.replace("_", "-"): ",".join(map(str, as_list(value))) for name, value in reading},
    }
    words = [word for name, value in options.items() if value for word in (f"--{name}", str(value))]
    return shlex.join(["python", "run_all.py", *words, *["--available"] * bool(record["partial"])])


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.5g}")


def _curve(losses: list[float]) -> list[float | None]:
    blocks = np.array_split(np.array(losses), min(len(losses), _CURVE_POINTS)) if losses else []
    return [_number(block.mean()) for block in blocks]


def _table(table: Table) -> dict[str, Any]:
    rows = [
        row._asdict() | {"entries": [[text, _number(v), best] for text, v, best in row.entries]}
        for row in table.rows
    ]
    return {"header": table.header, "rows": rows, "notes": table.notes}


def _run(comparison: Comparison, record: Record) -> dict[str, Any]:
    scores = {
        line_name(row, int(horizon or 0)): _number(value)
        for row, metrics in metrics_by_row(record).items()
        for name, value in metrics.items()
        for metric, _, horizon in [name.partition("/")]
        if metric == comparison.metrics[0]
    }
    spent = record.get("spent", {})
    return {
        "seed": record["seed"],
        "scores": scores,
        # The cause of a failure may name a folder, so it stays in the record.
        "state": "failed" if record["status"] != "done" else "collapsed" * record["collapsed"],
        "steps": spent.get("steps", 0),
        "seconds": _number(spent.get("seconds", 0)),
        "curve": _curve(record.get("loss_curve", [])),
    }


def section(
    comparison: Comparison,
    standings: pd.DataFrame,
    details: pd.DataFrame,
    board: Table,
    appendix: Table,
) -> dict[str, Any]:
    """All that the page shows of one comparison."""
    cells: dict[str, dict[str, Any]] = defaultdict(dict)
    for record in comparison.records:
        cell = cells[record["dataset"]].setdefault(record["method"], {"runs": []})
        cell["command"] = command(record)
        cell["runs"].append(_run(comparison, record))
    owners = {row: dataset for dataset, rows in comparison.rows.items() for row in rows}
    lines = details[["dataset", "horizon"]].drop_duplicates().to_numpy()
    gains = standings[["gain", "gain_low", "gain_high"]].dropna(subset="gain")
    return {
        "title": comparison.title,
        "task": comparison.first["task"],
        "metric": comparison.headline.title,
        "direction": comparison.headline.direction,
        "reference": comparison.reference,
        "paragraph": paragraph.plain(comparison),
        "board": _table(board.narrowed()),
        "gains": [[method, list(map(_number, row))] for method, row in gains.iterrows()],
        "appendix": _table(appendix),
        "lines": [[owners[row], line_name(row, h)] for row, h in lines],
        # As pairs, since a name such as __proto__ is no safe key in JavaScript.
        "cells": [[dataset, list(own.items())] for dataset, own in cells.items()],
    }


def page(sections: dict[str, dict[str, Any]]) -> str:
    data = {
        "groups": list(GROUPS.values()),
        "sections": [{"id": n, **s} for n, s in sections.items()],
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    html, css, script = (
        Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".css", ".js")
    )
    return html.replace("/*STYLE*/", css).replace("/*SCRIPT*/", script).replace("/*DATA*/", text)
