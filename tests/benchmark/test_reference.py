"""Packed records, and how the shipped ones join a researcher's tables."""

import lzma

import pandas as pd
import pytest
from building import CPU, record, stored, write_set

from twinbench.benchmark import machine, reference, reports, run_benchmark, verification
from twinbench.benchmark.cli import main
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.execution import run_cell
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store

OLD = {"method": "old", "training": "old", "evaluation": "old"}


def shipped(method, **changes):
    more = {"commit": "abcdef123456", "encoder": "", "code": OLD, "embedding": None}
    return record(method, **more | {"hardware": {"device": "Z80"}} | changes)


@pytest.fixture
def ship(tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "FOLDER", tmp_path / "reference")
    return lambda store: reference.pack(Store(reference.FOLDER), [store])


def test_only_records_of_the_same_budget_protocol_data_and_seed_join(ship, tmp_path, capsys):
    others = {
        "budget": {"budget": "50steps"},
        "backbone": {"backbone": "fcn"},
        "protocol": {"protocol": "svm"},
        "seed": {"seed": 1},
        "labels": {"label_fraction": 0.0},
        "data": {"dataset": "Beef", "data_hash": "other"},
        "version": {"protocol": "knn", "protocol_version": 0},
    }
    made = [shipped(name, **change) for name, change in others.items()]
    ship(stored(tmp_path / "theirs", [shipped("byol", accuracy=0.9), shipped("ts2vec"), *made]))
    own = [record("mine"), record("ts2vec", accuracy=0.1), record("mine", "Beef", protocol="knn")]
    own = [
        one | {"suite": "custom"}
        for one in (*own, record("mine", protocol="knn"), record("mine", "Beef", budget="paper"))
    ]
    out = stored(tmp_path / "out", own).folder
    assert [one["method"] for one in reference.matching(own)] == ["byol"]

    assert main(["report", "--out", str(out), "--with-reference"]) == 0
    assert main(["report", "--out", str(out)]) == 0
    table = pd.read_csv(out / "tables" / "custom-linear-200steps-dilated-fp32.csv", index_col=0)
    assert table.accuracy.to_dict() == {"byol": 0.9, "mine": 0.5, "ts2vec": 0.1}
    assert table.notes["byol"] == "reference from commit abcdef1 on Z80"
    assert "\n[1] reference from commit abcdef1 on Z80.\n" in capsys.readouterr().out


def test_a_later_run_of_her_own_replaces_the_reference_and_never_mixes_with_it(ship, tmp_path):
    ship(stored(tmp_path / "theirs", [shipped("byol", dataset=name) for name in ("Adiac", "Beef")]))
    store = stored(tmp_path / "out", [record("mine", name) for name in ("Adiac", "Beef")])
    reference.adopt(store, store.records(), print)
    store.write(record("byol", accuracy=0.7))
    assert [r["metrics"]["accuracy"] for r in reports.current(store) if r["method"] == "byol"] == [
        0.7
    ]


@pytest.mark.parametrize("newer", ["0", "1", "2", "3"])
def test_packing_again_adds_cells_and_loses_none_and_the_newer_version_counts(
    newer, ship, tmp_path
):
    ship(stored(tmp_path / "a", [shipped("byol"), shipped("moco")]))
    ship(stored(tmp_path / "b", [shipped("byol", code=OLD | {"method": newer}), shipped("cpc")]))
    versions = sorted((r["method"], r["code"]["method"]) for r in reference.matching([record()]))
    assert len(Store(reference.FOLDER).records()) == 4
    assert versions == [("byol", newer), ("cpc", "old"), ("moco", "old")]


def test_a_run_takes_the_references_seeds_and_a_packed_record_verifies(ship, tmp_path, monkeypatch):
    write_set(tmp_path)
    monkeypatch.setattr(reference, "_CURVE_POINTS", 2)
    monkeypatch.setattr(machine, "dedicate", lambda _: None)
    (cell,) = make_plan(
        Request(None, [str(tmp_path / "Toy")], ["simclr"], ["knn"], [1], "5steps")
    ).cells
    run_cell(cell, theirs := Store(tmp_path / "theirs"), CPU)
    ship(theirs)
    packed = reference.find(cell.head("knn")["key"])
    assert len(packed["loss_curve"]) == 2
    assert verification.verify(packed, None, CPU, print) == "identical"

    options = {
        "protocols": "knn",
        "budget": "5steps",
        "out": tmp_path / "out",
        "with_reference": True,
    }
    table = run_benchmark(tmp_path / "Toy", "raw", **options).query("metric == 'accuracy'")
    assert table[["method", "seed", "reference"]].to_numpy().tolist() == [
        ["raw", 1, False],
        ["simclr", 1, True],
    ]


def test_a_pack_holds_no_values_of_the_data(ship, tmp_path):
    ship(stored(tmp_path / "theirs", [shipped("byol", picture=[{"truth": [271.828]}])]))
    (pack,) = reference.FOLDER.rglob("*.xz")
    assert (b"byol" in (text := lzma.decompress(pack.read_bytes())), b"271.828" in text) == (1, 0)


def test_a_damaged_pack_is_named(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "x.jsonl.xz").write_bytes(lzma.compress(b"{}")[:-5])
    with pytest.raises(UsageError, match=r"x\.jsonl\.xz is damaged"):
        Store(tmp_path).records()


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    sorted({pack.parents[1] for pack in reference.FOLDER.rglob("*.xz")}),
    ids=lambda f: f.name,
)
def test_the_committed_tables_are_what_the_committed_records_render(folder, tmp_path):
    reports.publish(Store(tmp_path), Store(folder))
    rendered, committed = (sorted((root / "tables").iterdir()) for root in (tmp_path, folder))
    assert [file.name for file in rendered] == [file.name for file in committed]
    for files in zip(rendered, committed):
        name, suffix = files[0].name, files[0].suffix
        # A mean's last bit depends on the version of pandas, and a picture's bytes on the fonts.
        if suffix == ".csv":
            pd.testing.assert_frame_equal(*map(pd.read_csv, files), rtol=1e-9, atol=1e-12, obj=name)
        elif suffix not in (".png", ".pdf"):
            assert files[0].read_bytes() == files[1].read_bytes(), name
