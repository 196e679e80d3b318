"""Against real MLflow stores: the embedded database, and a server that the tests start."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import pytest
from building import browser_page, free_port, record

from twinbench.benchmark import tracking
from twinbench.benchmark.store import Store

pytestmark = pytest.mark.xdist_group("tracking")


def runs(uri):
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    return client, client.search_runs([client.get_experiment_by_name("twinbench").experiment_id])


def assert_mirrored_once(store, uri):
    store.write(record("simclr", accuracy=0.75))
    assert "has 1 new runs" in tracking.mirror(store)
    assert "has 0 new runs" in tracking.mirror(store)
    client, (run,) = runs(uri)
    assert (run.data.params["method"], run.data.params["config.lr"]) == ("simclr", "0.001")
    assert run.data.metrics["accuracy"] == 0.75
    assert run.data.metrics["throughput/train_series_per_second"] == 1500
    curve = sorted((m.step, m.value) for m in client.get_metric_history(run.info.run_id, "loss"))
    assert curve == [(1, 3), (2, 2), (3, 1.5)]


@pytest.mark.parametrize("folder", ["plain", "my results? 100%20 #1"])
def test_embedded_store(folder, tmp_path):
    store = Store(tmp_path / folder)
    assert_mirrored_once(store, tracking._sqlite_uri(store.folder / "mlflow.db"))
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert (store.folder / "mlflow.db").stat().st_size > 0


def test_a_retry_or_a_half_written_run_is_replaced(tmp_path):
    store, uri = Store(tmp_path), f"sqlite:///{tmp_path}/mlflow.db"
    store.write(record(status="failed"))
    tracking.mirror(store)
    store.write(record())
    tracking.mirror(store)
    client, (run,) = runs(uri)
    assert run.info.status == "FINISHED"
    client.update_run(run.info.run_id, "RUNNING")
    assert "has 1 new runs" in tracking.mirror(store)
    assert [run.info.status for run in runs(uri)[1]] == ["FINISHED"]


def test_a_run_mirrors_what_is_new_and_rebuilds_a_deleted_database(tmp_path):
    store = Store(tmp_path)
    store.write(record("a"))
    tracking.mirror(store, afresh=False)
    store.write(record("b"))
    assert "has 1 new runs" in tracking.mirror(store, afresh=False)
    shutil.rmtree(tmp_path / "cache")
    assert "has 0 new runs" in tracking.mirror(store, afresh=False)
    copy = shutil.copytree(tmp_path, tmp_path / "copy", ignore=shutil.ignore_patterns("mlflow.db"))
    assert "has 2 new runs" in tracking.mirror(Store(copy), afresh=False)


def test_a_dead_server_loses_nothing(tmp_path, monkeypatch):
    store = Store(tmp_path)
    store.write(record())
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{dead.getsockname()[1]}"
        )
        message = tracking.mirror(store)
    assert "No result is lost" in message
    assert "secret" not in message
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert "has 1 new runs" in tracking.mirror(store)


@pytest.fixture
def server(tmp_path, monkeypatch):
    port = free_port()
    uri, store = f"http://127.0.0.1:{port}", f"sqlite:///{tmp_path}/server.db"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        store,
        "--workers",
        "1",
    ]
    env = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    process = subprocess.Popen(
        [*command, "--port", str(port)], cwd=tmp_path, env=env, start_new_session=True
    )
    try:
        for _ in range(240):
            with suppress(OSError), urllib.request.urlopen(f"{uri}/health", timeout=5):
                break
            time.sleep(0.5)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        yield uri
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.slow
def test_server_and_its_page(server, tmp_path):
    store = Store(tmp_path / "out")
    assert_mirrored_once(store, server)
    assert not (store.folder / "mlflow.db").exists()
    with browser_page(server) as page:
        page.goto(f"{server}/#/experiments/1/runs")
        page.get_by_text("Adiac simclr linear seed 0").first.wait_for(timeout=90_000)
