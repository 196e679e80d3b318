"""One job through the command line and through Python, and reading a user's table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from building import RUN_ALL

from twinbench import datasets

SCRIPTS = {
    "run_benchmark": """
from twinbench.benchmark import run_benchmark
run_benchmark("set.npz", "ts2vec", seeds=[0], protocols="knn", device="cpu")
""",
    "Embedder": """
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from twinbench.benchmark import Embedder
data = np.load("set.npz")
model = make_pipeline(Embedder("ts2vec", device="cpu"), KNeighborsClassifier(1))
model.fit(data["X_train"], data["y_train"]).score(data["X_test"], data["y_test"])
""",
}
COMMAND = "--datasets set.npz --methods ts2vec --seeds 0 --protocols knn --device cpu"


@pytest.mark.parametrize("side", ["command line", *SCRIPTS])
@pytest.mark.parametrize("shape", [(60, 1, 50), (5000, 3, 300)], ids=["small", "large"])
def test_interface(shape, side, timed, tmp_path):
    """Whole processes, with the threads that each takes by default."""
    values, labels = np.random.default_rng(0).normal(size=(2, *shape)), np.arange(shape[0]) % 2
    np.savez(
        tmp_path / "set.npz", X_train=values[0], y_train=labels, X_test=values[1], y_test=labels
    )
    command = (
        [sys.executable, "-c", SCRIPTS[side]] if side in SCRIPTS else RUN_ALL + COMMAND.split()
    )
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path)}, "capture_output": True}
    result = timed(f"one cell on {shape}", side, lambda: subprocess.run(command, **options))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("form", ["iso.csv", "european.csv", "log.parquet"])
@pytest.mark.parametrize("rows", [100_000, 1_000_000])
def test_own_table(rows, form, timed, tmp_path):
    times = pd.date_range("2020", periods=rows, freq="min", name="time")
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(rows, 8)).round(4), times, [*"abcdefgh"]
    )
    european = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
    if form.endswith(".parquet"):
        frame.to_parquet(tmp_path / form)
    else:
        frame.to_csv(tmp_path / form, **european if form == "european.csv" else {})
    data = timed(
        f"reading {rows} rows", form, lambda: datasets.load(*datasets.locate(tmp_path / form))
    )
    np.testing.assert_array_equal(data.values, frame)
