"""The gate against its committed baseline, with faults put into the real code."""

import json
import shutil

import pytest
import torch
from building import CHECKOUT, CPU, record, run_all

from twinbench.benchmark import gate
from twinbench.benchmark.cli import main
from twinbench.benchmark.execution import run_cell
from twinbench.benchmark.metrics import METRICS
from twinbench.benchmark.registry import CONTROLS, METHODS
from twinbench.benchmark.store import Store
from twinbench.methods import byol, simclr
from twinbench.methods.ts2vec import TS2Vec

pytestmark = pytest.mark.xdist_group("gate")


@pytest.fixture(scope="module")
def cells():
    return gate.cells([], [0])


def run(cells, folder):
    for cell in cells:
        run_cell(cell, Store(folder), CPU)
    return Store(folder).records()


def complaints(method, cells, folder):
    own = [c for c in cells if c.entrant.choice.name == method and c.view.name == "series"]
    records = run(own, folder)
    lines = gate.Baseline.read(gate.BUILT_IN).judge(records)
    faulty = [
        line.signal
        for line in lines
        if not line.passed and line.signal.startswith(f"{method} on Italy")
    ]
    return " ".join(faulty + gate.faults(records))


def test_the_cells_and_the_baseline_cover_every_method_and_task(cells):
    signals = gate.Baseline.read(gate.BUILT_IN).signals
    assert {name.split()[0] for name in signals} == {*METHODS, *CONTROLS}
    assert {c.entrant.choice.name for c in cells} == {*METHODS, *CONTROLS}
    assert {c.data[0].source.task for c in cells} == {"classification", "forecasting", "anomaly"}


def test_every_metric_declares_its_direction(cells, tmp_path):
    records = run([cell for cell in cells if cell.entrant.choice.name == "raw"], tmp_path)
    assert {name.partition("/")[0] for one in records for name in one["metrics"]} == set(METRICS)


def test_a_sound_method_passes(cells, tmp_path):
    assert complaints("simclr", cells, tmp_path) == ""


def test_no_optimiser_step_is_caught(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda _: None)
    assert "weight change" in complaints("ts2vec", cells, tmp_path)


def test_mismatched_pairs_are_caught(cells, tmp_path, monkeypatch):
    loss = simclr.nt_xent
    monkeypatch.setattr(simclr, "nt_xent", lambda a, b, t: loss(a, b.roll(1, 0), t))
    assert "final loss" in complaints("simclr", cells, tmp_path)


def test_a_flipped_sign_is_caught(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(TS2Vec, "loss", lambda self, batch: -self.contrast(batch))
    assert "final loss" in complaints("ts2vec", cells, tmp_path)


def test_a_collapsed_byol_is_caught(cells, tmp_path, monkeypatch):
    def no_predictor_or_target(self, batch):
        views = self.encoder.pooled(self.view(batch), self.view(batch))
        return 4 - 4 * torch.cosine_similarity(*map(self.projector, views)).mean()

    monkeypatch.setattr(byol.BYOL, "loss", no_predictor_or_target)
    found = complaints("byol", cells, tmp_path)
    assert "collapsed" in found
    assert "final loss" in found


def test_verdicts_follow_a_metrics_direction():
    def verdict(task, name, value):
        baseline = gate.Baseline([], {f"a on Adiac: linear {name}": [0.5, 0.01]}, "")
        one = record(task=task, metrics={name: value}, loss_curve=[])
        return [line.verdict for line in baseline.judge([one])]

    values = 0.42, 0.44, 0.58
    assert [verdict("classification", "accuracy", v) for v in values] == [
        ["WORSE"],
        ["ok"],
        ["better"],
    ]
    assert [verdict("forecasting", "mse", v) for v in values] == [["better"], ["ok"], ["WORSE"]]
    noisy = gate.Baseline([], {"a on Adiac: linear accuracy": [0.5, 0.1]}, "")
    assert next(noisy.judge([record(accuracy=0.05, loss_curve=[])])).verdict == "WORSE"
    lines = gate.Baseline([], {"gone": [0.5, 0.01]}, "").judge([record(loss_curve=[])])
    assert [line.passed for line in lines] == [False, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--update --methods ts2vec", "--baseline DIR"), ("--baseline nowhere", "is no baseline")],
)
def test_bad_input(arguments, message, capsys):
    assert main(["gate", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_a_researcher_guards_her_own_method_in_a_folder_that_moves(tmp_path):
    (tmp_path / "a").mkdir()
    source = (CHECKOUT / "examples" / "mixing_up.py").read_text()
    source = source.replace("    def build", '    tasks = ("classification",)\n\n    def build')
    (tmp_path / "a" / "mine.py").write_text(source)
    made = run_all(
        "gate", "--baseline", "guard", "--update", "--methods", "mine.py", cwd=tmp_path / "a"
    )
    assert made.returncode == 0, made.stdout + made.stderr
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert json.loads((moved / "guard" / "gate.json").read_text())["methods"] == ["../mine.py"]
    assert run_all("gate", "--baseline", moved / "guard").returncode == 0
    (moved / "mine.py").write_text(source.replace("return -(", "return ("))
    result = run_all("gate", "--baseline", moved / "guard")
    assert (result.returncode, "final loss: changed" in result.stdout) == (1, True)
