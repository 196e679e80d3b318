import numpy as np
import pytest
import torch
from building import CPU, anomalous, job, long_series
from ts2vec.tasks.anomaly_detection import get_range_proba

from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import alarms, all_protocols, mask_distance, nearest
from twinbench.benchmark.protocols.vus import buffer_window, segments, vus_pr
from twinbench.benchmark.views.anomaly import DIFFERENCED
from twinbench.datasets import Anomaly
from twinbench.methods import Series
from twinbench.methods.controls.random_score import RandomScore
from twinbench.methods.controls.raw import Raw


def flags(text):
    return np.array([character == "x" for character in text])


def raw(view):
    control = Raw(0)
    control.fit(Series.padded(torch.from_numpy(view.unlabelled)), "differenced", 0)
    return Features(control, CPU)


def test_vus_pr_check_values():
    steps = np.arange(1000)
    labels = np.isin(steps, [300, 700, 701, 702, 703, 704])
    assert vus_pr(labels, labels + 0.01 * np.sin(steps), 24) == pytest.approx(0.861346, abs=1e-6)
    late = np.roll(labels, 2) + 0.1 * np.sin(steps)
    assert vus_pr(labels, late, 24) == pytest.approx(0.684712, abs=1e-6)


def plain_vus_pr(labels, scores, window):
    size, areas = len(labels), []
    for buffer in range(window + 1):
        soft, regions = labels.astype(float), []
        for start, end in zip(*segments(labels)):
            for k in range(1, buffer // 2 + 1):
                for point in (start - k, end - 1 + k):
                    if 0 <= point < size:
                        soft[point] = min(1, soft[point] + np.sqrt(1 - k / buffer))
            region = set(range(max(0, start - buffer // 2), min(size, end + buffer // 2)))
            regions.append(regions.pop() | region if regions and regions[-1] & region else region)
        area = before = 0
        for j in range(250):
            flagged = scores >= np.sort(scores)[::-1][j * (size - 1) // 249]
            hits, gained = soft[flagged].sum(), soft[flagged & ~labels].sum()
            reached = np.mean([flagged[list(region)].any() for region in regions])
            recall = min(1, hits / (labels.sum() + gained / 2)) * reached
            area, before = area + hits / flagged.sum() * (recall - before), recall
        areas.append(area)
    return np.mean(areas)


@pytest.mark.parametrize("seed", range(3))
def test_vus_pr_equals_its_definition_with_ties_and_touching_anomalies(seed):
    random = np.random.default_rng(seed)
    labels = random.random(60) < 0.15
    labels[[0, -1]] = True
    scores = (labels + random.standard_normal(60)).round(1)
    assert vus_pr(labels, scores, 7) == pytest.approx(plain_vus_pr(labels, scores, 7))


@pytest.mark.parametrize(("period", "window"), [(24, 24), (300, 300), (5, 125), (350, 125)])
def test_the_buffer_is_the_period(period, window):
    assert buffer_window(np.sin(2 * np.pi * np.arange(30_000) / period)) == window


def test_threshold_suppression_and_delay_on_twenty_points():
    labels = flags("......xxxxxx..xxxxx.")
    raised = flags("xx.x.xx..x........x.")
    kept = flags("xx...x...x........x.")
    adjusted = flags("xx...xxxxxxx........")
    assert alarms.fixed_threshold(np.array([np.nan, 1, 3])) == 6
    assert alarms.suppressed(raised).tolist() == kept.tolist()
    assert alarms.delay_adjusted(kept, labels).tolist() == adjusted.tolist()
    assert (alarms.f1(kept, labels), alarms.f1(adjusted, labels)) == (4 / 16, 12 / 20)


def test_delay_adjustment_equals_the_authors():
    random = np.random.default_rng(0)
    for _ in range(50):
        labels, raised = np.repeat(random.random(30) < 0.4, 3), random.random(90) < 0.2
        expected = get_range_proba(raised.astype(int), labels.astype(int), 3)
        np.testing.assert_array_equal(alarms.delay_adjusted(raised, labels), expected)


def test_the_cold_threshold_uses_earlier_points_only():
    found = alarms.expanding_threshold(np.array([np.nan, 1, 3, 100]), 2)
    np.testing.assert_array_equal(found, [np.nan, np.nan, np.nan, 6])


def test_only_a_wandering_series_is_differenced():
    noise = np.random.default_rng(0).standard_normal(600)
    for values, first in ((noise, 0), (noise.cumsum(), 1), (noise.cumsum().cumsum(), 2)):
        found = DIFFERENCED.build(anomalous(values, [500])).streams[0].values[:, 0]
        expected = (noise - noise[first:300].mean()) / noise[first:300].std()
        np.testing.assert_allclose(found[first:], expected[first:], atol=1e-5)
        assert np.isnan(found[:first]).all()


def test_mask_distance_of_raw_values_is_their_size_against_the_21_before():
    view = DIFFERENCED.build(anomalous(np.random.default_rng(0).standard_normal(100), [70]))
    size = np.abs(view.streams[0].values[:, 0])
    expected = [size[t] / size[t - 21 : t].mean() - 1 if t >= 22 else np.nan for t in range(100)]
    np.testing.assert_allclose(
        mask_distance.scores(raw(view), view.streams[0]), expected, atol=1e-5
    )


def test_nearest_equals_a_plain_search():
    view = DIFFERENCED.build(anomalous(np.random.default_rng(0).standard_normal(1200), [900]))
    stream, features = view.streams[0], Features(job("untrained", view).run()[0], CPU)
    vectors = features.steps(stream.values).astype(float)
    expected = [
        min(
            np.linalg.norm(
                vectors[[s for s in range(150, 600) if t >= 600 or abs(s - t) > 150]] - vectors[t],
                axis=1,
            )
        )
        for t in range(150, 1200, 7)
    ]
    np.testing.assert_allclose(nearest.scores(features, stream)[150::7], expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["mask-distance", "nearest"])
def test_spikes_are_found_among_gaps_and_clean_series_are_counted(name):
    values = long_series(1200, 1)[:, 0]
    spiked = values + 20 * (np.arange(1200) == 1190)
    spiked[[100, 700, 701]] = np.nan
    clean = anomalous(values, []).series[0]
    view = DIFFERENCED.build(Anomaly("toy", (*anomalous(spiked, [1190]).series, clean), 2))
    outcome = all_protocols()[name].evaluate(Features(job("untrained", view).run()[0], CPU), view)
    assert outcome.series["one"]["average_precision"] >= 0.2
    assert outcome.series["one"]["f1"] > 0
    assert (outcome.metrics["series_scored"], outcome.metrics["series_without_anomaly"]) == (1, 1)


def test_random_scores_stay_near_chance():
    view = DIFFERENCED.build(anomalous(long_series(20_000, 1)[:, 0], range(15_000, 15_500)))
    metrics = all_protocols()["nearest"].evaluate(RandomScore(0), view).metrics
    assert metrics["vus_pr"] == pytest.approx(0.05, abs=0.02)
    assert metrics["average_precision"] == pytest.approx(0.05, abs=0.01)
