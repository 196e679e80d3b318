"""Peak memory of one step in which both crops are the whole series."""

from dataclasses import replace
from unittest import mock

import numpy as np
from building import CPU, job, labelled
from peer import peer_of

from twinbench.benchmark import machine
from twinbench.benchmark.checks import waves
from twinbench.methods.augmentations import temporal

LENGTH = 3000


def added_bytes(side):
    view, drawn = labelled(waves(8, LENGTH, 1)), iter([LENGTH, 0, 0, LENGTH])
    training = job("ts2vec", view, "paper")
    training.recipe = replace(training.recipe, steps=1)
    peer = peer_of(training.start().encoder, batch_size=8)
    if side != "peer":
        machine.dedicate(CPU)
    machine.reset_peak_memory(CPU)
    before = machine.peak_memory(CPU)
    with (
        mock.patch.object(temporal, "random_between", lambda *_: next(drawn)),
        mock.patch.object(
            np.random,
            "randint",
            lambda *_, size=0, **__: np.zeros(size, int) if size else next(drawn),
        ),
    ):
        peer.fit(view.unlabelled, n_iters=1) if side == "peer" else training.run()
    return machine.peak_memory(CPU) - before
