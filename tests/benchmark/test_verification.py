import json

import pytest
from building import CPU, write_set

from twinbench.benchmark import machine
from twinbench.benchmark.cli import main
from twinbench.benchmark.execution import run_cell
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store


@pytest.fixture
def verify(tmp_path, capsys, monkeypatch):
    """Verifies a fresh record after `edit` has changed it, or the data."""
    monkeypatch.setattr(machine, "dedicate", lambda _: None)
    write_set(tmp_path)
    request = Request(
        None, ["Toy"], ["simclr:lr=0.002"], ["linear"], [3], "3steps", data_dir=tmp_path
    )
    run_cell(make_plan(request).cells[0], Store(tmp_path), CPU)
    (path,) = tmp_path.glob("runs/*.json")

    def run(edit):
        record = json.loads(path.read_text())
        edit(record)
        path.write_text(json.dumps(record))
        status = main(["verify", str(path), "--data-dir", str(tmp_path), "--device", "cpu"])
        return status, "".join(capsys.readouterr())

    return run


def test_identical(verify):
    status, printed = verify(lambda record: None)
    assert (status, printed.count("unchanged"), "is identical" in printed) == (0, 4, True)


def test_within_noise_on_other_code_packages_and_hardware(verify):
    def elsewhere(record):
        record["metrics"]["accuracy"] += 1 / 60
        record["code"]["method"], record["packages"]["torch"] = "old", "1.0"
        record["trained_on"] = "Z80"

    status, printed = verify(elsewhere)
    assert (status, "is within seed noise" in printed) == (0, True)
    for line in ("Code: method old ->", "Data: unchanged", "torch 1.0 ->", "device Z80 ->"):
        assert line in printed


def test_different_on_other_data(verify, tmp_path):
    def other(record):
        write_set(tmp_path, seed=1)
        record["metrics"]["accuracy"] = 0.1

    status, printed = verify(other)
    assert (status, "is different" in printed, "Data: hash" in printed) == (1, True, True)


def test_a_plugin_that_has_moved(verify):
    status, printed = verify(lambda record: record.update(plugin="gone/mine.py"))
    assert (status, "--plugin FILE" in printed) == (2, True)
