"""From a command's options to the list of cells."""

import importlib.util
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .. import datasets
from ..datasets import SUITES, DataError, Source
from ..methods import Method
from ..methods.encoders import BACKBONES, NEEDS_TSAI
from .budget import Budget
from .cell import Cell, Entrant
from .errors import UsageError, known
from .fingerprint import digest
from .inspection import Data, inspect_data
from .pretraining import Setup
from .protocols import all_protocols
from .protocols.base import Protocol
from .registry import CONTROLS, FAMILIES, METHODS, choose_all

DEFAULT_BUDGET = "200steps"
# The demo has three minutes on two cores.
DEMO_BUDGET = "30steps"
DEMO_METHODS = [
    "ts2vec",
    "simclr",
    "untrained",
    "raw",
    "repeat-last",
    "seasonal-naive",
    "random-score",
]
CUSTOM = "custom"


@dataclass(frozen=True)
class Request:
    """Empty lists and None stand for the suite's defaults."""

    suite: str | None = None
    datasets: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    protocols: list[str] = field(default_factory=list)
    seeds: list[int] = field(default_factory=lambda: [0, 1, 2])
    budget: str | None = None
    backbone: str = "dilated"
    precision: str = "fp32"
    gpu_memory: float | None = None
    data_dir: Path | None = None
    available: bool = False


@dataclass(frozen=True)
class Plan:
    suite: str
    setup: Setup
    cells: list[Cell]
    missing: list[str]

    def shard(self, index: int, count: int) -> list[Cell]:
        """Every `count`-th cell, whatever is done already. Index `count` is index 0 again."""
        # Shuffled within each data set, or one shard could get all the cells of the slowest method.
        dealt = sorted(self.cells, key=lambda c: (-c.data[0].work, digest(str(c), c.protocols)))
        own = set(map(id, dealt[index % count :: count]))
        return [cell for cell in self.cells if id(cell) in own]


def _suite_and_sets(request: Request) -> tuple[str, list[str]]:
    names = list(dict.fromkeys(datasets.resolve(n, request.data_dir) for n in request.datasets))
    if request.suite is None and names:
        archives = ("ucr", "uea", "ett", "yahoo", "nab", "ucr-anomaly")
        return next((s for s in archives if {*names} <= {*SUITES[s].datasets}), CUSTOM), names
    suite = SUITES[known(request.suite or "demo", SUITES, "suite")]
    if strangers := [name for name in names if name not in suite.datasets]:
        raise UsageError(
            f"not in the suite {suite.name}: {', '.join(strangers)}; leave out --suite"
        )
    return suite.name, names or list(suite.datasets)


def make_setup(budget: str, backbone: str, precision: str, gpu_memory: float | None) -> Setup:
    setup = Setup(
        Budget.parse(budget), known(backbone, BACKBONES, "backbone"), precision, gpu_memory
    )
    if setup.budget.unit == "paper" and setup.backbone != "dilated":
        raise UsageError("a paper run has the paper's own encoder; leave out --backbone")
    if setup.backbone in NEEDS_TSAI and not importlib.util.find_spec("tsai"):
        raise UsageError(f"the backbone {setup.backbone} needs tsai: pip install tsai")
    return setup


def _task(name: str) -> str:
    return datasets.CATALOGUE[name].task if name in datasets.CATALOGUE else "classification"


def _protocols(request: Request, tasks: set[str]) -> list[Protocol]:
    every = all_protocols()
    named = [every[known(name, every, "protocol")] for name in request.protocols]
    for protocol in named:
        if protocol.task not in tasks:
            raise UsageError(f"{protocol.name} is for {protocol.task}, and no chosen data set is")
    chosen = named or [one for one in every.values() if one.by_default and one.task in tasks]
    return list(dict.fromkeys(chosen))


