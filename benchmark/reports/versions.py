"""Which records may share a table."""

from collections import defaultdict
from itertools import count
from typing import Any

from ..metrics import SHOWN
from ..store import Record, Store, file_name

SETUP = ("budget", "backbone", "precision", "gpu_memory", "timed_on", "timed_workers")
_HEADLINE_PROTOCOL = "linear"


def _table(record: Record) -> tuple[Any, ...]:
    return record["suite"], record["protocol"], *(record[part] for part in SETUP)


def current(*stores: Store) -> list[Record]:
    """Each record under each suite that asked for it, with the number of its `edition`.

    Edition 0 has the versions of the data and the protocol that were last asked for, and others
    get further editions. Within one, only the version of a method that was last asked for counts.
    """
    stored = (record for store in stores for record in store.records())
    # A cell that failed in one folder may have finished in another.
    records = {
        r["key"]: r for r in sorted(stored, key=lambda r: (r["status"] == "done", r["finished"]))
    }
    requests = (request for store in stores for request in store.requests())
    asked = {(key, record["suite"]): record["finished"] for key, record in records.items()}
    for request in sorted(requests, key=lambda request: request["time"]):
        asked |= {
            (key, request["suite"]): request["time"] for key in request["keys"] if key in records
        }
    editions: dict[tuple[Any, ...], dict[Any, Any]] = defaultdict(dict)
    kept = []
    for key, suite in sorted(asked, key=lambda pair: (asked[pair], pair), reverse=True):
        record = records[key] | {"suite": suite}
        code, method, dataset = record["code"], record["method"], record["dataset"]
        ground = {
            ("data", dataset): record["data_hash"],
            "harness": (code["training"], code["evaluation"], record["protocol_version"]),
        }
        entry = {
            ("method", method.partition(":")[0]): code["method"],
            (dataset, method, record["seed"]): key,
        }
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
        groups[_table(record), record.get("edition", 0)].append(record)
    named = {
        file_name(*filter(None, table), *[f"earlier{edition}"] * bool(edition)): group
        for (table, edition), group in groups.items()
    }

    def place(name: str) -> tuple[int, bool, str]:
        first = named[name][0]
        return list(SHOWN).index(first["task"]), first["protocol"] != _HEADLINE_PROTOCOL, name

    return {name: named[name] for name in sorted(named, key=place)}
