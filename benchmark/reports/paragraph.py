"""The paragraph that states a comparison's protocol, and the BibTeX that it cites."""

import functools
import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...datasets.catalogue import archive_of
from ..budget import Budget
from ..protocols import all_protocols
from . import latex, notes
from .comparison import Comparison, counted

Part = tuple[str, list[str]]
"""Some text, and the keys that are cited after it."""


@functools.cache
def _entries() -> dict[str, str]:
    text = Path(__file__).with_name("references.bib").read_text("utf-8")
    return {key: entry for entry, key in re.findall(r"(@\w+\{(.+?),\n.*?\n\}\n)", text, re.DOTALL)}


def _known(*keys: str) -> list[str]:
    return [key for key in dict.fromkeys(keys) if key in _entries()]


def _training(comparison: Comparison) -> str:
    first, budget = comparison.first, Budget.parse(comparison.first["budget"])
    if budget.unit == "paper":
        return "Each method is pretrained with its published encoder, batch and schedule."
    amount = {
        "steps": f"{budget.amount:.0f} steps",
        "flops": f"{budget.amount:g} nominal FLOPs",
        "s": f"{budget.amount:g} seconds on {first['timed_on']}",
    }[budget.unit]
    trained = [r["config"] for r in comparison.done if r["spent"]["steps"] and not r["note"]]
    text = (
        f"Each method is pretrained without test data for {amount} in "
        f"{first['precision']}, with the {first['backbone']} backbone, AdamW and weight averaging"
    )
    if trained:
        batch, window = (max(config[name] for config in trained) for name in ("batch", "window"))
        text += f", on batches of up to {batch} windows of up to {window} steps"
    return (
        f"{text}. Under one seed, methods start from the same weights and meet the same "
        "series in the same order, apart from the exceptions that the table notes."
    )


def parts(comparison: Comparison) -> Iterator[Part]:
    first, last = comparison.first, len(comparison.order) - 1
    yield "We compare", []
    for place, method in enumerate(comparison.order):
        lead = " " if not place else " and " if place == last else ", "
        built_in = not comparison.by_method[method][0]["plugin"]
        yield lead + method, _known(method.partition(":")[0]) * built_in
    archives = (archive_of(name).replace("kdd135", "ucr-anomaly") for name in comparison.datasets)
    covered = counted(len(comparison.ranked_rows), comparison.units)
    yield f" on {covered} of the {first['suite']} suite", _known(*archives)
    sentences = [
        f", using twinbench with {comparison.seeds}.",
        _training(comparison),
        *notes.given(first),
        f"The encoder is then evaluated by version {first['protocol_version']} of the "
        f"{first['protocol']} protocol.",
    ]
    protocol = all_protocols().get(first["protocol"])
    if protocol and protocol.version == first["protocol_version"]:
        sentences += (inspect.getdoc(protocol.evaluate) or "").split()
    sentences.append(f"Methods rank by {comparison.headline.title}")
    yield " ".join(sentences), _known(comparison.metrics[0].replace("_", "-"))
    yield ", averaged over seeds first", []
    yield ". " + comparison.tests.summary, []


def plain(comparison: Comparison) -> str:
    return "".join(text for text, _ in parts(comparison))


def with_citations(comparison: Comparison) -> str:
    pieces = (
        " " * text.startswith(" ")
        + latex.escaped(text)
        + rf"~\cite{{{','.join(keys)}}}" * bool(keys)
        for text, keys in parts(comparison)
    )
    return "".join(pieces) + "\n"


def cited(comparison: Comparison) -> list[str]:
    return [key for _, keys in parts(comparison) for key in keys]


def bibliography(keys: Iterable[str]) -> str:
    return "\n".join(_entries()[key] for key in sorted(set(keys)))
