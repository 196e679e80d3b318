"""The accuracy gate: a few quick cells, judged against their spread over other seeds."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .cell import Cell
from .errors import UsageError
from .metrics import HIGHER, METRICS, SHOWN
from .plan import make_plan
from .registry import Choice
from .request import Request
from .store import Record, write_atomically

BUILT_IN = Path(__file__).with_name("baseline")
# Apart from the seeds that the gate runs, so that passing says something.
BASELINE_SEEDS = list(range(100, 110))
# A deviation from ten seeds is itself uncertain. By Student's t, noise passes seven of them once
# in 11,000 signals, which is about one gate in a hundred on a new machine.
DEVIATIONS = 7
# The least tolerance, as a share of the mean, for cells that no seed changes.
LEAST_SHARE = 0.01
_LONG_SERIES = {"forecasting": "KDD135-forecast", "anomaly": "KDD135-anomaly"}
_ON_LONG_SERIES = ["ts2vec", "untrained", "raw", "repeat-last", "seasonal-naive", "random-score"]


def cells(choices: list[Choice], seeds: list[int]) -> list[Cell]:
    """These methods on every task that they take, or else the built-in ones."""
    requests = []
    for task, dataset in {**_LONG_SERIES, "classification": "ItalyPowerDemand"}.items():
        long = task in _LONG_SERIES
        entering = choices or map(Choice, _ON_LONG_SERIES * long)
        methods = [choice.text for choice in entering if task in choice.load()[0].tasks]
        if methods or not choices:
            budget = "12steps" if long else "80steps"
            requests.append(Request(None, [dataset], methods, seeds=seeds, budget=budget))
    return [cell for request in requests for cell in make_plan(request).cells]


class Signal(NamedTuple):
    name: str
    direction: int
    """Which way is better. 0 for a trace of training, in which any change is a fault."""


def _cell(record: Record) -> str:
    return f"{record['method']} on {record['dataset']}"


def _signals(records: list[Record]) -> dict[Signal, list[float]]:
    """An untrained encoder often scores as well as a trained one, so training is watched too."""
    found: dict[Signal, dict[int, float]] = defaultdict(dict)
    for record in records:
        if record["status"] != "done":
            continue
        metric, cell, seed = SHOWN[record["task"]][0], _cell(record), record["seed"]
        score = Signal(f"{cell}: {record['protocol']} {metric}", METRICS[metric].direction)
        found[score][seed] = record["metrics"][metric]
        if losses := record["loss_curve"]:
            trained = f"{cell}: {record['view']}"
            found[Signal(f"{trained} final loss", 0)][seed] = np.mean(losses[len(losses) // 2 :])
            found[Signal(f"{trained} weight change", 0)][seed] = record["weight_change"]
    return {signal: list(found[signal].values()) for signal in sorted(found)}


def faults(records: list[Record]) -> list[str]:
    found = (
        f"{_cell(r)}, seed {r['seed']}: {r.get('error') or 'collapsed'}"
        for r in records
        if r["status"] != "done" or r["collapsed"]
    )
    return sorted(set(found))


class Line(NamedTuple):
    signal: str
    baseline: float
    now: float
    tolerance: float
    verdict: str

    @property
    def passed(self) -> bool:
        return self.verdict in ("ok", "better")


@dataclass(frozen=True)
class Baseline:
    methods: list[str]
    """As typed after --methods, with paths from the baseline's folder. Empty for the built-in."""
    signals: dict[str, list[float]]
    """Each signal's mean and deviation over BASELINE_SEEDS."""
    made_on: str

    @staticmethod
    def of(records: list[Record], choices: list[Choice], folder: Path) -> Baseline:
        methods = [
            replace(choice, path=choice.path and Path(os.path.relpath(choice.path, folder))).text
            for choice in choices
        ]
        signals = {
            signal.name: [
                float(f"{figure:.5g}") for figure in (np.mean(v), np.std(v, ddof=1).round(9))
            ]
            for signal, v in _signals(records).items()
        }
        made_on = f"{records[0]['hardware']['device']}, torch {records[0]['packages']['torch']}"
        return Baseline(methods, signals, made_on)

    @staticmethod
    def read(folder: Path) -> Baseline:
        path = folder / "gate.json"
        try:
            return Baseline(**json.loads(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError) as error:
            raise UsageError(
                f"{path} is no baseline ({error}); make one with "
                f"`gate --baseline {folder} --update --methods mine.py`"
            ) from error

    def write(self, folder: Path) -> None:
        # One signal to a line, so that an update is easy to review.
        text = json.dumps(asdict(self), indent=1).replace("\n   ", " ").replace("\n  ]", " ]")
        write_atomically(folder / "gate.json", f"{text}\n".encode())

    def texts(self, folder: Path) -> list[str]:
        """Its methods, for any working folder."""
        return [str(folder / text) if ".py" in text else text for text in self.methods]

    def judge(self, records: list[Record]) -> Iterator[Line]:
        """Each signal at its worst seed."""
        measured = _signals(records)
        for (name, direction), values in measured.items():
            if name not in self.signals:
                yield Line(name, np.nan, values[0], np.nan, "NO BASELINE")
                continue
            mean, deviation = self.signals[name]
            tolerance = max(DEVIATIONS * deviation, LEAST_SHARE * abs(mean))
            if direction == HIGHER and mean > 0:
                # On a log scale, or a noisy score could fall to zero and still pass.
                tolerance = mean * (1 - np.exp(-tolerance / mean))
            gains = [direction * (v - mean) if direction else -abs(v - mean) for v in values]
            gain, worst = min(zip(gains, values))
            fault = "WORSE" if direction else "CHANGED"
            verdict = fault if gain < -tolerance else "better" if gain > tolerance else "ok"
            yield Line(name, mean, worst, tolerance, verdict)
        for name in sorted(self.signals.keys() - {signal.name for signal in measured}):
            yield Line(name, self.signals[name][0], np.nan, np.nan, "NOT MEASURED")
