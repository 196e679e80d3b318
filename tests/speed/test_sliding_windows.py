"""Per-timestamp encoding, alone and with the ridge search of the forecasting protocol."""

import numpy as np
import pytest
from building import CPU, GPU, job, labelled, needs_gpu
from peer import peer_of, sliding
from ts2vec.tasks._eval_protocols import fit_ridge
from ts2vec.tasks.forecasting import generate_pred_samples

from twinbench import datasets
from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import all_protocols

RESULTS = {}


@pytest.mark.parametrize("side", ["peer", "ours"])
@pytest.mark.parametrize(
    ("device", "rows"),
    [(CPU, 4096), *(pytest.param(GPU, rows, marks=needs_gpu) for rows in (4096, 65536))],
    ids=str,
)
def test_sliding_encode(device, rows, side, timed):
    values, group = waves(1, rows, 8), f"{rows:,} trailing windows on {device}"
    model = job("untrained", labelled(values), device=device).run()[0]
    peer, features = peer_of(model.encoder, device), Features(model, device)
    options = {"device": device, "warm": device == GPU}
    if side == "peer":
        found = timed(group, side, lambda: sliding(peer, values[0]), **options)
    else:
        found = timed(group, side, lambda: features.steps(values[0]), rounds=10, **options)
    # On a GPU the peer's convolutions round to TF32.
    tolerance = 1e-3 if device == GPU else 1e-5
    np.testing.assert_allclose(found, RESULTS.setdefault(group, found), atol=tolerance)


def peers_evaluation(peer, view):
    data, errors = view.data, []
    vectors = sliding(peer, view.inputs[0])[None]
    splits = (
        slice(data.train_end),
        slice(data.train_end, data.validation_end),
        slice(data.validation_end, None),
    )
    for horizon in data.horizons:
        train, validation, (features, truth) = (
            generate_pred_samples(vectors[:, split], view.targets[:, split], horizon, drop)
            for split, drop in zip(splits, (200, 0, 0))
        )
        errors.append(((fit_ridge(*train, *validation).predict(features) - truth) ** 2).mean())
    return np.mean(errors)


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("side", ["peer", "ours"])
@pytest.mark.parametrize("name", ["ridge-uni", "ridge-multi"])
def test_forecasting_evaluation(name, side, timed, data_dir):
    source = datasets.find("ETTh1", data_dir("ETTh1"))
    protocol, group = all_protocols()[name], f"ETTh1 {name}"
    view = protocol.view.build(datasets.load(source))
    model = job("untrained", view).run()[0]
    if side == "peer":
        found = timed(group, side, lambda: peers_evaluation(peer_of(model.encoder), view))
    else:
        found = timed(
            group, side, lambda: protocol.evaluate(Features(model, CPU), view).metrics["mse"]
        )
    assert found == pytest.approx(RESULTS.setdefault(group, found), rel=0.01)
