"""Every method's step, augmentation, probe, metric and reader, at a small and a large size."""

import importlib
import inspect
import json
import re
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from building import CPU, anomalous, forecasting, job, labelled, long_series

from twinbench import datasets
from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import (
    alarms,
    all_protocols,
    classification,
    knn,
    linear,
    svm,
    vus,
)
from twinbench.benchmark.registry import METHODS
from twinbench.methods import Series, augment
from twinbench.methods.augmentations import AUGMENTATIONS
from twinbench.methods.encoders.base import Encoder

size = pytest.mark.parametrize("large", [False, True], ids=["small", "large"])


class InNetworksAndLoss:
    """Seconds inside modules, encoders, loss functions, DTW, the backward pass and the update."""

    def __init__(self, monkeypatch):
        self.seconds, self.depth = 0.0, 0
        owners = {
            torch.nn.Module: ["__call__"],
            torch.Tensor: ["backward"],
            torch.optim.AdamW: ["step"],
            Encoder: ["pooled", "overlap"],
        }
        for name in METHODS:
            module = importlib.import_module(METHODS[name])
            owners[module] = [
                name
                for name, value in vars(module).items()
                if (inspect.isfunction(value) and re.search(r"losses|\.dtw$", value.__module__))
                or name == "cosine_similarity"
            ]
        for owner, names in owners.items():
            for name in names:
                monkeypatch.setattr(owner, name, self.counting(getattr(owner, name)))

    def counting(self, function):
        def counted(*arguments, **options):
            self.depth, start = self.depth + 1, time.perf_counter()
            try:
                return function(*arguments, **options)
            finally:
                self.depth -= 1
                self.seconds += 0 if self.depth else time.perf_counter() - start

        return counted


@size
@pytest.mark.parametrize("name", [*METHODS, "supervised"])
def test_step(name, large, timed, remark, monkeypatch):
    length, steps = (512, 5) if large else (24, 40)
    view = labelled(waves(64, length, 1))
    job(name, view, "1step").run()
    training, inside = job(name, view, f"{steps}steps"), InNetworksAndLoss(monkeypatch)
    spent = timed(f"{steps} steps of length {length}", name, training.run)[1]
    remark(
        f"{name} at length {length}: {1000 * spent.seconds / steps:.0f} ms a step, "
        f"{1 - inside.seconds / spent.seconds:.0%} outside networks and loss"
    )
    assert spent.steps == steps


@size
@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_augmentation(name, large, timed):
    batch = Series.whole(torch.from_numpy(waves(16, *((512, 64) if large else (24, 1)))))
    view = timed(
        f"augmenting {tuple(batch.values.shape)}", name, lambda: augment(batch, name), 20, True
    )
    assert len(view) == 16


@size
@pytest.mark.parametrize("module", [linear, svm, knn], ids=["linear", "svm", "knn"])
def test_probe(module, large, timed):
    count, random = 3000 if large else 100, np.random.default_rng(0)
    classes = np.arange(2 * count) % 10
    hidden = random.standard_normal((10, 20))[classes] + 1.5 * random.standard_normal(
        (2 * count, 20)
    )
    vectors = np.abs(hidden @ random.standard_normal((20, 320))).astype(np.float32)
    train, test = np.split(vectors, 2)
    module.probe(train[:50], classes[:50], test[:5])
    found, _ = timed(
        f"probing {count} series",
        module.__name__,
        lambda: module.probe(train, classes[:count], test),
    )
    assert (found == classes[count:]).mean() > 0.2


