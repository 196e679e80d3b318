"""The six tuning trials that every method gets: `python examples/tune.py ts2vec mine.py`."""

import subprocess
import sys
from pathlib import Path

import pandas as pd

from twinbench.benchmark.registry import choose

LEARNING_RATES = (3e-4, 1e-3, 3e-3)
# The three sets of `ucr-dev` with the most test series, and so the least noise.
SETS = "SonyAIBORobotSurface2,WordSynonyms,DistalPhalanxOutlineCorrect"
SETUP = f"--suite ucr-dev --datasets {SETS} --seeds 0 --budget 100steps --protocols linear"


def trials(method: str) -> list[str]:
    """Three learning rates, each with and without the timestamp mask."""
    stages = choose(method).load()[0].Config().augment.split("+")
    unmasked = [stage for stage in stages if stage not in ("mask", "none")]
    recipes = "+".join(unmasked) or "none", "+".join([*unmasked, "mask"])
    return [f"{method}:lr={lr}:augment={recipe}" for lr in LEARNING_RATES for recipe in recipes]


def main(arguments: list[str]) -> None:
    """Method names come first. What follows them, such as `--data-dir DIR`, goes to the run."""
    count = next((i for i, word in enumerate(arguments) if word.startswith("-")), len(arguments))
    methods = ",".join(trial for method in arguments[:count] for trial in trials(method))
    out, twinbench = Path("results/tuning"), Path(sys.executable).with_name("twinbench")
    command = [twinbench, *SETUP.split(), "--methods", methods, "--out", out, *arguments[count:]]
    status = subprocess.run(command).returncode
    if status > 1:
        sys.exit(status)
    scores = pd.read_csv(out / "scores.csv").query("metric == 'accuracy'")
    table = scores.groupby("method").agg(accuracy=("value", "mean"), collapsed=("collapsed", "sum"))
    print(table.round(4).to_csv())


if __name__ == "__main__":
    main(sys.argv[1:])
