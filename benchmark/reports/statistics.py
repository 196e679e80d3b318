"""Tests over data sets. They take merits: (data set, method), more being better, -inf a failure."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

ALPHA = 0.05
# With fewer, a two-sided signed-rank test cannot reach ALPHA even on a clean sweep.
LEAST_FOR_TESTS = 6
LEAST_FOR_INTERVAL = 3
_RESAMPLES = 10_000


def with_ties(merits: pd.DataFrame) -> pd.DataFrame:
    """Scores of one data set that agree to float32's precision become equal.

    One model, reached along two paths of arithmetic, must not beat itself.
    """
    values = merits.to_numpy()
    if not values.size:
        return merits
    first_alike = np.isclose(values[:, :, None], values[:, None], rtol=1e-7, atol=0).argmax(2)
    return pd.DataFrame(np.take_along_axis(values, first_alike, 1), merits.index, merits.columns)


def differences(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Rounded, so that equal gaps tie. Two failures tie, and one is the largest difference."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(first.to_numpy() - second.to_numpy(), posinf=1e30, neginf=-1e30).round(
            10
        )


def wins_ties_losses(gaps: np.ndarray) -> tuple[int, int, int]:
    return int((gaps > 0).sum()), int((gaps == 0).sum()), int((gaps < 0).sum())


def bootstrap_interval(gaps: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval of the mean."""
    if len(gaps) < LEAST_FOR_INTERVAL:
        return np.nan, np.nan
    draws = np.random.default_rng(0).integers(len(gaps), size=(_RESAMPLES, len(gaps)))
    low, high = np.quantile(gaps[draws].mean(1), [0.025, 0.975])
    return low, high


def holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def wilcoxon(gaps: np.ndarray) -> float:
    """Two-sided, with zero differences dropped, by scipy's default for this many data sets."""
    from scipy import stats

    if not gaps.any():
        return 1.0
    if len(gaps) > 13:
        return float(stats.wilcoxon(gaps).pvalue)
    # Here scipy tries every pattern of signs, and on ties takes a second for each pair.
    gaps = gaps[gaps != 0]
    ranks = stats.rankdata(np.abs(gaps))
    sums = (np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1) @ ranks
    centre = ranks.sum() / 2
    return float((np.abs(sums - centre) >= abs(ranks[gaps > 0].sum() - centre)).mean())


def friedman(ranks: pd.DataFrame) -> float:
    from scipy import stats

    all_tied = (ranks.nunique(axis=1) == 1).all()
    return 1.0 if all_tied else float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue)


@dataclass(frozen=True)
class Tests:
    pairs: pd.DataFrame
    """Wins, ties, losses and p-values of each pair. A p-value is NaN if it was not tested."""
    summary: str
    tested: bool

    def p_holm(self, first: str, second: str) -> float:
        either = self.pairs[self.pairs[["method", "rival"]].isin([first, second]).all(axis=1)]
        return either["p_holm"].max()

    def cliques(self, by_rank: list[str]) -> list[tuple[int, int]]:
        """The first and last place of each longest run in which no two methods differ."""
        differing = self.pairs[self.pairs["p_holm"] < ALPHA]
        apart = set(map(frozenset, zip(differing["method"], differing["rival"])))
        runs: list[tuple[int, int]] = []
        for first in range(len(by_rank) * self.tested):
            last = first
            while last + 1 < len(by_rank) and not any(
                {one, by_rank[last + 1]} in apart for one in by_rank[first : last + 1]
            ):
                last += 1
            if last > first and (not runs or last > runs[-1][1]):
                runs.append((first, last))
        return runs


def run_tests(merits: pd.DataFrame, ranks: pd.DataFrame, units: str) -> Tests:
    """Friedman's test, and only if it finds a difference, Wilcoxon's on each pair."""
    count, names = len(merits), list(combinations(merits.columns, 2))
    gaps = [differences(merits[first], merits[second]) for first, second in names]
    pairs = pd.DataFrame(
        [(*pair, *wins_ties_losses(gap), np.nan, np.nan) for pair, gap in zip(names, gaps)],
        columns=["method", "rival", "wins", "ties", "losses", "p", "p_holm"],
    )
    if not names:
        return Tests(pairs, "No significance test: it needs two ranked methods.", False)
    if count < LEAST_FOR_TESTS:
        too_few = (
            f"Too few {units} for a significance test: {count}, and it needs {LEAST_FOR_TESTS}."
        )
        return Tests(pairs, too_few, False)
    # The best that any pair could do is a clean sweep with the ties that it has.
    powerless = all(wilcoxon(np.abs(gap)) * len(names) >= ALPHA for gap in gaps)
    summary = []
    overall = friedman(ranks) if len(names) > 1 else 0
    if len(names) > 1:
        summary.append(f"Friedman test over {count} {units}: p = {overall:.2g}.")
    if overall < ALPHA:
        pairs["p"] = list(map(wilcoxon, gaps))
        pairs["p_holm"] = holm(pairs["p"].to_numpy())
        summary.append(
            f"Two-sided Wilcoxon tests with Holm's correction: {(pairs['p_holm'] < ALPHA).sum()} "
            f"of {len(names)} pairs differ at {ALPHA}."
        )
    else:
        summary.append("No difference is shown, so pairs are not tested.")
    if powerless:
        summary.append(f"Too few {units} for these pairs: even a clean sweep would not show.")
    return Tests(pairs, " ".join(summary), not powerless)
