"""The command line, in real processes, as a user meets it."""

import re
import resource
import shutil
import signal
import subprocess
import time

import pandas as pd
import psutil
import pytest
from building import CHECKOUT, RUN_ALL, records, run_all, write_set

from twinbench.benchmark.cli import main

pytestmark = pytest.mark.xdist_group("runs")

PLUGIN = """
import os, time
import torch
from twinbench.methods.simclr import SimCLR
import helpers

class Mine(SimCLR):
    def loss(self, batch):
        trouble = os.environ.get("TROUBLE")
        if trouble == "nan":
            return super().loss(batch) * torch.nan
        if trouble == "memory":
            torch.empty(2**60, dtype=torch.uint8)
        if trouble == "killed":
            os.kill(os.getpid(), 9)
        return helpers.WEIGHT * super().loss(batch)
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_set(folder)
    return folder


def toy(data, out, methods="ts2vec,simclr,raw", *more):
    options = ["--datasets", "Toy", "--data-dir", data, "--out", out, "--methods", methods]
    return [*map(str, options), "--seeds", "0,1", "--budget", "10steps", *more]


def scores(out):
    return pd.read_csv(out / "scores.csv")


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    result = run_all(*toy(data, out))
    assert result.returncode == 0, result.stderr
    return out, result.stdout


def write_plugin(folder, weight=1):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "helpers.py").write_text(f"WEIGHT = {weight}\n")
    return folder / "mine.py"


def test_a_run_ends_in_a_leaderboard_scores_and_whole_records(finished):
    out, printed = finished
    table = scores(out)
    assert len(table) == 3 * 2 * 3 * 3
    own = table.query("method == 'ts2vec' and protocol == 'linear' and metric == 'accuracy'").value
    expected = f"{own.mean():.3f} ± {own.std():.3f}"
    assert expected in printed
    assert f"| ts2vec | {expected} |" in (
        out / "tables" / "custom-linear-10steps-dilated-fp32.md"
    ).read_text().replace("*", "")
    record = next(r for r in records(out) if r["method"] == "ts2vec")
    assert (record["spent"]["steps"], record["spent"]["series"], len(record["loss_curve"])) == (
        10,
        160,
        10,
    )
    assert (record["config"]["batch"], record["config"]["window"]) == (16, 24)
    assert len(record["embedding"]["spread"]) == 320
    assert min(*record["throughput"].values(), *record["spent"].values()) > 0
    assert all([record["data_hash"], record["packages"]["torch"], record["hardware"]["device"]])


def test_a_record_keeps_a_setting_named_like_a_part_of_the_recipe(data, tmp_path):
    assert main(toy(data, tmp_path, "tnc:window=0.25", "--seeds", "0", "--workers", "1")) == 0
    config = records(tmp_path)[0]["config"]
    assert config["window"] == 24
    assert {k: v for k, v in config.items() if k.startswith("method.")} == {"method.window": 0.25}


def test_order_workers_and_a_later_probe_change_no_bit_and_retrain_nothing(
    data, finished, tmp_path
):
    run_all(
        *toy(
            data,
            tmp_path,
            "raw,simclr,ts2vec",
            "--workers",
            "1",
            "--protocols",
            "knn",
            "--seeds",
            "1,0",
        )
    )
    encoders = stamps(tmp_path / "encoders")
    run_all(*toy(data, tmp_path))
    assert stamps(tmp_path / "encoders") == encoders
    assert len(encoders) == 4
    assert (tmp_path / "scores.csv").read_bytes() == (finished[0] / "scores.csv").read_bytes()


@pytest.mark.parametrize(
    "stop", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_stopped_run_resumes_to_the_same_scores(stop, data, finished, tmp_path):
    command = [*RUN_ALL, *toy(data, tmp_path), "--workers", "1"]

    def as_in_a_terminal():
        # A background job, such as CI, hands down an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
    with subprocess.Popen(command, **options) as process:
        while not list(tmp_path.glob("runs/*.json")) and process.poll() is None:
            time.sleep(0.01)
        children = psutil.Process(process.pid).children()
        process.send_signal(stop)
        # The pipe closes only when the workers have gone too.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert children
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    assert 0 < len(records(tmp_path)) < 18
    assert run_all(*toy(data, tmp_path)).returncode == 0
    pd.testing.assert_frame_equal(scores(tmp_path), scores(finished[0]))


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_leaves_nothing_half_written(data, finished, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    result = run_all(*toy(data, tmp_path), preexec_fn=small_disk)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "run the same command" in result.stderr
    assert not list(tmp_path.glob("encoders/*.safetensors"))
    assert run_all(*toy(data, tmp_path)).returncode == 0
    pd.testing.assert_frame_equal(scores(tmp_path), scores(finished[0]))


@pytest.mark.slow
def test_two_runs_share_one_folder(data, finished, tmp_path):
    command = [*RUN_ALL, *toy(data, tmp_path), "--workers", "1"]
    both = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    added = [re.search(r"has (\d+) new runs", process.communicate()[1])[1] for process in both]
    assert [process.returncode for process in both] == [0, 0]
    assert sum(map(int, added)) == 18
    pd.testing.assert_frame_equal(scores(tmp_path), scores(finished[0]))


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("nan", "the loss is nan at step 1"),
        pytest.param("memory", "mine.py, line 13: RuntimeError", marks=pytest.mark.slow),
        pytest.param("killed", "its process died", marks=pytest.mark.slow),
    ],
)
def test_a_failed_cell_is_recorded_spares_the_others_and_is_retried(trouble, cause, data, tmp_path):
    out = tmp_path / "out"
    command = toy(data, out, f"{write_plugin(tmp_path)},raw", "--seeds", "0", "--workers", "1")
    result = run_all(*command, env={"TROUBLE": trouble})
    assert (result.returncode, cause in result.stderr, "failed in 1 of 1" in result.stdout) == (
        1,
        True,
        True,
    )
    assert {(r["method"], r["status"]) for r in records(out)} == {
        ("mine", "failed"),
        ("raw", "done"),
    }
    assert run_all(*command).returncode == 0
    assert [record["status"] for record in records(out)] == ["done"] * 6


def test_an_edit_reruns_the_researchers_cells_and_no_others(data, finished, tmp_path):
    out, plugin = shutil.copytree(finished[0], tmp_path / "out"), write_plugin(tmp_path / "a")
    command = toy(data, out, f"{plugin},ts2vec", "--workers", "1")

    def waiting():
        return re.findall(r"to run  Toy (\S+)", run_all(*command, "--dry-run").stdout)

    assert run_all(*command).returncode == 0
    table = scores(out).set_index(["method", "seed", "protocol", "metric"]).value
    pd.testing.assert_series_equal(table["mine"], table["simclr"])
    plugin.write_text(PLUGIN + "# A comment changes nothing.\n")
    assert waiting() == []
    write_plugin(plugin.parent, weight=2)
    assert waiting() == ["mine", "mine"]


def test_no_library_or_plugin_leaves_a_worker_with_more_threads(data, tmp_path):
    plugin = write_plugin(tmp_path)
    counting = "        assert torch.get_num_threads() == 1\n        trouble ="
    plugin.write_text(PLUGIN.replace("        trouble =", counting) + "torch.set_num_threads(2)")
    command = toy(data, tmp_path / "out", f"minirocket,{plugin}", "--workers", "1")
    result = run_all(*command, env={"NUMBA_NUM_THREADS": "2"})
    assert result.returncode == 0, result.stderr


def test_changed_data_is_no_cache_hit(finished, tmp_path, capsys):
    write_set(tmp_path, seed=1)
    assert main([*toy(tmp_path, finished[0]), "--dry-run"]) == 0
    assert "6 cells to run, 0 done" in capsys.readouterr().out


def test_a_record_alone_reruns_a_timed_cell_of_the_worked_example(data, tmp_path):
    example = CHECKOUT / "examples" / "mixing_up.py"
    command = toy(
        data,
        tmp_path,
        f"{example}:alpha=0.5",
        "--seeds",
        "0",
        "--budget",
        "0.5s",
        "--protocols",
        "knn",
    )
    assert run_all(*command).returncode == 0
    (path,) = tmp_path.glob("runs/*.json")
    result = run_all("verify", path, "--data-dir", data)
    assert (result.returncode, "is identical" in result.stdout) == (0, True), result.stderr


@pytest.mark.slow
def test_shards_cover_a_plan_once_and_merge_into_the_same_scores(data, finished, tmp_path):
    for index in (1, 2):
        assert run_all(*toy(data, tmp_path / str(index)), "--shard", f"{index}/2").returncode == 0
    assert [len(records(tmp_path / part)) for part in "12"] == [9, 9]
    assert main(["report", str(tmp_path / "1"), str(tmp_path / "2"), "--out", str(tmp_path)]) == 0
    pd.testing.assert_frame_equal(scores(tmp_path), scores(finished[0]))


@pytest.mark.slow
def test_check_passes_the_example_and_fails_a_broken_file(tmp_path):
    result = run_all("check", CHECKOUT / "examples" / "mixing_up.py")
    assert (result.returncode, result.stdout.count("ok  ")) == (0, 6)
    result = run_all("check", write_plugin(tmp_path), env={"TROUBLE": "nan"})
    assert (result.returncode, "FAIL  finite on awkward data" in result.stdout) == (1, True)


@pytest.mark.slow
def test_a_plugin_gets_the_installed_datasets_package_and_not_ours(data, tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "datasets.py").write_text("THEIRS = True")
    plugin = write_plugin(tmp_path)
    plugin.write_text(PLUGIN + "from datasets import THEIRS\n")
    command = toy(data, tmp_path / "out", str(plugin), "--seeds", "0")
    result = run_all(*command, env={"PYTHONPATH": str(tmp_path / "site-packages")}, cwd=CHECKOUT)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--suite ucrr", "did you mean 'ucr'"),
        ("--methods ts2vek", "did you mean 'ts2vec'"),
        ("--methods simclr:temprature=1", "did you mean 'temperature'"),
        ("--methods simclr:temperature=warm", "'warm' is not a number"),
        ("--methods simclr:augment=crop+maks", "did you mean 'mask'"),
        ("--methods ts2vec:instance=off,temporal=off", "there is no loss"),
        ("--methods nowhere.py", "no such file"),
        ("--datasets GunPont", "GunPoint"),
        ("--protocols lineer", "did you mean 'linear'"),
        ("--backbone fnc", "did you mean 'fcn'"),
        ("--device tpu", "no device 'tpu'"),
        ("--suite ett --methods minirocket", "for classification only"),
        ("--suite ucr --protocols ltsf", "ltsf is for forecasting"),
        ("--methods byol --budget paper", "no published recipe"),
        ("--budget 1s --workers 999", "cannot share a device"),
        ("--suite yahoo", "huggingface.co/datasets/YahooResearch"),
        ("reprot", "did you mean 'report'"),
        ("report", "holds no records"),
        ("report nowhere", "nowhere/runs holds no records"),
    ],
)
def test_bad_input_gets_a_short_message(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path))
    assert main([*arguments.split(), "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("runs/*"))


def test_missing_or_malformed_sets_stop_the_run_before_training(tmp_path, capsys, monkeypatch):
    from twinbench import datasets

    def offline(name):
        raise datasets.DataError(f"could not download {name}")

    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(datasets, "download", offline)
    assert main(["--datasets", "GunPoint,Adiac,Beef", "--out", str(tmp_path)]) == 2
    assert re.search("Missing: Adiac, Beef.*--available", capsys.readouterr().err, re.DOTALL)
    write_set(tmp_path)
    with (tmp_path / "Toy" / "Toy_TEST.tsv").open("a") as file:
        file.write("1" + "\toops" * 24 + "\n")
    assert main(toy(tmp_path, tmp_path)) == 2
    assert re.search("Toy_TEST.tsv.*61.*oops", capsys.readouterr().err)
    assert not (tmp_path / "runs").exists()


def test_list_names_everything(capsys):
    assert main(["list"]) == main(["list", "uea"]) == 0
    words = set(re.findall(r"[\w-]+", capsys.readouterr().out))
    assert {
        "ucr-anomaly",
        "vicreg",
        "seasonal-naive",
        "ltsf",
        "inception",
        "warp",
        "PEMS-SF",
    } <= words
