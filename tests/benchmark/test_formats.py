"""The files that `report` writes, read by the programs that they are for."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from building import browser_page, record, stored
from matplotlib.figure import Figure

from twinbench.benchmark import reports
from twinbench.benchmark.cli import main
from twinbench.benchmark.registry import METHODS
from twinbench.benchmark.reports.comparison import Comparison
from twinbench.benchmark.reports.figures import _compute
from twinbench.benchmark.reports.paragraph import bibliography
from twinbench.benchmark.reports.standings import standings
from twinbench.datasets import SUITES

pytestmark = pytest.mark.xdist_group("formats")

HOSTILE = r"=a_b&c%d<e|[f]*$g^#{h}~\input</script><img src=x onerror=alert(1)>é中"
FAMILIES = {
    "ts2vec": "contrastive",
    "byol": "non-contrastive",
    "untrained": "control",
    HOSTILE: "other",
}
TABLE = "ucr-linear-200steps-dilated-fp32"


def many():
    random, names = np.random.default_rng(0), SUITES["ucr"].datasets[:45]
    made = [
        record(method, dataset, seed, 0.8 - 0.02 * place + random.normal(0, 0.02), family=family)
        for place, (method, family) in enumerate(FAMILIES.items())
        for dataset in names
        for seed in (0, 1)
    ]
    errors = {
        "task": "forecasting",
        "suite": "ett",
        "protocol": "ltsf",
        "metrics": {"mse": 0.4, "mae": 0.4},
    }
    failed = record(
        "a", "../../[x]_%", suite="custom", status="failed", plugin="/home/private/a.py"
    )
    return [*made, record("ts2vec", "ETTh1", **errors), failed]


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    reports.publish(stored(folder, many()))
    return folder


def test_every_format_is_written_and_the_same_records_give_the_same_bytes(out, tmp_path):
    endings = [
        ".md",
        ".tex",
        ".csv",
        "-appendix.tex",
        "-appendix.csv",
        "-pairs.csv",
        "-protocol.tex",
    ]
    endings += [
        f"-{name}.{kind}" for name in ("ranks", "scatter", "compute") for kind in ("pdf", "png")
    ]
    assert {TABLE + ending for ending in endings} < contents(out).keys()
    reports.publish(stored(tmp_path, many()[::-1]))
    assert contents(tmp_path) == contents(out)


def test_a_method_keeps_its_marker_or_dashes_whatever_its_rank():
    def looks(scores):
        free = {"family": "control", "spent": {"steps": 0, "flops": 0, "seconds": 0}}
        made = [record(m, accuracy=v, **(free if m in "cd" else {})) for m, v in scores.items()]
        comparison, figure = Comparison(made), Figure()
        _compute(figure, comparison, standings(comparison))
        lines = figure.axes[0].lines
        by_score = {line.get_ydata()[0]: (line.get_marker(), line.get_ls()) for line in lines}
        return {method: by_score[score] for method, score in scores.items()}

    first = looks({"a": 0.8, "b": 0.7, "c": 0.75, "d": 0.65})
    assert first == looks({"a": 0.7, "b": 0.8, "c": 0.65, "d": 0.75})
    assert len(set(first.values())) == 4


def test_names_stay_text_in_markdown_csv_and_paths(out):
    assert (
        r"| =a_b\&c%d\<e\|\[f\]\*\$g^#{h}\~\\input\<"
        in (out / "tables" / f"{TABLE}.md").read_text()
    )
    for path in ("scores.csv", f"tables/{TABLE}.csv", f"tables/{TABLE}-appendix.csv"):
        assert f"'{HOSTILE}" in set(pd.read_csv(out / path).method)
    assert len(list(out.glob("runs/*.json"))) == len(many())
    assert not any(b"private" in content for content in contents(out).values())


def test_the_bibliography_has_what_was_used_and_every_method_has_an_entry(out):
    lines = (out / "tables" / "references.bib").read_text().splitlines()
    assert [line.partition("{")[2] for line in lines if line[:1] == "@"] == [
        "byol,",
        "ett,",
        "ts2vec,",
        "ucr,",
    ]
    assert bibliography(METHODS).count("@") == len(METHODS)


def test_after_a_report_runs_keep_every_format_fresh_and_leave_the_rest(tmp_path):
    store = stored(tmp_path, [record("a"), record("a", protocol="knn")])
    reports.publish(store, afresh=False)
    assert {name.rpartition(".")[2] for name in contents(tmp_path)} == {"md"}
    reports.publish(store)
    untouched = tmp_path / "tables" / f"{TABLE.replace('linear', 'knn')}.tex"
    stamp = untouched.stat().st_mtime_ns
    store.write(record("newcomer"))
    reports.publish(store, afresh=False)
    assert all(b"newcomer" in contents(tmp_path)[name] for name in (f"{TABLE}.tex", "index.html"))
    assert untouched.stat().st_mtime_ns == stamp


def test_report_reads_several_folders_and_narrows(tmp_path, capsys):
    stored(tmp_path / "x", [record("a", seed=0), record("a", seed=1)])
    stored(tmp_path / "y", [record("b", accuracy=0.75)])
    command = ["report", str(tmp_path / "x"), str(tmp_path / "y"), "--out", str(tmp_path)]

    def means(*options):
        assert main([*command, *options]) == 0
        return (
            pd.read_csv(tmp_path / "tables" / f"{TABLE}.csv", index_col=0)
            .accuracy.dropna()
            .to_dict()
        )

    assert (means("--seeds", "0"), means()) == ({"b": 0.75, "a": 0.5}, {"a": 0.5})
    assert not list(tmp_path.glob("tables/*-ranks.*"))
    assert main([*command, "--datasets", "Adiak"]) == 2
    assert "did you mean 'Adiac'" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_a_real_tex_compiles_the_report_and_each_table_with_booktabs_alone(out, tmp_path):
    folder = shutil.copytree(out / "tables", tmp_path / "tables")
    inputs = rf"\input{{{TABLE}}}\input{{{TABLE}-appendix}}"
    bare = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}"
    (folder / "bare.tex").write_text(bare + r"\end{document}")
    latex = "pdflatex -halt-on-error -interaction=nonstopmode"
    for command in (f"{latex} bare", f"{latex} report", "bibtex report", *[f"{latex} report"] * 2):
        result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout[-2000:]
    assert not any(fault in result.stdout for fault in ("undefined", "too large", "multiply"))


@pytest.mark.slow
def test_the_page_sorts_filters_and_opens_a_cell_in_a_real_browser(out):
    from playwright.sync_api import expect

    address, events = (out / "tables" / "index.html").as_uri(), []
    with browser_page(address) as page:
        for kind in ("pageerror", "dialog", "requestfailed", "console"):
            page.on(kind, lambda event: events.append(event))
        page.goto(address)
        expect(page.locator("section")).to_have_count(3)
        page.select_option("[name=task]", "forecasting")
        expect(page.locator("section h2")).to_contain_text(["ett, ltsf"])
        page.get_by_text("Clear").click()
        expect(page.locator("section")).to_have_count(3)
        page.select_option("[name=table]", TABLE)
        names = page.locator("section tbody th")
        expect(names).to_have_text(list(FAMILIES))
        page.get_by_role("button", name="Accuracy").click()
        expect(names).to_have_text(list(FAMILIES)[::-1])
        page.select_option("[name=family]", "Non-contrastive")
        expect(names).to_have_text(["byol"])
        page.select_option("[name=dataset]", "Adiac")
        page.reload()
        expect(page.locator("section thead")).to_contain_text("Accuracy on Adiac")
        page.locator("section td button").click()
        own = [r for r in many() if (r["method"], r["dataset"]) == ("byol", "Adiac")]
        expect(page.locator("dialog tbody tr")).to_contain_text(
            [f"{r['metrics']['accuracy']:.4f}" for r in own]
        )
        expect(page.locator("dialog polyline[stroke^='#']")).to_have_count(2)
        expect(page.locator("dialog pre")).to_have_text(
            "python run_all.py --datasets Adiac --methods byol --protocols linear "
            "--budget 200steps --seeds 0,1"
        )
        assert (page.locator("img").count(), events) == (0, [])