@size
@pytest.mark.parametrize("name", ["ridge-uni", "ridge-multi", "ltsf", "mask-distance", "nearest"])
def test_protocol_on_a_long_series(name, large, timed):
    protocol, values = all_protocols()[name], long_series(50_000 if large else 2000)
    data = (
        forecasting(values)
        if protocol.task == "forecasting"
        else anomalous(values[:, 0], [len(values) - 99])
    )
    if protocol.task == "forecasting":
        data = replace(data, train_end=len(values) * 6 // 10, validation_end=len(values) * 8 // 10)
    view = protocol.view.build(data)
    model = job("untrained", view).run()[0]
    found = timed(
        f"evaluating {len(values)} steps",
        name,
        lambda: protocol.evaluate(Features(model, CPU), view),
    )
    assert np.isfinite(list(found.metrics.values())).all()


@size
@pytest.mark.parametrize("name", ["accuracy", "vus_pr", "delay_adjusted_f1"])
def test_metric(name, large, timed):
    count = 10**6 if large else 1000
    labels, scores = np.arange(count) % (count // 10) < 5, np.random.default_rng(0).random(count)
    work = {
        "accuracy": lambda: classification.metrics(labels, scores > 0.5)["accuracy"],
        "vus_pr": lambda: vus.vus_pr(labels, scores, 125),
        "delay_adjusted_f1": lambda: alarms.f1(
            alarms.delay_adjusted(alarms.suppressed(scores > 0.9), labels), labels
        ),
    }
    assert 0 <= timed(f"scoring {count} points", name, work[name], 3) <= 1


def write_files(form, folder, values):
    """The data set's name, after writing (row, 100) values in one of the layouts."""
    rows, flat = [",".join(map(str, row)) for row in values.tolist()], values.ravel()
    series = pd.DataFrame(
        {"timestamp": pd.date_range("2016-07-01", periods=len(flat), freq="h"), "value": flat}
    )
    attributes = "".join(f"@attribute a{n} numeric\n" for n in range(100))
    collections = {
        "tsv": "".join(f"{n % 2},{row}\n" for n, row in enumerate(rows)).replace(",", "\t"),
        "ts": "@classLabel true 0 1\n@data\n"
        + "".join(f"{row}:{n % 2}\n" for n, row in enumerate(rows)),
        "arff": f"@relation r\n{attributes}@attribute target {{0,1}}\n@data\n"
        + "".join(f"{row},{n % 2}\n" for n, row in enumerate(rows)),
    }
    if form in collections:
        for split in ("TRAIN", "TEST"):
            (folder / f"Toy_{split}.{form}").write_text(collections[form])
        return "Toy"
    if form == "ett":
        name, columns = (
            "ETTm1" if len(flat) > 57_600 else "ETTh1",
            "HUFL HULL MUFL MULL LUFL LULL OT",
        )
        times = pd.date_range(
            "2016-07-01", periods=len(flat), freq="15min" if name == "ETTm1" else "h"
        )
        table = pd.DataFrame({"date": times, **dict.fromkeys(columns.split(), flat)})
        table[:70_000].to_csv(folder / f"{name}.csv", index=False)
        return name
    if form == "yahoo":
        series.assign(timestamp=series.index + 1, is_anomaly=0).to_csv(
            folder / "real_1.csv", index=False
        )
        return "Yahoo"
    if form == "nab":
        for part in ("data/group", "labels"):
            (folder / part).mkdir(parents=True)
        series.to_csv(folder / "data/group/one.csv", index=False)
        (folder / "labels/combined_windows.json").write_text(json.dumps({"group/one.csv": []}))
        return "NAB"
    np.savetxt(folder / "001_UCR_Anomaly_toy_5000_9000_9010.txt", flat, "%.4f")
    return "UCR-Anomaly"


@size
@pytest.mark.parametrize("form", ["tsv", "ts", "arff", "ett", "yahoo", "nab", "ucr-anomaly"])
def test_reader(form, large, timed, tmp_path):
    values = np.random.default_rng(0).standard_normal((5000 if large else 150, 100)).round(4)
    source = datasets.find(write_files(form, tmp_path, values), tmp_path)
    assert timed(f"reading {values.size} values", form, lambda: datasets.load(source)).digest()
