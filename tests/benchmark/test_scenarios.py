"""Fewer labels, a pool, pretraining elsewhere and fine-tuning: what each lets a method see."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from building import CPU, job, labelled, long_series, write_set

from twinbench.benchmark import machine, verification
from twinbench.benchmark.checks import waves
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.execution import job_of, run_cell
from twinbench.benchmark.features import Features
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.protocols import finetune
from twinbench.benchmark.reports.versions import by_table, current
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store
from twinbench.benchmark.views.classification import SERIES
from twinbench.datasets import Classification, Reading


@pytest.fixture
def cells(tmp_path, monkeypatch):
    write_set(tmp_path)
    write_set(tmp_path, "Other", length=30, seed=1)
    monkeypatch.setattr(finetune, "STEPS", 3)
    monkeypatch.chdir(tmp_path)

    def plan(datasets="Toy", methods="simclr", protocols="knn", **more):
        names = (text.split(",") if text else [] for text in (datasets, methods, protocols))
        return make_plan(Request(None, *names, [0], "2steps", data_dir=tmp_path, **more)).cells

    return plan


def finished(cells, folder):
    store = Store(folder)
    for cell in cells:
        run_cell(cell, store, CPU)
    assert [record.get("error") for record in store.records()] == [None] * len(store.records())
    return store


def trained_on(cell):
    return job_of(cell, cell.entrant.choice.load()[0], CPU)[0].series.values


def write_log(path, start="2020-01-01", labels=False, seed=0):
    frame = pd.DataFrame(long_series(800, seed=seed), columns=["a", "b"])
    frame["time"] = pd.date_range(start, periods=800, freq="h")
    if labels:
        frame.loc[700, "b"] += 9
        frame.loc[[450, 700], "a"], frame["label"] = np.nan, 1 * (frame.index == 700)
    frame.to_csv(path, index=False)


@pytest.mark.parametrize("seed", range(5))
def test_label_shares_are_stratified_nested_and_drawn_by_the_seed(seed):
    values, labels = waves(60, 8, 1), np.repeat([*"abc"], [40, 17, 3])
    view = SERIES.build(Classification("toy", values, labels, values, labels))
    drawn = [view.with_fewer_labels(share, seed) for share in (0, 0.1, 0.5)]
    assert [np.bincount(one.labelled()[1]).tolist() for one in drawn] == [
        [1, 1, 1],
        [4, 2, 1],
        [20, 8, 2],
    ]
    one, tenth, half = ({series.tobytes() for series in part.train} for part in drawn)
    assert one < tenth < half != {s.tobytes() for s in view.with_fewer_labels(0.5, seed + 1).train}
    assert all(part.unlabelled is view.unlabelled for part in drawn)


def test_fewer_labels_retrain_only_the_supervised_control(cells, tmp_path):
    planned = cells(methods="simclr,supervised", label_fraction=[0, 0.5, 1])
    assert [len(trained_on(cell)) for cell in planned] == [20, 2, 20, 10, 20, 20]
    store = finished(planned, tmp_path)
    assert len(list(tmp_path.glob("encoders/*"))) == 4
    assert [name.partition("fp32")[2] for name in by_table(current(store))] == [
        "",
        "-labels_0",
        "-labels_0_5",
    ]


def test_a_pool_pretrains_and_no_probe_sees_it(cells, tmp_path):
    np.savez("pool.npz", X=waves(7, 40, 1)[..., 0])
    planned = cells(methods="simclr,supervised,raw", unlabelled="pool.npz")
    assert [trained_on(cell).shape[:2] for cell in planned[:2]] == [(27, 40), (20, 24)]
    store = finished([*planned, *cells(methods="raw")], tmp_path)
    raw = [record for record in store.records() if record["method"] == "raw"]
    assert (raw[0]["metrics"], len(by_table(current(store)))) == (raw[1]["metrics"], 2)


def test_one_borrowed_encoder_serves_every_task_and_channel_count(cells, tmp_path):
    write_log("plant.csv")
    write_log("faults.csv", labels=True)
    protocols = "finetune,ridge-multi,nearest"
    planned = cells(
        "Toy,BasicMotions,plant.csv,faults.csv", "simclr,raw", protocols, pretrain_on="Other"
    )
    assert {trained_on(cell).shape for cell in planned if cell.borrows} == {(20, 30, 1)}
    assert len(finished(planned, tmp_path).records()) == 8
    assert len(list(tmp_path.glob("encoders/*"))) == 1


def test_channels_are_borrowed_and_embedded_one_by_one(cells):
    (cell,) = cells(pretrain_on="BasicMotions")
    assert trained_on(cell).shape == (240, 100, 1)
    model, values = job("simclr", labelled(waves(8, 16, 1))).run()[0], waves(3, 20, 3)
    for encode in (Features.series, lambda features, some: features.steps(some[0])):
        apart = [encode(Features(model, CPU), values[..., [channel]]) for channel in (1, 2)]
        np.testing.assert_array_equal(
            encode(Features(model, CPU, range(1, 3)), values), np.hstack(apart)
        )


def test_an_origin_that_holds_test_series_is_refused(cells, tmp_path):
    np.savetxt("Other/Other_TRAIN.tsv", np.loadtxt("Toy/Toy_TEST.tsv"), "%.3f", "\t")
    with pytest.raises(UsageError, match="60 training series of Other are test series of Toy"):
        cells(pretrain_on="Other")


@pytest.mark.parametrize("method", ["byol", "tfc:joint=true"])
def test_fine_tuning_moves_a_copy_and_learns(method, monkeypatch):
    monkeypatch.setattr(finetune, "STEPS", 25)
    view = labelled(waves(16, 12, 1))
    frozen, (values, classes) = Features(job(method, view).run()[0], CPU), view.labelled()
    before = frozen.series(values).copy()
    after = finetune.tuned(frozen, values, classes).series(values)

    def separation(vectors):
        scaled = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-9)
        return np.abs(scaled[classes == 0].mean(0)).mean()

    assert separation(after) > 2 * separation(before)
    np.testing.assert_array_equal(Features(frozen.model, CPU).series(values), before)


def test_no_test_value_or_label_reaches_fine_tuning(monkeypatch):
    monkeypatch.setattr(finetune, "STEPS", 2)
    seen, values, labels = [], waves(12, 16, 1), np.resize(["a", "b"], 12)
    monkeypatch.setattr(
        finetune.linear, "evaluate", lambda tuned, view: seen.append(tuned.series(view.train))
    )
    for test, test_labels in ((values, labels), (9 * values[:5], labels[1:6])):
        view = SERIES.build(Classification("toy", values, labels, test, test_labels))
        torch.manual_seed(0)
        finetune.evaluate(Features(job("simclr", view).run()[0], CPU), view)
    np.testing.assert_array_equal(*seen)


@pytest.mark.parametrize("name", ["plant.csv", "faults.csv"])
def test_own_tables_run_with_a_pool_and_verify_from_their_record(
    name, cells, tmp_path, monkeypatch
):
    monkeypatch.setattr(machine, "dedicate", lambda _: None)
    write_log(name, labels=name == "faults.csv")
    write_log("pool.csv", "2019-01-01", seed=1)
    more = {"unlabelled": "pool.csv", "reading": Reading(split=(0.55,))}
    alone, pooled = cells(name, "masked", ""), cells(name, "masked,raw", "", **more)
    assert (~trained_on(pooled[0]).isnan()).sum() > 1.2 * (~trained_on(alone[0]).isnan()).sum()
    records = finished(pooled, tmp_path / "out").records()
    (tmp_path / "moved").mkdir()
    shutil.move(name, "moved")
    assert verification.verify(records[0], tmp_path / "moved", CPU, print) == "identical"
    if name == "faults.csv":
        # The spike is in one channel, at a step that the other lacks.
        raw = next(r for r in records if (r["method"], r["protocol"]) == ("raw", "mask-distance"))
        assert raw["metrics"]["average_precision"] >= 0.5


def test_a_protocol_that_a_series_is_too_short_for_is_left_out_or_if_named_refused(cells):
    write_log("plant.csv")
    short = {"datasets": "plant.csv", "reading": Reading(split=(0.4,))}
    assert [cell.protocols for cell in cells(protocols="", **short)] == [
        ("ridge-uni",),
        ("ridge-multi",),
    ]
    with pytest.raises(UsageError, match="lacks 41 training steps for ltsf"):
        cells(protocols="ltsf", **short)


def test_a_longer_copy_of_a_log_cannot_pretrain_for_it(cells):
    write_log("plant.csv")
    pd.read_csv("plant.csv")[:500].to_csv("early.csv", index=False)
    assert cells("plant.csv", protocols="ridge-uni", pretrain_on="early.csv")
    with pytest.raises(UsageError, match="130 training stretches of plant are test"):
        cells("early.csv", protocols="ridge-uni", pretrain_on="plant.csv")


def test_supervised_gets_no_withheld_label_through_a_transfer(cells):
    with pytest.raises(UsageError, match="all of Toy's labels"):
        cells(methods="supervised", pretrain_on="Toy", label_fraction=[0])
