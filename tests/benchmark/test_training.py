import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from building import CPU, forecasting, job, labelled, long_series

from twinbench.benchmark import collapse
from twinbench.benchmark.budget import Budget
from twinbench.benchmark.checks import waves
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.features import Features
from twinbench.benchmark.registry import METHODS
from twinbench.benchmark.views.forecasting import UNIVARIATE
from twinbench.methods import Series
from twinbench.methods.simclr import SimCLR

TRAINED = [*METHODS, "supervised"]


def test_one_seed_means_one_start_for_all_methods():
    starts = [job(name).start().encoder.state_dict() for name in [*TRAINED, "untrained"]]
    for start in starts:
        torch.testing.assert_close(start, starts[0], rtol=0, atol=0)
    other = job("ts2vec", seed=1).start().encoder.state_dict()
    assert not torch.equal(other["project.weight"], starts[0]["project.weight"])


def test_one_seed_means_the_same_batches_and_windows_for_all_methods(monkeypatch):
    def batches_seen(name, seed=0):
        training, seen = job(f"{name}:batch=4", labelled(waves(9, 40)), "5steps", seed), []
        training.recipe = replace(training.recipe, window=16)
        training.shape, loss = replace(training.shape, length=16), training.kind.loss
        with monkeypatch.context() as patch:
            patch.setattr(training.kind, "loss", lambda s, b: seen.append(b.values) or loss(s, b))
            training.run()
        return torch.stack(seen)

    expected = batches_seen("simclr")
    assert expected.shape == (5, 4, 16, 2)
    assert [name for name in TRAINED if not torch.equal(batches_seen(name), expected)] == []
    assert not torch.equal(batches_seen("simclr", seed=1), expected)


def test_training_leaves_the_callers_random_streams_alone():
    before = torch.get_rng_state()
    job("simclr").run()
    assert torch.equal(torch.get_rng_state(), before)


# A change here changes what a FLOP budget buys, and so every score under one.
FLOPS = {
    "barlow": 7_385_260_032,
    "byol": 8_702_279_680,
    "cost": 11_346_731_008,
    "cpc": 4_540_465_152,
    "masked": 3_905_421_312,
    "moco": 7_840_120_832,
    "simclr": 5_637_083_136,
    "simsiam": 5_862_002_688,
    "softclt": 5_419_806_720,
    "tfc": 12_050_546_688,
    "tloss": 18_450_948_096,
    "tnc": 5_598_732_288,
    "ts2vec": 5_419_806_720,
    "tstcc": 8_573_002_752,
    "vicreg": 5_742_465_024,
    "supervised": 3_901_612_032,
}


@pytest.mark.parametrize("name", TRAINED)
def test_nominal_flops_of_two_steps(name):
    assert job(name).run()[1].flops == FLOPS[name]


def test_flops_by_hand_and_in_any_precision():
    encoder = 2 * 64 + 20 * 3 * 64 * 64 + 3 * 64 * 320 + 3 * 320 * 320 + 64 * 320
    step = 6 * (32 * 32 * encoder + 32 * (320 * 512 + 512 * 128) + 32 * 32 * 128)
    for precision in ("fp32", "bf16"):
        assert job("simclr:augment=none", precision=precision).run()[1].flops == 2 * step


def test_a_flop_budget_stops_within_one_step():
    spent = job("ts2vec", budget="1e10flops").run()[1]
    assert spent.flops >= 1e10
    assert job("ts2vec", budget=f"{spent.steps - 1}steps").run()[1].flops < 1e10


def test_a_time_budget_counts_set_up_and_stops_within_one_step(monkeypatch):
    now = [0.0]

    def spend(seconds):
        now[0] += seconds

    loss = SimCLR.loss
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(SimCLR, "prepare", lambda *_: spend(4))
    monkeypatch.setattr(SimCLR, "loss", lambda self, batch: spend(2.5) or loss(self, batch))
    spent = job("simclr", budget="10s").run()[1]
    assert (spent.steps, spent.seconds, spent.shares) == (3, 11.5, [0.4, 0.65, 0.9, 1])


