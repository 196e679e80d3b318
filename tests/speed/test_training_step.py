"""TS2Vec at batch 8 through each side's own training loop, on the same crop geometries."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from building import CPU, GPU, job, labelled, needs_gpu
from peer import peer_of

from twinbench.benchmark.checks import waves
from twinbench.methods.augmentations import temporal

STEPS = {24: 200, 150: 100, 500: 40, 1460: 16}


def geometries(total, steps):
    """The four numbers that each step draws. A step's cost varies tenfold with them."""
    random = np.random.default_rng(0)
    for _ in range(steps):
        length = int(random.integers(2, total + 1))
        begin = int(random.integers(total - length + 1))
        yield from (length, begin, int(random.integers(begin + 1)))
        yield int(random.integers(begin + length, total + 1))


def load_kernels(device, precision):
    """Both sides' costs that a process pays once, at a length that is not timed."""
    view = labelled(waves(8, 40, 1))
    model = job("ts2vec", view, "5steps", device=device, precision=precision).run()[0]
    peer_of(model.encoder, device, batch_size=8).fit(view.unlabelled, n_iters=5)


@pytest.mark.parametrize("side", ["peer", "fp32", "bf16"])
@pytest.mark.parametrize("length", STEPS)
@pytest.mark.parametrize("device", [CPU, pytest.param(GPU, marks=needs_gpu)], ids=str)
def test_training(device, length, side, timed, monkeypatch):
    steps, view = STEPS[length], labelled(waves(64, length, 1))
    drawn, group = geometries(length, steps), f"{steps} steps at length {length} on {device}"
    precision = "bf16" if side == "bf16" else "fp32"
    training = job("ts2vec", view, "paper", device=device, precision=precision)
    training.recipe = replace(training.recipe, steps=steps)
    torch.optim.AdamW([torch.zeros(1)])  # The first optimiser of a process imports for a second.
    if device == GPU:
        load_kernels(device, precision)
    if side == "peer":
        peer, randint = peer_of(training.start().encoder, device, batch_size=8), np.random.randint
        monkeypatch.setattr(
            np.random, "randint", lambda *a, **k: randint(*a, **k) if "size" in k else next(drawn)
        )
        timed(group, side, lambda: peer.fit(view.unlabelled, n_iters=steps), device=device)
    else:
        monkeypatch.setattr(temporal, "random_between", lambda *_: next(drawn))
        timed(group, side, training.run, device=device)
    assert next(drawn, None) is None
