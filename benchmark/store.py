"""The output folder. Every file appears whole or not at all, under a name made of its key."""

import json
import lzma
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
PACK = ".jsonl.xz"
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


def require_known_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise UsageError(f"{path} was written by a newer twinbench; upgrade to read it")


def read_record(path: Path) -> Record | None:
    """None for a file that is absent, or cut short in a copy: its cell then runs again."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return None
    if not isinstance(record, dict) or "format" not in record:
        return None
    require_known_format(record["format"], path)
    return record


def read_pack(path: Path) -> list[Record]:
    """Many records in one compressed file, one to a line."""
    try:
        records = list(map(json.loads, lzma.decompress(path.read_bytes()).splitlines()))
    except (lzma.LZMAError, ValueError) as error:
        raise UsageError(f"{path} is damaged ({error}); copy it again, or remove it") from error
    for record in records:
        require_known_format(record["format"], path)
    return records


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self._done: dict[str, Record] = {}
        self._packs: dict[Path, list[Record]] = {}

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

    def records(self, packed: bool = True) -> list[Record]:
        found = map(self._read, sorted(self.folder.glob("runs/*.json"), key=str))
        packs = sorted(self.folder.glob(f"runs/*{PACK}")) if packed else []
        copies = (record for path in packs for record in self._pack(path))
        return list({record["key"]: record for record in (*copies, *found) if record}.values())

    def _pack(self, path: Path) -> list[Record]:
        if path not in self._packs:
            self._packs[path] = read_pack(path)
        return self._packs[path]

    def add_to_pack(self, name: str, records: list[Record]) -> None:
        path = self.folder / "runs" / (file_name(name) + PACK)
        with self.lock("packs"):
            before = read_pack(path) if path.exists() else []
            merged = {
                r["key"]: r for r in sorted(before + records, key=lambda r: r["status"] == "done")
            }
            # A cell's records share most of their text, so they compress best side by side.
            after = sorted(merged.values(), key=lambda r: (r["dataset"], r["encoder"], r["key"]))
            if after != before:
                lines = "".join(json.dumps(record) + "\n" for record in after)
                write_atomically(path, lzma.compress(lines.encode()))
        self._packs[path] = after

    def note_request(self, name: str, suite: str, keys: list[str], **more: Any) -> None:
        """Remember which records a command asked for: they may predate it, or its suite."""
        request = {"format": FORMAT, "suite": suite, "keys": keys, "time": time.time(), **more}
        write_atomically(
            self.folder / "requests" / f"{file_name(name)}.json", json.dumps(request).encode()
        )

    def requests(self) -> list[Record]:
        found = map(read_record, sorted(self.folder.glob("requests/*.json")))
        return [request for request in found if request]

    def copy_requests(self, other: Store) -> None:
        for path in other.folder.glob("requests/*.json"):
            theirs, own = (
                read_record(path),
                read_record(copy := self.folder / "requests" / path.name),
            )
            if theirs and (not own or own["time"] < theirs["time"]):
                write_atomically(copy, path.read_bytes())

    def remember(self, name: str, value: Any) -> None:
        """Keep something that only saves time. Deleting `cache/` loses nothing."""
        write_atomically(self.folder / "cache" / name, json.dumps(value).encode())

    def recall(self, name: str) -> Any:
        try:
            return json.loads((self.folder / "cache" / name).read_bytes())
        except FileNotFoundError, ValueError:
            return None

    def encoder_path(self, key: str) -> Path:
        return self.folder / "encoders" / f"{key}.safetensors"