def _entrants(
    request: Request, suite: str, setup: Setup, tasks: set[str]
) -> list[tuple[Entrant, set[str]]]:
    """Each method with the tasks that it takes part in."""
    usual = DEMO_METHODS if suite == "demo" else [*METHODS, *CONTROLS]
    entrants = []
    for choice in choose_all(request.methods or usual):
        kind, code = choice.load()
        suited = tasks & set(kind.tasks)
        if request.methods and not suited:
            raise UsageError(f"{choice.label} is for {' and '.join(kind.tasks)} only")
        if setup.budget.unit == "paper":
            suited &= set(getattr(kind, "paper_tasks", kind.tasks))
        if request.methods and not suited:
            raise UsageError(
                f"{choice.label} has no published recipe for {' or '.join(sorted(tasks))}; "
                f"give it a budget such as {DEFAULT_BUDGET}"
            )
        if kind.family not in FAMILIES:
            raise UsageError(f"{choice.label}: `family` must be one of {', '.join(FAMILIES)}")
        defaults = asdict(kind.Config())
        batch = choice.settings.get("batch", defaults.get("batch", Method.Config.batch))
        notes = [kind.note, f"batch {batch}" * (batch != Method.Config.batch)]
        entrant = Entrant(choice, code, defaults, "; ".join(filter(None, notes)), kind.family)
        entrants.append((entrant, suited))
    return entrants


def missing_message(names: list[str]) -> str:
    by_advice: dict[str, list[str]] = {}
    for name in names:
        by_advice.setdefault(datasets.how_to_get(name), []).append(name)
    return "\n".join(
        f"Missing: {', '.join(sets)}\n  {advice}" for advice, sets in by_advice.items()
    )


def _sources(
    names: list[str], request: Request, dry_run: bool, tell: Callable[[str], None]
) -> dict[str, Source]:
    found = {name: source for name in names if (source := datasets.find(name, request.data_dir))}
    if request.available or dry_run:
        return found
    problems = [
        f"{name} is incomplete: {one.partial}" for name, one in found.items() if one.partial
    ]
    for name in names:
        if name not in found and datasets.downloadable(name) and not problems:
            tell(f"Downloading {name}")
            try:
                found[name] = datasets.download(name)
            except DataError as error:
                # The others would most likely wait for the same dead server.
                problems.append(str(error))
    if missing := [name for name in names if name not in found]:
        problems.append(missing_message(missing))
    if problems:
        advice = ["Add --available to run on what is there."] if found else []
        raise DataError("\n".join(problems + advice))
    return found


def make_plan(
    request: Request,
    timing: Callable[[], tuple[str, int]] | None = None,
    dry_run: bool = False,
    tell: Callable[[str], None] = print,
    inspect: Callable[[Source], Data] = inspect_data,
) -> Plan:
    suite, names = _suite_and_sets(request)
    budget = request.budget or (DEMO_BUDGET if suite == "demo" else DEFAULT_BUDGET)
    setup = make_setup(budget, request.backbone, request.precision, request.gpu_memory)
    protocols = _protocols(request, set(map(_task, names)))
    tasks = {protocol.task for protocol in protocols}
    entrants = _entrants(request, suite, setup, tasks)

    names = [name for name in names if _task(name) in tasks]
    others = [protocol.view.trains_on for protocol in protocols if protocol.view.trains_on]
    needed = list(dict.fromkeys(names + others))
    data = {n: inspect(s) for n, s in _sources(needed, request, dry_run, tell).items()}
    missing = [name for name in needed if name not in data]
    if not dry_run and (not data.keys() & names or set(others) & set(missing)):
        raise DataError(missing_message(missing))

    cells = []
    timed = timing() if timing and setup.budget.unit == "s" else (None, None)
    # Long cells first, so that no worker is left alone with one at the end.
    for name in sorted((n for n in names if n in data), key=lambda n: -data[n].work):
        for view in dict.fromkeys(one.view for one in protocols if one.task == _task(name)):
            if view.trains_on in missing:
                continue
            inputs = (data[name], data[view.trains_on]) if view.trains_on else (data[name],)
            sharing = tuple(one.name for one in protocols if one.view == view)
            cells += [
                Cell(suite, inputs, entrant, setup, seed, sharing, *timed)
                for seed in dict.fromkeys(request.seeds)
                for entrant, suited in entrants
                if _task(name) in suited
            ]
    return Plan(suite, setup, cells, missing)
