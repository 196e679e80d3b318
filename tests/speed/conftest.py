"""Timings on one thread, unless they say otherwise. They report ratios and assert none."""

import os
from pathlib import Path
from statistics import geometric_mean

import pytest
import torch
from building import CPU

from twinbench import datasets
from twinbench.benchmark import machine
from twinbench.benchmark.gpu_mode import GpuMode

SECONDS, REMARKS = {}, []


@pytest.fixture
def timed(benchmark):
    """Time `work` as one side of a comparison: `peer` or one of ours."""

    def run(group, side, work, rounds=1, warm=False, device=CPU):
        # Both sides get one thread and the tuned allocator; flushing denormals is ours alone.
        machine.dedicate(device)
        torch.set_flush_denormal(side != "peer")
        if side == "peer":
            GpuMode().apply()
        benchmark.group = group
        result = benchmark.pedantic(work, rounds=rounds, warmup_rounds=int(warm))
        SECONDS.setdefault(group, {})[side] = benchmark.stats["mean"]
        return result

    return run


@pytest.fixture
def remark():
    """Adds a line to the summary."""
    return REMARKS.append


@pytest.fixture
def data_dir():
    """The folder in TWINBENCH_DATA, once it or the cache is known to hold these sets."""
    folder = Path(name).absolute() if (name := os.environ.get("TWINBENCH_DATA")) else None

    def holding(*names):
        if not all(datasets.find(name, folder) for name in names):
            pytest.skip("name the archives' folder in TWINBENCH_DATA")
        return folder

    return holding


def pytest_terminal_summary(terminalreporter):
    steps = {}
    for group, sides in SECONDS.items():
        for side, seconds in sides.items():
            if side != "peer" and "peer" in sides:
                ratio = sides["peer"] / seconds
                REMARKS.append(
                    f"{group}: peer {sides['peer']:.3f} s, {side} {seconds:.3f} s, {ratio:.1f}x"
                )
                if "steps at length" in group:
                    steps.setdefault(side, []).append(ratio)
    means = [
        f"Training in {side}: geometric mean {geometric_mean(r):.1f}x" for side, r in steps.items()
    ]
    terminalreporter.write_line("\n".join(REMARKS + means))
