"""Rerunning a cell from one of its records."""

import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from . import machine
from .errors import UsageError
from .execution import run_cell
from .plan import Request, make_plan
from .store import Record, Store


def rerun(record: Record, data_dir: Path | None, device: torch.device) -> Record:
    """A timed run takes the recorded steps at the recorded progress, whatever the clock says."""
    settings = [f"{name}={value}" for name, value in record["settings"].items()]
    request = Request(
        datasets=[record["dataset"]],
        methods=[":".join([record["plugin"] or record["method"].partition(":")[0], *settings])],
        protocols=[record["protocol"]],
        seeds=[record["seed"]],
        budget=record["budget"],
        backbone=record["backbone"],
        precision=record["precision"],
        data_dir=data_dir,
        available=True,
    )
    (cell,) = make_plan(request).cells
    cell = replace(cell, timed_on=None)
    head = cell.head(record["protocol"])
    if head["data_hash"] != record["data_hash"]:
        raise UsageError(f"this copy of {record['dataset']} is not the one that the record used")
    machine.dedicate(device)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        run_cell(
            cell, store, device, replay=record["budget_shares"] if record["timed_on"] else None
        )
        again = store.read(head)
    assert again
    return again
