"""Files that a user names by their path."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from twinbench.datasets import DataError, Reading, arrays, find, load, locate, own, sheets


def read(path, pool=None, **options):
    (source,) = locate(path, Reading(**options))
    return load(type(source)(**vars(source) | {"pool": pool}))


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(400, 2)).round(4)
    times = pd.date_range("2021-03-05", periods=400, freq="h")
    return pd.DataFrame({"time": times, "flow": values[:, 0], "heat": values[:, 1]})


@pytest.fixture
def saved(write):
    return lambda frame, name="log.csv", **how: write(name, frame.to_csv(**{"index": False} | how))


def test_a_table_forecasts_and_splits_by_time(frame, saved):
    data = read(saved(frame.sample(frac=1, random_state=0)))
    assert_array_equal(data.values, frame[["flow", "heat"]])
    assert_array_equal(data.times, frame.time)
    assert (data.train_end, data.validation_end, data.target, data.season) == (240, 320, 1, 24)
    data = read(saved(frame), target="FLOW", horizons=(12, 6), split=(70, 10, 20), season=5)
    assert (data.train_end, data.validation_end, data.target, data.season) == (280, 320, 0, 5)
    assert data.horizons == data.long_horizons == (6, 12)


SAVED_AS = {
    "european": lambda f: (
        "\ufeffPlant 4;;\n\n"
        + f.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False).replace(
            "\n", "\r\n;;\r\n"
        )
    ),
    "american": lambda f: f.to_csv(date_format="%m/%d/%y %I:%M %p", index=False),
    "clock first": lambda f: f.to_csv(date_format="%H:%M %d/%m/%Y", index=False),
    "weekday": lambda f: f.to_csv(date_format="%a. %d.%m.%Y %H:%M", index=False),
    "index": lambda f: f.to_csv(),
    "unnamed dates": lambda f: f.set_index("time").rename_axis(None).to_csv(),
    "dated title": lambda f: "Date,2024-01-01\n" + f.to_csv(index=False),
    "foreign heading": lambda f: (
        "Export\n" + f.rename(columns={"time": "Zeit"}).to_csv(index=False)
    ),
    "no header": lambda f: f.to_csv(index=False, header=False),
    "units": lambda f: f.to_csv(index=False).replace("\n", "\n,l/s,°C\n", 1),
    "text column": lambda f: f.assign(site="north").to_csv(index=False),
    "unix": lambda f: f.assign(time=f.time.dt.as_unit("ms").astype(int), fw="v1.2.3").to_csv(
        index=False
    ),
    "compact": lambda f: f.to_csv(date_format="%Y%m%d%H", index=False),
    "serial": lambda f: (
        f.drop(columns="time")
        .assign(date=((f.time - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")).round(5))
        .to_csv(index=False)
    ),
    "date and time": lambda f: f.assign(date=f.time.dt.date, time=f.time.dt.time).to_csv(
        index=False
    ),
    "half converted": lambda f: f.assign(
        time=[f"{t:%d/%m/%Y %H:%M}" if t.day > 12 else str(t) for t in f.time]
    ).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it(form, frame, saved, write):
    assert read(write("other.csv", SAVED_AS[form](frame))).digest() == read(saved(frame)).digest()


def test_parquet_equals_csv(frame, saved, tmp_path):
    frame.loc[7, "flow"], frame["Label"] = np.nan, frame.index % 50 == 0
    frame.set_index("time").to_parquet(tmp_path / "log.parquet")
    assert read(tmp_path / "log.parquet").digest() == read(saved(frame)).digest()


def test_day_and_month_are_never_guessed(frame, saved):
    months = frame[:200].assign(time=pd.date_range("2000-01-01", periods=200, freq="MS"))
    path = saved(months, date_format="%d/%m/%Y")
    with pytest.raises(DataError, match=r"line 3: '01/02/2000' may have the day.*--date-format"):
        read(path)
    data = read(path, date_format="%d/%m/%Y")
    assert_array_equal(data.times, months.time)
    assert data.season == 12
    assert read(saved(months, date_format="%Y%m")).digest() == data.digest()
    days = frame.assign(time=pd.date_range("2021-01-01", periods=400))
    with pytest.raises(DataError, match="year may come first"):
        read(saved(days, date_format="%y/%m/%d"))


@pytest.mark.parametrize("step", ["10ms", "1min"])
def test_a_wavering_clock_keeps_each_row_in_its_step(step, frame, saved):
    wavering = np.arange(400) + np.random.default_rng(0).uniform(-0.1, 0.1, 400)
    frame["time"] = pd.Timestamp("2021-03-05") + pd.Timedelta(step) * wavering
    data = read(saved(frame.drop(index=[5, 6])))
    frame.loc[[5, 6], ["flow", "heat"]] = np.nan
    assert_array_equal(data.values, frame[["flow", "heat"]])


def test_a_label_column_makes_an_anomaly_set_and_is_never_a_channel(frame, saved):
    frame["is_anomaly"] = np.where(frame.index == 300, "TRUE", "false")
    (series,) = read(saved(frame)).series
    assert (series.values.shape, series.train_end, series.labels.nonzero()[0]) == (
        (400, 2),
        200,
        300,
    )
    frame["is_anomaly"] = 1 * (frame.index == 300)
    assert read(saved(frame), label_column="none").values.shape == (400, 2)
    renamed = saved(frame.rename(columns={"is_anomaly": "fault"}))
    assert read(renamed, label_column="Fault", columns=("heat",)).series[0].values.shape == (400, 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"columns": ("flw",)}, "Did you mean flow"),
        ({}, {"target": "time"}, "--target must be one of the channels flow, heat"),
        ({}, {"date_format": "%Q"}, "Write --date-format like"),
        ({}, {"horizons": (80,)}, "longer than the horizon of 80"),
        ({}, {"split": (0.5, 0.6)}, "shares that sum to 1"),
        ({"label": 0}, {}, "needs anomalous and normal steps"),
        ({"label": 2}, {}, "line 2: '2' is not a label"),
        ({"label": 0, "anomaly": 0}, {}, "may be label or anomaly"),
        ({"label": 0}, {"columns": ("label",)}, "label cannot be a channel"),
        ({"flow": "3 kg"}, {}, "line 2: '3 kg' is not a number"),
        ({"time": "12:30:00"}, {}, "has no date"),
        ({"time": "2021-03-05"}, {}, "line 3: this repeats the timestamp of line 2"),
    ],
)
def test_a_bad_table_is_named(change, options, message, frame, saved):
    with pytest.raises(DataError, match=message):
        read(saved(frame.assign(**change)), **options)


def test_a_log_without_times_is_not_taken_for_a_collection(frame, saved):
    path = saved(frame.drop(columns="time"))
    with pytest.raises(DataError, match="--time-column"):
        read(path)
    data = read(path, time_column=("none",))
    assert (data.values.shape, data.times) == ((400, 2), None)


def test_a_pools_rows_end_where_training_does(frame, saved):
    earlier = frame.assign(time=frame.time - pd.Timedelta("100h"))[["heat", "time", "flow"]]
    data = read(saved(frame), saved(earlier, "pool.csv"))
    assert_array_equal(data.pool.values, frame[["flow", "heat"]][:340])
    assert data.digest() != read(saved(frame)).digest()
    with pytest.raises(DataError, match="later ones could leak"):
        read(saved(frame), saved(frame[240:], "pool.csv"))


def collection(seed=0, count=40):
    random = np.random.default_rng(seed)
    return random.normal(size=(count, 2, 9)).round(3), np.resize(["a", "b", "b", "b"], count)


def as_ts(values, labels=None):
    rows = [":".join(",".join(map(str, channel)) for channel in one) for one in values]
    rows = rows if labels is None else map(":".join, zip(rows, labels))
    return f"@classLabel {'false' if labels is None else 'true a b'}\n@data\n" + "\n".join(rows)


@pytest.mark.parametrize("seed", range(10))
def test_a_split_is_stratified_seeded_and_keeps_copies_together(seed, tmp_path):
    values, labels = collection(seed)
    rows = np.random.default_rng(seed).permutation([*range(40), *range(8)])
    np.savez(tmp_path / "set.npz", X=values[rows], y=labels[rows])
    np.savez(tmp_path / "sorted.npz", X=values[np.sort(rows)], y=labels[np.sort(rows)])

    def distinct(name, **options):
        data = read(tmp_path / name, **options)
        halves = (data.train, data.train_labels), (data.test, data.test_labels)
        return [{(one.tobytes(), label) for one, label in zip(*half)} for half in halves]

    train, test = distinct("set.npz")
    assert (len(train & test), len(test), sorted(label for _, label in train).index("b")) == (
        0,
        12,
        7,
    )
    assert distinct("sorted.npz") == [train, test] != distinct("set.npz", split_seed=1)
    assert len(distinct("set.npz", split=(0.5,))[0]) == 20


def test_formats_and_layouts_of_a_collection_agree(write, tmp_path):
    values, labels = collection()
    np.savez(tmp_path / "a.npz", X=values, y=labels)
    assert read(tmp_path / "a.npz").digest() == read(write("a.ts", as_ts(values, labels))).digest()
    halves = {
        "X_train": values[:20],
        "y_train": labels[:20],
        "test_x": values[20:],
        "Y_TEST": labels[20:],
    }
    np.savez(tmp_path / "b.npz", **halves)
    train = write("sets/Pumps/Pumps_TRAIN.ts", as_ts(values[:20], labels[:20]))
    write("sets/Pumps/Pumps_TEST.ts", as_ts(values[20:], labels[20:]))
    found = [read(path) for path in (tmp_path / "b.npz", train, train.parent, tmp_path / "sets")]
    assert len({data.digest() for data in found}) == 1
    assert_array_equal(found[0].test, values[20:].transpose(0, 2, 1))


def test_a_named_label_column_and_a_mistyped_label(saved):
    values, labels = collection()
    table = pd.DataFrame(values[:, 0]).add_prefix("time_").assign(state=labels)
    data = read(saved(table), label_column="state")
    assert data.train.shape == (28, 9, 1)
    assert (
        read(saved(table, index=True, index_label="ID"), label_column="state").digest()
        == data.digest()
    )
    assert read(saved(table, header=False), label_column="10").digest() == data.digest()
    for how, column in (({}, "state"), ({"header": False}, "10")):
        path = saved(table.assign(state=1 * (labels == "a")), **how)
        assert_array_equal(read(path, path, label_column=column).pool, data.train)
    table.loc[3, "state"] = "B"
    with pytest.raises(DataError, match="only series 4 has the label 'B'"):
        read(saved(table), label_column="state")


@pytest.mark.parametrize("form", ["npz", "ts", "labelled ts", "csv", "labelled tsv"])
def test_a_pool_needs_no_labels_and_loses_its_test_series(form, write, tmp_path):
    values, labels = collection(count=60)
    values = values[:, :1]
    np.savez(tmp_path / "set.npz", X=values[:40], y=labels[:40])
    np.savez(tmp_path / "pool.npz", values.astype(np.float32))
    table = pd.DataFrame(values[:, 0], 1 * (labels == "a"))
    texts = {
        "ts": as_ts(values),
        "labelled ts": as_ts(values, labels),
        "csv": table.to_csv(index=False),
        "labelled tsv": table.to_csv(sep="\t", header=False),
    }
    pool = (
        write(f"pool.{form.split()[-1]}", texts[form]) if form in texts else tmp_path / "pool.npz"
    )
    data = read(tmp_path / "set.npz", pool)
    assert data.pool.shape == (48, 9, 1)
    assert not any(np.allclose(one, other) for one in data.pool for other in data.test)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"X": np.array([[1], [2, 3]], object), "y": [0, 1]}, "never unpickled"),
        ({"X": np.ones((4, 5)), "y": [0, 1]}, "one label for each of the 4"),
        ({"X": np.ones((4, 5, 1)), "y": [0, 1] * 2}, "Make time the last axis"),
        ({"X": np.ones((2, 5)), "y": [0, np.nan]}, "series 1 has no label"),
        ({"a": [1], "b": [2]}, "holds a, b. Name them X and y"),
    ],
)
def test_a_bad_npz_is_named(contents, message, tmp_path):
    np.savez(tmp_path / "set.npz", **contents)
    with pytest.raises(DataError, match=rf"set\.npz.*{message}"):
        read(tmp_path / "set.npz")


def test_limits(frame, saved, tmp_path, monkeypatch):
    frame.to_parquet(tmp_path / "log.parquet")
    np.savez_compressed(tmp_path / "set.npz", X=np.zeros((40, 100)), y=np.arange(40) % 2)
    monkeypatch.setattr(sheets, "MAX_TABLE_VALUES", 1000)
    monkeypatch.setattr(arrays, "MAX_VALUES", 1000)
    for path in (tmp_path / "log.parquet", saved(frame), tmp_path / "set.npz"):
        with pytest.raises(DataError, match="limit of 1,000"):
            read(path)
    monkeypatch.setattr(own, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(DataError, match="passes the limit"):
        locate(saved(frame))


def test_a_file_named_like_a_published_set_is_not_taken_for_it(frame, saved):
    assert read(saved(frame, "etth1.csv")).name == "etth1.csv"


def test_the_generated_classes_differ_in_frequency():
    data = load(find("Frequencies", None))
    power = np.abs(np.fft.rfft(data.test[..., 0] * np.hanning(64)))
    quick = power[:, 13:17].max(1) > power[:, 9:13].max(1)
    assert (quick == (data.test_labels == "high")).mean() > 0.9


def test_a_folder_of_two_logs_is_not_taken_for_a_collection(frame, saved):
    saved(frame, "log_test.csv")
    with pytest.raises(DataError, match="its rows are timestamps"):
        read(saved(frame, "log_train.csv").parent)
