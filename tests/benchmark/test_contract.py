"""Every built-in method meets the contract, and each check catches a method that breaks it."""

import numpy as np
import pytest
import torch
from building import CHECKOUT, installable, job, labelled
from torch import nn

from twinbench.benchmark.checks import Contract, run_checks, waves
from twinbench.benchmark.features import Features
from twinbench.benchmark.registry import METHODS, Choice, choose
from twinbench.methods.encoders import Dilated
from twinbench.methods.simclr import SimCLR

TRAINED = [*METHODS, "supervised", str(CHECKOUT / "examples" / "mixing_up.py")]


def contract(name):
    choice = choose(name)
    return Contract(choice.load()[0], choice.settings)


@pytest.mark.parametrize("name", [*TRAINED, "tfc:joint=true", "cost:branches=true"])
def test_contract(name):
    checks = contract(name)
    faults = {c.__name__: c() for c in checks.all() if c != checks.no_collapse}
    assert not any(faults.values()), faults


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINED)
def test_no_collapse(name):
    assert contract(name).no_collapse() is None


@pytest.mark.slow
@pytest.mark.parametrize("backbone", installable(["causal", "inception", "fcn"]))
@pytest.mark.parametrize("name", TRAINED)
def test_every_backbone_serves_every_method(name, backbone):
    choice = choose(name)
    checks = Contract(choice.load()[0], choice.settings, backbone)
    assert [checks.independent_of_batch(), checks.finite_on_awkward_data()] == [None, None]


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINED)
def test_long_series(name):
    values = waves(2, 3000, 1)
    model, spent = job(name, labelled(values), "1step").run()
    assert spent.steps == 1
    assert len(Features(model, torch.device("cpu")).series(values)) == 2


def test_simsiam_without_its_stop_gradient_is_flagged():
    assert "effective rank" in contract("simsiam:stop_gradient=false").no_collapse()


class Unseeded(SimCLR):
    def loss(self, batch):
        noise = np.random.default_rng().standard_normal(batch.values.shape, np.float32)
        return super().loss(batch.with_values(batch.values + torch.from_numpy(noise)))


class RandomReadout(SimCLR):
    def represent(self, series):
        return nn.functional.dropout(super().represent(series))


class BatchCentred(SimCLR):
    def represent(self, series):
        vectors = super().represent(series)
        return vectors - vectors.mean(0) / 2


class ReadsPadding(SimCLR):
    def represent(self, series):
        return self.encoder(series).mean(1)


class FalselyCausal(SimCLR):
    causal = True

    def build(self):
        super().build()
        self.encoder = Dilated(self.shape.channels)


class TripsOnGaps(SimCLR):
    def loss(self, batch):
        return super().loss(batch) + batch.values.mean()


class NeedsLength(SimCLR):
    def loss(self, batch):
        return super().loss(batch) + 0 * batch.values[0, 8, 0].nan_to_num()


class OnlyAttracts(SimCLR):
    def loss(self, batch):
        first, second = map(self.projector, self.encoder.pooled(self.view(batch), self.view(batch)))
        return -torch.cosine_similarity(first, second).mean()


class ForgetsATerm(SimCLR):
    def build(self):
        super().build()
        self.unused = nn.Linear(2, 2)


@pytest.mark.parametrize(
    ("kind", "check", "message"),
    [
        (Unseeded, "deterministic", "two runs with one seed differ"),
        (RandomReadout, "deterministic", "two embeddings"),
        (BatchCentred, "independent of batch", "alone and among others"),
        (ReadsPadding, "independent of batch", "padded"),
        (BatchCentred, "blind to the future", "features of a timestamp"),
        (FalselyCausal, "blind to the future", "claims `causal`"),
        (TripsOnGaps, "finite on awkward data", "on gaps and an empty series, FloatingPointError"),
        (NeedsLength, "finite on awkward data", "on length 8, IndexError"),
        (OnlyAttracts, "no collapse", "spread went from"),
        (ForgetsATerm, "every parameter gets a gradient", "unused.weight"),
    ],
)
def test_each_check_fails_on_a_broken_method(kind, check, message, monkeypatch):
    monkeypatch.setattr(Choice, "load", lambda _: (kind, ""))
    monkeypatch.setattr(Contract, "all", lambda self: [getattr(self, check.replace(" ", "_"))])
    assert message in dict(run_checks(Choice("broken"), "dilated"))[check]
