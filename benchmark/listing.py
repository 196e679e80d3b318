"""The text of the `list` command."""

import inspect
from collections.abc import Iterator
from dataclasses import asdict

from ..datasets import CATALOGUE, SUITES
from ..methods.augmentations import AUGMENTATIONS
from ..methods.encoders import BACKBONES
from .errors import known
from .protocols import all_protocols
from .registry import CONTROLS, METHODS, Choice
from .study import read_study, shipped


def _methods(names: dict[str, str]) -> Iterator[str]:
    for name in names:
        kind, _ = Choice(name).load()
        yield f"{name:16}{(inspect.getdoc(inspect.getmodule(kind)) or '').splitlines()[0]}"
        if defaults := asdict(kind.Config()):
            yield " " * 16 + " ".join(f"{setting}={value}" for setting, value in defaults.items())


def _datasets(names: tuple[str, ...]) -> Iterator[str]:
    yield from (f"{name:32}{CATALOGUE[name].shape}" for name in names)
    yield from (f"Cite: {text}" for text in dict.fromkeys(CATALOGUE[n].citation for n in names))


def listing(what: str | None) -> str:
    sections = {
        "suites": (f"{name:16}data sets: {len(suite.datasets)}" for name, suite in SUITES.items()),
        "methods": _methods(METHODS),
        "controls": _methods(CONTROLS),
        "protocols": (
            f"{name:20}{one.task}{'' if one.by_default else ', only when named'}"
            for name, one in all_protocols().items()
        ),
        "backbones": iter([", ".join(BACKBONES)]),
        "studies": (f"{name:16}{read_study(name).question}" for name in shipped()),
        "augmentations": iter([", ".join(AUGMENTATIONS)]),
    }
    if what:
        sections |= {name: _datasets(suite.datasets) for name, suite in SUITES.items()}
        sections["datasets"] = _datasets(tuple(CATALOGUE))
    shown = [known(what, sections, "list")] if what else sections
    return "\n\n".join("\n  ".join([f"{name}:", *sections[name]]) for name in shown)
