"""The manual's examples run, and its links lead somewhere."""

import re

import numpy as np
import pandas as pd
import pytest
from building import CHECKOUT, CPU, job, labelled, long_series, run_all

from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def test_the_least_method_trains(tmp_path):
    (tmp_path / "mine.py").write_text(examples("docs/own-method.md")[0])
    assert job(str(tmp_path / "mine.py")).run()[1].steps == 2


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples("docs/python.md")), names := {})
    shapes = [names[name].shape for name in ("causal", "plain", "pooled", "scales", "vectors")]
    assert shapes == [*[(100, 320)] * 3, (4, 100, 960), (40, 320)]
    assert (names["accuracy"] > 0.9, (names["table"] > 0.7).sum().sum()) == (True, 9)


def test_the_protocol_example_classifies():
    exec(examples("docs/architecture.md")[0], names := {})
    view = labelled(waves(20, 16) + 9 * (np.arange(20) % 2)[:, None, None])
    features = Features(job("untrained", view).run()[0], CPU)
    assert names["PROTOCOLS"][0].evaluate(features, view).metrics["accuracy"] == 1


@pytest.mark.slow
def test_the_own_data_commands_and_the_study_run(tmp_path):
    np.savez(tmp_path / "pumps.npz", X=waves(20, 16).transpose(0, 2, 1), y=np.arange(20) % 2)
    times = pd.date_range("2021", periods=900, freq="h")
    plant = pd.DataFrame(long_series(900), times, ["flow", "heat"])
    plant.to_csv(tmp_path / "plant.csv")
    plant.shift(-365, "D").to_csv(tmp_path / "last_year.csv")
    plant.assign(label=times == times[800]).to_parquet(tmp_path / "faults.parquet")
    (tmp_path / "mine.toml").write_text(examples("docs/studies.md", "toml")[0])
    commands = examples("docs/own-data.md", "bash")[0].splitlines()
    for command in (*commands, examples("docs/studies.md", "bash")[0].splitlines()[0]):
        result = run_all(*command.split()[2:], "--seeds", "0", "--budget", "2steps", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    sets = set(pd.read_csv(tmp_path / "results" / "scores.csv").dataset)
    assert sets == {"pumps", "plant", "faults", "GunPoint", "ItalyPowerDemand"}


def test_the_data_example_loads(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    exec(examples("docs/data.md")[0], names := {})
    assert names["data"].train.shape == (50, 150, 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
