"""Which records may share a table."""

from collections import defaultdict
from itertools import count
from typing import Any

from ..fingerprint import digest
from ..metrics import SHOWN
from ..store import Record, Store, file_name

_RESOURCES = ("budget", "backbone", "precision", "gpu_memory", "timed_on", "timed_workers")
_SCENARIO = {"label_fraction": "labels", "pretrain_on": "from", "unlabelled": "with"}
SETUP = (*_RESOURCES, *_SCENARIO)
STUDY = "study-"
"""Starts the suite of a study's records, which have tables of their own and no leaderboard."""
_HEADLINE_PROTOCOL = "linear"


def _table(record: Record) -> tuple[Any, ...]:
    return record["suite"], record["protocol"], *(record.get(part) for part in SETUP)


def scenario(record: Record) -> list[str]:
    """How a record's labels or pretraining data differ from its set's training split."""
    found = ((word, record.get(part)) for part, word in _SCENARIO.items())
    return [f"{word} {value}" for word, value in found if value is not None]


def _own(record: Record) -> bool:
    return not record.get("reference")


def current(*stores: Store) -> list[Record]:
    """Each record under each suite that asked for it, with the number of its `edition`.

    Edition 0 has the versions of the data and the protocol that were last asked for, and others
    get further editions. Within one, only the version of a method that was last asked for counts.
    Reference records come last, and need the same data and protocol but not the same code.
    """
    stored = (record for store in stores for record in store.records())
    # A cell that failed in one folder may have finished in another.
    by_worth = sorted(stored, key=lambda r: (r["status"] == "done", _own(r), r["finished"]))
    records = {record["key"]: record for record in by_worth}
    requests = (request for store in stores for request in store.requests())
    asked = {(key, record["suite"]): record["finished"] for key, record in records.items()}
    for request in sorted(requests, key=lambda request: request["time"]):
        asked |= {
            (key, request["suite"]): request["time"] for key in request["keys"] if key in records
        }
    editions: dict[tuple[Any, ...], dict[Any, Any]] = defaultdict(dict)
    kept = []
    for key, suite in sorted(asked, key=lambda p: (_own(records[p[0]]), asked[p], p), reverse=True):
        record = records[key] | {"suite": suite}
        code, method, dataset = record["code"], record["method"], record["dataset"]
        ground = {
            ("data", dataset): record["data_hash"],
            "protocol": record["protocol_version"],
        }
        entry = {("row", method): code, (dataset, method, record["seed"]): key}
        if _own(record):
            ground["harness"] = code["training"], code["evaluation"]
            entry["method", method.partition(":")[0]] = code["method"]
        table = _table(record)
        edition = next(n for n in count() if _agree(editions[table, n], ground))
        if _agree(editions[table, edition], entry):
            editions[table, edition].update(ground | entry)
            kept.append(record | {"edition": edition})
    return kept


def _agree(settled: dict[Any, Any], versions: dict[Any, Any]) -> bool:
    return all(settled.get(subject, version) == version for subject, version in versions.items())


def by_table(records: list[Record]) -> dict[str, list[Record]]:
    """The records of each ranking, under a name for its files."""
    groups = defaultdict(list)
    for record in records:
        if not record["suite"].startswith(STUDY):
            groups[_table(record), record.get("edition", 0)].append(record)
    named: dict[str, list[Record]] = {}
    for (table, edition), group in sorted(groups.items(), key=lambda item: repr(item[0])):
        parts = [*filter(None, table[: -len(_SCENARIO)]), *scenario(group[0])]
        name = file_name(*parts, *[f"earlier{edition}"] * bool(edition))
        # Two names may differ only in what a file's name cannot hold.
        named[file_name(*parts, digest(table, edition)) if name in named else name] = group

    def place(name: str) -> tuple[int, bool, str]:
        first = named[name][0]
        return list(SHOWN).index(first["task"]), first["protocol"] != _HEADLINE_PROTOCOL, name

    return {name: named[name] for name in sorted(named, key=place)}
