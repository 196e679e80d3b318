"""How work is shared out on one machine and among shards."""

import os
import subprocess
import sys

import pytest
import torch

from twinbench.benchmark import machine
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.request import Request
from twinbench.benchmark.workers import Workers

GIB = 2**30


def plan(budget="2steps", timing=None):
    sets = ["ItalyPowerDemand", "ArrowHead", "GunPoint"]
    return make_plan(Request(None, sets, ["ts2vec", "raw", "tloss"], budget=budget), timing)


def test_long_cells_come_first():
    names = dict.fromkeys(cell.data[0].source.name for cell in plan().cells)
    assert list(names) == ["ArrowHead", "GunPoint", "ItalyPowerDemand"]


@pytest.mark.parametrize("count", [1, 2, 5, 40])
@pytest.mark.parametrize("first", [0, 1])
def test_shards_split_a_plan_evenly_counted_from_either_number(count, first):
    whole = plan()
    shards = [whole.shard(index, count) for index in range(first, first + count)]
    assert sorted(str(cell) for shard in shards for cell in shard) == sorted(map(str, whole.cells))
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


@pytest.mark.parametrize(
    ("cores", "memory", "workers"), [(8, 64, 8), (8, 7, 3), (8, 1, 1), (64, 999, 27)]
)
def test_workers_fit_the_cores_the_memory_and_the_cells(cores, memory, workers, monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: cores)
    monkeypatch.setattr(machine, "free_memory", lambda: memory * GIB)
    assert len(Workers("cpu", None).assign(plan().cells)) == workers


def test_each_gpu_gets_a_worker_and_a_time_budget_never_shares_one(monkeypatch):
    cells = plan().cells
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(machine, "free_memory", lambda: 64 * GIB)
    assert [device.index for device in Workers("auto", None).assign(cells)] == [0, 1, 2]
    with pytest.raises(UsageError, match="at most 3"):
        Workers("auto", 4).timing()


def test_a_timed_cell_is_tied_to_its_device_and_its_number_of_workers():
    timings = ("A", 1), ("A", 2), ("B", 1)
    assert len({plan("5s", lambda t=timing: t).cells[0].key for timing in timings}) == 3
    assert len({plan("5steps", lambda t=timing: t).cells[0].key for timing in timings}) == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_only_the_cores_that_a_process_may_use_count():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from twinbench.benchmark import machine; print(machine.cores())"
    )
    assert subprocess.check_output([sys.executable, "-Pc", code], text=True) == "1\n"
