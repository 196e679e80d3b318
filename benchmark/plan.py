"""From a request to the list of cells."""

import importlib.util
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from ..datasets import DataError, Source
from ..methods import Method
from ..methods.controls.supervised import Supervised
from ..methods.encoders import BACKBONES, NEEDS_TSAI
from .budget import Budget
from .cell import Cell, Entrant
from .errors import UsageError, known
from .fingerprint import digest
from .inspection import Data, inspect_data
from .pretraining import Setup
from .protocols import all_protocols
from .protocols.base import Protocol
from .registry import CONTROLS, FAMILIES, METHODS, Choice, Kind, choose_all
from .request import DEFAULT_SEEDS, Request
from .selection import Selection, missing_message, refuse_leaks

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


@dataclass(frozen=True)
class Plan:
    suite: str
    cells: list[Cell]
    missing: list[str]
    study: dict[str, Any] | None = None
    """Where each record goes in a study's tables."""

    def shard(self, index: int, count: int) -> list[Cell]:
        """Every `count`-th cell, whatever is done already. Index `count` is index 0 again."""
        # Shuffled within each data set, or one shard could get all the cells of the slowest method.
        dealt = sorted(self.cells, key=lambda c: (-c.data[0].work, digest(str(c), c.protocols)))
        own = set(map(id, dealt[index % count :: count]))
        return [cell for cell in self.cells if id(cell) in own]


def make_setup(budget: str, backbone: str, precision: str, gpu_memory: float | None) -> Setup:
    setup = Setup(
        Budget.parse(budget), known(backbone, BACKBONES, "backbone"), precision, gpu_memory
    )
    if setup.budget.unit == "paper" and setup.backbone != "dilated":
        raise UsageError("a paper run has the paper's own encoder; leave out --backbone")
    if setup.backbone in NEEDS_TSAI and not importlib.util.find_spec("tsai"):
        raise UsageError(f"the backbone {setup.backbone} needs Python 3.14 and: pip install tsai")
    return setup


def _protocols(request: Request, tasks: set[str]) -> list[Protocol]:
    every = all_protocols()
    named = [every[known(name, every, "protocol")] for name in request.protocols]
    for protocol in named:
        if protocol.task not in tasks:
            raise UsageError(f"{protocol.name} is for {protocol.task}, and no chosen data set is")
    chosen = named or [one for one in every.values() if one.by_default and one.task in tasks]
    sources = [request.pretrain_on, request.unlabelled, any(one.view.trains_on for one in chosen)]
    if sum(map(bool, sources)) > 1:
        raise UsageError("--pretrain-on, --unlabelled and a cold start exclude each other")
    if request.label_fraction and all(one.task != "classification" for one in chosen):
        raise UsageError("--label-fraction is for classification, and no chosen data set is")
    return list(dict.fromkeys(chosen))


def _fitting(
    protocols: list[Protocol], data: Data, named: bool, tell: Callable[[str], None]
) -> list[Protocol]:
    """Those for a set's task. A usual one is left out if a forecast's series is too short."""
    own, room = [one for one in protocols if one.task == data.source.task], data.look_back
    if room is None or not (unfit := [one for one in own if one.view.look_back > room]):
        return own
    problem = (
        f"{data.source.name} lacks {unfit[0].view.look_back - room} training steps for "
        f"{unfit[0].name}; raise --split or shorten --horizons"
    )
    if named or unfit == own:
        raise UsageError(problem)
    tell(f"{problem}. It is left out.")
    return [one for one in own if one not in unfit]


def _entrant(choice: Choice, kind: Kind, code: str) -> Entrant:
    if kind.family not in FAMILIES:
        raise UsageError(f"{choice.label}: `family` must be one of {', '.join(FAMILIES)}")
    defaults = asdict(kind.Config())
    batch = choice.settings.get("batch", defaults.get("batch", Method.Config.batch))
    note = "; ".join(filter(None, [kind.note, f"batch {batch}" * (batch != Method.Config.batch)]))
    network = issubclass(kind, Method)
    return Entrant(choice, code, defaults, note, kind.family, network, kind is Supervised)


