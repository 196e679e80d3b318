"""What each command of the command line does."""

import dataclasses
import functools
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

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
from .cluster import Cluster
from .errors import UsageError
from .fingerprint import digest
from .inspection import remembered
from .listing import listing
from .plan import Request, make_plan, make_setup, missing_message
from .registry import choose
from .replay import rerun
from .store import Record, Store, read_record
from .workers import Workers

# Names come from users, so nothing printed is read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def _dry_run(cells: list[Cell], waiting: list[Cell], missing: list[str]) -> None:
    to_run = set(map(id, waiting))
    for cell in cells:
        state = "to run" if id(cell) in to_run else "done"
        out.print(f"{state:6}  {cell}  ({', '.join(cell.protocols)})")
    if missing:
        out.print(missing_message(missing))
    done = len(cells) - len(waiting)
    out.print(f"{len(waiting)} cells to run, {done} done, {len(missing)} data sets missing")


def _run_with_progress(runner: Workers | Cluster, cells: list[Cell], store: Store) -> None:
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    running = TextColumn("left  {task.description}", markup=False)
    with Progress(*columns, running, console=err, transient=True, speed_estimate_period=1e9) as bar:
        task = bar.add_task("", total=len(cells))

        def show(active: list[Cell]) -> None:
            bar.update(task, description="; ".join(map(str, active)))

        for number, cell in enumerate(runner.run(cells, store, show), 1):
            bar.advance(task)
            if not err.is_terminal:
                left = _time_left(bar.tasks[0].time_remaining)
                err.print(f"[{number}/{len(cells)}] {cell}{left}")


def _time_left(seconds: float | None) -> str:
    return f"; about {seconds // 60:.0f} min {seconds % 60:.0f} s left" if seconds else ""


def _publish(store: Store, afresh: bool) -> None:
    out.print(reports.publish(store, afresh))
    err.print(tracking.mirror(store, afresh))


def _failures(records: list[Record]) -> list[str]:
    failed = [record for record in records if record["status"] != "done"]
    lines = (f"{r['dataset']} {r['method']} seed {r['seed']} failed: {r['error']}" for r in failed)
    return list(dict.fromkeys(lines))


def _runner(options: Namespace) -> Workers | Cluster:
    if options.scheduler:
        return Cluster(options.scheduler, options.device, err.print)
    return Workers(options.device, options.workers)


def run(options: Namespace) -> int:
    request = Request(**{f.name: getattr(options, f.name) for f in dataclasses.fields(Request)})
    store = Store(options.out)
    inspect = functools.partial(remembered, store=store, may_write=not options.dry_run)
    with closing(_runner(options)) as runner:
        plan = make_plan(request, runner.device_name, options.dry_run, err.print, inspect)
        heads = {id(cell): list(map(cell.head, cell.protocols)) for cell in plan.cells}
        own = plan.shard(*options.shard)
        waiting = [cell for cell in own if store.waiting(heads[id(cell)])]
        if options.dry_run:
            _dry_run(own, waiting, plan.missing)
            return 0
        keys = [head["key"] for cell in plan.cells for head in heads[id(cell)]]
        store.note_request(digest(plan.suite, sorted(keys)), plan.suite, keys)
        err.print(f"{len(waiting)} cells to run, {len(own) - len(waiting)} already done")
        if waiting:
            _run_with_progress(runner, waiting, store)

    def records(cells: list[Cell]) -> list[Record]:
        found = (store.read(head) for cell in cells for head in heads[id(cell)])
        return [record | {"suite": plan.suite} for record in found if record]

    reports.show(records(plan.cells), out)
    _publish(store, afresh=False)
    failures = _failures(records(own))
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
    _publish(store, afresh=True)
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
