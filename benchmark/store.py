"""The output folder. Every file appears whole or not at all, under a name made of its key."""

import json
import os
import re
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock

from .errors import UsageError

FORMAT = 1
Record = dict[str, Any]


def file_name(*parts: object) -> str:
    """Text as one harmless file name."""
    return "-".join(re.sub(r"[^A-Za-z0-9_=+-]+", "_", str(part))[:60] for part in parts)


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _require_known_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise UsageError(f"{path} was written by a newer twinbench; upgrade to read it")


def read_record(path: Path) -> Record | None:
    """None for a file that is absent, or cut short in a copy: its cell then runs again."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(record, dict) or "format" not in record:
        return None
    _require_known_format(record["format"], path)
    return record


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self._done: dict[str, Record] = {}

    def lock(self, name: str) -> FileLock:
        """The system releases it when its process dies."""
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / name)

    def record_path(self, head: Record) -> Path:
        name = file_name(*(head[part] for part in ("dataset", "method", "protocol", "seed", "key")))
        return self.folder / "runs" / f"{name}.json"

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker gets the folder, and not the records read so far.
        return Store, (self.folder,)

    def _read(self, path: Path) -> Record | None:
        """A finished record never changes, so it is parsed once."""
        record = self._done.get(path.name) or read_record(path)
        if record and record["status"] == "done":
            self._done[path.name] = record
        return record

    def read(self, head: Record) -> Record | None:
        return self._read(self.record_path(head))

    def waiting(self, heads: Iterable[Record]) -> list[Record]:
        """Those that have no finished record."""
        return [head for head in heads if (self.read(head) or {}).get("status") != "done"]

    def write(self, record: Record) -> None:
        record = {"format": FORMAT, **record, "finished": time.time()}
        content = json.dumps(record, allow_nan=False, default=repr)
        write_atomically(self.record_path(record), content.encode())
        self._done.pop(self.record_path(record).name, None)

    def records(self) -> list[Record]:
        found = map(self._read, sorted(self.folder.glob("runs/*.json"), key=str))
        return list({record["key"]: record for record in found if record}.values())

    def note_request(self, name: str, suite: str, keys: list[str]) -> None:
        """Remember which records a command asked for: they may predate it, or its suite."""
        request = {"format": FORMAT, "suite": suite, "keys": keys, "time": time.time()}
        write_atomically(self.folder / "requests" / f"{name}.json", json.dumps(request).encode())

    def requests(self) -> list[Record]:
        found = map(read_record, sorted(self.folder.glob("requests/*.json")))
        return [request for request in found if request]

    def remember(self, name: str, value: Any) -> None:
        """Keep something that only saves time. Deleting `cache/` loses nothing."""
        write_atomically(self.folder / "cache" / name, json.dumps(value).encode())

    def recall(self, name: str) -> Any:
        try:
            return json.loads((self.folder / "cache" / name).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def encoder_path(self, key: str) -> Path:
        return self.folder / "encoders" / f"{key}.safetensors"

    def write_encoder(self, key: str, weights: dict[str, Any], training: Record) -> None:
        from safetensors.torch import save

        tensors = {name: weight.cpu().contiguous().clone() for name, weight in weights.items()}
        metadata = {"format": str(FORMAT), "training": json.dumps(training, default=repr)}
        write_atomically(self.encoder_path(key), save(tensors, metadata))

    def remove_encoder(self, key: str) -> None:
        self.encoder_path(key).unlink()

    def read_encoder(self, key: str) -> tuple[dict[str, Any], Record] | None:
        from safetensors import SafetensorError, safe_open

        path = self.encoder_path(key)
        try:
            with safe_open(path, "pt") as file:
                metadata, names = file.metadata(), file.keys()
                _require_known_format(int(metadata["format"]), path)
                return {n: file.get_tensor(n) for n in names}, json.loads(metadata["training"])
        except (FileNotFoundError, SafetensorError):
            return None
