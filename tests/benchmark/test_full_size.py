"""Whole suites and large inputs."""

import platform
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from building import CHECKOUT, records, run_all, write_set

from twinbench.benchmark import machine

pytestmark = pytest.mark.slow


def test_the_wheel_adds_one_name_and_runs_the_demo_from_any_folder(tmp_path):
    source, site, elsewhere = (
        tmp_path / "source",
        tmp_path / "site-packages",
        tmp_path / "elsewhere",
    )
    shutil.copytree(
        CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "results", "*.egg-info", "build")
    )
    shutil.copytree(CHECKOUT / "results/reference/runs", source / "results/reference/runs")
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"twinbench"}
    modules = [p for f in ("benchmark", "datasets", "methods") for p in (source / f).rglob("*.py")]
    modules += [*source.glob("studies/*"), *source.glob("results/reference/runs/*")]
    assert {f"twinbench/{path.relative_to(source)}" for path in modules} <= set(names)
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    elsewhere.mkdir()
    env = {"PYTHONPATH": str(site), "HOME": str(tmp_path)}
    where = [sys.executable, "-c", "import twinbench.benchmark.cli as c; print(c.__file__)"]
    assert str(site) in subprocess.check_output(where, cwd=elsewhere, env=env, text=True)
    command = [sys.executable, site / "bin" / "twinbench", "--seeds", "0", "--budget", "2steps"]
    printed = subprocess.check_output(command, cwd=elsewhere, env=env, text=True)
    assert all(f"demo, {protocol}, 2steps" in printed for protocol in ("linear", "ltsf", "nearest"))
    assert len(list(elsewhere.glob("results/tables/*.png"))) >= 4


def write_yahoo(folder, layout):
    """Generated series in Yahoo S5's layouts, each with one spike in its second half."""
    random, number = np.random.default_rng(0), 0
    for group, count in enumerate([67, 100, 100, 100], 1):
        for index in range(1, count + 1):
            number, length = number + 1, 1420 if group < 3 else 1680
            labels = (np.arange(length) == random.integers(length // 2 + 30, length)).astype(int)
            values = (
                np.sin(np.arange(length) / 3.8) + 0.1 * random.standard_normal(length) + 6 * labels
            ).round(4)
            times = (
                np.arange(1, length + 1) if group == 1 else 1416726000 + 3600 * np.arange(length)
            )
            stem = {1: f"real_{index}", 2: f"synthetic_{index}"}.get(
                group, f"A{group}Benchmark-TS{index}"
            )
            if layout == "original":
                path = (
                    folder
                    / "ydata-labeled-time-series-anomalies-v1_0"
                    / f"A{group}Benchmark"
                    / f"{stem}.csv"
                )
                columns = {"timestamp": times, "value": values, "is_anomaly": labels}
                if group > 2:
                    columns = {
                        "timestamps": times,
                        "value": values,
                        "anomaly": labels,
                        "changepoint": 0,
                    }
            elif layout == "tsb-uad":
                path = (
                    folder
                    / "YAHOO"
                    / (f"Yahoo_A{group}{stem}_data.out" if group < 3 else f"Yahoo{stem}_data.out")
                )
                columns = {"value": values, "label": labels}
            elif number <= 259:
                name = (
                    f"{550 + number}_YAHOO_id_{number}_Synthetic_tr_500_1st_{labels.argmax()}.csv"
                )
                path, columns = folder / "yahoo" / name, {"Data": values, "Label": labels}
            else:
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            pd.DataFrame(columns).to_csv(path, index=False, header=layout != "tsb-uad")


@pytest.mark.parametrize(
    ("layout", "count"), [("original", 367), ("tsb-uad", 367), ("tsb-ad", 259)]
)
def test_yahoo_at_its_real_size(layout, count, tmp_path):
    write_yahoo(tmp_path, layout)
    options = [
        "--suite",
        "yahoo",
        "--data-dir",
        tmp_path,
        "--out",
        tmp_path / "out",
        "--seeds",
        "0",
    ]
    result = run_all(
        *options,
        "--methods",
        "ts2vec,random-score",
        "--budget",
        "3steps",
        "--protocols",
        "mask-distance",
    )
    assert result.returncode == 0, result.stderr
    table = pd.read_csv(tmp_path / "out" / "scores.csv").query("metric == 'average_precision'")
    by_method = table.groupby("method").value.agg(["size", "mean"])
    assert by_method["size"].tolist() == [count, count]
    assert by_method["mean"]["ts2vec"] > 0.8 > 0.05 > by_method["mean"]["random-score"]


def test_a_million_points_take_bounded_memory(tmp_path):
    values = np.sin(np.arange(10**6) / 9) + 0.1 * np.random.default_rng(0).standard_normal(10**6)
    np.savetxt(tmp_path / "001_UCR_Anomaly_long_5000_900000_900010.txt", values, "%.3f")
    options = ["--suite", "ucr-anomaly", "--available", "--data-dir", tmp_path, "--out", tmp_path]
    result = run_all(*options, "--methods", "untrained", "--seeds", "0")
    assert "1 of 250 series" in result.stdout, result.stderr
    # All the features at once would take 1.28 GB, on top of the process itself.
    assert max(record["evaluation"]["peak_memory_bytes"] for record in records(tmp_path)) < 1.2e9


def test_the_archives_longest_series_train_in_bounded_memory(tmp_path):
    write_set(tmp_path, length=17_984)
    options = ["--datasets", "Toy", "--data-dir", tmp_path, "--out", tmp_path, "--protocols", "knn"]
    assert (
        run_all(*options, "--methods", "ts2vec", "--budget", "2steps", "--seeds", "0").returncode
        == 0
    )
    (record,) = records(tmp_path)
    assert record["config"]["batch"] == 16
    assert record["evaluation"]["peak_memory_bytes"] < 2e9


ENCODING = """
import psutil, torch
from twinbench.benchmark import machine
from twinbench.methods import Series
from twinbench.methods.encoders.dilated import Dilated

machine.dedicate(torch.device("cpu"))
torch.set_grad_enabled(False)
encoder, series, vectors = Dilated(1).eval(), Series.whole(torch.randn(1, 17_984, 1)), []
for _ in range(20):
    vectors.append(encoder.pooled(series))
    print(psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it tests a setting of glibc")
def test_a_worker_encodes_each_long_series_in_the_room_of_the_first(tmp_path):
    with machine.worker_environment():
        printed = subprocess.check_output([sys.executable, "-c", ENCODING], cwd=tmp_path)
    first, *later = map(int, printed.split())
    # One layer's activations take 24 MB. With glibc's defaults the heap grows by about six.
    assert max(later) - first < 100e6
