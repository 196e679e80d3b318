"""Loading a researcher's own method from its file."""

import importlib.util
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from .errors import UsageError, describe

PACKAGE = Path(__file__).resolve().parents[1]
_OWN_FOLDERS = [PACKAGE / name for name in ("benchmark", "datasets", "methods")]
_NAME = "twinbench_plugin"

_modules_before: set[str] = set()
_added_paths: set[str] = set()


def is_twinbench(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _OWN_FOLDERS)


def is_library(path: Path) -> bool:
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


def source_file(module: object) -> Path | None:
    name = getattr(module, "__dict__", {}).get("__file__")
    path = Path(name) if isinstance(name, str) else None
    return path.resolve() if path and path.suffix == ".py" and path.is_absolute() else None


def own_modules() -> dict[str, Path]:
    """The researcher's modules that have been imported since her plug-in was loaded."""
    new = [name for name in list(sys.modules) if name.partition(".")[0] not in _modules_before]
    files = {name: source_file(sys.modules[name]) for name in new}
    return {n: f for n, f in files.items() if f and not is_library(f) and not is_twinbench(f)}


def load(path: Path) -> ModuleType:
    """Run the file afresh. The plug-in before it is forgotten: both may have a `helpers.py`."""
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    if _NAME in sys.modules:
        # With their packages: one without an __init__.py has no file to be known by.
        packages = {name.partition(".")[0] for name in own_modules()}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if entry not in _added_paths]
    _modules_before.clear()
    _modules_before.update(sys.modules)
    paths_before = set(sys.path)
    if path.parent != PACKAGE:
        sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    # Cached bytecode would hide an edit that keeps a file's size and second.
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location(_NAME, path)
    assert spec
    assert spec.loader
    module = sys.modules[_NAME] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load {path}: {describe(error, path.parent)}") from error
    finally:
        _added_paths.clear()
        _added_paths.update(set(sys.path) - paths_before)
    return module
