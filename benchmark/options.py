"""The options of every command. Python and study files give theirs through the same parser."""

import argparse
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .errors import UsageError, known


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("give at least one name")
    return names


def _seeds(text: str) -> list[int]:
    if not all(name.isdecimal() for name in _names(text)):
        raise argparse.ArgumentTypeError("seeds are whole numbers from 0, such as 0,1,2")
    return [int(name) for name in _names(text)]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _counts(text: str) -> list[int]:
    return list(map(_count, _names(text)))


def _seed(text: str) -> int:
    return 0 if text == "0" else _count(text)


def _shares(text: str, most: float = 100) -> list[float]:
    with suppress(ValueError):
        shares = list(map(float, _names(text)))
        if all(0 <= share <= most for share in shares):
            return shares
    raise argparse.ArgumentTypeError("give shares from 0 to 1, such as 0.1")


def _add_own_data(run: argparse.ArgumentParser) -> None:
    add = run.add_argument_group("for files of your own, where they cannot tell").add_argument
    add("--time-column", type=_names, metavar="NAME", help="or DATE,TIME; none for the rows' order")
    add("--date-format", metavar="FORMAT", help="such as '%%d/%%m/%%Y %%H:%%M'")
    add("--label-column", metavar="NAME", help="of classes or anomalies; none to forecast")
    add("--columns", type=_names, metavar="A,B", help="the channels; default: all with numbers")
    add("--target", metavar="NAME", help="of the univariate forecast; default: the last channel")
    add("--horizons", type=_counts, metavar="24,96", help="in steps; default: 24")
    add("--season", type=_count, metavar="STEPS", help="the cycle that seasonal-naive repeats")
    add("--split", type=_shares, metavar="0.6,0.2,0.2", help="train, any validation, test")
    add("--split-seed", type=_seed, metavar="N", help="of a collection's split; default: 0")


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 0 <= int(index) <= int(count) > 0):
        raise argparse.ArgumentTypeError("write it like 3/8, counting from 1 or from 0")
    return int(index), int(count)


def _gibibytes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise argparse.ArgumentTypeError("give a number of GiB, such as 8")
    return float(text)


def command_parsers() -> dict[str, argparse.ArgumentParser]:
    about = {
        "run": "Pretrain, probe and rank self-supervised time-series methods.",
        "list": "List suites, data sets, methods, protocols, backbones, augmentations and studies.",
        "check": "Check a method against the contract, in under a minute.",
        "report": "Write LaTeX, Markdown, CSV, figures and an HTML page from records.",
        "gate": "Rerun a few quick cells, and fail if they have left their baseline.",
        "verify": "Rerun a record's cell from the record alone, and compare the scores.",
    }
    parsers = {
        name: argparse.ArgumentParser(f"twinbench {name}".removesuffix(" run"), description=text)
        for name, text in about.items()
    }
    run, listing, check, report, gate, verify = parsers.values()
    run.epilog = "Other commands, each with its own --help: list, check, report, gate, verify."
    add = run.add_argument
    add("--suite", metavar="NAME", help="demo (the default), ucr, uea, ett, nab, ...")
    add(
        "--datasets",
        type=_names,
        default=[],
        metavar="A,B",
        help="names or paths; default: the suite",
    )
    add(
        "--methods",
        type=_names,
        default=[],
        metavar="a,b",
        help="name, name:setting=value or file.py; default: all",
    )
    add(
        "--protocols", type=_names, default=[], metavar="p,q", help="default: the task's usual ones"
    )
    add("--seeds", type=_seeds, default=[], metavar="0,1,2")
    add("--study", metavar="FILE", help="run a TOML file's grid, or a shipped study by name")
    add(
        "--label-fraction",
        type=lambda text: _shares(text, 1),
        default=[],
        metavar="0.1",
        help="the share of each class's labels to use; 0 is one a class",
    )
    add("--pretrain-on", metavar="DATA", help="train every encoder on this set instead")
    add("--unlabelled", metavar="FILE", help="further series that join pretraining")
    add("--budget", help="200steps (the default), 60s, 5e12flops or paper")
    add("--precision", choices=["fp32", "bf16"], help="of the encoder in training")
    add("--gpu-memory", type=_gibibytes, metavar="GIB", help="fail a cell that needs more")
    place = run.add_mutually_exclusive_group().add_argument
    place("--workers", type=_count, metavar="N", help="default: one for each core or GPU")
    place("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    add("--shard", type=_shard, default=(0, 1), metavar="i/n", help="run one of n equal parts")
    add("--available", action="store_true", help="download nothing; run the data sets present")
    add("--dry-run", action="store_true", help="list cells to run, cells done and missing data")
    _add_own_data(run)
    listing.add_argument("what", nargs="?", help="one of these, or a suite for its data sets")
    check.add_argument("method", help="path/to/mine.py or a built-in name, with any settings")
    verify.add_argument("record", type=Path, help="a file in runs/, or a reference record's key")
    verify.add_argument("--plugin", metavar="FILE", help="the method's file, if it has moved")
    add = report.add_argument
    add("folders", type=Path, nargs="*", metavar="FOLDER", help="results to read, beside --out")
    add("--methods", type=_names, metavar="a,b", help="only these in the tables")
    add("--datasets", type=_names, metavar="A,B", help="likewise")
    add("--seeds", type=_seeds, metavar="0,1", help="likewise")
    add(
        "--pack", action="store_true", help="first copy those folders' records, compactly, to --out"
    )
    add = gate.add_argument
    add("--baseline", type=Path, metavar="DIR", help="default: that of the built-in methods")
    add("--methods", type=_names, default=[], metavar="a,b", help="what a new baseline guards")
    add("--workers", type=_count, metavar="N", help="default: one for each core or GPU")
    add = gate.add_mutually_exclusive_group().add_argument
    add("--seeds", type=_seeds, default=[0], metavar="0,1", help="each must pass; default: 0")
    add("--update", action="store_true", help="measure the baseline afresh, on ten seeds")
    for parser in (run, check):
        parser.add_argument("--backbone", help="dilated (the default), causal, inception or fcn")
    for parser in (run, report):
        parser.add_argument(
            "--out", type=Path, default=Path("results"), metavar="DIR", help="default: results"
        )
        parser.add_argument(
            "--with-reference", action="store_true", help="add the shipped results that match"
        )
    for parser in (run, verify):
        parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where your archives are")
    for parser in (run, gate, verify):
        parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    return parsers


def run_options(given: Mapping[str, Any]) -> argparse.Namespace:
    """From names such as `data_dir` and plain values or lists, checked as if they were typed."""

    def refuse(message: str) -> NoReturn:
        raise UsageError(message)

    parser = command_parsers()["run"]
    parser.error = refuse  # type: ignore[method-assign]
    names, words = vars(parser.parse_args([])), []
    for name, value in given.items():
        flag = "--" + known(name.replace("-", "_"), names, "option").replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.append(f"{flag}={','.join(map(str, as_list(value)))}")
    options = parser.parse_args(words)
    # A member of a list is one name, even if it holds a comma.
    for name in ("datasets", "methods", "columns"):
        if given.get(name) is not None and not isinstance(given[name], str):
            setattr(options, name, list(map(str, as_list(given[name]))))
    return options


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
