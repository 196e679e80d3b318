"""What each command of the command line does."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pandas as pd

from . import gate, machine, reference, reports, tracking, verification
from .cell import Cell
from .checks import run_checks
from .console import err, out, run_with_progress
from .errors import UsageError, known
from .listing import listing
from .plan import make_setup
from .pretraining import Setup
from .registry import choose, choose_all
from .store import Record, Store, read_record
from .sweep import failures, sweep
from .workers import Workers


def run(options: Namespace) -> int:
    if failed := failures(sweep(options, out)):
        err.print(failed)
    return int(bool(failed))


def _narrowing(options: Namespace, records: list[Record]) -> Callable[[Record], bool]:
    kept = {}
    for part in ("method", "dataset", "seed"):
        present = sorted({str(record[part]) for record in records})
        names = (str(name) for name in getattr(options, f"{part}s") or present)
        kept[part] = {name if name in present else known(name, present, part) for name in names}
    return lambda record: all(str(record[part]) in names for part, names in kept.items())


def report(options: Namespace) -> int:
    store, *others = map(Store, [options.out, *options.folders])
    for one in others or [store]:
        if not one.records():
            raise UsageError(f"{one.folder / 'runs'} holds no records; name a run's --out folder")
    if options.pack:
        reference.pack(store, others)
        others = []
    if options.with_reference:
        reference.adopt(store, reports.current(store, *others), err.print)
    records = reports.current(store, *others)
    wanted = _narrowing(options, records)
    if not any(map(wanted, records)):
        raise UsageError("no record has these methods, data sets and seeds together")
    reports.show(list(filter(wanted, records)), out)
    stored = [record for one in (store, *others) for record in one.records()]
    for study in reports.studies(store, *others):
        reports.show_study(study, stored, out)
    out.print(reports.publish(store, *others, wanted=wanted))
    if (page := store.folder / "tables" / reports.PAGE).exists():
        out.print(f"Open {page} in a browser.")
    if store.records(packed=False):
        err.print(tracking.mirror(store))
    return 0


def list_names(options: Namespace) -> int:
    out.print(listing(options.what))
    return 0


def check(options: Namespace) -> int:
    machine.dedicate(machine.devices("cpu")[0])
    passed = True
    backbone = make_setup("1step", options.backbone or Setup.backbone, "fp32", None).backbone
    for name, fault in run_checks(choose(options.method), backbone):
        out.print(f"FAIL  {name}: {fault}" if fault else f"ok    {name}")
        passed &= not fault
    return 0 if passed else 1


def _afresh(cells: list[Cell], options: Namespace) -> list[Record]:
    with tempfile.TemporaryDirectory() as folder:
        with closing(Workers(options.device, options.workers)) as runner:
            run_with_progress(runner, cells, store := Store(Path(folder)))
        return store.records()


def _gate_failed(faults: list[str], advice: str) -> int:
    out.print("\n  ".join(["The gate failed:", *faults]) + f"\n{advice}")
    return 1


def _update_baseline(folder: Path, options: Namespace) -> int:
    """A researcher's baseline keeps its methods, unless she names others."""
    keeps_methods = options.baseline and not options.methods
    choices = choose_all(
        gate.Baseline.read(folder).texts(folder) if keeps_methods else options.methods
    )
    records = _afresh(gate.cells(choices, gate.BASELINE_SEEDS), options)
    if faults := gate.faults(records):
        return _gate_failed(faults, "The baseline is as it was.")
    gate.Baseline.of(records, choices, folder).write(folder)
    out.print(f"Wrote {folder / 'gate.json'}.")
    return 0


def run_gate(options: Namespace) -> int:
    folder = (options.baseline or gate.BUILT_IN).expanduser().resolve()
    if options.methods and not (options.update and options.baseline):
        raise UsageError("--methods makes a baseline of your own: add --update and --baseline DIR")
    if options.update:
        return _update_baseline(folder, options)
    baseline = gate.Baseline.read(folder)
    records = _afresh(gate.cells(choose_all(baseline.texts(folder)), options.seeds), options)
    lines = list(baseline.judge(records))
    table = pd.DataFrame(lines).set_index("signal").rename_axis(None)
    table.insert(2, "difference", table["now"] - table["baseline"])
    out.print(table.to_string(float_format="{:.4f}".format, na_rep="-"))
    out.print(f"The baseline was made on {baseline.made_on}.")
    moved = [f"{line.signal}: {line.verdict.lower()}" for line in lines if not line.passed]
    if faults := gate.faults(records) + moved:
        return _gate_failed(faults, "If that is meant, use --update.")
    out.print("The gate passed.")
    return 0


def verify(options: Namespace) -> int:
    record = read_record(options.record) or reference.find(options.record)
    if record is None or record.get("status") != "done":
        raise UsageError(f"{options.record} is not the record of a finished evaluation")
    record["plugin"] = options.plugin or record["plugin"]
    if record["plugin"] and not Path(record["plugin"]).is_file():
        raise UsageError(f"{record['plugin']} is not here; say where it is with --plugin FILE")
    device = machine.devices(options.device)[0]
    verdict = verification.verify(record, options.data_dir, device, out.print)
    out.print(f"The rerun is {verdict}.")
    return int(verdict == verification.DIFFERENT)


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "run": run,
    "list": list_names,
    "check": check,
    "report": report,
    "gate": run_gate,
    "verify": verify,
}
