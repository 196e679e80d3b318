"""The command line. Commands import what they need, so `--help` answers at once."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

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


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 0 <= int(index) <= int(count) > 0):
        raise argparse.ArgumentTypeError("write it like 3/8, counting from 1 or from 0")
    return int(index), int(count)


def _gibibytes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise argparse.ArgumentTypeError("give a number of GiB, such as 8")
    return float(text)


def _parsers() -> dict[str, argparse.ArgumentParser]:
    about = {
        "run": "Pretrain, probe and rank self-supervised time-series methods.",
        "list": "List the suites, data sets, methods, protocols, backbones and augmentations.",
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
    add("--datasets", type=_names, default=[], metavar="A,B", help="default: the whole suite")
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
    add("--seeds", type=_seeds, default=[0, 1, 2], metavar="0,1,2")
    add("--budget", help="200steps (the default), 60s, 5e12flops or paper")
    add("--precision", choices=["fp32", "bf16"], default="fp32", help="of the encoder in training")
    add("--gpu-memory", type=_gibibytes, metavar="GIB", help="fail a cell that needs more")
    place = run.add_mutually_exclusive_group().add_argument
    place("--workers", type=_count, metavar="N", help="default: one for each core or GPU")
    place("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    add("--shard", type=_shard, default=(0, 1), metavar="i/n", help="run one of n equal parts")
    add("--available", action="store_true", help="download nothing; run the data sets present")
    add("--dry-run", action="store_true", help="list cells to run, cells done and missing data")
    listing.add_argument("what", nargs="?", help="one of these, or a suite for its data sets")
    check.add_argument("method", help="path/to/mine.py or a built-in name, with any settings")
    verify.add_argument("record", type=Path, help="a file in runs/")
    verify.add_argument("--plugin", metavar="FILE", help="the method's file, if it has moved")
    add = report.add_argument
    add("folders", type=Path, nargs="*", metavar="FOLDER", help="results to read, beside --out")
    add("--methods", type=_names, metavar="a,b", help="only these in the tables")
    add("--datasets", type=_names, metavar="A,B", help="likewise")
    add("--seeds", type=_seeds, metavar="0,1", help="likewise")
    add = gate.add_argument
    add("--baseline", type=Path, metavar="DIR", help="default: that of the built-in methods")
    add("--methods", type=_names, default=[], metavar="a,b", help="what a new baseline guards")
    add("--workers", type=_count, metavar="N", help="default: one for each core or GPU")
    add = gate.add_mutually_exclusive_group().add_argument
    add("--seeds", type=_seeds, default=[0], metavar="0,1", help="each must pass; default: 0")
    add("--update", action="store_true", help="measure the baseline afresh, on ten seeds")
    for parser in (run, check):
        parser.add_argument(
            "--backbone", default="dilated", help="dilated, causal, inception or fcn"
        )
    for parser in (run, report):
        parser.add_argument(
            "--out", type=Path, default=Path("results"), metavar="DIR", help="default: results"
        )
    for parser in (run, verify):
        parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where your archives are")
    for parser in (run, gate, verify):
        parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    return parsers


def _dispatch(arguments: list[str]) -> int:
    parsers = _parsers()
    named = arguments and not arguments[0].startswith("-")
    command = known(arguments.pop(0), parsers, "command") if named else "run"
    options = parsers[command].parse_args(arguments)
    from . import commands

    return commands.COMMANDS[command](options)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 success, 1 a failed cell or check, 2 bad input, 130 interrupted."""
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("\nStopped. Run the same command to finish the remaining cells.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 0
    except OSError as error:
        advice = "Finished cells are kept: mend this and run the same command."
        print(f"error: {error}. {advice}", file=sys.stderr)
        return 2
    except Exception as error:
        from ..datasets import DataError

        if not isinstance(error, UsageError | DataError):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 2
