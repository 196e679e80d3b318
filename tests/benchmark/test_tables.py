"""What a table ranks, averages and keeps apart."""

import numpy as np
import pytest
from building import record, stored

from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.reports.comparison import Comparison
from twinbench.benchmark.reports.standings import details, standings
from twinbench.benchmark.reports.tables import appendix, leaderboard
from twinbench.benchmark.reports.versions import by_table, current

TWO_BY_TWO = {
    "a": {"Adiac": (0.9, 0.7), "Beef": (0.5, 0.5)},
    "untrained": {"Adiac": (0.6, 0.6), "Beef": (0.4, 0.6)},
}


def complete():
    return [
        record(
            method, dataset, seed, accuracy, family="contrastive" if method == "a" else "control"
        )
        for method, sets in TWO_BY_TWO.items()
        for dataset, by_seed in sets.items()
        for seed, accuracy in enumerate(by_seed)
    ]


def tables(records):
    comparison = Comparison(records)
    return leaderboard(comparison, standings(comparison)), appendix(comparison, details(comparison))


def texts(table):
    return {r.name: dict(zip(table.header[1:], (e.text for e in r.entries))) for r in table.rows}


def test_a_leaderboard_by_hand():
    board, detail = tables(complete())
    assert texts(board)["a"] == {
        **{"Accuracy": "0.650 ± 0.071", "Rank": "1.25", "W/T/L": "1/1/0", "Gain": "+0.100"},
        **{"Balanced": "0.650", "Macro F1": "0.650", "TFLOP": "2.0", "Seconds": "4.0"},
        "Train/s": "1,500",
    }
    assert [(r.group, r.entries[0].best) for r in board.rows] == [
        ("Contrastive", True),
        ("Controls", False),
    ]
    assert all("2 of 128" in table.title for table in (board, detail))
    assert "Means cover 2 data sets and seeds 0, 1" in board.notes[0]
    assert texts(detail)["Adiac"] == {"a": "0.800 ± 0.141", "untrained": "0.600 ± 0.000"}
    assert [[entry.best for entry in row.entries] for row in detail.rows] == [
        [True, False],
        [True, True],
    ]


def test_the_lower_mse_ranks_first():
    records = [
        record(name, "ETTh1", task="forecasting", suite="ett", protocol="ltsf", metrics=errors)
        for name, mse in (("a", 0.9), ("b", 0.2), ("untrained", 0.5))
        for errors in [{"mse": mse, "mae": mse, "mse/96": mse}]
    ]
    board, detail = tables(records)
    assert [(row.name, row.entries[0].best) for row in board.rows[:3]] == [
        ("b", True),
        ("untrained", False),
        ("a", False),
    ]
    assert [texts(board)["b"][name] for name in ("Rank", "W/T/L", "Gain")] == [
        "1.00",
        "1/0/0",
        "+0.300",
    ]
    assert [row.entries[0].best for row in detail.rows] == [True, True]


@pytest.mark.parametrize("absent", [("Beef", 0), ("Beef", 1)])
@pytest.mark.parametrize("family", ["contrastive", "control"])
def test_a_method_with_a_missing_cell_gets_no_mean_and_shrinks_no_other(absent, family):
    cells = {(dataset, seed) for dataset in ("Adiac", "Beef") for seed in (0, 1)} - {absent}
    partial = [record("c", dataset, seed, 1.0, family=family) for dataset, seed in cells]
    for others in (complete(), complete()[4:]):
        board, detail = tables(others + partial)
        assert set(texts(board)["c"].values()) == {"-"}
        assert {name: row for name, row in texts(board).items() if name != "c"} == texts(
            tables(others)[0]
        )
        assert "unranked: has 3 of 4 cells" in board.footnotes
        assert texts(detail)["Beef"]["c"] == "1.000 (1 of 2 seeds)"


def test_scores_that_differ_by_rounding_alone_tie():
    scores = {"a": 0.3390428282388901, "untrained": 0.3390428280998824, "b": 0.339042}
    board, _ = tables([record(name, accuracy=score) for name, score in scores.items()])
    assert [texts(board)[name]["Rank"] for name in scores] == ["1.50", "1.50", "3.00"]
    assert texts(board)["a"]["W/T/L"] == "0/1/0"


def test_a_failed_cell_ranks_last():
    own = [record("c", dataset, seed, 1.0) for dataset in ("Adiac", "Beef") for seed in (0, 1)]
    own[-1]["status"] = "failed"
    board, detail = tables(complete() + own)
    assert [texts(board)["c"][name] for name in ("Accuracy", "Rank", "W/T/L")] == [
        "-",
        "2.00",
        "1/0/1",
    ]
    assert (texts(board)["a"]["Accuracy"], texts(detail)["Beef"]["c"]) == (
        "0.650 ± 0.071",
        "failed",
    )


def test_a_failure_shows_at_every_horizon_and_tiny_errors_keep_their_digits():
    common = {"task": "forecasting", "suite": "ett", "protocol": "ridge-uni"}
    common["metrics"] = {"mse": 0.00432, "mae": 0.05, "mse/24": 0.00432}
    detail = tables(
        [record("a", "ETTh1", **common), record("b", "ETTh1", status="failed", **common)]
    )[1]
    assert list(texts(detail).values()) == [{"a": "0.00432", "b": "failed"}] * 2


def test_uneven_seeds_and_mixed_devices_are_stated():
    cells = ("Adiac", 0), ("Adiac", 1), ("Beef", 0)
    board = tables(
        [record(m, *cell, hardware={"device": m.upper()}) for m in "ab" for cell in cells]
    )[0]
    assert "1 or more of seeds 0, 1 on each" in board.notes[0]
    assert [row.remarks for row in board.rows] == [("ran on A",), ("ran on B",)]


