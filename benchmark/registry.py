"""From what a user types after `--methods` to classes and settings."""

import importlib
import inspect
import math
import pickle
import pkgutil
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import methods
from ..methods import Method, controls
from ..methods.augmentations import parse
from ..methods.core.control import Control
from . import outside, plugins
from .errors import UsageError, known
from .fingerprint import digest, source_hash

Kind = type[Method] | type[Control]
FAMILIES = ("contrastive", "non-contrastive", "other", "control")
_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


def _modules(package: ModuleType) -> dict[str, str]:
    names = [module.name for module in pkgutil.iter_modules(package.__path__) if not module.ispkg]
    return {name.replace("_", "-"): f"{package.__name__}.{name}" for name in names}


METHODS, CONTROLS = _modules(methods), _modules(controls)


def _only_class(module: ModuleType) -> Kind:
    defined = {
        value
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, Method | Control)
        if value.__module__ == module.__name__
    }
    leaves = [kind for kind in defined if not any(kind in other.__bases__ for other in defined)]
    if not leaves and hasattr(module, "transformer"):
        return outside.kind_of(module.transformer)
    if len(leaves) != 1:
        raise UsageError(
            f"{module.__file__} must define one subclass of twinbench.methods.Method, "
            f"or a `transformer` with fit and transform, and defines {len(leaves)}"
        )
    return leaves[0]


@dataclass(frozen=True)
class Choice:
    """A method or control with the settings that the user changed."""

    name: str
    path: Path | None = None
    """A plug-in's file."""
    settings: dict[str, Any] = field(default_factory=dict)
    sent: tuple[bytes, str] | None = field(default=None, repr=False)
    """An object that the calling program made, and its hash. It never comes from a file."""

    @property
    def label(self) -> str:
        changes = [f"{name}={value}" for name, value in sorted(self.settings.items())]
        return ":".join([self.name, *changes]).replace("=True", "=true").replace("=False", "=false")

    @property
    def text(self) -> str:
        """What `choose` reads back."""
        return self.label.replace(self.name, str(self.path or self.name), 1)

    def load(self) -> tuple[Kind, str]:
        """The class, and the hash of all the code that it is made of."""
        if self.sent:
            kind, files = outside.kind_of(pickle.loads(self.sent[0])), []
        elif self.path:
            kind = _only_class(plugins.load(self.path))
            files = [self.path, *plugins.own_modules().values()]
        else:
            module = importlib.import_module((METHODS | CONTROLS)[self.name])
            kind, files = _only_class(module), [Path(inspect.getfile(module))]
        code = source_hash(files + [Path(outside.__file__)] * issubclass(kind, outside.Outside))
        return kind, digest(code, self.sent[1]) if self.sent else code


def _value(text: str, default: Any) -> Any:
    if isinstance(default, bool):
        return _TRUTHS[known(text, _TRUTHS, "truth value")]
    if not isinstance(default, int | float | str):
        raise ValueError("only numbers, truth values and text can be set by name")
    try:
        value = type(default)(text)
    except ValueError:
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise ValueError(f"'{text}' is not {kind}") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"'{text}' is not finite")
    return value


def _settings(kind: Kind, changes: list[str], built_in: bool) -> dict[str, Any]:
    if "__dataclass_fields__" not in vars(kind.Config):
        raise ValueError("its Config needs the decorator @dataclass(frozen=True)")
    defaults, settings = asdict(kind.Config()), {}
    for change in changes:
        name, equals, text = change.partition("=")
        name = known(name.strip().replace("-", "_"), defaults, "setting")
        if not equals:
            raise ValueError(f"write {name}=VALUE")
        settings[name] = _value(text.strip(), defaults[name])
    for name, value in asdict(kind.Config(**settings)).items():
        if name == "augment" or (built_in and name.endswith("_augment")):
            parse(value)
        elif name == "batch" and value < 2:
            raise ValueError("batch must be at least 2")
        elif built_in and value < 0:
            raise ValueError(f"{name} cannot be negative")
    return settings


def _changed(choice: Choice, kind: Kind, changes: list[str], spelt: str) -> Choice:
    built_in = not choice.path and choice.name in METHODS | CONTROLS
    try:
        return replace(choice, settings=_settings(kind, changes, built_in))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{spelt}: {error}") from error


def choose(text: str) -> Choice:
    """Read `name`, `name:setting=value:other=value` or `path/to/file.py:setting=value`."""
    file, suffix, rest = text.partition(".py:")
    if suffix or text.endswith(".py"):
        path = Path(file + suffix[:-1]).expanduser().resolve()
        name = path.name if path.stem.lower() in METHODS | CONTROLS else path.stem
        choice = Choice(name, path)
    else:
        name, _, rest = text.partition(":")
        choice = Choice(known(name, METHODS | CONTROLS, "method"))
    return _changed(choice, choice.load()[0], rest.split(":") if rest else [], text)


def with_settings(choice: Choice, kind: Kind, settings: Mapping[str, Any]) -> Choice:
    """With further settings, checked as if they were typed."""
    changes = [f"{name}={value}" for name, value in {**choice.settings, **settings}.items()]
    return _changed(choice, kind, changes, choice.name)


def of_object(name: str, entrant: object) -> Choice:
    outside.kind_of(entrant)
    if not name or ":" in name or name.lower() in METHODS | CONTROLS:
        raise UsageError(f"'{name}' is empty, has a colon or is a built-in name; choose another")
    return Choice(name, sent=outside.packed(entrant))


def choose_all(texts: Sequence[str | Choice]) -> list[Choice]:
    """A bare `setting=value` belongs to the method before it."""
    joined: list[Any] = []
    for text in texts:
        if joined and isinstance(text, str) and re.match(r"[\w -]+=", text) and ".py" not in text:
            joined[-1] = f"{joined[-1]}:{text}"
        else:
            joined.append(text)
    choices: dict[str, Choice] = {}
    for choice in (choose(one) if isinstance(one, str) else one for one in joined):
        if choices.setdefault(choice.label, choice) != choice:
            raise UsageError(f"two methods would both be listed as '{choice.label}'; rename one")
    return list(choices.values())
