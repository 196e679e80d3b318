from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from building import record
from scipy import stats
from statsmodels.stats.multitest import multipletests

from twinbench.benchmark.reports import statistics
from twinbench.benchmark.reports.comparison import Comparison


def compared(scores):
    """From (data set, method, seed)."""
    return Comparison(
        [
            record(f"m{m}", f"d{d:03}", s, v, suite="custom")
            for (d, m, s), v in np.ndenumerate(scores)
        ]
    )


@pytest.mark.parametrize("sets", [10, 20, 70])
def test_friedman_wilcoxon_and_holm_with_seeds_averaged_first(sets):
    random = np.random.default_rng(sets)
    scores = (random.normal(0.7, 0.03, (sets, 4, 2)) + np.c_[[0.06, 0.04, 0.03, 0]]).round(2)
    means, tests = scores.mean(2).round(10), compared(scores).tests
    assert f"p = {stats.friedmanchisquare(*means.T).pvalue:.2g}." in tests.summary
    pairs = list(combinations(range(4), 2))
    raw = [stats.wilcoxon((means[:, a] - means[:, b]).round(10)).pvalue for a, b in pairs]
    found = [tests.p_holm(f"m{a}", f"m{b}") for a, b in pairs]
    assert found == pytest.approx(multipletests(raw, method="holm")[1])


@pytest.mark.parametrize("seed", range(12))
def test_wilcoxon_on_few_data_sets_with_ties_and_zeros(seed):
    gaps = np.random.default_rng(seed).integers(-2, 5, 6 + seed % 4).astype(float)
    assert statistics.wilcoxon(gaps) == pytest.approx(stats.wilcoxon(gaps).pvalue)


def test_too_few_data_sets_are_said_to_be():
    sweep = np.linspace(0.5, 0.9, 8)[:, None, None] * np.array([[1], [0.9], [0.8], [0.7], [0.6]])
    few, some = compared(sweep[:5]).tests, compared(sweep).tests
    assert "Too few data sets for a significance test: 5" in few.summary
    assert few.pairs["p"].isna().all()
    assert "even a clean sweep would not show" in some.summary
    assert few.cliques(["m0", "m1"]) == some.cliques(["m0", "m1"]) == []


def test_ties_that_leave_a_clean_sweep_without_power_are_said_to():
    sweep = np.array([*range(1, 14), 13])[:, None, None] * np.arange(18)[:, None] / 1000
    assert "153 of 153 pairs differ" in compared(sweep[:13]).tests.summary
    assert "even a clean sweep" in compared(sweep).tests.summary


def test_pairs_are_not_tested_unless_friedman_finds_a_difference():
    tests = compared(np.tile([[1, 2, 3], [3, 2, 1]], (6, 1))[..., None] / 4).tests
    assert tests.pairs["p"].isna().all()
    assert tests.cliques(["m0", "m1", "m2"]) == [(0, 2)]


def test_a_bar_joins_only_methods_of_which_no_two_differ():
    pairs = pd.DataFrame(combinations("abcd", 2), columns=["method", "rival"])
    pairs["p_holm"] = [0.5, 0.01, 0.5, 0.5, 0.01, 0.5]
    assert statistics.Tests(pairs, "", True).cliques(list("abcd")) == [(0, 1), (1, 2), (2, 3)]


def test_the_bootstrap_interval_is_scipys():
    gaps = np.random.default_rng(0).normal(0.02, 0.03, 40)
    expected = stats.bootstrap([gaps], np.mean, method="percentile", rng=1).confidence_interval
    assert statistics.bootstrap_interval(gaps) == pytest.approx(expected, abs=5e-4)
