import sys

import pytest
import torch
from building import CPU, write_set

from twinbench.benchmark import machine
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.execution import run_cell
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.registry import choose, choose_all
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store

HEAD = "from twinbench.methods.simclr import SimCLR\n"


@pytest.fixture(autouse=True)
def restored_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(folder / "mine.py")


@pytest.mark.parametrize(
    "body",
    [
        "import parts.weight\nclass Mine(SimCLR): pass",
        "class Mine(SimCLR):\n    def build(self):\n        from parts import weight",
        "import importlib\nimportlib.import_module('parts.weight')\nclass Mine(SimCLR): pass",
    ],
)
def test_an_edit_to_anything_imported_changes_the_hash(body, tmp_path):
    path = write(
        tmp_path, mine=HEAD + body, parts__weight="from .deep import X", parts__deep="X = 1"
    )
    before = choose(path).load()[1]
    write(tmp_path, unrelated="Y = 1")
    assert choose(path).load()[1] == before
    write(tmp_path, parts__deep="X = 2")
    assert choose(path).load()[1] != before


def test_two_plugins_keep_their_own_helpers(tmp_path):
    body = HEAD + "import helpers\nclass Mine(SimCLR):\n    note = helpers.NOTE"
    paths = [write(tmp_path / n, mine=body, helpers=f"NOTE = '{n}'") for n in "ab"]
    assert [choose(path).load()[0].note for path in paths * 2] == [*"abab"]
    with pytest.raises(UsageError, match="rename one"):
        choose_all(paths)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = 1\n1 / 0", r"mine.py, line 3: ZeroDivisionError"),
        ("def broken(:", r"SyntaxError.*line 2"),
        ("", "defines 0"),
        ("class A(SimCLR): pass\nclass B(SimCLR): pass", "defines 2"),
        ("class A(SimCLR):\n    class Config(SimCLR.Config):\n        x: int = 1", "@dataclass"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(body, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        choose(write(tmp_path, mine=HEAD + body))


def test_settings_have_one_spelling():
    choices = choose_all(
        ["SimCLR:temperature=.10", "lr=1e-2", "simclr:lr=0.01:temperature=0.1", "raw"]
    )
    assert [choice.label for choice in choices] == ["simclr:lr=0.01:temperature=0.1", "raw"]


def only_cell(tmp_path, body):
    write_set(tmp_path)
    methods = [write(tmp_path, mine=HEAD + body)]
    request = Request(None, ["Toy"], methods, ["knn"], [0], "2steps", data_dir=tmp_path)
    return make_plan(request).cells[0], Store(tmp_path / "out")


def test_a_batch_of_its_own_is_a_noted_exception(tmp_path):
    config = (
        "    @dataclass(frozen=True)\n    class Config(SimCLR.Config):\n        batch: int = 64"
    )
    cell, _ = only_cell(
        tmp_path, f"from dataclasses import dataclass\nclass Mine(SimCLR):\n{config}"
    )
    assert cell.head("knn")["note"] == "batch 64"


def test_an_edit_during_a_run_is_never_stored_under_the_old_key(tmp_path):
    cell, store = only_cell(tmp_path, "class Mine(SimCLR): x = 1")
    write(tmp_path, mine=HEAD + "class Mine(SimCLR): x = 2")
    run_cell(cell, store, CPU)
    assert "changed after this run began" in store.records()[0]["error"]


def test_state_that_would_not_be_stored_fails_the_cell(tmp_path):
    body = """class Mine(SimCLR):
    gain = 1
    def after_step(self, progress): self.gain += 1
    def represent(self, series): return self.gain * super().represent(series)
"""
    cell, store = only_cell(tmp_path, body)
    for _ in range(2):
        run_cell(cell, store, CPU)
        assert "neither a parameter nor a buffer" in store.records()[0]["error"]


@pytest.mark.parametrize(
    ("listed", "shared"), [("GPU-a\nGPU-b\nGPU-b\n", False), ("GPU-a\nGPU-a\n", True)]
)
def test_a_time_budget_refuses_a_shared_gpu(listed, shared, monkeypatch):
    from contextlib import nullcontext
    from types import SimpleNamespace

    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(uuid="a"))
    monkeypatch.setattr(machine.subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listed))
    with pytest.raises(UsageError, match="a GPU to itself") if shared else nullcontext():
        machine.require_sole_use(torch.device("cuda:0"))
