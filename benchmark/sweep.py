"""A whole run: plan, run the cells that are not done, and publish."""

import functools
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from rich.console import Console

from . import reference, reports, tracking
from .cell import Cell
from .cluster import Cluster
from .console import err, run_with_progress
from .errors import UsageError
from .fingerprint import digest
from .inspection import remembered
from .plan import Plan, make_plan
from .request import Request
from .selection import missing_message
from .store import Record, Store
from .study import read_study
from .workers import Workers


def failures(records: list[Record]) -> str:
    """One line for each cause."""
    by_cause: dict[str, dict[str, None]] = defaultdict(dict)
    for r in records:
        if r["status"] != "done":
            by_cause[r["error"]][f"{r['dataset']} {r['method']} seed {r['seed']}"] = None
    lines = [
        f"{first}{f' and {len(more)} more' * bool(more)} failed: {cause}"
        for cause, (first, *more) in by_cause.items()
    ]
    return "\n".join([*lines, "The same command retries what failed."]) if lines else ""


def _dry_run(cells: list[Cell], waiting: list[Cell], missing: list[str], out: Console) -> None:
    to_run = set(map(id, waiting))
    for cell in cells:
        state = "to run" if id(cell) in to_run else "done"
        out.print(f"{state:6}  {cell}  ({', '.join(cell.protocols)}; {cell.setup.budget})")
    if missing:
        out.print(missing_message(missing))
    done = len(cells) - len(waiting)
    out.print(f"{len(waiting)} cells to run, {done} done, {len(missing)} data sets missing")


def _runner(options: Namespace) -> Workers | Cluster:
    if options.scheduler:
        return Cluster(options.scheduler, options.device, err.print)
    return Workers(options.device, options.workers)


def _plan(options: Namespace, planner: Callable[[Request], Plan]) -> Plan:
    if options.study:
        if options.with_reference:
            raise UsageError("a study has no leaderboard to add to; leave out --with-reference")
        return read_study(options.study).plan(options, planner)
    plan = planner(Request.of_options(options))
    if options.with_reference and not options.seeds:
        # A seed that the reference lacks would leave all its methods unranked.
        seeds = reference.seeds([c.head(name) for c in plan.cells for name in c.protocols])
        return replace(plan, cells=[c for c in plan.cells if c.seed in seeds] or plan.cells)
    return plan


def sweep(options: Namespace, out: Console) -> list[Record]:
    """The records of this run's own cells, and any reference records that join them."""
    store = Store(options.out)
    inspect = functools.cache(lambda source: remembered(source, store, not options.dry_run))
    with closing(_runner(options)) as runner:
        plan = _plan(
            options,
            lambda request: make_plan(request, runner.timing, options.dry_run, err.print, inspect),
        )
        for data in dict.fromkeys(data for cell in plan.cells for data in cell.data):
            if data.source.reading and data.caveat:
                err.print(f"{data.source.name} is read for {data.source.task}: {data.caveat}")
        heads = {id(cell): list(map(cell.head, cell.protocols)) for cell in plan.cells}
        own = plan.shard(*options.shard)
        waiting = [cell for cell in own if store.waiting(heads[id(cell)])]
        if options.dry_run:
            _dry_run(own, waiting, plan.missing, out)
            return []
        keys = [head["key"] for cell in plan.cells for head in heads[id(cell)]]
        name = plan.suite if plan.study else digest(plan.suite, sorted(keys))
        store.note_request(name, plan.suite, keys, study=plan.study)
        err.print(f"{len(waiting)} cells to run, {len(own) - len(waiting)} already done")
        if waiting:
            run_with_progress(runner, waiting, store)

    def records(cells: list[Cell]) -> list[Record]:
        found = (store.read(head) for cell in cells for head in heads[id(cell)])
        return [record | {"suite": plan.suite} for record in found if record]

    shown = records(plan.cells)
    joining = reference.adopt(store, shown, err.print) if options.with_reference else []
    if plan.study:
        reports.show_study(plan.study, shown, out)
    reports.show(shown + joining, out)
    out.print(reports.publish(store, afresh=False))
    err.print(tracking.mirror(store, afresh=False))
    return records(own) + joining
