"""Rerunning a cell from one of its records, and saying how the two compare."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from . import machine
from .errors import UsageError
from .execution import run_cell
from .plan import make_plan
from .request import Request
from .store import Record, Store

IDENTICAL, WITHIN_NOISE, DIFFERENT = "identical", "within seed noise", "different"
NOISE_SEEDS, DEVIATIONS = 5, 4
# What rounding may add to a score that no seed changes.
_ROUNDING = 1e-4


def rerun(record: Record, seed: int, data_dir: Path | None, device: torch.device) -> Record:
    """A timed run takes the recorded steps at the recorded progress, whatever the clock says."""
    (cell,) = make_plan(replace(Request.of_record(record, data_dir), seeds=[seed])).cells
    machine.dedicate(device)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        run_cell(
            cell, store, device, replay=record["budget_shares"] if record["timed_on"] else None
        )
        again = store.read(cell.head(record["protocol"]))
    assert again
    if again["status"] != "done":
        raise UsageError(f"the rerun failed: {again['error']}")
    return again


def changes(record: Record, again: Record) -> Iterator[str]:
    """One line each for code, data, packages and hardware."""

    def facts(one: Record) -> dict[str, dict[str, object]]:
        hardware = {**one["hardware"], "device": one["trained_on"]}
        return {
            "Code": one["code"] | {"protocol version": one["protocol_version"]},
            "Data": {"hash": one["data_hash"]},
            "Packages": one["packages"],
            "Hardware": {name: hardware[name] for name in ("device", "platform")},
        }

    for (subject, before), now in zip(facts(record).items(), facts(again).values()):
        changed = [
            f"{name} {before.get(name)} -> {now.get(name)}"
            for name in before | now
            if before.get(name) != now.get(name)
        ]
        yield f"{subject}: {'; '.join(changed) or 'unchanged'}"


def verify(
    record: Record, data_dir: Path | None, device: torch.device, tell: Callable[[str], None]
) -> str:
    again = rerun(record, record["seed"], data_dir, device)
    for line in changes(record, again):
        tell(line)
    recorded, now = record["metrics"], again["metrics"]
    again["loss_curve"] = again["loss_curve"][:: record.get("loss_stride", 1)]
    if all(again[part] == record[part] for part in ("metrics", "series", "loss_curve")):
        for name, value in recorded.items():
            tell(f"{name}: {value:.6g}")
        return IDENTICAL
    tell(f"The rerun is not bit for bit the same; measuring noise on {NOISE_SEEDS - 1} more seeds.")
    seeds = range(record["seed"] + 1, record["seed"] + NOISE_SEEDS)
    runs = [now, *(rerun(record, seed, data_dir, device)["metrics"] for seed in seeds)]
    within = recorded.keys() <= now.keys()
    for name in filter(now.__contains__, recorded):
        noise = DEVIATIONS * np.std([run[name] for run in runs], ddof=1) + _ROUNDING * abs(
            now[name]
        )
        within &= abs(recorded[name] - now[name]) <= noise
        tell(f"{name}: recorded {recorded[name]:.6g}, rerun {now[name]:.6g}, noise ±{noise:.2g}")
    return WITHIN_NOISE if within else DIFFERENT
