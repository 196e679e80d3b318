"""Every data set and suite known by name: its shape, its credit and where it comes from."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import generated
from .tasks import Task

CITATIONS = {
    "ucr": "Dau et al., The UCR Time Series Archive, IEEE/CAA J. Automatica Sinica 6(6), 2019",
    "uea": "Bagnall et al., The UEA multivariate time series classification archive, "
    "arXiv:1811.00075, 2018",
    "ett": "Zhou et al., Informer, AAAI 2021",
    "yahoo": "Yahoo Webscope S5, A Labeled Anomaly Detection Dataset, version 1.0",
    "nab": "Lavin and Ahmad, The Numenta Anomaly Benchmark, ICMLA 2015",
    "ucr-anomaly": "Keogh et al., Multi-dataset Time-Series Anomaly Detection Competition, "
    "SIGKDD 2021",
}
CITATIONS["kdd135"] = CITATIONS["ucr-anomaly"]
CITATIONS["generated"] = "twinbench, which generates Frequencies"

_DIRECTIONS = {
    "ucr": "Get UCRArchive_2018.zip from https://www.cs.ucr.edu/~eamonn/time_series_data_2018/ "
    "and unpack it inside --data-dir.",
    "uea": "Get the multivariate archive (.ts or .arff) from https://timeseriesclassification.com "
    "and unpack it inside --data-dir.",
    "ett": "Get the ETT-small folder from https://github.com/zhouhaoyi/ETDataset and put it "
    "inside --data-dir.",
    "yahoo": "Yahoo S5 is licensed per user: request it at https://huggingface.co/datasets/"
    "YahooResearch/ydata-labeled-time-series-anomalies-v1_0. Unpack it into yahoo/ inside "
    "--data-dir.",
    "nab": "Clone https://github.com/numenta/NAB inside --data-dir.",
    "ucr-anomaly": "Get UCR_TimeSeriesAnomalyDatasets2021.zip from https://www.cs.ucr.edu/~eamonn/"
    "time_series_data_2018/ and unpack it inside --data-dir.",
    "kdd135": "It comes with aeon: reinstall that package.",
    "own": "Put <Name>_TRAIN and <Name>_TEST (.tsv, .ts, .arff, .csv or .txt) inside --data-dir.",
}

ETT_STEPS_PER_DAY = {"ETTh1": 24, "ETTh2": 24, "ETTm1": 96, "ETTm2": 96}
ETT_DAYS = 600
SERIES_COUNTS = {"Yahoo": 367, "NAB": 58, "UCR-Anomaly": 250, "KDD135-anomaly": 1}


class Size(NamedTuple):
    """The shape of a classification set. `length` is None where series differ in length."""

    train: int
    test: int
    channels: int
    length: int | None
    classes: int

    def __str__(self) -> str:
        channels = f"{self.channels} channels, " if self.channels > 1 else ""
        length = f"length {self.length}" if self.length else "unequal lengths"
        return f"{self.train} train, {self.test} test, {channels}{length}, {self.classes} classes"


@dataclass(frozen=True)
class Entry:
    name: str
    task: Task
    archive: str
    shape: str
    size: Size | None = None

    @property
    def citation(self) -> str:
        return CITATIONS[self.archive]


@dataclass(frozen=True)
class Suite:
    name: str
    datasets: tuple[str, ...]
    unranked: frozenset[str] = frozenset()
    """Sets that are run and shown, but left out of rankings because defaults were tuned on them."""


def packaged_rows(filename: str) -> list[dict[str, str]]:
    """The rows of a table that ships beside this module."""
    return list(csv.DictReader(Path(__file__).with_name(filename).read_text("utf-8").splitlines()))


def _classification_entry(row: dict[str, str]) -> Entry:
    length = int(row["length"]) if row["length"] else None
    size = Size(
        int(row["train"]), int(row["test"]), int(row["channels"]), length, int(row["classes"])
    )
    return Entry(row["name"], "classification", row["archive"], str(size), size)


CATALOGUE: dict[str, Entry] = {
    entry.name: entry
    for entry in (
        *map(_classification_entry, packaged_rows("shapes.csv")),
        *(
            Entry(name, "forecasting", "ett", f"{ETT_DAYS * steps} steps, 7 channels")
            for name, steps in ETT_STEPS_PER_DAY.items()
        ),
        *(
            Entry(name, "anomaly", name.lower(), f"{SERIES_COUNTS[name]} series")
            for name in ("Yahoo", "NAB", "UCR-Anomaly")
        ),
        Entry("KDD135-forecast", "forecasting", "kdd135", "4187 steps"),
        Entry("KDD135-anomaly", "anomaly", "kdd135", "1 series"),
        Entry(
            "Frequencies",
            "classification",
            "generated",
            str(Size(generated.TRAIN, generated.TEST, 1, generated.LENGTH, 2)),
        ),
    )
}


def archive_of(name: str) -> str:
    """The archive that holds a data set, or "own" for a name outside the catalogue."""
    return CATALOGUE[name].archive if name in CATALOGUE else "own"


def how_to_get(name: str) -> str:
    """Where to get a data set and where to put it, in the same words for a whole archive."""
    return _DIRECTIONS[archive_of(name)]


def _members(archive: str) -> tuple[str, ...]:
    return tuple(name for name in CATALOGUE if archive_of(name) == archive)


_DEMO = (
    "GunPoint",
    "ItalyPowerDemand",
    "BasicMotions",
    "JapaneseVowels",
    "KDD135-forecast",
    "KDD135-anomaly",
)
_UCR_DEV = (
    "SonyAIBORobotSurface2",
    "DistalPhalanxOutlineCorrect",
    "UMD",
    "WordSynonyms",
    "ToeSegmentation1",
    "Lightning7",
)
_UCR_MINI = (
    "SmoothSubspace",
    "ItalyPowerDemand",
    "Chinatown",
    "MelbournePedestrian",
    "SyntheticControl",
    "SonyAIBORobotSurface1",
    "ProximalPhalanxOutlineCorrect",
    "MiddlePhalanxOutlineAgeGroup",
    "TwoLeadECG",
    "MoteStrain",
    "ECG200",
    "MedicalImages",
    "SwedishLeaf",
    "CBF",
    "FacesUCR",
    "PowerCons",
    "GunPoint",
    "Adiac",
    "ArrowHead",
    "PickupGestureWiimoteZ",
)

SUITES: dict[str, Suite] = {
    suite.name: suite
    for suite in (
        Suite("demo", _DEMO),
        # FiftyWords holds the series of WordSynonyms under other labels.
        Suite("ucr", _members("ucr"), frozenset({*_UCR_DEV, "FiftyWords"})),
        Suite("ucr-mini", _UCR_MINI),
        Suite("ucr-dev", _UCR_DEV),
        *(Suite(name, _members(name)) for name in ("uea", "ett", "yahoo", "nab", "ucr-anomaly")),
    )
}
