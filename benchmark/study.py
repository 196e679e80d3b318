"""A study: a TOML file of grids, which becomes an ordinary plan and a layout for its tables."""

import tomllib
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from ..datasets import Reading, own
from ..datasets.reading import NONE
from ..datasets.text import read_text
from .cell import Cell
from .errors import UsageError, known
from .metrics import METRICS, SHOWN, TRACES
from .options import as_list, run_options
from .plan import DEFAULT_BUDGET, Plan
from .plugins import PACKAGE
from .protocols import all_protocols
from .registry import Choice, choose_all, with_settings
from .reports.versions import STUDY
from .request import Request
from .store import file_name

MAX_CELLS = 100_000
_OPTIONS = (
    *("suite", "datasets", "methods", "protocols", "seeds", "label_fraction", "unlabelled"),
    *("backbone", "precision", *(field.name for field in fields(Reading))),
)
_KEYS = (*_OPTIONS, "budgets", "pretrain_on", "grid", "title", "across", "metric", "rank_against")
_FACTORS = ("method", "dataset", "protocol", "budget", "label_fraction", "pretrain_on")

Planner = Callable[[Request], Plan]
Point = tuple[Cell, str, dict[str, str]]
"""A cell, one of its protocols, and the value of each factor that applies to it."""


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PACKAGE / "studies").glob("*.toml"))}


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _variants(
    methods: list[str | Choice], grid: dict[str, Any]
) -> dict[str, tuple[Choice, dict[str, str]]]:
    """By label, each method at each point of the part of the grid that it has settings for."""
    variants = {}
    for choice in choose_all(methods):
        kind, _ = choice.load()
        config = {field.name for field in fields(kind.Config)}
        names = [name for name in grid if name in config and name not in choice.settings]
        for values in product(*(as_list(grid[name]) for name in names)):
            settings = dict(zip(names, map(_text, values)))
            variant = with_settings(choice, kind, settings)
            variants[variant.label] = variant, {"method": choice.label, **settings}
    if idle := [name for name in grid if all(name not in f for _, f in variants.values())]:
        raise UsageError(f"no method here has the setting '{idle[0]}'; `list methods` shows them")
    return variants


@dataclass(frozen=True)
class Study:
    path: Path
    question: str
    parts: list[dict[str, Any]]
    """Each with the file's top-level keys as its defaults."""

    def _beside(self, name: str, method: bool = False) -> str:
        """A path in the file starts from the file's folder."""
        beside = self.path.parent / Path(name).expanduser()
        is_file = ".py" in name if method else own.is_path(name) or beside.is_dir()
        return str(beside) if is_file else name

    def _points(
        self, part: dict[str, Any], typed: Namespace, planner: Planner
    ) -> tuple[list[Point], list[str]]:
        """A part's points, and the names of any data sets that are missing."""
        given = {name: part[name] for name in _OPTIONS if name in part}
        for name in given.keys() & {"datasets", "methods", "unlabelled"}:
            given[name] = [
                self._beside(str(text), name == "methods") for text in as_list(given[name])
            ]
        options, usual = run_options(given), vars(run_options({}))
        vars(options).update({k: v for k, v in vars(typed).items() if v != usual[k]})
        if not (options.datasets or options.suite) or not options.methods:
            raise UsageError("name its `datasets` or `suite`, and its `methods`")
        grid = part.get("grid", {})
        budgets = as_list(options.budget or part.get("budgets", DEFAULT_BUDGET))
        origins = as_list(options.pretrain_on or part.get("pretrain_on", NONE))
        size = len(options.methods) * len(budgets) * len(origins) * max(1, len(options.datasets))
        for values in grid.values():
            size *= len(as_list(values))
        if not 0 < size <= MAX_CELLS:
            raise UsageError(f"its lists give {size:,} cells a seed; keep from 1 to {MAX_CELLS:,}")
        variants = _variants(options.methods, grid)
        request = replace(Request.of_options(options), methods=[v for v, _ in variants.values()])
        points: list[Point] = []
        missing: list[str] = []
        for budget, origin in product(budgets, map(str, origins)):
            source = None if origin == NONE else options.pretrain_on or self._beside(origin)
            plan = planner(replace(request, budget=str(budget), pretrain_on=source))
            missing += plan.missing
            for cell in plan.cells:
                fraction = 1 if cell.label_fraction is None else cell.label_fraction
                factors = variants[cell.entrant.choice.label][1] | {
                    "dataset": cell.data[0].source.name,
                    "budget": str(cell.setup.budget),
                    "label_fraction": f"{fraction:g}",
                    "pretrain_on": cell.data[1].source.name if cell.transfer else NONE,
                }
                own_cell = replace(cell, suite=self.name)
                points += [(own_cell, p, factors | {"protocol": p}) for p in cell.protocols]
        return points, missing

    @property
    def name(self) -> str:
        return file_name(STUDY + self.path.stem)

    def plan(self, typed: Namespace, planner: Planner) -> Plan:
        """An option that is `typed` replaces the file's in every part."""
        cells: dict[tuple[str, str, str], Cell] = {}
        layouts, missing = [], []
        for number, part in enumerate(self.parts, 1):
            try:
                points, absent = self._points(part, typed, planner)
                layouts += [_layout(part, points)] if points else []
            except UsageError as error:
                raise UsageError(f"{self.path}, part {number}: {error}") from error
            missing += absent
            for cell, protocol, _ in points:
                same = cell.key, str(cell), cell.view.name
                protocols = dict.fromkeys([*cells.get(same, cell).protocols, protocol])
                cells[same] = replace(cell, protocols=tuple(protocols))
        layout = {"name": self.name, "question": self.question, "parts": layouts}
        ordered = sorted(cells.values(), key=lambda cell: -cell.data[-1].work)
        return Plan(self.name, ordered, list(dict.fromkeys(missing)), layout)


