"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from building import CHECKOUT, job

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def test_the_least_method_trains(tmp_path):
    (tmp_path / "mine.py").write_text(examples("docs/own-method.md")[0])
    assert job(str(tmp_path / "mine.py")).run()[1].steps == 2


def test_the_embedder_example_learns():
    exec(examples("docs/own-method.md")[1], names := {})
    assert (names["accuracy"] > 0.9, names["steps"].shape) == (True, (100, 320))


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
