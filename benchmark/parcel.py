"""A plug-in and the researcher's modules that it imports, packed for another machine."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import plugins
from .fingerprint import file_hashes
from .store import write_atomically


@dataclass(frozen=True)
class Parcel:
    """Paths are relative to a folder that holds all the files, so their layout is kept."""

    plugin: Path
    files: dict[Path, bytes]
    import_folders: list[Path]

    @staticmethod
    def of(plugin: Path) -> Parcel:
        plugins.load(plugin)
        covered = file_hashes([plugin, *plugins.own_modules().values()])
        files = {plugin, *(file for file in covered if not plugins.is_twinbench(file))}
        entries = [Path(entry).resolve() for entry in sys.path]
        folders = [entry for entry in entries if any(f.is_relative_to(entry) for f in files)]
        root = Path(os.path.commonpath([*folders, *(file.parent for file in files)]))
        return Parcel(
            plugin.relative_to(root),
            {file.relative_to(root): file.read_bytes() for file in files},
            [folder.relative_to(root) for folder in folders],
        )

    @contextmanager
    def unpacked(self, root: Path) -> Iterator[Path]:
        """The plug-in's new path, with its modules importable."""
        for name, content in self.files.items():
            write_atomically(root / name, content)
        before = list(sys.path)
        sys.path[:0] = [str(root / folder) for folder in self.import_folders]
        try:
            yield (root / self.plugin).resolve()
        finally:
            sys.path[:] = before