def _entrants(
    request: Request, suite: str, setup: Setup, tasks: set[str], trained_for: str | None
) -> list[tuple[Entrant, set[str]]]:
    """Each method with the tasks that it takes part in. `trained_for` is a transfer's origin."""
    usual = DEMO_METHODS if suite == "demo" else [*METHODS, *CONTROLS]
    entrants = []
    for choice in choose_all(request.methods or usual):
        kind, code = choice.load()
        needed = {trained_for} if trained_for and issubclass(kind, Method) else set()
        suited = tasks & set(kind.tasks) if needed <= set(kind.tasks) else set()
        if request.methods and not suited:
            raise UsageError(f"{choice.label} is for {' and '.join(kind.tasks)} only")
        if setup.budget.unit == "paper":
            published = set(getattr(kind, "paper_tasks", kind.tasks))
            suited &= published if needed <= published else set()
        if request.methods and not suited:
            raise UsageError(
                f"{choice.label} has no published recipe for {' or '.join(sorted(needed or tasks))}"
                f"; give it a budget such as {DEFAULT_BUDGET}"
            )
        entrants.append((_entrant(choice, kind, code), suited))
    return entrants


def make_plan(
    request: Request,
    timing: Callable[[], tuple[str, int]] | None = None,
    dry_run: bool = False,
    tell: Callable[[str], None] = print,
    inspect: Callable[[Source], Data] = inspect_data,
) -> Plan:
    selection = Selection(request)
    suite, origin, task = selection.suite, selection.origin, selection.task
    budget = request.budget or (DEMO_BUDGET if suite == "demo" else DEFAULT_BUDGET)
    setup = make_setup(budget, request.backbone, request.precision, request.gpu_memory)
    protocols = _protocols(request, set(map(task, selection.names)))
    tasks = {protocol.task for protocol in protocols}
    entrants = _entrants(request, suite, setup, tasks, origin and task(origin))

    names = [name for name in selection.names if task(name) in tasks]
    others = list(filter(None, [origin, *(protocol.view.trains_on for protocol in protocols)]))
    needed = list(dict.fromkeys(names + others))
    data = {n: inspect(source) for n, source in selection.sources(needed, dry_run, tell).items()}
    missing = [name for name in needed if name not in data]
    if not dry_run and (not data.keys() & names or set(others) & set(missing)):
        raise DataError(missing_message(missing))
    # Long cells first, so that no worker is left alone with one at the end.
    names = sorted((name for name in names if name in data), key=lambda name: -data[name].work)
    if origin and origin in data:
        refuse_leaks(data[origin], [data[name] for name in names])
        on_itself = any(data[name].hash == data[origin].hash for name in names)
        if on_itself and request.label_fraction and any(e.uses_labels for e, _ in entrants):
            raise UsageError(f"supervised would train on all of {origin}'s labels; leave one out")

    cells = []
    device, workers = timing() if timing and setup.budget.unit == "s" else (None, None)
    fractions = [*dict.fromkeys(f if f < 1 else None for f in request.label_fraction or [1])]
    for name in names:
        fitting = _fitting(protocols, data[name], bool(request.protocols), tell)
        for view in dict.fromkeys(one.view for one in fitting):
            if (other := origin or view.trains_on) in missing:
                continue
            inputs = (data[name], data[other]) if other else (data[name],)
            sharing = tuple(one.name for one in protocols if one.view == view)
            cells += [
                Cell(
                    suite,
                    inputs,
                    entrant,
                    setup,
                    seed,
                    sharing,
                    device,
                    workers,
                    fraction,
                    bool(origin),
                )
                for fraction in (fractions if task(name) == "classification" else [None])
                for seed in dict.fromkeys(request.seeds or DEFAULT_SEEDS)
                for entrant, suited in entrants
                if task(name) in suited
            ]
    return Plan(suite, cells, missing)