def test_old_source_never_ranks_beside_new_under_other_settings(tmp_path):
    old, new = ({"method": version, "training": "t", "evaluation": "e"} for version in "01")
    store = stored(tmp_path, [record("a:lr=0.1", code=old), record("a", code=new)])
    assert [one["method"] for one in current(store)] == ["a"]


def test_a_failed_encoder_ranks_last_on_each_of_its_series():
    metrics = dict.fromkeys(["vus_pr", "average_precision", "f1"], 0.1)
    common = {
        "task": "anomaly",
        "suite": "nab",
        "protocol": "nearest",
        "series": {"x": metrics, "y": metrics},
    }
    common["metrics"] = metrics | {"delay_adjusted_f1": 0.3}
    board, detail = tables(
        [record("a", "NAB", **common), record("b", "NAB", status="failed", **common)]
    )
    assert [texts(board)[name]["Rank"] for name in "ab"] == ["1.00", "2.00"]
    assert texts(detail) == {name: {"a": "0.100", "b": "failed"} for name in "xy"}
    assert board.title.endswith(", 2 series")


def test_a_collapsed_cell_keeps_its_score_and_exceptions_get_footnotes():
    own = {"note": "causal encoder"}
    board, detail = tables([record(collapsed=True, **own), record(seed=1, **own)])
    assert list(board.footnotes) == ["causal encoder", "collapsed in 1 of 2 cells"]
    assert texts(board)["a"]["Accuracy"] == texts(detail)["Adiac"]["a"] == "0.500 ± 0.000†"


@pytest.mark.parametrize(("budget", "mean"), [("200steps", "0.500"), ("paper", "0.700")])
def test_tuning_sets_are_shown_and_left_out_of_controlled_rankings(budget, mean):
    sets = {"Adiac": 0.5, "UMD": 0.8, "FiftyWords": 0.8}
    board, detail = tables([record("a", d, 0, value, budget=budget) for d, value in sets.items()])
    assert texts(board)["a"]["Accuracy"] == mean
    assert list(texts(detail)) == ["Adiac", "FiftyWords (dev)", "UMD (dev)"]


def test_published_figures_have_their_own_column_and_never_rank():
    records = [
        record(m, d, 0, v) for m, v in (("ts2vec", 0.1), ("a", 0.2)) for d in ("GunPoint", "ECG200")
    ]
    board, detail = tables(records)
    assert [texts(board)["ts2vec"][name] for name in ("Rank", "Published")] == ["2.00", "0.950"]
    assert texts(detail)["GunPoint"] == {
        "a": "0.200",
        "ts2vec": "0.100",
        "ts2vec (published)": "0.980",
    }
    assert [entry.best for entry in detail.rows[0].entries] == [True, False, False]
    records[0]["data_caveat"] = "another shape"
    assert "Published" not in tables(records)[0].header


def test_the_order_of_records_changes_no_table():
    shuffled = list(np.random.default_rng(0).permutation(complete()))
    assert repr(tables(shuffled)) == repr(tables(complete()))


@pytest.mark.parametrize(
    "change",
    [
        {"budget": "paper"},
        {"backbone": "fcn"},
        {"precision": "bf16"},
        {"protocol_version": 2},
        {"data_hash": "other"},
        {"timed_on": "H100"},
        {"timed_workers": 2},
    ],
)
def test_other_set_ups_never_share_a_table(change, tmp_path):
    timed = {"budget": "60s", "timed_on": "CPU", "timed_workers": 1}
    store = stored(
        tmp_path, [record("a", **timed), record("b", **timed), record("c", **timed | change)]
    )
    groups = by_table(current(store)).values()
    assert sorted("".join(sorted(r["method"] for r in group)) for group in groups) == ["ab", "c"]
    assert len({Comparison(group).title for group in groups}) == 2


def test_versions_of_a_method_never_mix_and_the_one_last_asked_for_counts(tmp_path):
    old = [record("a", "Adiac"), record("a", "Beef"), record("b", "Adiac"), record("b", "Beef")]
    edited = record("a", "Adiac", code={"method": "new", "training": "t", "evaluation": "e"})
    store = stored(tmp_path, [*old, edited])
    assert {one["key"] for one in current(store)} == {one["key"] for one in (edited, *old[2:])}
    store.note_request("again", "ucr", [one["key"] for one in old])
    assert {one["key"] for one in current(store)} == {one["key"] for one in old}


def test_a_record_counts_in_every_suite_that_asked_for_it(tmp_path):
    store = stored(tmp_path, [record()])
    store.note_request("mini", "ucr-mini", [record()["key"]])
    assert {one["suite"] for one in current(store)} == {"ucr", "ucr-mini"}


def test_a_cell_that_finished_in_any_folder_is_finished(tmp_path):
    stores = stored(tmp_path / "a", [record()]), stored(tmp_path / "b", [record(status="failed")])
    assert [one["status"] for order in (1, -1) for one in current(*stores[::order])] == ["done"] * 2


def test_a_cut_record_is_not_done_and_a_newer_format_is_refused(tmp_path):
    store = stored(tmp_path, [record()])
    path = store.record_path(record())
    text = path.read_text()
    path.write_text(text[:50])
    assert store.waiting([record()]) == [record()]
    path.write_text(text.replace('"format": 1', '"format": 99'))
    with pytest.raises(UsageError, match="newer twinbench"):
        store.records()
