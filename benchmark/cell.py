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

_HERE = Path(__file__).parent


@functools.cache
def _code_behind(*parts: Any) -> str:
    return source_hash(
        part if isinstance(part, Path) else Path(inspect.getfile(part)) for part in parts
    )


def training_code(protocol: str) -> str:
    return _code_behind(_HERE / "pretraining.py", all_protocols()[protocol].view.build)


def evaluation_code(protocol: str) -> str:
    return _code_behind(_HERE / "collapse.py", all_protocols()[protocol].evaluate)


@dataclass(frozen=True)
class Entrant:
    choice: Choice
    code: str
    defaults: dict[str, Any]
    note: str
    family: str


@dataclass(frozen=True)
class Cell:
    suite: str
    data: tuple[Data, ...]
    """The set that is measured on, and then any other that the view trains on."""
    entrant: Entrant
    setup: Setup
    seed: int
    protocols: tuple[str, ...]
    """They share one view."""
    timed_on: str | None = None
    timed_workers: int | None = None
    """A time budget's device and the workers on its machine: they decide what a second buys."""

    def __str__(self) -> str:
        return f"{self.data[0].source.name} {self.entrant.choice.label} seed {self.seed}"

    @property
    def view(self) -> Any:
        return all_protocols()[self.protocols[0]].view

    @functools.cached_property
    def key(self) -> str:
        entrant, hashes = self.entrant, [data.hash for data in self.data]
        method = entrant.code, entrant.defaults, entrant.choice.settings
        harness = training_code(self.protocols[0]), self.view.name, asdict(self.setup)
        return digest(hashes, method, harness, self.seed, self.timed_on, self.timed_workers)

    def head(self, name: str) -> Record:
        """What is known of a protocol's record before the cell runs."""
        protocol, choice, data = all_protocols()[name], self.entrant.choice, self.data[0]
        code = {
            "method": self.entrant.code,
            "training": training_code(name),
            "evaluation": evaluation_code(name),
        }
        return {
            "key": digest(self.key, data.source.name, choice.label, name, protocol.version, code),
            "suite": self.suite,
            "task": protocol.task,
            "dataset": data.source.name,
            "view": protocol.view.name,
            "method": choice.label,
            "family": self.entrant.family,
            "note": self.entrant.note,
            "plugin": str(choice.path) if choice.path else None,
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
            "data_hash": "+".join(one.hash for one in self.data),
            "partial": data.source.partial,
            "data_caveat": data.caveat,
            "code": code,
            "encoder": self.key,
        }
