"""A benchmark from Python: the command line's run, with a data frame for its result."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich.console import Console

from .console import out
from .metrics import SHOWN
from .options import run_options
from .registry import Choice, choose_all, of_object
from .reports.scores import scores
from .sweep import failures, sweep


def _choices(methods: Any) -> list[str | Choice]:
    if isinstance(methods, str):
        return list(choose_all(methods.split(",")))
    if isinstance(methods, Mapping):
        return [of_object(name, entrant) for name, entrant in methods.items()]
    if isinstance(methods, list | tuple):
        return [choice for member in methods for choice in _choices(member)]
    if hasattr(methods, "__fspath__"):
        return [str(methods)]
    return [of_object(getattr(methods, "__name__", type(methods).__name__), methods)]


def run_benchmark(datasets: Any = None, methods: Any = None, **options: Any) -> pd.DataFrame:
    """Run what is not yet done in `out`, and give the rows of `scores.csv` that were asked for.

    The options are the command line's, such as `suite="ucr-mini"` or `seeds=[0, 1]`. A method is
    a name, a file, a subclass of `Method`, or any object with `fit` and `transform`; a dict names
    such objects. A failed cell gives a warning, and one row with no value and its `error`.
    """
    parsed = run_options({"datasets": datasets, **options})
    parsed.methods = _choices([] if methods is None else methods)
    records = sweep(parsed, out if parsed.dry_run else Console(quiet=True))
    if failed := failures(records):
        warnings.warn(failed, stacklevel=2)
    blank = {"status": "done", "series": {}}
    table = scores(
        [
            r | blank | {"metrics": {SHOWN[r["task"]][0]: float("nan")}} if "error" in r else r
            for r in records
        ]
    )
    return table.assign(error=table["key"].map({r["key"]: r.get("error") for r in records}))
