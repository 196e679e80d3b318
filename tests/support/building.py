"""Small data sets, models and commands for tests."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from twinbench.benchmark.budget import Budget
from twinbench.benchmark.checks import waves
from twinbench.benchmark.fingerprint import digest
from twinbench.benchmark.pretraining import Pretraining, Setup
from twinbench.benchmark.registry import choose
from twinbench.benchmark.store import Store
from twinbench.benchmark.views.classification import SERIES
from twinbench.datasets import Anomaly, AnomalySeries, Classification, Forecasting
from twinbench.methods.encoders import NEEDS_TSAI

CHECKOUT = Path(__file__).resolve().parents[2]
CPU = torch.device("cpu")
GPU = torch.device("cuda:0")
needs_gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
needs_tsai = pytest.mark.skipif(sys.version_info >= (3, 15), reason="tsai needs Python 3.14")
RUN_ALL = [sys.executable, str(CHECKOUT / "run_all.py")]


def installable(encoders):
    return [pytest.param(name, marks=[needs_tsai] * (name in NEEDS_TSAI)) for name in encoders]


def labelled(values):
    labels = (np.arange(len(values)) % 2).astype(str)
    return SERIES.build(Classification("toy", values.astype(float), labels, values, labels))


def job(method, view=None, budget="2steps", seed=0, device=CPU, **setup):
    choice, view = choose(method), view or labelled(waves(20, 32))
    setup = Setup(Budget.parse(budget), **setup)
    return Pretraining(choice.load()[0], choice.settings, view, setup, seed, device)


def long_series(length=1000, channels=2, seed=0):
    random = np.random.default_rng(seed)
    cycle = np.sin(2 * np.pi * np.arange(length) / 24)[:, None]
    return cycle + random.standard_normal((length, channels)).cumsum(0) * 0.05 + 5


def forecasting(values):
    times = pd.date_range("2020-01-01", periods=len(values), freq="h")
    return Forecasting("toy", values, times, values.shape[1] - 1, 600, 800, (4, 12), (8, 24), 24)


def anomalous(values, at):
    labels = np.isin(np.arange(len(values)), at)
    return Anomaly("toy", (AnomalySeries("one", values, labels, len(values) // 2),), 1)


def write_set(folder, name="Toy", length=24, seed=0):
    """Two noisy classes in UCR's layout."""
    random = np.random.default_rng(seed)
    (folder / name).mkdir(parents=True, exist_ok=True)
    for split, count in (("TRAIN", 20), ("TEST", 60)):
        labels = np.arange(count) % 2
        values = np.sin(np.arange(length) * (0.5 + 0.1 * labels[:, None]))
        rows = np.column_stack([labels, values + random.standard_normal(values.shape)])
        np.savetxt(folder / name / f"{name}_{split}.tsv", rows, "%.5g", "\t")


def run_all(*arguments, env=None, **options):
    command, env = [*RUN_ALL, *map(str, arguments)], {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=900, **options)


def records(out):
    return [json.loads(path.read_text()) for path in sorted((out / "runs").glob("*.json"))]


def record(method="a", dataset="Adiac", seed=0, accuracy=0.5, **changes):
    """A finished classification record with only what reports and tracking read."""
    made = {
        **{"suite": "ucr", "task": "classification", "dataset": dataset, "method": method},
        **{"seed": seed, "budget": "200steps", "protocol": "linear", "protocol_version": 1},
        **{"backbone": "dilated", "precision": "fp32", "gpu_memory": None, "timed_on": None},
        **{"timed_workers": None, "plugin": None, "settings": {}, "hardware": {"device": "CPU"}},
        "spent": {"steps": 200, "flops": 2e12, "seconds": 4.0},
        **{"status": "done", "family": "contrastive", "note": "", "collapsed": False, "series": {}},
        **{
            "data_hash": dataset,
            "data_caveat": "",
            "partial": "",
            "config": {"lr": 0.001, "batch": 16, "window": 24},
        },
        "code": {"method": method, "training": "t", "evaluation": "e"},
        "metrics": dict.fromkeys(["accuracy", "balanced_accuracy", "macro_f1"], accuracy),
        "throughput": {"train_series_per_second": 1500.0},
        "shared_with": {"workers": 2, "other_busy_cores": 1.0},
        "loss_curve": [3.0, 2.0, 1.5],
    } | changes
    return made | {"key": digest({k: v for k, v in made.items() if k not in ("status", "suite")})}


def stored(folder, records):
    store = Store(folder)
    for one in records:
        store.write(one)
    return store


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def browser_page(allowed):
    """A page in a real browser, whose requests go no further than addresses under `allowed`."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("google-chrome") or shutil.which("chromium")):
        pytest.skip("the page needs chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.route(lambda url: not url.startswith(allowed), lambda route: route.abort())
        yield page
