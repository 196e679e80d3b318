import shutil

import pandas as pd
import pytest
from building import record, records, run_all, write_set
from sklearn.decomposition import PCA

from twinbench.benchmark import run_benchmark
from twinbench.benchmark.cli import main
from twinbench.benchmark.reports import study

STUDY = """
question = "Does <it> matter?"
datasets = ["Toy", "Other"]
methods = ["simclr", "raw"]
protocols = "knn"
seeds = [0, 1]
budgets = "2steps"

[[part]]
title = "Temperature"
grid.temperature = [0.2, 0.5]
across = "temperature"

[[part]]
title = "Labels"
label_fraction = [0, 1]
across = "label_fraction"
"""


@pytest.fixture
def file(tmp_path):
    write_set(tmp_path)
    write_set(tmp_path, "Other", seed=1)
    (tmp_path / "my study.toml").write_text(STUDY)
    return tmp_path / "my study.toml"


def test_a_study_shares_encoders_resumes_and_is_drawn_again_from_its_records(file, tmp_path):
    out = tmp_path / "out"
    result = run_all("--study", file, "--out", out)
    assert result.returncode == 0, result.stderr
    assert len(list(out.glob("encoders/*"))) == 2 * 2 * 2
    written = {path.name: path.read_bytes() for path in (out / "tables").iterdir()}
    assert set(written) == {f"study-my_study.{kind}" for kind in ("md", "tex", "csv", "png", "pdf")}

    cells = pd.read_csv(
        out / "tables" / "study-my_study.csv", index_col=[0, 1, 2], dtype={"column": str}
    )
    own = [r for r in records(out) if r["method"] == "simclr:temperature=0.5"]
    by_seed = (
        pd.Series([r["metrics"]["accuracy"] for r in own]).groupby([r["seed"] for r in own]).mean()
    )
    expected = by_seed.mean(), by_seed.std(), 4
    assert tuple(cells.loc["Temperature", "simclr", "0.5"][:3]) == pytest.approx(expected)
    means = cells["mean"]
    assert means["Temperature", "simclr", "0.2"] == means["Labels", "simclr", "1"]
    assert (
        means["Temperature", "raw", "0.5"]
        == means["Labels", "raw", "1"]
        != means["Labels", "raw", "0"]
    )

    assert "0 cells to run" in run_all("--study", file, "--out", out, "--dry-run").stdout
    shutil.rmtree(out / "tables")
    assert main(["report", str(out), "--out", str(tmp_path / "packed"), "--pack"]) == 0
    assert {path.name: path.read_bytes() for path in tmp_path.glob("packed/tables/*")} == written


def test_a_cell_with_a_failed_or_missing_run_has_no_mean_and_orders_are_compared():
    scores = {"a": (0.9, 0.5), "b": (0.8, 0.6), "c": (0.7, 0.7), "d": (0.1, 0.1), "e": (0.1, 0.1)}
    made = [
        record(m, accuracy=v, budget=b) for m, pair in scores.items() for b, v in zip("xy", pair)
    ]
    points = [[one["key"], one["method"], one["budget"]] for one in made]
    points.append(["absent", "d", "y"])
    made[-1]["status"] = "failed"
    part = {"title": "", "across": "budget", "metric": "accuracy", "fixed": [], "rank_against": "x"}
    (found,) = study.parts({"parts": [part | {"columns": [*"xy"], "points": points}]}, made)
    assert [row.entries[1].text for row in found.table.rows] == [
        "0.500",
        "0.600",
        "0.700",
        "-",
        "failed",
    ]
    assert found.table.notes[-1].endswith("3 methods' order with that at x: y -1.00.")


def test_means_that_differ_by_rounding_alone_tie_when_orders_are_compared():
    scores = {"a": (0.9, 0.5), "b": (0.8, 0.3), "c": (0.7, 0.1 + 0.2)}
    made = [
        record(m, accuracy=v, budget=b) for m, pair in scores.items() for b, v in zip("xy", pair)
    ]
    points = [[one["key"], one["method"], one["budget"]] for one in made]
    part = {"title": "", "across": "budget", "metric": "accuracy", "fixed": [], "rank_against": "x"}
    (found,) = study.parts({"parts": [part | {"columns": [*"xy"], "points": points}]}, made)
    assert found.table.notes[-1].endswith(f"y {3**0.5 / 2:.2f}.")


def test_typed_options_replace_the_files(file, tmp_path, capsys):
    (tmp_path / "raw").mkdir()
    command = ["--study", str(file), "--out", str(tmp_path), "--dry-run"]
    assert main([*command, "--seeds", "7", "--budget", "9steps"]) == 0
    *lines, total = capsys.readouterr().out.splitlines()
    assert all("seed 7" in line and "9steps" in line for line in lines)
    assert total.startswith("12 cells")
    run_benchmark(study=file, methods=["moco", {"pca": PCA()}], out=tmp_path, dry_run=True)
    assert {"moco:temperature=0.5", "pca"} < set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "did you mean 'seeds'"),
        ("[0, 1]\nbudgets", "[0, 1\nbudgets", "line 7"),
        ("[0, 1]\nbudgets", "[-1]\nbudgets", "seeds are whole numbers"),
        ("grid.temperature", "grid.warmth", "part 1: no method here has the setting 'warmth'"),
        ("0.2, 0.5", '"hot"', "'hot' is not a number"),
        ("[0.2, 0.5]", "[]", "keep from 1"),
        ('across = "temperature"', 'across = "colour"', "unknown factor 'colour'"),
        ('across = "temperature"', 'across = "method"\nmetric = "mse"', "unknown metric"),
        (
            '"Other"]\nmethods = ["simclr", "raw"]\nprotocols = "knn"',
            '"KDD135-anomaly"]\nmethods = "simclr"',
            "different tasks",
        ),
        ('methods = ["simclr", "raw"]', "", "and its `methods`"),
    ],
)
def test_a_bad_file_is_named(old, new, message, file, tmp_path, capsys):
    file.write_text(STUDY.replace(old, new))
    assert main(["--study", str(file), "--out", str(tmp_path), "--dry-run"]) == 2
    printed = capsys.readouterr().err
    assert ("my study.toml" in printed, message in printed) == (True, True), printed


@pytest.mark.parametrize(
    "name",
    ["augmentations", "temperature", "unit", "collapse", "few-labels", "transfer", "compute"],
)
def test_each_shipped_study_plans(name, tmp_path, capsys):
    bundled = ["--datasets", "GunPoint"] * (name not in ("augmentations", "unit"))
    assert main(["--study", name, *bundled, "--out", str(tmp_path), "--dry-run"]) == 0
    assert "cells to run, 0 done" in capsys.readouterr().out
