"""What each command of the command line does."""

import dataclasses
from argparse import Namespace
from collections.abc import Callable

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from . import machine, reports, tracking
from .cell import Cell
from .checks import run_checks
from .errors import UsageError
from .fingerprint import digest
from .listing import listing
from .plan import Plan, Request, make_plan, make_setup, missing_message
from .registry import choose
from .replay import rerun
from .store import Record, Store, read_record
from .workers import assign_devices, run_cells

# Names come from users, so nothing printed is read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def _dry_run(plan: Plan, waiting: list[Cell]) -> None:
    to_run = set(map(id, waiting))
    for cell in plan.cells:
        state = "to run" if id(cell) in to_run else "done"
        out.print(f"{state:6}  {cell}  ({', '.join(cell.protocols)})")
    if plan.missing:
        out.print(missing_message(plan.missing))
    done = len(plan.cells) - len(waiting)
    out.print(f"{len(waiting)} cells to run, {done} done, {len(plan.missing)} data sets missing")


def _run_with_progress(cells: list[Cell], store: Store, options: Namespace) -> None:
    devices = assign_devices(machine.devices(options.device), options.workers, cells[0].setup)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    running = TextColumn("left  {task.description}", markup=False)
    with Progress(*columns, running, console=err, transient=True, speed_estimate_period=1e9) as bar:
        task = bar.add_task("", total=len(cells))

        def show(active: list[Cell]) -> None:
            bar.update(task, description="; ".join(map(str, active)))

        for number, cell in enumerate(run_cells(cells, store, devices, show), 1):
            bar.advance(task)
            if not err.is_terminal:
                left = _time_left(bar.tasks[0].time_remaining)
                err.print(f"[{number}/{len(cells)}] {cell}{left}")


def _time_left(seconds: float | None) -> str:
    return f"; about {seconds // 60:.0f} min {seconds % 60:.0f} s left" if seconds else ""


def _publish(store: Store) -> None:
    out.print(reports.publish(store))
    err.print(tracking.mirror(store))


def _failures(records: list[Record]) -> list[str]:
    failed = [record for record in records if record["status"] != "done"]
    lines = (f"{r['dataset']} {r['method']} seed {r['seed']} failed: {r['error']}" for r in failed)
    return list(dict.fromkeys(lines))


def run(options: Namespace) -> int:
    request = Request(**{f.name: getattr(options, f.name) for f in dataclasses.fields(Request)})
    device = machine.device_name(machine.devices(options.device)[0])
    plan, store = make_plan(request, device, options.dry_run, err.print), Store(options.out)
    waiting = [c for c in plan.cells if not all(store.is_done(c.head(p)) for p in c.protocols)]
    if options.dry_run:
        _dry_run(plan, waiting)
        return 0
    heads = [cell.head(protocol) for cell in plan.cells for protocol in cell.protocols]
    keys = [head["key"] for head in heads]
    store.note_request(digest(plan.suite, sorted(keys)), plan.suite, keys)
    err.print(f"{len(waiting)} cells to run, {len(plan.cells) - len(waiting)} already done")
    if waiting:
        _run_with_progress(waiting, store, options)
    records = [record for head in heads if (record := read_record(store.record_path(head)))]
    reports.show([record | {"suite": plan.suite} for record in records], out)
    _publish(store)
    failures = _failures(records)
    if failures:
        err.print("\n".join([*failures, "The same command retries what failed."]))
    return 1 if failures else 0


def report(options: Namespace) -> int:
    store = Store(options.out)
    records = reports.current(store.records(), store.requests())
    if not records:
        raise UsageError(
            f"{store.folder / 'runs'} holds no records; name a run's folder with --out"
        )
    reports.show(records, out)
    _publish(store)
    return 0


def list_names(options: Namespace) -> int:
    out.print(listing(options.what))
    return 0


def check(options: Namespace) -> int:
    machine.dedicate(machine.devices("cpu")[0])
    passed = True
    backbone = make_setup("1step", options.backbone, "fp32", None).backbone
    for name, fault in run_checks(choose(options.method), backbone):
        out.print(f"FAIL  {name}: {fault}" if fault else f"ok    {name}")
        passed &= not fault
    return 0 if passed else 1


def verify(options: Namespace) -> int:
    record = read_record(options.record)
    if record is None or record.get("status") != "done":
        raise UsageError(f"{options.record} is not the record of a finished evaluation")
    again = rerun(record, options.data_dir, machine.devices(options.device)[0])
    if again["status"] != "done":
        err.print(_failures([again])[0])
        return 1
    if again["code"] != record["code"]:
        out.print("The code has changed since this record was made.")
    for name, value in record["metrics"].items():
        out.print(f"{name}: recorded {value!r}, rerun {again['metrics'].get(name)!r}")
    same = all(again[part] == record[part] for part in ("metrics", "loss_curve"))
    out.print(f"The scores and the loss curve {'are identical' if same else 'differ'}.")
    return 0 if same else 1


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "run": run,
    "list": list_names,
    "check": check,
    "report": report,
    "verify": verify,
}