def test_a_timed_run_replays_exactly_although_its_schedule_followed_the_clock():
    training = job("byol", budget="0.5s")
    model, spent = training.run()
    again, respent = training.run(replay=spent.shares)
    assert respent.losses == spent.losses
    torch.testing.assert_close(again.state_dict(), model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("text", ["200steps", "60s", "0.5s", "5e12flops", "1.25e9flops", "paper"])
def test_budgets_read_back(text):
    assert str(Budget.parse(text)) == text


@pytest.mark.parametrize("text", ["200", "0steps", "1.5steps", "-1s", "1e999flops", "5epochs"])
def test_bad_budgets(text):
    with pytest.raises(UsageError, match="like 200steps"):
        Budget.parse(text)


def test_small_sets_cap_the_batch_and_one_series_is_refused():
    assert job("simclr", labelled(waves(12, 16))).resolved()["batch"] == 12
    with pytest.raises(UsageError, match="at least two series"):
        job("simclr", labelled(waves(1, 16))).run()


@pytest.mark.parametrize(
    ("name", "steps", "batch", "width"),
    [
        ("ts2vec", 200, 8, 320),
        ("softclt", 200, 8, 320),
        ("tloss", 1500, 10, 320),
        ("tnc", 4200, 5, 320),
        ("tstcc", 40, 20, 320),
        ("tfc", 40, 20, 256),
    ],
)
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_paper_recipes(name, steps, batch, width, precision):
    values = waves(20, 32, 1)
    values[3, 20:] = np.nan
    training = job(name, labelled(values), "paper", precision=precision)
    assert (training.recipe.steps, training.batch) == (steps, batch)
    training.recipe = replace(training.recipe, steps=2)
    model, spent = training.run()
    vectors = Features(model, CPU).series(values)
    assert (spent.steps, vectors.shape) == (2, (20, width))
    np.testing.assert_allclose(Features(model, CPU).series(values[3:4]), vectors[3:4], atol=1e-4)


def test_costs_paper_recipe_reads_its_branches():
    training = job("cost", UNIVARIATE.build(forecasting(long_series())), "paper")
    training.recipe = replace(training.recipe, steps=1)
    model, _ = training.run()
    assert (training.shape.length, model.reads_encoder) == (201, False)
    assert model.represent(Series.whole(torch.randn(2, 201, 8))).shape == (2, 320)


@pytest.mark.parametrize("switch", ["instance", "temporal", "hierarchy"])
def test_each_part_of_ts2vec_can_be_switched_off(switch):
    assert job(f"ts2vec:{switch}=false").run()[1].losses != job("ts2vec").run()[1].losses


def test_cpc_contexts_cannot_see_their_targets(monkeypatch):
    model, captured = job("cpc").start().eval(), []
    monkeypatch.setattr("twinbench.methods.cpc.random_below", lambda n: torch.full_like(n, 5))
    monkeypatch.setattr("twinbench.methods.cpc.cpc_loss", lambda *parts: captured.extend(parts))
    values = torch.randn(2, 64, 2, requires_grad=True)
    model.loss(Series.whole(values))
    predictions, _, targets, _ = captured
    predictions.sum().backward()
    # Latents span 4 steps here, so latent 5 ends with step 23 and the first target is latent 6.
    assert (int(values.grad.abs().sum((0, 2)).nonzero().max()), targets[0, 0]) == (23, 6)


def test_effective_rank_and_collapse():
    random = np.random.default_rng(0)
    spread = random.standard_normal((2000, 8))
    line = spread[:, :1] * np.arange(8) + 3
    assert collapse.variation(np.vstack([np.eye(5), -np.eye(5)]))[1] == pytest.approx(5)
    assert collapse.variation(spread)[0] == pytest.approx(8**-0.5, abs=0.02)
    cases = [(spread, spread), (line, line), (line, spread), (1 + 1e-3 * spread, spread)]
    cases += [(np.ones((9, 8)), np.ones((9, 8)))]
    flags = [collapse.of_embeddings(*case)["collapsed"] for case in cases]
    assert flags == [False, False, True, True, True]
