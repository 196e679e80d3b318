"""`run_benchmark`, and objects from outside as entrants."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from building import CPU, records, write_set
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from twinbench.benchmark import run_benchmark
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.execution import run_cell
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.registry import of_object
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store

SCRIPT = """
import multiprocessing, os, time, warnings
from sklearn.decomposition import PCA
from twinbench.benchmark import run_benchmark
from twinbench.methods.simclr import SimCLR

class Mine(SimCLR):
    pass

class Broken:
    def fit(self, X): 1 / 0
    def transform(self, X): ...

print("started")
bystander = multiprocessing.get_context("fork").Process(target=time.sleep, args=[500], daemon=True)
bystander.start()
before = dict(os.environ)
methods = ["simclr", Mine, {"pca": PCA(5), "broken": Broken()}]
with warnings.catch_warnings(record=True) as warned:
    table = run_benchmark("Toy/", methods, seeds=[0], budget="2steps", protocols="knn", workers=1)
assert bystander.is_alive() and os.environ.get("OMP_NUM_THREADS") == before.get("OMP_NUM_THREADS")
assert any("broken seed 0 failed" in str(one.message) for one in warned)
table.to_csv("table.csv")
"""


def test_a_script_with_no_guard_ranks_its_own_classes_and_objects(tmp_path):
    write_set(tmp_path)
    (tmp_path / "script.py").write_text(SCRIPT)
    result = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, "started\n"), result.stderr
    table = pd.read_csv(tmp_path / "table.csv").query("metric == 'accuracy'").set_index("method")
    assert table.value["Mine"] == table.value["simclr"]
    assert (np.isnan(table.value["broken"]), "ZeroDivisionError" in table.error["broken"]) == (
        True,
        True,
    )
    train, test = (np.loadtxt(tmp_path / "Toy" / f"Toy_{half}.tsv") for half in ("TRAIN", "TEST"))
    plain = make_pipeline(PCA(5), StandardScaler(), KNeighborsClassifier(1)).fit(
        train[:, 1:], train[:, 0]
    )
    assert table.value["pca"] == pytest.approx(plain.score(test[:, 1:], test[:, 0]))
    (page,) = tmp_path.glob("results/tables/*.md")
    assert "outside the budget" in page.read_text()
    again = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 cells to run, 3 already done" in again.stderr


def test_a_file_with_a_transformer_enters_every_task_and_sees_training_data_alone(tmp_path):
    (tmp_path / "last.py").write_text(
        "class Last:\n"
        "    def fit(self, X): self.seen = X.shape\n"
        "    def transform(self, X):\n"
        "        assert self.seen in [(50, 1, 150), (2048, 1, 201), (1200, 1, 201)], self.seen\n"
        "        return X[:, :, -3:]\n"
        "transformer = Last()\n"
    )
    sets, protocols = ["GunPoint", "KDD135-forecast", "KDD135-anomaly"], ["knn", "ltsf", "nearest"]
    for cell in make_plan(Request(None, sets, [str(tmp_path / "last.py")], protocols, [0])).cells:
        run_cell(cell, Store(tmp_path), CPU)
    assert [(r.get("error"), r["note"]) for r in records(tmp_path)] == [
        (None, "outside the budget")
    ] * 3


def test_an_objects_settings_and_source_are_in_its_key(tmp_path, monkeypatch):
    def code(entrant):
        return of_object("x", entrant).load()[1]

    assert code(PCA(2)) == code(PCA(2)) != code(PCA(3))
    text = "class Own:\n    def fit(self, X): ...\n    def transform(self, X): return X"
    (tmp_path / "own_features.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    entrant = __import__("own_features").Own()
    before = code(entrant)
    (tmp_path / "own_features.py").write_text(text + " + 1")
    assert code(entrant) != before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 0}, "did you mean 'seeds'"),
        ({"label_fraction": 10}, "shares from 0 to 1"),
        ({"methods": [PCA]}, "is no method"),
        ({"methods": {"raw": PCA()}}, "built-in name"),
        ({"datasets": "GunPoint", "horizons": [4]}, "--horizons applies to none"),
        ({"datasets": "KDD135-anomaly", "label_fraction": 0.5}, "is for classification"),
        ({"pretrain_on": "GunPoint", "unlabelled": "x.npz"}, "exclude each other"),
    ],
)
def test_bad_arguments(options, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        run_benchmark(**options, out=tmp_path)
