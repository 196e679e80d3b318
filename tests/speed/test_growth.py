"""Time and memory at a large usual size, and at ten times that."""

import json

import numpy as np
import pytest
from building import record, records, run_all

from twinbench.benchmark import reports
from twinbench.benchmark.store import FORMAT, Store

times = pytest.mark.parametrize("factor", [1, 10])
SHAPES = {"series": (7000, 1, 24), "channels": (30, 100, 50), "length": (20, 1, 1800)}


@times
@pytest.mark.parametrize("axis", SHAPES)
def test_command_as_data_grows(axis, factor, timed, remark, tmp_path):
    shape, random = list(SHAPES[axis]), np.random.default_rng(0)
    shape[list(SHAPES).index(axis)] *= factor
    for split, count in (("TRAIN", shape[0]), ("TEST", min(shape[0], 1000))):
        labels = np.arange(count) % 5
        values = np.sin(np.arange(shape[2]) * (0.3 + 0.2 * labels[:, None, None]))
        values = (values + random.standard_normal((count, *shape[1:]))).round(3).tolist()
        lines = (
            ":".join([*(",".join(map(str, channel)) for channel in one), str(label)])
            for one, label in zip(values, labels)
        )
        (tmp_path / f"Toy_{split}.ts").write_text("@data\n" + "\n".join(lines) + "\n")
    options = ["--datasets", "Toy", "--data-dir", tmp_path, "--out", tmp_path, "--seeds", "0"]
    options += ["--methods", "ts2vec", "--budget", "5steps", "--device", "cpu"]
    result = timed(f"growth in {axis}", factor, lambda: run_all(*options))
    assert result.returncode == 0, result.stderr
    spent = {r["protocol"]: r["evaluation"] for r in records(tmp_path)}
    seconds = ", ".join(f"{name} {one['seconds']:.1f} s" for name, one in spent.items())
    peak = max(one["peak_memory_bytes"] for one in spent.values()) / 2**30
    remark(f"Shape {shape}: {seconds}; peak {peak:.2f} GiB")


@times
@pytest.mark.parametrize("afresh", [False, True], ids=["run", "report"])
def test_tables_as_records_grow(afresh, factor, timed, tmp_path):
    (tmp_path / "runs").mkdir()
    random = np.random.default_rng(0)
    for method, dataset, seed in np.ndindex(20, 20 * factor, 5):
        one = record(
            f"m{method}", f"d{dataset}", seed, random.random() + method / 50, suite="custom"
        )
        one |= {"format": FORMAT, "finished": 0, "loss_curve": random.random(200).tolist()}
        Store(tmp_path).record_path(one).write_text(json.dumps(one))
    timed(
        f"tables of a {'report' if afresh else 'run'}",
        factor,
        lambda: reports.publish(Store(tmp_path), afresh=afresh),
    )
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 1 + 3 * 2000 * factor
