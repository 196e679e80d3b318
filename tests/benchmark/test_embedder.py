import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from building import CHECKOUT, CPU, job, labelled, long_series, needs_tsai, write_set
from safetensors.torch import save_file
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from twinbench import datasets
from twinbench.benchmark import Embedder, calendar
from twinbench.benchmark.checks import waves
from twinbench.benchmark.encoder_file import read_encoder
from twinbench.benchmark.errors import UsageError
from twinbench.benchmark.execution import job_of, run_cell
from twinbench.benchmark.features import Features
from twinbench.benchmark.gpu_mode import GpuMode, repeatable
from twinbench.benchmark.plan import make_plan
from twinbench.benchmark.request import Request
from twinbench.benchmark.store import Store
from twinbench.methods.simclr import SimCLR

X = waves(12, 30).transpose(0, 2, 1)
RAGGED = [series[:, : 10 + place] for place, series in enumerate(X)]
RELEASED = CHECKOUT / "tests" / "support" / "format1"


@pytest.fixture(scope="module")
def fitted():
    return Embedder("ts2vec", "2steps").fit(X)


@pytest.mark.parametrize("series", [X, RAGGED], ids=["even", "ragged"])
def test_a_grid_search_over_methods_and_settings(series):
    model = make_pipeline(Embedder(budget="2steps"), RidgeClassifier())
    grid = {"embedder__method": ["ts2vec", SimCLR], "embedder__settings": [None, {"lr": 0.05}]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(series, np.arange(12) % 2)
    assert len(search.predict(series)) == 12
    copies = [clone(model).set_params(**point)[0] for point in search.cv_results_["params"]]
    assert len({copy.fit_transform(series).tobytes() for copy in copies}) == 4


def test_plain_steps_pool_to_the_series_vector_and_causal_ones_ignore_the_future(fitted):
    plain = fitted.transform_steps(X, causal=False)
    np.testing.assert_allclose(plain.max(1), fitted.transform(X), atol=1e-5)
    changed = X[0] + (np.arange(30) > 20)
    for causal in (True, False):
        before, after = (
            fitted.transform_steps(one, causal, [1, 4, 9])[:21] for one in (X[0], changed)
        )
        assert (before.shape, np.array_equal(before, after)) == ((21, 960), causal)
    assert [len(steps) for steps in fitted.transform_steps(RAGGED[:3])] == [10, 11, 12]


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("window", [2, 5, 8, 99])
def test_windows_are_plain_maxima(window, causal, fitted):
    steps, back = fitted.transform_steps(X[0], causal), window - 1 if causal else window // 2
    expected = [steps[max(0, t - back) : t - back + window].max(0) for t in range(30)]
    np.testing.assert_array_equal(fitted.transform_steps(X[0], causal, window), expected)


@pytest.mark.parametrize(
    ("method", "more"),
    [
        ("cpc", {}),
        ("tfc:joint=true", {}),
        pytest.param("byol", {"backbone": "fcn"}, marks=needs_tsai),
        ("tstcc", {"budget": "paper"}),
    ],
)
def test_saving_and_loading(method, more, tmp_path):
    embedder = Embedder(method, **{"budget": "2steps"} | more).fit(5 + X[:4])
    embedder.save(tmp_path / "encoder")
    loaded = Embedder.load(tmp_path / "encoder")
    np.testing.assert_array_equal(loaded.transform(RAGGED), embedder.transform(RAGGED))
    assert loaded.get_params() == embedder.get_params()


def test_a_file_never_chooses_code_and_a_changed_method_is_noticed(tmp_path):
    class Doubled(SimCLR):
        def represent(self, series):
            return 2 * super().represent(series)

    class Tripled(SimCLR):
        def represent(self, series):
            return 3 * super().represent(series)

    example, path = str(CHECKOUT / "examples" / "mixing_up.py"), tmp_path / "encoder"
    for method, needed in ((example, None), (Doubled, Doubled)):
        (embedder := Embedder(method, "2steps").fit(X)).save(path)
        np.testing.assert_array_equal(
            Embedder.load(path, needed).transform(X), embedder.transform(X)
        )
    with pytest.raises(UsageError, match="more than the backbone"):
        Embedder.load(path)
    with pytest.raises(UsageError, match="no longer embeds"):
        Embedder.load(path, Tripled)
    torch.save(embedder.model_.state_dict(), path)
    with pytest.raises(UsageError, match="is no encoder"):
        Embedder.load(path)


def kept(tmp_path, dataset, method, protocol):
    request = Request(None, [dataset], [method], [protocol], [0], "2steps", data_dir=tmp_path)
    (cell,) = make_plan(request).cells
    run_cell(cell, store := Store(tmp_path / "out"), CPU)
    training, view = job_of(cell, cell.entrant.choice.load()[0], CPU)
    weights = read_encoder(store.encoder_path(cell.key)).weights
    return (
        Embedder.load(store.record_path(cell.head(protocol))),
        Features(training.restore(weights), CPU),
        view,
    )


@pytest.mark.parametrize("method", ["simclr", "supervised", "untrained"])
def test_a_runs_encoder_embeds_raw_values_as_the_run_did(method, tmp_path):
    write_set(tmp_path)
    loaded, features, view = kept(tmp_path, "Toy", method, "knn")
    raw = np.loadtxt(tmp_path / "Toy" / "Toy_TEST.tsv")[:, 1:]
    np.testing.assert_array_equal(loaded.transform(raw), features.series(view.test))


def test_a_forecasting_runs_encoders(tmp_path):
    frame = pd.DataFrame(long_series(700), pd.date_range("2020", periods=700, freq="h"), ["a", "b"])
    frame.to_csv(path := tmp_path / "log.csv")
    loaded, features, view = kept(tmp_path, str(path), "simclr", "ridge-multi")
    inputs = np.vstack([calendar(frame.index), frame.T])
    np.testing.assert_allclose(
        loaded.transform_steps(inputs), features.steps(view.inputs[0]), atol=1e-5
    )

    loaded, features, view = kept(tmp_path, str(path), "simclr", "ltsf")
    prepared = (frame.b - frame.b.rolling(336, 1).mean()).to_numpy()
    with pytest.raises(UsageError, match="rescale"):
        loaded.transform_steps(prepared)
    steps = loaded.rescale([prepared[:420]]).transform_steps(prepared)
    np.testing.assert_allclose(steps, features.steps(view.inputs[1]), atol=1e-5)


def test_a_folder_from_the_first_release_opens(tmp_path):
    """Its encoder is `untrained`, so the stored header and the seed give the whole file again."""
    store = Store(shutil.copytree(RELEASED, tmp_path / "out"))
    (record,), header = store.records(), json.loads((RELEASED / "encoder.json").read_text())
    weights = job("untrained", labelled(waves(4, 8, 1))).start().encoder.state_dict()
    assert {name: list(weight.shape) for name, weight in weights.items()} == header["shapes"]
    (path := store.encoder_path(record["encoder"])).parent.mkdir()
    save_file(weights, path, header["metadata"])

    embed, data = Embedder.load(path).transform, datasets.load(datasets.find("GunPoint", None))
    probe = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    probe.fit(embed(data.train[..., 0]), data.train_labels)
    assert probe.score(embed(data.test[..., 0]), data.test_labels) == record["metrics"]["accuracy"]

    from twinbench.benchmark import reports

    reports.publish(store)
    assert pd.read_csv(store.folder / "scores.csv").value[0] == record["metrics"]["accuracy"]


def test_a_callers_gpu_switches_are_put_back_even_after_an_error():
    before = GpuMode.current()
    with pytest.raises(ZeroDivisionError), repeatable(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
        assert not torch.backends.cudnn.allow_tf32
        raise ZeroDivisionError
    assert GpuMode.current() == before
