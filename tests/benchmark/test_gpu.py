"""All that needs a real GPU. `make gpu` runs it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from building import CPU, GPU, job, labelled, needs_gpu, records, run_all, write_set

from twinbench.benchmark import Embedder, machine
from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features
from twinbench.benchmark.gpu_mode import GpuMode
from twinbench.benchmark.registry import METHODS

pytestmark = [*needs_gpu, pytest.mark.xdist_group("gpu")]


@pytest.fixture(autouse=True)
def dedicated():
    machine.dedicate(GPU)


@pytest.mark.parametrize("name", [*METHODS, "supervised"])
def test_training_repeats_and_embeddings_are_the_cpus(name):
    values = waves(20, 32)
    (model, spent), (_, again) = (job(name, budget="5steps", device=GPU).run() for _ in range(2))
    assert spent.losses == again.losses
    on_gpu = Features(model, GPU).series(values), Features(model, GPU).steps(values[0])
    on_cpu = Features(model.cpu(), CPU).series(values), Features(model, CPU).steps(values[0])
    for found, expected in zip(on_gpu, on_cpu):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["ts2vec", "softclt", "tloss", "tnc", "tstcc", "tfc"])
def test_a_papers_recipe_repeats(name):
    training = job(name, labelled(waves(20, 128)), "paper", device=GPU)
    training.recipe = replace(training.recipe, steps=5)
    assert training.run()[1].losses == training.run()[1].losses


@pytest.mark.parametrize(
    ("name", "budget"), [*((name, "20steps") for name in METHODS), ("tstcc", "paper")]
)
def test_an_embedder_repeats_and_its_file_embeds_alike_on_the_cpu(name, budget, tmp_path):
    GpuMode().apply()
    values = waves(20, 128).transpose(0, 2, 1)
    first, second = (Embedder(name, budget, device="cuda").fit(values) for _ in range(2))
    vectors = first.transform(values)
    np.testing.assert_array_equal(vectors, second.transform(values))
    first.save(tmp_path / "encoder")
    on_cpu = Embedder.load(tmp_path / "encoder", device="cpu").transform(values)
    np.testing.assert_allclose(on_cpu, vectors, atol=1e-4)
    assert GpuMode.current() == GpuMode()


def test_losses_are_the_cpus_where_no_draw_depends_on_the_device():
    def losses(device):
        training = job("ts2vec:augment=none", budget="3steps", device=device)
        model = training.start()
        model.encoder.dropout, training.start = 0, lambda: model
        return training.run()[1].losses

    assert losses(GPU) == pytest.approx(losses(CPU), rel=1e-3)


def test_a_time_budget_counts_work_that_is_still_queued():
    spent = job("ts2vec", labelled(waves(32, 512)), "2s", device=GPU).run()[1]
    assert torch.cuda.current_stream().query()
    assert spent.shares[-2] < 1 == spent.shares[-1]
    assert spent.seconds >= 2


@pytest.mark.parametrize(("cap", "status"), [("0.01", "failed"), ("4", "done")])
def test_the_memory_cap(cap, status, tmp_path):
    write_set(tmp_path, length=512)
    options = (
        "--datasets Toy --methods ts2vec --seeds 0 --budget 3steps --protocols knn --device cuda"
    )
    run_all(*options.split(), "--data-dir", tmp_path, "--out", tmp_path, "--gpu-memory", cap)
    (record,) = records(tmp_path)
    assert record["status"] == status
    assert status == "done" or "out of memory" in record["error"]
