"""TS2Vec is the published one: the same numbers as the `ts2vec` package, to float32 rounding."""

import numpy as np
import pytest
import torch
import ts2vec.models.encoder
from building import job, labelled
from peer import paired_weights, peer_of, sliding
from ts2vec.models.losses import hierarchical_contrastive_loss
from ts2vec.utils import centerize_vary_length_series, split_with_nan

import twinbench.methods.ts2vec as ours
from twinbench.benchmark.batches import training_set
from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features
from twinbench.methods import Method, Recipe, Series, Shape
from twinbench.methods.augmentations.temporal import overlapping_crops
from twinbench.methods.encoders import Dilated


def assert_close(actual, expected, tolerance=2e-5):
    assert (actual - expected).abs().max() <= tolerance * expected.abs().max()


def test_parameter_count():
    assert sum(weight.numel() for weight in Dilated(1).parameters()) == 637_248


@pytest.mark.parametrize(
    ("count", "length", "channels", "seed"),
    [(4, 2, 1, 0), (8, 24, 1, 1), (3, 150, 3, 2), (1, 40, 1, 3), (4, 500, 1, 4), (2, 1460, 1, 7)],
)
def test_outputs_loss_and_gradients(count, length, channels, seed, monkeypatch):
    torch.manual_seed(seed)
    values = torch.randn(count, length, channels)
    values[torch.rand_like(values) < 0.05] = torch.nan
    model = ours.TS2Vec(ours.TS2Vec.Config(), Dilated(channels, dropout=0), None)
    seen = {}

    def spy(first, second, lead, shared):
        seen.update(views=(first, second), shared=shared)
        seen["outputs"] = Dilated.overlap(model.encoder, first, second, lead, shared)
        return seen["outputs"]

    monkeypatch.setattr(model.encoder, "overlap", spy)
    crops = []
    monkeypatch.setattr(
        ours,
        "overlapping_crops",
        lambda *a, **k: crops.append(overlapping_crops(*a, **k)) or crops[0],
    )
    loss = model.loss(Series.whole(values))
    loss.backward()

    # The peer gets the unmasked crops, and applies our masks where it would draw its own.
    masks = [~view.values.isnan().any(2) for view in seen["views"]]
    monkeypatch.setattr(ts2vec.models.encoder, "generate_binomial_mask", lambda *_: masks.pop(0))
    net = peer_of(model.encoder)._net
    first = net(crops[0].first.values.clone())[:, -seen["shared"] :]
    second = net(crops[0].second.values.clone())[:, : seen["shared"]]
    expected = hierarchical_contrastive_loss(first, second)
    expected.backward()

    assert_close(seen["outputs"], torch.stack([first, second], 1))
    assert_close(loss, expected)
    for mine, theirs, layout in paired_weights(model.encoder, net):
        assert_close(layout(mine.grad), theirs.grad, 2e-4)


@pytest.mark.parametrize("length", [30, 700, 1300])
def test_pooled_outputs_and_gradients(length):
    encoder, values = Dilated(2, dropout=0), torch.randn(3, length, 2)
    net, direction = peer_of(encoder)._net, torch.randn(3, 320)
    actual, expected = encoder.pooled(Series.whole(values))[0], net(values, "all_true").amax(1)
    assert_close(actual, expected)
    ((actual + expected) * direction).sum().backward()
    for mine, theirs, layout in paired_weights(encoder, net):
        assert_close(layout(mine.grad), theirs.grad, 2e-4)


def test_optimiser_and_weight_average(monkeypatch):
    """With a loss that draws nothing, the two training loops must end on the same weights."""
    values = waves(8, 2, 1)
    training = job("ts2vec:augment=none", labelled(values), "paper")
    training.recipe = Recipe(**vars(training.recipe) | {"steps": 4})
    monkeypatch.setattr("twinbench.methods.encoders.dilated.dropout_mask", lambda r, _: r * 0 + 0.9)
    peer = peer_of(training.start().encoder, batch_size=8)
    peer._net.mask_mode, peer._net.repr_dropout.p = "all_true", 0
    peer.fit(training.series.values.numpy(), n_iters=4)
    trained, spent = training.run()
    expected = torch.from_numpy(peer.encode(values, encoding_window="full_series"))
    assert spent.steps == 4
    assert_close(trained.represent(Series.whole(torch.from_numpy(values))), expected, 1e-3)


def test_crops_follow_the_authors_distribution():
    total, ramp = 20, Series.whole(torch.arange(20.0).expand(2, 20)[..., None])
    drawn = []
    for _ in range(1500):
        crops = overlapping_crops(ramp)
        assert torch.equal(
            crops.first.values[:, crops.lead :], crops.second.values[:, : crops.length]
        )
        drawn.append(
            [crops.length, crops.first.length, crops.second.length, crops.first.values[0, 0, 0]]
        )
    random = np.random.default_rng(0)
    length = random.integers(2, total + 1, 100_000)
    begin = random.integers(total - length + 1)
    left, right = random.integers(begin + 1), random.integers(begin + length, total + 1)
    offset = random.integers(-left, total - right + 1)
    expected = np.stack([length, begin + length - left, right - begin, left + offset], 1)
    np.testing.assert_allclose(np.mean(drawn, 0), expected.mean(0), atol=0.4)
    np.testing.assert_allclose(np.std(drawn, 0), expected.std(0), atol=0.3)


@pytest.mark.parametrize(("length", "short"), [(50, 20), (6001, 6001), (9002, 9002)])
def test_long_and_ragged_data_are_prepared_alike(length, short):
    values = waves(1, length, 1) if length == short else waves(3, length, 1)
    values[0, short:] = np.nan
    recipe = ours.TS2Vec.paper(Shape("classification", *values.shape))
    pieces = np.concatenate(split_with_nan(values, max(1, length // 3000), axis=1))
    expected = centerize_vary_length_series(pieces)
    np.testing.assert_array_equal(training_set(values, recipe)[0].values, expected)


@pytest.mark.parametrize(("size", "steps"), [(1000, 200), (1001, 600)])
def test_paper_steps(size, steps):
    assert ours.TS2Vec.paper(Shape("classification", 100, size, 1)).steps == steps


@pytest.mark.parametrize("mask", [None, "mask_last"])
def test_sliding_features(mask):
    model, values = Method(None, Dilated(2), None).eval(), waves(1, 260)[0]
    values[[5, 100, 101, 250], 0] = np.nan
    chunks = Features(model, torch.device("cpu")).chunks(values, hide_last=bool(mask))
    expected = sliding(peer_of(model.encoder), values.copy(), mask)
    np.testing.assert_allclose(np.concatenate(list(chunks)), expected, atol=1e-5, rtol=0)
