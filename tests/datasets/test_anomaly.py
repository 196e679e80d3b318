import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from twinbench.datasets import DataError, find, load

VALUES = [0.5, 1.5, 2.5, 3.5, 9.0]
LABELS = [0, 0, 0, 0, 1]
GROUP_SIZES = {"A1": 67, "A2": 100, "A3": 100, "A4": 100}


def rows(template, first=1, step=1):
    return "".join(
        template.format(time=first + step * index, value=value, label=label) + "\n"
        for index, (value, label) in enumerate(zip(VALUES, LABELS))
    )


def write_yahoo(write, group, number):
    """One series in the original layout and in TSB-UAD's."""
    stem = {"A1": "real_", "A2": "synthetic_"}.get(group, f"{group}Benchmark-TS") + str(number)
    clock = (1, 1) if group == "A1" else (1416726000, 3600)
    if group in ("A1", "A2"):
        text = "timestamp,value,is_anomaly\n" + rows("{time},{value},{label}", *clock)
        bundled_stem = f"Yahoo_{group}{stem}"
    else:
        header = '"timestamps","value","anomaly","changepoint","trend"\n'
        text = header + rows("{time},{value},{label},1,0.25", *clock)
        bundled_stem = f"Yahoo{stem}"
    write(f"a/ydata-labeled-time-series-anomalies-v1_0/{group}Benchmark/{stem}.csv", text)
    write(f"b/TSB-UAD-Public/YAHOO/{bundled_stem}_data.out", rows("{value},{label}"))


def test_both_full_yahoo_layouts_give_the_same_367_series(write, tmp_path):
    for group, size in GROUP_SIZES.items():
        for number in range(1, size + 1):
            write_yahoo(write, group, number)
    write("a/ydata-labeled-time-series-anomalies-v1_0/A3Benchmark/A3Benchmark_all.csv")
    source = find("Yahoo", tmp_path / "a")
    data = load(source)
    assert (source.partial, data.expected, data.caveat) == ("", 367, "")
    assert [one.name for one in data.series] == [
        f"{group}-{number + 1}" for group, size in GROUP_SIZES.items() for number in range(size)
    ]
    for one in data.series:
        assert (list(one.values), list(one.labels), one.train_end) == (VALUES, LABELS, 2)
    assert load(find("Yahoo", tmp_path / "b")).digest() == data.digest()


def test_tsb_ad_names_give_the_split(write, tmp_path):
    name = "551_YAHOO_id_1_Synthetic_tr_3_1st_4.csv"
    write(f"TSB-AD-U/{name}", "Data,Label\n" + rows("{value},{label}"))
    write("TSB-AD-U/001_NAB_id_1_Facility_tr_1007_1st_2014.csv")
    source = find("Yahoo", tmp_path)
    data = load(source)
    assert (source.partial, data.expected) == ("1 of 259 series", 259)
    assert (list(data.series[0].values), data.series[0].train_end) == (VALUES, 3)
    assert "259 of the 367" in data.caveat


def test_a_missing_yahoo_timestamp_is_an_unlabelled_gap(write, tmp_path):
    write("yahoo/real_1.csv", "timestamp,value,is_anomaly\n5,8,1\n1,4,0\n2,5,0\n3,6,1\n")
    (series,) = load(find("Yahoo", tmp_path)).series
    assert_array_equal(series.values, [4, 5, 6, np.nan, 8])
    assert list(series.labels) == [False, False, True, False, True]


@pytest.mark.parametrize(
    ("body", "message"),
    [("1,4,0\n2,5,2\n", "line 3: '2' is not a label"), ("1,4,0\n", "leaves no value to train on")],
)
def test_a_bad_yahoo_file_is_named(body, message, write, tmp_path):
    write("real_1.csv", f"timestamp,value,is_anomaly\n{body}")
    with pytest.raises(DataError, match=rf"real_1\.csv.*{message}"):
        load(find("Yahoo", tmp_path))


@pytest.fixture
def nab(write, tmp_path):
    body = "".join(f"2015-09-08 11:0{minute}:00,{i}\n" for i, minute in enumerate("1322479"))
    write("NAB/data/realTraffic/speed.csv", f"timestamp,value\n{body}")
    write("NAB/results/null/realTraffic/null_speed.csv")

    def nab(windows):
        write("NAB/labels/combined_windows.json", windows)
        return load(find("NAB", tmp_path))

    return nab


def test_nab_keeps_row_order_and_includes_both_ends_of_a_window(nab, tmp_path):
    window = ["2015-09-08 11:03:00.000000", "2015-09-08 11:07:00.000000"]
    (series,) = nab(json.dumps({"realTraffic/speed.csv": [window]})).series
    assert (series.name, list(series.values), series.train_end) == ("speed", [*range(7)], 3)
    assert list(np.flatnonzero(series.labels)) == [1, 4, 5]
    assert find("NAB", tmp_path / "NAB").partial == "1 of 58 series"


@pytest.mark.parametrize(
    ("windows", "message"),
    [
        ("{}", "speed.csv has no entry"),
        ('{"realTraffic/speed.csv": [["2016-01-01", "2016-01-02"]]}', "no row lies in the window"),
        ('{"realTraffic/speed.csv": ["2016-01-01"]}', "not NAB's table"),
        ('{"realTraffic/', "not NAB's table"),
    ],
)
def test_nab_windows_must_fit_the_series(windows, message, nab):
    with pytest.raises(DataError, match=message):
        nab(windows)


@pytest.mark.usefixtures("nab")
def test_nab_without_labels_is_an_error(tmp_path):
    with pytest.raises(DataError, match=r"combined_windows\.json is missing"):
        find("NAB", tmp_path)


@pytest.mark.parametrize("separator", ["\n   ", "   "])
def test_ucr_anomaly_names_mean_what_aeons_labels_say(separator, write, tmp_path):
    (theirs,) = load(find("KDD135-anomaly", None)).series
    folder = "AnomalyDatasets_2021/UCR_TimeSeriesAnomalyDatasets2021/FilesAreInHere"
    write(
        f"{folder}/UCR_Anomaly_FullData/135_UCR_Anomaly_InternalBleeding16_1200_4187_4199.txt",
        separator.join(f"{value:.7e}" for value in theirs.values),
    )
    source = find("UCR-Anomaly", tmp_path)
    assert source.partial == "1 of 250 series"
    assert load(source).digest() == load(find("KDD135-anomaly", None)).digest()


def test_equal_bounds_mark_one_step(write, tmp_path):
    write("001_UCR_Anomaly_a_b_2_3_3.txt", "1 2 3 4")
    assert list(load(find("UCR-Anomaly", tmp_path)).series[0].labels) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n2\n3\n", "holds 3 values"), ("1 2\n\n3 x\n", "line 3: 'x' is not a number")],
)
def test_a_bad_ucr_anomaly_file_is_named(text, message, write, tmp_path):
    write("001_UCR_Anomaly_a_2_3_4.txt", text)
    with pytest.raises(DataError, match=message):
        load(find("UCR-Anomaly", tmp_path))
