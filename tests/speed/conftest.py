"""Side-by-side timings on one thread. They report ratios and assert none."""

import pytest
import torch
from building import CPU

from twinbench.benchmark import machine

SECONDS = {}


@pytest.fixture
def timed(benchmark):
    """Time `work` as one side of a comparison: `peer` or one of ours."""

    def run(group, side, work, rounds=1):
        # Both sides get one thread and the tuned allocator; flushing denormals is ours alone.
        machine.dedicate(CPU)
        torch.set_flush_denormal(side != "peer")
        benchmark.group = group
        result = benchmark.pedantic(work, rounds=rounds)
        SECONDS.setdefault(group, {})[side] = benchmark.stats["mean"]
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    for group, sides in SECONDS.items():
        for side, seconds in sides.items():
            if side != "peer" and "peer" in sides:
                terminalreporter.write_line(
                    f"{group}: peer {sides['peer']:.3f} s, {side} {seconds:.3f} s, "
                    f"{sides['peer'] / seconds:.1f}x"
                )
