"""What the reference results claim. Another test ties their tables to their records."""

import re

import pandas as pd
import pytest
from building import CHECKOUT

from twinbench.benchmark import reference
from twinbench.benchmark.store import Store

HEADLINE = "ucr-mini-linear-200steps"


def table(name):
    return pd.read_csv(reference.FOLDER / "tables" / f"{name}-dilated-fp32.csv", index_col=0)


def test_all_records_are_finished_and_from_the_one_commit_that_the_manual_names():
    ((status, commit),) = {(r["status"], r["commit"]) for r in Store(reference.FOLDER).records()}
    assert (status, "dirty" in commit) == ("done", False)
    assert f"`{commit[:7]}`" in (CHECKOUT / "docs" / "results.md").read_text()


@pytest.mark.parametrize(
    "name", [HEADLINE, "uea-linear-200steps", "ett-ltsf-200steps", "nab-nearest-200steps"]
)
def test_every_method_is_ranked(name):
    methods = {path.stem for path in CHECKOUT.glob("methods/[!_]*.py")}
    assert methods | {"untrained", "raw"} <= set(table(name)["rank"].dropna().index)


@pytest.mark.parametrize(
    ("name", "method", "sets", "allowed"),
    [
        ("ucr-svm-paper", "ts2vec", 76, 0.01),
        ("uea-svm-paper", "ts2vec", 10, 0.02),
        ("ucr-mini-svm-paper", "tloss", 20, 0.02),
    ],
)
def test_a_paper_recipe_reaches_its_published_mean(name, method, sets, allowed):
    row = table(name).loc[method]
    assert row["covers"].startswith(f"{sets} ranked")
    assert row["accuracy"] == pytest.approx(row["published"], abs=allowed)


@pytest.mark.parametrize("method", ["ts2vec", "tloss", "tstcc", "tnc"])
def test_the_manual_gives_each_recipes_gap_on_all_of_ucr_mini(method):
    row = table("ucr-mini-svm-paper").loc[method]
    assert row["covers"].startswith("20 ranked")
    ours, published = row["accuracy"], row["published"]
    figures = f"| {ours:.3f} | {published:.3f} | {ours - published:+.3f} |"
    assert figures in (CHECKOUT / "docs" / "results.md").read_text()


@pytest.mark.parametrize("protocol", ["ridge-uni", "ridge-multi"])
def test_the_manual_gives_the_forecasts_beside_the_published_ones(protocol):
    manual = (CHECKOUT / "docs" / "results.md").read_text()
    detail = (reference.FOLDER / "tables" / f"ett-{protocol}-paper-dilated-fp32.md").read_text()
    rows = re.findall(r"^\| ETTh\d \|.*", detail, re.MULTILINE)
    assert [row in manual for row in rows] == [True, True]


def test_the_readme_shows_the_headline_leaderboard_and_the_example_as_they_are():
    readme = (CHECKOUT / "README.md").read_text()
    shown = re.findall(r"^\| `(\S+)`\W+[a-z-]+ \| ([\d.]+).*?\| ([\d.]+) \|", readme, re.MULTILINE)
    rows = table(HEADLINE).iterrows()
    assert shown == [(name, f"{row['accuracy']:.3f}", f"{row['rank']:.2f}") for name, row in rows]
    assert (CHECKOUT / "examples" / "mixing_up.py").read_text() in readme