def _layout(part: dict[str, Any], points: list[Point]) -> dict[str, Any]:
    """`across` gives the columns. Data sets and seeds are averaged, and all else makes the rows."""
    task, *others = {all_protocols()[protocol].task for _, protocol, _ in points}
    if others:
        raise UsageError("its data sets are for different tasks; give each task a [[part]]")
    grid = part.get("grid", {})
    across = known(str(part.get("across", "dataset")), [*_FACTORS, *grid], "factor")
    metric = known(str(part.get("metric", SHOWN[task][0])), [*SHOWN[task], *TRACES], "metric")
    values = {
        name: list(dict.fromkeys(f[name] for *_, f in points if name in f))
        for name in (*_FACTORS, *grid)
    }
    naming = [n for n in values if n not in (across, "dataset", "method") and len(values[n]) > 1]

    def row(factors: dict[str, str]) -> str:
        named = [f"{n}={factors[n]}".removeprefix("protocol=") for n in naming if n in factors]
        return ", ".join([factors["method"]] * (across != "method") + named) or "all"

    columns = sorted(values[across]) if across == "dataset" else values[across]
    against = part.get("rank_against")
    return {
        "title": str(part.get("title", (METRICS | TRACES)[metric].title)),
        "across": across,
        "metric": metric,
        "columns": columns,
        "rank_against": None if against is None else known(_text(against), columns, "column"),
        "fixed": [values[n][0] for n in ("protocol", "budget") if len(values[n]) == 1],
        "points": [[c.head(p)["key"], row(f), f.get(across)] for c, p, f in points],
    }


def read_study(text: str) -> Study:
    """A file, or the name of a shipped study."""
    path = Path(text).expanduser().absolute()
    if not path.is_file():
        if path.suffix or "/" in text:
            raise UsageError(f"{path}: no such file")
        path = shipped()[known(text, shipped(), "study")]
    try:
        top = tomllib.loads(read_text(path))
        question, parts = str(top.pop("question", path.stem)), top.pop("part", [{}])
        if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
            raise UsageError("start each part with [[part]]")
        parts = [
            {known(key.replace("-", "_"), _KEYS, "key"): v for key, v in (top | part).items()}
            for part in parts
        ]
        if not all(isinstance(part.get("grid", {}), dict) for part in parts):
            raise UsageError("write a grid like grid.temperature = [0.1, 0.5]")
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from error
    return Study(path, question, parts)
