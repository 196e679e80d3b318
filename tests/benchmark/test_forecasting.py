import numpy as np
import pytest
import torch
from building import CPU, forecasting, job, long_series
from sklearn.linear_model import Ridge
from ts2vec.tasks._eval_protocols import fit_ridge

from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import all_protocols, ltsf
from twinbench.benchmark.views.forecasting import CHANNELS, MULTIVARIATE, UNIVARIATE
from twinbench.methods import Series
from twinbench.methods.controls.raw import Raw
from twinbench.methods.controls.repeat_last import RepeatLast
from twinbench.methods.controls.seasonal_naive import SeasonalNaive

VALUES = long_series()
SCALED = (VALUES - VALUES[:600].mean(0)) / VALUES[:600].std(0)


def untrained(view):
    return Features(job("untrained", view).run()[0], CPU)


def after(rows, origins, horizon):
    return np.stack([rows[t + 1 : t + 1 + horizon].ravel() for t in origins])


def test_the_calendar_comes_first_and_a_constant_column_is_zero():
    data = forecasting(VALUES)
    inputs, hours = UNIVARIATE.build(data).inputs[0], np.arange(1000) % 24
    assert inputs.shape == (1000, 8)
    assert not inputs[:, 0].any()
    np.testing.assert_allclose(inputs[:, 1], (hours - 11.5) / hours[:600].std(), atol=1e-6)
    np.testing.assert_allclose(inputs[:, 7], SCALED[:, 1], atol=1e-6)


@pytest.mark.parametrize(("name", "columns"), [("ridge-uni", [1]), ("ridge-multi", [0, 1])])
def test_ridge_equals_the_authors_search(name, columns):
    protocol = all_protocols()[name]
    view = protocol.view.build(forecasting(VALUES))
    outcome, vectors = (
        protocol.evaluate(untrained(view), view),
        untrained(view).steps(view.inputs[0]),
    )
    for horizon in (4, 12):
        splits = [range(a, b - horizon) for a, b in [(200, 600), (600, 800), (800, 1000)]]
        train, validation, (features, targets) = (
            (vectors[split].astype(float), after(SCALED[:, columns], split, horizon))
            for split in splits
        )
        expected = fit_ridge(*train, *validation)
        errors = expected.predict(features) - targets
        assert outcome.chosen[f"penalty/{horizon}"] == expected.alpha
        assert outcome.metrics[f"mse/{horizon}"] == pytest.approx((errors**2).mean(), rel=1e-4)
        assert outcome.metrics[f"mae/{horizon}"] == pytest.approx(abs(errors).mean(), rel=1e-4)


@pytest.mark.parametrize("embedded", [False, True])
def test_ltsf_equals_a_plain_ridge_on_every_window(embedded, monkeypatch):
    monkeypatch.setattr(ltsf, "EMBEDDING_PENALTIES", (0.1, 10.0))
    view, raw = CHANNELS.build(forecasting(VALUES)), Raw(0)
    raw.fit(Series.whole(torch.from_numpy(view.unlabelled)), "channels", 0)
    subject = untrained(view) if embedded else Features(raw, CPU)
    outcome, vectors = ltsf.evaluate(subject, view), [subject.steps(track) for track in view.inputs]

    def table(origins, horizon):
        features, targets = [], []
        for channel, embedding in zip(SCALED.T, vectors):
            windows = np.stack([channel[t - 335 : t + 1] for t in origins])
            level = windows.mean(1, keepdims=True)
            features.append(np.hstack([windows - level, embedding[origins]]))
            targets.append(after(channel, origins, horizon) - level)
        return np.vstack(features), np.vstack(targets)

    for horizon in (8, 24):
        train, targets = table(range(335, 600 - horizon), horizon)
        penalties = np.full(train.shape[1], outcome.chosen[f"window_penalty/{horizon}"])
        penalties[336:] = outcome.chosen[f"embedding_penalty/{horizon}"] * train[:, 336:].var(0)
        model = Ridge(len(train)).fit(train / penalties**0.5, targets)
        for first, end, found in [
            (599, 800, outcome.chosen[f"validation_mse/{horizon}"]),
            (799, 1000, outcome.metrics[f"mse/{horizon}"]),
        ]:
            features, truth = table(range(first, end - horizon), horizon)
            assert len(truth) == 2 * (200 - horizon + 1)
            expected = ((model.predict(features / penalties**0.5) - truth) ** 2).mean()
            assert found == pytest.approx(expected, rel=1e-4)


def test_repeat_last_skips_gaps_in_the_truth_and_looks_past_them():
    values = VALUES.copy()
    values[[850, 851, 990], 0] = np.nan
    view = MULTIVARIATE.build(forecasting(values))
    truth, known = np.where(np.isnan(values), np.nan, SCALED), SCALED.copy()
    known[[850, 851, 990], 0] = SCALED[[849, 849, 989], 0]
    errors = after(truth, range(800, 996), 4) - np.tile(known[800:996], 4)
    found = all_protocols()["ridge-multi"].evaluate(RepeatLast(0), view).metrics["mse/4"]
    assert found == pytest.approx(np.nanmean(errors**2), rel=1e-5)


@pytest.mark.parametrize("name", ["ridge-multi", "ltsf"])
def test_seasonal_naive_is_exact_on_a_cycle(name):
    protocol = all_protocols()[name]
    view = protocol.view.build(forecasting(np.resize(VALUES[:24], (1000, 2))))
    assert protocol.evaluate(SeasonalNaive(0), view).metrics["mse"] == 0
    assert SeasonalNaive(0).sources(7, 3).tolist() == [2, 1, 0, 2, 1, 0, 2]


@pytest.mark.parametrize("name", ["ridge-multi", "ltsf"])
def test_a_few_gaps_barely_move_the_error(name):
    protocol, gappy = all_protocols()[name], VALUES.copy()
    gappy[[0, 400, 700, 900], 1] = np.nan
    views = [protocol.view.build(forecasting(values)) for values in (VALUES, gappy)]
    clean, found = (protocol.evaluate(untrained(view), view).metrics["mse"] for view in views)
    assert found == pytest.approx(clean, rel=0.1)


def test_ltsfs_encoder_reads_each_value_less_its_trailing_mean():
    recent = np.stack([VALUES[max(0, t - 335) : t + 1].mean(0) for t in range(1000)])
    expected = VALUES - recent
    expected = (expected - expected[:600].mean(0)) / expected[:600].std(0)
    found = CHANNELS.build(forecasting(VALUES)).inputs[..., 0].T
    np.testing.assert_allclose(found, expected, atol=1e-5)
