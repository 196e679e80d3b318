"""The results that ship with twinbench: packing records for it, and joining them to a user's."""

import functools
from collections import defaultdict
from pathlib import Path
from typing import Any

from .errors import UsageError
from .fingerprint import digest
from .plugins import PACKAGE
from .reports.versions import SETUP, STUDY, current
from .store import Record, Store

FOLDER = PACKAGE / "results" / "reference"
_CURVE_POINTS = 200


def compact(record: Record) -> Record:
    """Without what no table reads. A timed run keeps its progress, which `verify` replays."""
    kept = {name: value for name, value in record.items() if name not in ("edition", "traceback")}
    if record["status"] != "done" or "loss_stride" in record:
        return kept
    stride = max(1, -(-len(record["loss_curve"]) // _CURVE_POINTS))
    embedding = record.get("embedding")
    return kept | {
        "loss_curve": record["loss_curve"][::stride],
        "loss_stride": stride,
        "budget_shares": record["budget_shares"] if record["timed_on"] else [],
        "embedding": embedding and {k: v for k, v in embedding.items() if k != "spread"},
    }


def pack(store: Store, others: list[Store]) -> None:
    """Copy the records that count, in one file for each suite and budget, and their requests."""
    if not others:
        raise UsageError("--pack copies other folders into --out; name at least one")
    groups = defaultdict(list)
    for record in current(*others):
        if not record["edition"]:
            groups[record["suite"], record["budget"]].append(compact(record))
    layouts = {
        r["suite"]: r.get("study") for r in sorted(_requests(others), key=lambda r: r["time"])
    }
    for (suite, budget), records in groups.items():
        store.add_to_pack(suite if suite.startswith(STUDY) else f"{suite}-{budget}", records)
    # A record may count in several suites, and a pack remembers only one of them.
    before = {request["suite"]: request["keys"] for request in store.requests()}
    for suite in {suite for suite, _ in groups}:
        keys = {r["key"] for (name, _), records in groups.items() if name == suite for r in records}
        store.note_request(
            suite, suite, sorted(keys | {*before.get(suite, [])}), study=layouts.get(suite)
        )


def _requests(stores: list[Store]) -> list[Record]:
    return [request for store in stores for request in store.requests()]


def _place(record: Record) -> tuple[Any, ...]:
    """What two records must share for their scores to compare."""
    ground = "dataset", "data_hash", "protocol", "protocol_version", *SETUP
    return tuple(record.get(part) for part in ground)


@functools.cache
def _shipped(folder: Path) -> dict[tuple[Any, ...], list[Record]]:
    places = defaultdict(list)
    for record in Store(folder).records():
        places[_place(record)].append(record)
    return dict(places)


def seeds(heads: list[Record]) -> set[int]:
    """Those that the reference has wherever it has any."""
    found = ({r["seed"] for r in _shipped(FOLDER).get(place, [])} for place in map(_place, heads))
    return set.intersection(*(list(filter(None, found)) or [set()]))


def matching(records: list[Record]) -> list[Record]:
    """The reference's other methods on the same cells, under the suites of these."""
    own = [record for record in records if not record.get("reference")]
    present = {(r["suite"], r["protocol"], r["budget"], r["method"]) for r in own}
    return [
        one | {"suite": suite, "reference": True}
        for suite, place, seed in dict.fromkeys((r["suite"], _place(r), r["seed"]) for r in own)
        for one in _shipped(FOLDER).get(place, [])
        if one["seed"] == seed and not suite.startswith(STUDY)
        if (suite, one["protocol"], one["budget"], one["method"]) not in present
    ]


def adopt(store: Store, records: list[Record]) -> str:
    """Copy the matching records into a folder, so that its later reports have them too."""
    found = matching(records)
    if not found:
        return "No reference record has this budget, protocol, data and seed; see docs/results.md."
    store.add_to_pack("reference", found)
    for suite in {record["suite"] for record in found}:
        keys = sorted(record["key"] for record in found if record["suite"] == suite)
        store.note_request(digest(suite, keys), suite, keys)
    return f"{len({r['method'] for r in found})} methods join from the reference results."


def find(key: Path) -> Record | None:
    shipped = (record for records in _shipped(FOLDER).values() for record in records)
    return next((record for record in shipped if record["key"] == str(key)), None)
