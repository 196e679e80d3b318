import io

import pandas as pd
import pytest
from building import record

from twinbench.benchmark import reports
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.reports.leaderboard import comparisons, leaderboard
from twinbench.benchmark.store import Store

TWO_BY_TWO = {
    "a": {"Adiac": (0.9, 0.7), "Beef": (0.5, 0.5)},
    "b": {"Adiac": (0.6, 0.6), "Beef": (0.4, 0.6)},
}


def complete():
    return [
        record(method, dataset, seed, accuracy)
        for method, sets in TWO_BY_TWO.items()
        for dataset, by_seed in sets.items()
        for seed, accuracy in enumerate(by_seed)
    ]


def stored(folder, records):
    store = Store(folder)
    for one in records:
        store.write(one)
    return store


def test_mean_spread_rank_and_coverage():
    ranking, detail = leaderboard(complete())
    assert [row[:3] for row in ranking.rows] == [
        ["a", "0.650 ± 0.071", "1.25"],
        ["b", "0.550 ± 0.071", "1.75"],
    ]
    assert "2 of 128" in ranking.title
    assert "2 of 128" in detail.title
    assert detail.rows[0] == ["Adiac", "0.800 ± 0.141", "0.600 ± 0.000"]


def test_a_method_with_missing_cells_is_not_ranked_on_the_easy_ones():
    partial = [record("c", "Adiac", 0, 1.0), record("c", "Beef", 0, status="failed")]
    rows = leaderboard(complete() + partial)[0].rows
    assert rows[:2] == leaderboard(complete())[0].rows
    assert (rows[2][1], rows[2][-1]) == ("-", "unranked: has 1 of 4 cells; FAILED in 1 of 2")


@pytest.mark.parametrize(("budget", "mean"), [("200steps", "0.500"), ("paper", "0.700")])
def test_tuning_sets_are_shown_and_left_out_of_controlled_rankings(budget, mean):
    sets = {"Adiac": 0.5, "UMD": 0.8, "FiftyWords": 0.8}
    ranking, detail = leaderboard(
        [record("a", d, 0, value, budget=budget) for d, value in sets.items()]
    )
    assert ranking.rows[0][1] == mean
    assert [row[0] for row in detail.rows] == ["Adiac", "FiftyWords (dev)", "UMD (dev)"]


def test_other_set_ups_never_share_a_ranking():
    changes = [
        {},
        {"budget": "paper"},
        {"backbone": "fcn"},
        {"precision": "bf16"},
        {"timed_on": "H100"},
    ]
    assert len(comparisons([record(**change) for change in changes])) == 5


def test_collapse_and_needs_are_flagged():
    ranking, detail = leaderboard(
        [record(collapsed=True, note="causal encoder"), record(seed=1, note="causal encoder")]
    )
    assert ranking.rows[0][-1] == "causal encoder; COLLAPSED in 1 of 2"
    assert "collapsed" in detail.rows[0][1]


def test_versions_never_mix_and_the_one_last_asked_for_counts(tmp_path):
    old = [record("a", "Adiac"), record("a", "Beef"), record("b", "Adiac"), record("b", "Beef")]
    edited = record("a", "Adiac", code={"method": "new", "training": "t", "evaluation": "e"})
    other_data = record("b", "Beef", data_hash="new")
    store = stored(tmp_path, [*old, edited, other_data])

    def current():
        return {one["key"] for one in reports.current(store.records(), store.requests())}

    assert current() == {edited["key"], other_data["key"], old[2]["key"]}
    store.note_request("again", "ucr", [one["key"] for one in old])
    assert current() == {one["key"] for one in old}


def test_a_record_counts_in_every_suite_that_asked_for_it(tmp_path):
    store = stored(tmp_path, [record()])
    store.note_request("mini", "ucr-mini", [record()["key"]])
    assert {one["suite"] for one in reports.current(store.records(), store.requests())} == {
        "ucr",
        "ucr-mini",
    }


def test_names_stay_text(tmp_path):
    name = "=1+1|<b>../../x"
    reports.publish(stored(tmp_path / "out", [record(name, name, suite="custom")]))
    (page,) = tmp_path.glob("out/tables/*.md")
    assert r"| =1+1\|\<b\>../../x | 0.500 |" in page.read_text()
    assert set(pd.read_csv(io.StringIO((tmp_path / "out/scores.csv").read_text())).method) == {
        f"'{name}"
    }
    assert len(list(tmp_path.glob("out/runs/*.json"))) == 1


def test_a_cut_record_is_not_done_and_a_newer_format_is_refused(tmp_path):
    store = stored(tmp_path, [record()])
    path = store.record_path(record())
    text = path.read_text()
    path.write_text(text[:50])
    assert store.waiting([record()]) == [record()]
    path.write_text(text.replace('"format": 1', '"format": 99'))
    with pytest.raises(UsageError, match="newer twinbench"):
        store.records()
