"""A cell is one pretraining. Its key covers everything that could change the encoder."""

import functools
import inspect
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .fingerprint import digest, source_hash
from .inspection import Data
from .pretraining import Setup
from .protocols import all_protocols
from .registry import Choice
from .store import Record
from .views.base import ViewKind
from .views.transfer import SINGLY

_HERE = Path(__file__).parent


@functools.cache
def _code_behind(*parts: Any) -> str:
    return source_hash(
        part if isinstance(part, Path) else Path(inspect.getfile(part)) for part in parts
    )


def _training_code(view: ViewKind) -> str:
    return _code_behind(_HERE / "pretraining.py", view.build)


def _evaluation_code(protocol: str) -> str:
    return _code_behind(_HERE / "collapse.py", all_protocols()[protocol].evaluate)


@dataclass(frozen=True)
class Entrant:
    choice: Choice
    code: str
    defaults: dict[str, Any]
    note: str
    family: str
    network: bool
    uses_labels: bool


@dataclass(frozen=True)
class Cell:
    suite: str
    data: tuple[Data, ...]
    """The set that is measured on, and then any other that the encoder trains on."""
    entrant: Entrant
    setup: Setup
    seed: int
    protocols: tuple[str, ...]
    """They share one view."""
    timed_on: str | None = None
    timed_workers: int | None = None
    """A time budget's device and the workers on its machine: they decide what a second buys."""
    label_fraction: float | None = None
    transfer: bool = False
    """Whether the encoder trains on the second set alone, channel by channel."""

    def __str__(self) -> str:
        labels = "" if self.label_fraction is None else f" labels {self.label_fraction:g}"
        origin = f" from {self.data[-1].source.name}" * self.transfer
        name, method = self.data[0].source.name, self.entrant.choice.label
        return f"{name} {method} seed {self.seed}{labels}{origin}"

    @property
    def view(self) -> ViewKind:
        return all_protocols()[self.protocols[0]].view

    @property
    def borrows(self) -> bool:
        """A control with no network has nothing to carry over, and is fitted on the set itself."""
        return self.transfer and self.entrant.network

    @property
    def trains_on(self) -> tuple[ViewKind, tuple[Data, ...]]:
        if self.transfer:
            return (SINGLY, self.data[1:]) if self.borrows else (self.view, self.data[:1])
        return self.view, self.data

    @functools.cached_property
    def key(self) -> str:
        """Cells that differ only in their labels or their transfer's target share an encoder."""
        entrant, (view, data) = self.entrant, self.trains_on
        # A paper's recipe lies between the defaults and the settings.
        changed = entrant.choice.settings if self.setup.budget.unit == "paper" else None
        method = entrant.code, entrant.defaults | entrant.choice.settings, changed
        labels = self.label_fraction if entrant.uses_labels and not self.borrows else None
        harness = (
            _training_code(view),
            view.name,
            asdict(self.setup),
            self.timed_on,
            self.timed_workers,
        )
        return digest([one.hash for one in data], method, labels, harness, self.seed)

    def _given(self) -> Record:
        """What the cell has or lacks beyond its set's training split, and where own files are."""
        own, origin = self.data[0].source, self.data[-1].source if self.transfer else None
        sources = {role: s for role, s in (("dataset", own), ("pretrain_on", origin)) if s}
        paths = {role: str(source.files[0]) for role, source in sources.items() if source.reading}
        readings = [source.reading for source in sources.values() if source.reading]
        return {
            "label_fraction": self.label_fraction,
            "pretrain_on": origin and origin.name,
            "unlabelled": own.pool and own.pool.name,
            "paths": paths | ({"unlabelled": str(own.pool)} if own.pool else {}),
            "reading": {
                name: getattr(one, name) for one in readings for name in sorted(one.given())
            },
        }

    def head(self, name: str) -> Record:
        """What is known of a protocol's record before the cell runs."""
        protocol, choice, data = all_protocols()[name], self.entrant.choice, self.data[0]
        code = {
            "method": self.entrant.code,
            "training": _training_code(SINGLY if self.transfer else protocol.view),
            "evaluation": _evaluation_code(name),
        }
        given = self._given()
        names = data.source.name, choice.label, name, given["pretrain_on"], given["unlabelled"]
        hashes = [one.hash for one in self.data]
        return given | {
            "key": digest(self.key, hashes, names, self.label_fraction, protocol.version, code),
            "suite": self.suite,
            "task": protocol.task,
            "dataset": data.source.name,
            "view": protocol.view.name,
            "method": choice.label,
            "family": self.entrant.family,
            "note": self.entrant.note,
            "plugin": "a Python object" if choice.sent else choice.path and str(choice.path),
            "settings": choice.settings,
            "seed": self.seed,
            "budget": str(self.setup.budget),
            "backbone": self.setup.backbone,
            "precision": self.setup.precision,
            "gpu_memory": self.setup.gpu_memory,
            "timed_on": self.timed_on,
            "timed_workers": self.timed_workers,
            "protocol": name,
            "protocol_version": protocol.version,
            "data_hash": "+".join(hashes),
            "partial": data.source.partial,
            "data_caveat": data.caveat,
            "code": code,
            "encoder": self.key,
        }
