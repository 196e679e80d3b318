"""A real Dask scheduler and two worker processes on loopback."""

import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from building import free_port, records, run_all, write_set

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

PLUGIN = """
import os
from pathlib import Path
from twinbench.methods.simclr import SimCLR
from parts.weights import WEIGHT

class Mine(SimCLR):
    def after_step(self, progress):
        if notes := os.environ.get("WORKER_NOTES"):
            with open(Path(notes) / "files", "a") as file:
                print(os.getpid(), __file__, file=file)
            if progress > 0.5 and (Path(notes) / "die").exists():
                (Path(notes) / "die").unlink()
                os._exit(9)

    def loss(self, batch):
        return WEIGHT * super().loss(batch)
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    from distributed import Client

    address, home = f"tcp://127.0.0.1:{free_port()}", tmp_path / "node"
    home.mkdir()
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = ["scheduler", "--port", address.rpartition(":")[2], *common]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", *common]
    with ExitStack() as stack, monkeypatch.context() as patch:
        patch.setenv("WORKER_NOTES", str(home))
        started = [
            subprocess.Popen([sys.executable, "-m", "dask", *words], cwd=home)
            for words in (scheduler, worker, worker)
        ]
        for process in started:
            stack.callback(process.wait)
            stack.callback(process.kill)
        patch.undo()
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, home, started[1:]


def test_a_cluster_gives_a_local_runs_scores_also_when_a_worker_dies(cluster, tmp_path):
    address, home, workers = cluster
    own = tmp_path / "own"
    write_set(own)
    (own / "parts").mkdir()
    (own / "parts" / "weights.py").write_text("WEIGHT = 2\n")
    (own / "mine.py").write_text(PLUGIN)

    def run(out, *more):
        options = ["--datasets", "Toy", "--data-dir", own, "--methods", f"{own}/mine.py,ts2vec,raw"]
        result = run_all(*options, "--budget", "10steps", "--out", tmp_path / out, *more)
        assert result.returncode == 0, result.stderr
        return pd.read_csv(tmp_path / out / "scores.csv")

    local = run("local")
    pd.testing.assert_frame_equal(run("remote", "--scheduler", address), local)
    ran = (home / "files").read_text()
    assert str(own) not in ran
    assert {int(line.split()[0]) for line in ran.splitlines()} <= {one.pid for one in workers}
    assert {r["shared_with"]["workers"] for r in records(tmp_path / "remote")} == {2}

    # Stored encoders travel too, so a lost probe trains nothing.
    shutil.rmtree(tmp_path / "remote" / "runs")
    pd.testing.assert_frame_equal(run("remote", "--scheduler", address), local)
    assert (home / "files").read_text() == ran

    # Cells that share an encoder train it once: ten steps for the plug-in's one seed.
    shared = ["--pretrain-on", "Toy", "--label-fraction", "0,1", "--seeds", "0"]
    pd.testing.assert_frame_equal(
        run("shared", "--scheduler", address, *shared), run("shared here", *shared)
    )
    assert len((home / "files").read_text().splitlines()) == len(ran.splitlines()) + 10

    (home / "die").touch()
    pd.testing.assert_frame_equal(run("wounded", "--scheduler", address), local)
    time.sleep(0.5)
    assert {worker.poll() for worker in workers} == {None, 9}


def test_a_scheduler_that_does_not_answer_gets_a_short_message(tmp_path):
    result = run_all("--scheduler", f"tcp://127.0.0.1:{free_port()}", "--out", tmp_path)
    assert (result.returncode, "no Dask scheduler answers" in result.stderr) == (2, True)
    assert "Traceback" not in result.stderr
