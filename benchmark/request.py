"""What a run is asked to measure, whichever interface asks."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..datasets import Reading
from .registry import Choice
from .store import Record

DEFAULT_SEEDS = (0, 1, 2)


def _reading(values: dict[str, Any]) -> Reading:
    given: dict[str, Any] = {one.name: values.get(one.name) for one in fields(Reading)}
    hashable: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in given.items()}
    return Reading(**{name: value for name, value in hashable.items() if value})


@dataclass(frozen=True)
class Request:
    """Empty lists and None stand for the defaults."""

    suite: str | None = None
    datasets: list[str] = field(default_factory=list)
    methods: Sequence[str | Choice] = ()
    protocols: list[str] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)
    budget: str | None = None
    backbone: str = "dilated"
    precision: str = "fp32"
    gpu_memory: float | None = None
    data_dir: Path | None = None
    available: bool = False
    label_fraction: list[float] = field(default_factory=list)
    pretrain_on: str | None = None
    unlabelled: str | None = None
    reading: Reading = field(default_factory=Reading)

    @staticmethod
    def of_options(options: Namespace) -> Request:
        values: dict[str, Any] = vars(options) | {"reading": _reading(vars(options))}
        return Request(
            **{one.name: values[one.name] for one in fields(Request) if values[one.name]}
        )

    @staticmethod
    def of_record(record: Record, data_dir: Path | None) -> Request:
        """The one cell behind a record. A user's file that has moved is sought in `data_dir`."""
        paths = {
            role: path if Path(path).exists() or not data_dir else str(data_dir / Path(path).name)
            for role, path in record.get("paths", {}).items()
        }
        plugin = Path(record["plugin"]) if record["plugin"] else None
        fraction = record.get("label_fraction")
        return Request(
            datasets=[paths.get("dataset") or record["dataset"]],
            methods=[Choice(record["method"].partition(":")[0], plugin, record["settings"]).text],
            protocols=[record["protocol"]],
            seeds=[record["seed"]],
            budget=record["budget"],
            backbone=record["backbone"],
            precision=record["precision"],
            data_dir=data_dir,
            available=bool(record["partial"]),
            label_fraction=[] if fraction is None else [fraction],
            pretrain_on=paths.get("pretrain_on", record.get("pretrain_on")),
            unlabelled=paths.get("unlabelled"),
            reading=_reading(record.get("reading", {})),
        )
