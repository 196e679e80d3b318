"""Changing values after t changes no feature, forecast, score or alarm up to t."""

import numpy as np
import pytest
import torch
from building import CPU, anomalous, forecasting, job, long_series

from twinbench.benchmark.checks import waves
from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import all_protocols, anomaly, ltsf, ridge
from twinbench.benchmark.registry import CONTROLS, METHODS, choose
from twinbench.datasets import Classification
from twinbench.methods import Method, Series
from twinbench.methods.core.control import FeatureControl
from twinbench.methods.encoders import base

NOW = 870
CASES = [
    (name, protocol.name)
    for name in [*METHODS, *CONTROLS]
    for protocol in all_protocols().values()
    if protocol.task != "classification" and protocol.task in choose(name).load()[0].tasks
]


def subject_of(name, view, view_name):
    kind = choose(name).load()[0]
    if issubclass(kind, Method):
        training = job(name, view, "1step")
        training.batch = 2
        return Features(training.run()[0], CPU)
    control = kind(0)
    if not isinstance(control, FeatureControl):
        return control
    control.fit(Series.padded(torch.from_numpy(view.unlabelled)), view_name, view.covariates)
    return Features(control, CPU)


def forecasts(protocol, subject, view, monkeypatch):
    found, _ = (ltsf if protocol.name == "ltsf" else ridge).fit(subject, view)
    tracks = range(len(view.targets))
    by_origin = [forecast(t, slice(799, 950)) for forecast in found.values() for t in tracks]
    return np.pad(torch.cat(by_origin, 1), ((799, 0), (0, 0)))


def scores_and_alarms(protocol, subject, view, monkeypatch):
    seen = []
    monkeypatch.setattr(anomaly, "delay_adjusted", lambda alarms, _: seen.append(alarms) or alarms)
    monkeypatch.setattr(anomaly, "_panel", lambda _stream, scores, _labels: seen.append(scores))
    protocol.evaluate(subject, view)
    return np.pad(np.column_stack(seen), ((view.streams[0].history, 0), (0, 0)))


@pytest.mark.parametrize(("name", "protocol"), CASES)
def test_the_future_changes_nothing(name, protocol, monkeypatch):
    protocol, values = all_protocols()[protocol], long_series()
    changed = values.copy()
    changed[NOW + 1 :] = 10 * np.random.default_rng(1).standard_normal((999 - NOW, 2))
    values[[300, 860], 0] = changed[[300, 860], 0] = np.nan
    source = waves(4, 30, 1)
    others = (
        [Classification("other", source, None, source, None)] if protocol.view.trains_on else []
    )
    results = []
    for one in (values, changed):
        data = forecasting(one) if protocol.task == "forecasting" else anomalous(one[:, 0], [950])
        view = protocol.view.build(data, *others)
        outputs = forecasts if protocol.task == "forecasting" else scores_and_alarms
        subject = subject_of(name, view, protocol.view.name)
        results.append(outputs(protocol, subject, view, monkeypatch))
    np.testing.assert_array_equal(results[0][: NOW + 1], results[1][: NOW + 1])
    assert name == "random-score" or not np.array_equal(
        results[0][NOW + 1 :], results[1][NOW + 1 :]
    )


@pytest.mark.parametrize("name", ["simclr", "tfc:joint=true"])
def test_any_chunk_size_gives_the_same_features(name, monkeypatch):
    features, values = Features(job(name).run()[0], CPU), waves(1, 230)[0]
    expected = features.steps(values)
    monkeypatch.setitem(base.CHUNK, "cpu", 4 * 37)
    np.testing.assert_allclose(features.steps(values), expected, atol=1e-5)
