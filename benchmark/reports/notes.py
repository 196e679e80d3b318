"""What is said under a table, so that no figure in it can be misread."""

from collections.abc import Iterator

import pandas as pd

from ...datasets import SUITES
from ..metrics import HIGHER
from ..store import Record
from .comparison import BASELINE, Comparison, counted
from .published import SOURCES

COLLAPSED = "†"


def sources(comparison: Comparison, methods: list[str]) -> Iterator[str]:
    figures = comparison.published[comparison.published["method"].isin(methods)]
    for source, own in figures.groupby("source"):
        yield (
            f"Published figures of {', '.join(sorted(set(own['method'])))} are quoted and never "
            f"rank. Source: {SOURCES[str(source)]}."
        )


def given(record: Record) -> Iterator[str]:
    """What every method of a table has or lacks beyond each set's training split."""
    if (fraction := record.get("label_fraction")) is not None:
        share = (
            f"{100 * fraction:g}% of each class's labels, and at least one"
            if fraction
            else "one label for each class"
        )
        yield f"Probes and supervised training get {share}, drawn by the seed."
    if origin := record.get("pretrain_on"):
        yield (
            f"Encoders are pretrained on the training split of {origin} alone, and read each "
            "channel apart; methods with no network are fitted on each set itself, and supervised "
            f"training has all the labels of {origin}."
        )
    if pool := record.get("unlabelled"):
        yield f"The unlabelled series of {pool} join pretraining."


def scope(comparison: Comparison) -> Iterator[str]:
    """What the means cover, and what to beware of."""
    headline, done = comparison.headline, comparison.done
    yield (
        f"Means cover {counted(len(comparison.ranked_rows), comparison.units)} and "
        f"{comparison.seeds}; {headline.title} ranks, and "
        f"{'higher' if headline.direction == HIGHER else 'lower'} is better."
    )
    yield from given(comparison.first)
    if done:
        workers = " or ".join(map(str, sorted({r["shared_with"]["workers"] for r in done})))
        yield (
            "Compute is for one pretraining; rates are series or windows a second for each "
            f"worker, with {workers} running on {' and '.join(comparison.devices)}."
        )
    if any(record["collapsed"] for record in done):
        yield f"{COLLAPSED} includes a collapsed run."
    tuned_on = SUITES["ucr"].unranked.intersection(comparison.datasets)
    if tuned_on and comparison.first["budget"] != "paper":
        treatment = "Not ranked, as" if comparison.left_out else "Ranked, although"
        yield f"{treatment} they serve for tuning defaults: {', '.join(sorted(tuned_on))}."
    if done and (clean := done[0]["metrics"].get("series_without_anomaly")) is not None:
        yield (
            "Delay F1 is the TS2Vec paper's pooled, delay-adjusted F1. It never ranks, and alone "
            f"counts the series with no test anomaly: {clean} here."
        )
    if len(comparison.ranked) < len(comparison.by_method):
        yield (
            "To rank a method with missing cells, run them, or narrow the report command to "
            "fewer seeds, data sets or methods."
        )
    yield from sorted({f"{r['dataset']}: {r['data_caveat']}" for r in done if r["data_caveat"]})


def columns(comparison: Comparison, standings: pd.DataFrame) -> Iterator[str]:
    """What a full leaderboard's further columns mean."""
    present = standings.notna().any()
    if present["spread"]:
        yield "± is the deviation of the means of the seeds that cover everything."
    if present["wins"]:
        yield f"W/T/L counts wins, ties and losses against {comparison.reference}."
    if present["gain"]:
        interval = f", with its 95% bootstrap interval over {comparison.units}"
        yield f"Gain is the improvement on {BASELINE}{interval * bool(present['gain_low'])}."
    yield comparison.tests.summary
    yield from sources(comparison, list(standings["published"].dropna().index))
