import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from twinbench.datasets import DataError, find, load
from twinbench.datasets.tables import read_table


@pytest.fixture
def ett(write, tmp_path):
    def ett(frame, name="ETTh1", **options):
        write(f"ETDataset/ETT-small/{name}.csv", frame.to_csv(index=False, **options))
        return load(find(name, tmp_path))

    return ett


def test_hourly_splits_are_the_ts2vec_papers(ett, ett_frame):
    data = ett(ett_frame)
    assert_array_equal(data.values, ett_frame.iloc[:14400, 1:])
    assert_array_equal(data.values[:, data.target], ett_frame["OT"][:14400])
    assert_array_equal(data.times, ett_frame["date"][:14400])
    assert (data.train_end, data.validation_end, data.season) == (8640, 11520, 24)
    assert (data.horizons, data.caveat) == ((24, 48, 168, 336, 720), "")


def test_quarter_hourly_splits_are_the_ts2vec_papers(ett, ett_frame):
    frame = pd.concat([ett_frame] * 4)
    frame["date"] = pd.date_range("2016-07-01", periods=len(frame), freq="15min")
    data = ett(frame, "ETTm2")
    assert (data.train_end, data.validation_end, len(data.values)) == (34560, 46080, 57600)
    assert (data.horizons, data.season) == ((24, 48, 96, 288, 672), 96)


def test_a_spreadsheets_copy_has_the_same_digest(ett, ett_frame):
    saved = ett_frame.iloc[::-1, ::-1].rename(columns=str.lower)
    options = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
    assert ett(saved, **options).digest() == ett(ett_frame).digest()


def test_missing_rows_and_values_become_gaps(ett, ett_frame):
    ett_frame.loc[9, "OT"] = np.nan
    data = ett(ett_frame.drop(index=5))
    ett_frame.iloc[5, 1:] = np.nan
    assert_array_equal(data.values, ett_frame.iloc[:14400, 1:])
    assert "lacks 8 of" in data.caveat


def test_a_copy_that_moves_the_splits_is_flagged_or_refused(ett, ett_frame):
    assert "starts at 2016-07-01 02:00" in ett(ett_frame[2:]).caveat
    with pytest.raises(DataError, match=r"spans 100 steps.*need 14,400"):
        ett(ett_frame[:100])
    with pytest.raises(DataError, match="column MULL has no value"):
        ett(ett_frame.assign(MULL=np.nan))


def test_the_demo_series_ends_before_its_anomaly(bundled):
    frame = pd.read_csv(next(bundled.glob("KDD-TSAD_135/*_TEST.csv")))
    data = load(find("KDD135-forecast", None))
    assert_array_equal(data.values[:, 0], frame["value"][: frame["is_anomaly"].idxmax()])
    train = data.values[: data.train_end, 0]
    errors = {lag: np.mean((train[lag:] - train[:-lag]) ** 2) for lag in range(50, 300)}
    assert data.season == min(errors, key=errors.get)
    assert min(np.diff([0, data.train_end, data.validation_end, len(data.values)])) > 336 + 96


@pytest.fixture
def grid(write):
    def grid(text):
        table = read_table(write("series.csv", text), ("time", "value"))
        return table.on_grid(table.ticks(0), table.numbers(1))[:, 0]

    return grid


@pytest.mark.parametrize("seed", range(20))
def test_any_order_of_rows_with_gaps_and_repeats_gives_the_series(seed, grid):
    rng = np.random.default_rng(seed)
    values, step = rng.normal(size=60), rng.choice([1, 900, 3600])
    values[rng.integers(1, 59, size=10)] = np.nan
    present = np.flatnonzero(~np.isnan(values))
    rows = rng.permutation([*present, *rng.choice(60, size=10)])
    body = "".join(f"{1416726001 + row * step},{values[row]}\n" for row in rows)
    assert_array_equal(grid(f"Exported today\n\nTime,Value\n{body}"), values)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y %H:%M",
    ],
)
def test_dates_in_any_spelling(spelling, write):
    dates = pd.date_range("2016-07-11", periods=60, freq="h", unit="s")
    text = "time,value\n" + "".join(f"{date},1\n" for date in dates.strftime(spelling))
    assert_array_equal(read_table(write("series.csv", text), ("time",)).ticks(0), dates.asi8)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,5\n2,6\n1,7\n", "line 4: this repeats the timestamp of line 2"),
        ("10,5\n20,5\n23,5\n30,5\n40,5\n50,5\n", "line 4: this timestamp falls between"),
        ("1,5\n2,5\n3,5\n9000000000000,5\n", "line 5: .* line 4, which passes the limit"),
        ("1,5\n,5\n", "line 3: '' is not a timestamp"),
        ("2016-07-01,5\n2016-07-32,5\n", "line 3: '2016-07-32' is not a date"),
        ("01/01/2016,5\n01/02/2016,5\n", "line 3: '01/02/2016' may have the day or the month"),
        ("1,5\n2,x\n", "line 3: 'x' is not a number"),
        ("1,5\n2,5\n3", "line 4: the row has 1 columns instead of 2"),
        ("1,5\n2,5,5\n", "line 3: the row has 3 columns instead of 2"),
        ("", "holds no rows"),
    ],
)
def test_a_bad_row_is_named(rows, message, grid):
    with pytest.raises(DataError, match=rf"series\.csv.*{message}"):
        grid(f"time,value\n{rows}")


def test_a_bad_header_is_named(grid):
    with pytest.raises(DataError, match="no row names all of the columns time, value"):
        grid("time,reading\n1,5\n")
    with pytest.raises(DataError, match="line 1: 2 columns are called value"):
        grid("time,value,Value\n1,5,6\n")
