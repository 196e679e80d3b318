"""Whole commands, start-up included, with every core."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from building import CHECKOUT, run_all, write_set

from twinbench.datasets import SUITES


def finished(*arguments):
    result = run_all(*arguments)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("side", ["peer", "fp32", "bf16"])
def test_ucr_mini(side, timed, remark, data_dir, tmp_path):
    folder = data_dir(*SUITES["ucr-mini"].datasets)

    def peer():
        threaded = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
        script = CHECKOUT / "tests" / "support" / "peer_command.py"
        return float(
            subprocess.check_output([sys.executable, script, *filter(None, [folder])], env=threaded)
        )

    def ours():
        options = "--suite ucr-mini --methods ts2vec --budget paper --protocols svm --seeds 0"
        finished(
            *options.split(),
            *("--device", "cpu"),
            "--precision",
            side,
            "--out",
            tmp_path,
            *(["--data-dir", folder] if folder else []),
        )
        return pd.read_csv(tmp_path / "scores.csv").query("metric == 'accuracy'").value.mean()

    accuracy = timed("ucr-mini at paper", side, peer if side == "peer" else ours)
    remark(f"ucr-mini at paper: {side} has a mean accuracy of {accuracy:.4f}")


def test_help(timed):
    assert "--suite" in timed("commands", "help", lambda: finished("--help"), rounds=5).stdout


def test_rerun_of_a_thousand_cells(timed, tmp_path):
    names = [f"Set{number}" for number in range(100)]
    for seed, name in enumerate(names):
        write_set(tmp_path, name, seed=seed)
    options = ["--datasets", ",".join(names), "--data-dir", tmp_path, "--out", tmp_path / "out"]
    options += ["--methods", "raw", "--seeds", "0,1,2,3,4,5,6,7,8,9", "--protocols", "knn"]
    finished(*options)
    assert (
        "1000 already done"
        in timed("commands", "rerun", lambda: finished(*options), rounds=3).stderr
    )
