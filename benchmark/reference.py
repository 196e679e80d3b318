"""The results that ship with twinbench: packing records for it, and joining them to a user's."""

import functools
from collections import defaultdict
from collections.abc import Callable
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
    """Without what no table reads. A timed run keeps its progress, which `verify` replays.

    A picture holds stretches of the data, which may not be the sharer's to give away.
    """
    kept = {name: value for name, value in record.items() if name not in ("traceback", "picture")}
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
    """Add their records to one file for each suite and budget, and copy what asked for them."""
    if not others:
        raise UsageError("--pack copies other folders into --out; name at least one")
    packs = defaultdict(list)
    found = (record for one in others for record in one.records() if not record.get("reference"))
    for record in map(compact, found):
        suite = record["suite"]
        packs[suite if suite.startswith(STUDY) else f"{suite}-{record['budget']}"].append(record)
    for name, records in packs.items():
        store.add_to_pack(name, records)
    for other in others:
        store.copy_requests(other)


def _place(record: Record) -> tuple[Any, ...]:
    """What two records must share for their scores to compare."""
    ground = "dataset", "data_hash", "protocol", "protocol_version", *SETUP
    return tuple(record.get(part) for part in ground)


@functools.cache
def _shipped(folder: Path) -> dict[tuple[Any, ...], list[Record]]:
    places = defaultdict(list)
    for record in {r["key"]: r for r in current(Store(folder)) if not r["edition"]}.values():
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


def adopt(store: Store, records: list[Record], tell: Callable[[str], None]) -> list[Record]:
    """Copy the matching records into a folder, so that its later reports have them too."""
    found = matching(records)
    if not found:
        tell("No reference record has this budget, protocol, data and seed; see docs/results.md.")
        return []
    store.add_to_pack("reference", found)
    for suite in {record["suite"] for record in found}:
        keys = sorted(record["key"] for record in found if record["suite"] == suite)
        store.note_request(digest(suite, keys), suite, keys)
    tell(f"{len({r['method'] for r in found})} methods join from the reference results.")
    return found


def find(key: Path) -> Record | None:
    shipped = (record for records in _shipped(FOLDER).values() for record in records)
    return next((record for record in shipped if record["key"] == str(key)), None)
