from dataclasses import replace

import numpy as np
import pytest
from building import CPU, job, labelled
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from ts2vec.tasks._eval_protocols import fit_knn

from twinbench.benchmark import Embedder
from twinbench.benchmark.checks import waves
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.features import Features
from twinbench.benchmark.protocols import all_protocols, classification, knn, linear, svm
from twinbench.methods import Series
from twinbench.methods.controls.minirocket import MiniRocket


def problem(count, width=12, classes=3, seed=0):
    features, labels = make_classification(
        count + 200, width, n_informative=5, n_classes=classes, flip_y=0.1, random_state=seed
    )
    features = features * np.arange(1, width + 1) + 3
    return features[:count], labels[:count], features[count:]


@pytest.mark.parametrize(("count", "width"), [(150, 12), (40, 100)])
def test_linear_equals_a_scikit_learn_search(count, width):
    train, labels, test = problem(count, width)
    scale = StandardScaler().fit(train).transform
    search = GridSearchCV(
        LogisticRegression(tol=1e-8, max_iter=10_000),
        {"C": linear.STRENGTHS},
        scoring=metrics.make_scorer(
            metrics.brier_score_loss, response_method="predict_proba", greater_is_better=False
        ),
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
    ).fit(scale(train), labels)
    predicted, chosen = linear.probe(train, labels, test)
    assert chosen == search.best_params_
    assert (predicted == search.predict(scale(test))).mean() >= 0.995


def test_linear_uses_a_penalty_of_one_where_a_class_is_small():
    train, labels, test = problem(60)
    labels[:4] = 3
    predicted, chosen = linear.probe(train, labels, test)
    expected = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=10_000))
    assert chosen == {"C": 1}
    assert (predicted == expected.fit(train, labels).predict(test)).mean() >= 0.995


@pytest.mark.parametrize(("count", "seed"), [(49, 0), (50, 1), (120, 2)])
def test_svm_equals_the_papers_search(count, seed):
    from sklearn.svm import SVC

    train, labels, test = problem(count, seed=seed)
    grid = {"C": [*(10.0**power for power in range(-4, 5)), np.inf] if count >= 50 else [np.inf]}
    expected = GridSearchCV(SVC(gamma="scale", max_iter=10**7), grid, cv=5).fit(train, labels)
    predicted, chosen = svm.probe(train, labels, test)
    assert float(chosen["C"]) == expected.best_params_["C"]
    np.testing.assert_array_equal(predicted, expected.predict(test))


def test_knn_equals_the_authors():
    train, labels, test = problem(50)
    np.testing.assert_array_equal(
        knn.probe(train, labels, test)[0], fit_knn(train, labels).predict(test)
    )


@pytest.mark.parametrize("count", [8, 60])
@pytest.mark.parametrize("probe", [linear.probe, svm.probe, knn.probe])
def test_probes_end_on_identical_vectors(probe, count):
    predicted, _ = probe(np.ones((count, 4)), np.arange(count) % 2, np.ones((5, 4)))
    assert len(predicted) == 5
    assert len(set(predicted)) == 1


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth, predicted = random.choice([*"aAAb7"], 50), random.choice([*"aAbz"], 50)
    assert classification.metrics(truth, predicted) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        }
    )


@pytest.mark.parametrize("name", ["simclr", "supervised"])
def test_test_data_changes_no_weight_and_no_choice(name):
    view = labelled(waves(50, 16))
    altered = replace(view, test=view.test * 3, test_labels=np.roll(view.test_labels, 1))
    results = []
    for one in (view, altered):
        features = Features(job(name, one).run()[0], CPU)
        chosen = [all_protocols()[p].evaluate(features, one).chosen for p in ("linear", "svm")]
        results.append((features.series(view.unlabelled).tolist(), chosen))
    assert results[0] == results[1]


@pytest.mark.slow
def test_minirocket_is_aeons():
    import torch
    from aeon.transformations.collection.convolution_based import MiniRocket as Reference

    values, control = waves(6, 30), MiniRocket(3)
    control.fit(Series.whole(torch.from_numpy(values)), "series", 0)
    expected = Reference(random_state=3).fit_transform(values.swapaxes(1, 2).copy())
    np.testing.assert_array_equal(Features(control, CPU).series(values), expected)


def test_embedder_gives_the_benchmarks_embeddings():
    values = waves(20, 32).astype(float)
    view, values = labelled(values), values.mT
    embedder = Embedder("simclr", "2steps", device="cpu").fit(values)
    expected = Features(job("simclr", view).run()[0], CPU).series(view.unlabelled)
    np.testing.assert_array_equal(embedder.transform(values), expected)
    np.testing.assert_allclose(
        embedder.transform([values[0], values[1, :, :9]])[0], expected[0], atol=1e-5
    )
    assert embedder.transform_steps(values[0]).shape == (32, 320)
    with pytest.raises(UsageError, match="fitted on 2 channels"):
        embedder.transform(values[:, 0])
