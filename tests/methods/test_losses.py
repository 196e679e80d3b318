"""Each loss against its check value and against its formula written out in float64 loops."""

import itertools
import math

import numpy as np
import pytest
import torch
from building import job
from scipy.special import expit, logsumexp

from twinbench.methods import Series, dot_loss, nt_xent
from twinbench.methods.losses.consistency import consistency_loss
from twinbench.methods.losses.hierarchical import hierarchical_loss
from twinbench.methods.losses.logistic import positive_unlabelled_loss, triplet_loss
from twinbench.methods.losses.pair import opposite_half, pair_loss
from twinbench.methods.losses.predictive import cpc_loss, temporal_contrast
from twinbench.methods.losses.queue import KeyQueue
from twinbench.methods.losses.reconstruction import masked_error
from twinbench.methods.losses.redundancy import barlow_loss, vicreg_loss
from twinbench.methods.losses.seasonal import seasonal_loss
from twinbench.methods.masked import stretches

GRID = torch.arange(60, dtype=torch.float64).view(4, 5, 3)
A, B = GRID.sin(), (GRID + 0.5).sin()
VIEWS = torch.stack([A, B], 1)
a, b = A[:, 0], B[:, 0]


def random(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def plain_pair(first, second, weight=lambda i, j: i == j):
    vectors, count = np.concatenate([first, second]), len(first)
    total = 0
    for i, anchor in enumerate(vectors):
        others = [j for j in range(2 * count) if j != i]
        normaliser = logsumexp([anchor @ vectors[j] for j in others])
        total -= sum(
            weight(i % count, j % count) * (anchor @ vectors[j] - normaliser) for j in others
        )
    return total / (2 * count)


def plain_nt_xent(first, second, temperature):
    return plain_pair(*(unit(np.asarray(view)) / temperature**0.5 for view in (first, second)))


def soft_targets(distances):
    model = job("softclt:all_pairs=true").start()
    model.distances = distances
    batch = type("Batch", (), {"indices": torch.arange(len(distances)), "device": "cpu"})
    batch.__len__ = lambda _: len(distances)
    return {"series_weights": model.series_weights(batch()), "step_weights": model.step_weights}


def test_check_values():
    distances = (torch.arange(4.0)[:, None] - torch.arange(4.0)).abs().double() / 3
    found = {
        0.959610: hierarchical_loss(VIEWS, instance=1, temporal=0, hierarchy=False),
        1.503553: hierarchical_loss(VIEWS, instance=0, temporal=1, hierarchy=False),
        1.195723: hierarchical_loss(VIEWS),
        3.369165: hierarchical_loss(VIEWS, **soft_targets(distances)),
        0.359545: nt_xent(a, b, 0.2),
        0.062825: barlow_loss(a, b, 0.005),
        14.360675: vicreg_loss(a, b, 25, 25, 1),
    }
    assert [float(value) for value in found.values()] == pytest.approx(list(found), abs=1e-6)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize(("count", "length"), [(3, 7), (1, 4), (2, 1)])
def test_hierarchical(count, length, soft):
    views, distances = random(count, 2, length, 4), random(count, count).abs().fill_diagonal_(0)
    first, second = views.numpy().swapaxes(0, 1)
    levels = []
    for level in range(int(math.log2(length)) + 1):
        by_series, by_step = [], []
        if soft:
            by_series = [lambda i, j: expit(-5 * float(distances[i, j])) + 0.5 * (i == j)]
            by_step = [lambda s, t, k=level: (w := 2 * expit(-(2**k) * abs(s - t))) * (w >= 1e-6)]
        steps = first.shape[1]
        instance = np.mean(
            [plain_pair(first[:, t], second[:, t], *by_series) for t in range(steps)]
        )
        temporal = np.mean([plain_pair(u, v, *by_step) for u, v in zip(first, second)])
        levels.append((instance + temporal) / 2)
        first, second = (np.maximum(v[:, 0 : steps - 1 : 2], v[:, 1::2]) for v in (first, second))
    actual = hierarchical_loss(views, **(soft_targets(distances) if soft else {}))
    assert float(actual) == pytest.approx(np.mean(levels), rel=1e-6)


@pytest.mark.parametrize("soft", [False, True])
def test_pair_loss_gradient(soft):
    targets = random(6, 6).abs().fill_diagonal_(0) if soft else opposite_half(3)
    assert torch.autograd.gradcheck(
        lambda v: pair_loss(v, targets), random(2, 6, 4).requires_grad_()
    )


def test_large_groups_go_one_at_a_time_to_the_same_loss():
    first, second = random(2, 100, 3), random(2, 100, 3)
    expected = np.mean([plain_pair(u, v) for u, v in zip(first.numpy(), second.numpy())])
    assert float(dot_loss(first, second)) == pytest.approx(expected)


def test_consistency():
    time, frequency = random(2, 5, 3), random(2, 5, 3)
    similar = {(i, j): plain_nt_xent(time[i], frequency[j], 0.2) for i in (0, 1) for j in (0, 1)}
    expected = sum(1 + similar[0, 0] - similar[pair] for pair in [(0, 1), (1, 0), (1, 1)])
    assert float(consistency_loss(time, frequency, 0.2, 1)) == pytest.approx(expected)


def test_triplet():
    anchors, positives, negatives = random(4, 3), random(4, 3), random(5, 4, 3)
    expected = [
        -np.log(expit(float(anchor @ positives[i])))
        - np.mean([np.log(expit(-float(anchor @ negative))) for negative in negatives[:, i]])
        for i, anchor in enumerate(anchors)
    ]
    assert float(triplet_loss(anchors, positives, negatives)) == pytest.approx(np.mean(expected))


def test_positive_unlabelled():
    near, far = random(3, 4), random(3, 4)
    p, n = expit(near.numpy()), expit(far.numpy())
    expected = np.mean(-0.5 * (np.log(p) + 0.95 * np.log(1 - n) + 0.05 * np.log(n)))
    assert float(positive_unlabelled_loss(near, far, 0.05)) == pytest.approx(expected)


def test_cpc():
    predictions, candidates = random(3, 2, 4), random(9, 4)
    targets = torch.tensor([[1, 2], [4, 5], [8, 9]])
    terms = [
        logsumexp((candidates @ predictions[i, k]).numpy()) - candidates[target] @ predictions[i, k]
        for (i, k), target in np.ndenumerate(targets)
        if target < 9
    ]
    actual = cpc_loss(predictions, candidates, targets, targets < 9)
    assert float(actual) == pytest.approx(np.mean(terms))


def test_temporal_contrast():
    predictions, futures = random(3, 2, 4), random(3, 2, 4)
    terms = [
        logsumexp([futures[i, k] @ predictions[j, k] for j in range(3)])
        - futures[i, k] @ predictions[i, k]
        for i, k in itertools.product(range(3), range(2))
    ]
    assert float(temporal_contrast(predictions, futures)) == pytest.approx(np.mean(terms))


@pytest.mark.parametrize("fresh", [False, True])
def test_queue_holds_the_latest_keys_and_skips_a_series_own(fresh):
    queue = KeyQueue(4, 3, fresh).double()
    owners = [[0, 1], [2, 3], [4, 0], [3, 4]]
    queries, keys = random(4, 2, 3), random(4, 2, 3)
    losses = [queue(q, k, torch.tensor(o), 0.2) for q, k, o in zip(queries, keys, owners)]
    held = [
        (owners[s][i], unit(keys[s, i].numpy())) for s in (1 + fresh, 2 + fresh) for i in (0, 1)
    ]
    terms = []
    for query, key, owner in zip(unit(queries[3].numpy()), unit(keys[3].numpy()), owners[3]):
        scores = [query @ key / 0.2] + [query @ k / 0.2 for o, k in held if o != owner]
        terms.append(logsumexp(scores) - scores[0])
    assert float(losses[3]) == pytest.approx(np.mean(terms))


def test_seasonal():
    first, second = random(3, 7, 4), random(3, 7, 4)
    spectra = [np.fft.rfft(unit(view.numpy()), axis=1) for view in (first, second)]
    amplitudes = [np.hypot(s.real + 1e-6, s.imag + 1e-6) for s in spectra]
    phases = [np.arctan2(s.imag + 0.0, s.real + 1e-6) for s in spectra]
    terms = [plain_pair(u[:, f], v[:, f]) for u, v in (amplitudes, phases) for f in range(4)]
    assert float(seasonal_loss(first, second)) == pytest.approx(np.mean(terms))


def test_barlow_and_vicreg():
    first, second = random(6, 4), random(6, 4) * 0.3
    u, v = first.numpy(), second.numpy()
    standard = [(x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5) for x in (u, v)]
    correlation, off = standard[0].T @ standard[1] / 6, ~np.eye(4, dtype=bool)
    barlow = ((np.diag(correlation) - 1) ** 2).sum() + 0.01 * (correlation[off] ** 2).sum()
    vicreg = 2 * ((u - v) ** 2).mean() + sum(
        3 * np.maximum(0, 1 - np.sqrt(x.var(0, ddof=1) + 1e-4)).mean()
        + 5 * (np.cov(x.T)[off] ** 2).sum() / 4
        for x in (u, v)
    )
    assert float(barlow_loss(first, second, 0.01)) == pytest.approx(barlow)
    assert float(vicreg_loss(first, second, 2, 3, 5)) == pytest.approx(vicreg)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("simsiam", -0.876072), ("byol", 2 * (2 - 2 * 0.876072)), ("simclr", 0.359545)],
)
def test_methods_without_heads_give_the_check_values(name, expected, monkeypatch):
    model = job(name).start()
    for child, module in list(model.named_children()):
        if child.endswith("encoder"):
            monkeypatch.setattr(module, "pooled", lambda *_: (a, b))
        else:
            setattr(model, child, torch.nn.Identity())
    assert float(model.loss(Series.whole(A))) == pytest.approx(expected, abs=3e-6)


def test_reconstruction_scores_hidden_known_values_alone():
    truth = torch.tensor([[[1.0, 2.0], [3.0, torch.nan], [5.0, 6.0]]])
    hidden = torch.tensor([[[True], [True], [False]]])
    assert masked_error(torch.ones(1, 3, 2), truth, hidden) == pytest.approx((0 + 1 + 4) / 3)


@pytest.mark.parametrize(("rate", "span"), [(0.15, 3), (0.5, 10)])
def test_hidden_stretches_have_their_rate_and_mean_length(rate, span):
    hidden = stretches(torch.zeros(200, 2000, 1), rate, span)[..., 0].float()
    assert hidden.mean() == pytest.approx(rate, rel=0.03)
    assert hidden.sum() / (hidden.diff() == 1).sum() == pytest.approx(span, rel=0.03)
