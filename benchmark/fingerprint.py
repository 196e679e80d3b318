"""Hashes of the source code behind a number, so that edited code never reuses an old one."""

import ast
import functools
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from .plugins import PACKAGE, is_library, is_twinbench

# These only gather names. What the data readers give is covered by the data's own hash.
_GATHERERS = {PACKAGE / "benchmark" / "__init__.py", PACKAGE / "datasets" / "__init__.py"}


def digest(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _along(folder: Path, names: list[str]) -> Iterator[Path]:
    """The files that importing this dotted name from a folder runs."""
    for name in names:
        folder = folder / name
        yield from (f for f in (folder / "__init__.py", folder.with_suffix(".py")) if f.is_file())


def _imported(path: Path, tree: ast.Module) -> Iterator[Path]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        base = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
        for alias in node.names:
            names = base + alias.name.split(".")
            if isinstance(node, ast.ImportFrom) and node.level:
                folder = path.parents[node.level - 1]
                if not base:
                    yield from _along(folder.parent, [folder.name])
                yield from _along(folder, names)
            elif names[0] == "twinbench":
                yield from _along(PACKAGE, names[1:])
            elif not is_twinbench(path) and (spec := PathFinder.find_spec(names[0], sys.path)):
                for place in spec.submodule_search_locations or [spec.origin or ""]:
                    found = _along(Path(place).resolve().parent, names)
                    yield from (file for file in found if not is_library(file))


def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's code without comments, docstrings or layout, and the files that it imports."""
    tree = ast.parse(path.read_bytes(), path)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return digest(ast.unparse(tree)), list(_imported(path, tree))


# twinbench's own code is imported once in a process, so it is read once too.
_read_once = functools.cache(_read)


def file_hashes(files: Iterable[Path]) -> dict[Path, str]:
    """These files and all that they import from twinbench or the researcher's own code."""
    hashes: dict[Path, str] = {}
    waiting = [file.resolve() for file in files]
    while waiting:
        path = waiting.pop()
        if path not in hashes:
            hashes[path], imported = (_read_once if is_twinbench(path) else _read)(path)
            waiting += [file for file in imported if file not in _GATHERERS]
    return hashes


def source_hash(files: Iterable[Path]) -> str:
    return digest(sorted(file_hashes(files).values()))
