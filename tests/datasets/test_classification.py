import numpy as np
import pytest
from numpy.testing import assert_array_equal

from twinbench.datasets import DataError, classification, find, load
from twinbench.datasets.classification import read_split

NAN = np.nan


def listed(values, separator, gap):
    return separator.join(gap if np.isnan(value) else repr(float(value)) for value in values)


def as_tsv(series, labels, width):
    rows = [listed([*one[:, 0], *[NAN] * (width - len(one))], "\t", "NaN") for one in series]
    return "".join(f"{label}\t{row}\n" for label, row in zip(labels, rows))


def as_ts(series, labels, width):
    rows = [":".join(listed(channel, ",", "?") for channel in one.T) for one in series]
    body = "".join(f"{row}:{label}\n\n" for label, row in zip(labels, rows))
    return f"# A comment\n@equalLength false\n@classLabel true A a 7\n@data\n{body}"


def as_arff(series, labels, width):
    attributes = "".join(f"@attribute t{step} numeric\n" for step in range(width))
    rows = [
        "\\n".join(listed([*channel, *[NAN] * (width - len(one))], ",", "?") for channel in one.T)
        for one in series
    ]
    if series[0].shape[1] > 1:
        attributes = f"@attribute bag relational\n{attributes}@end bag\n"
        rows = [f"'{row}'" for row in rows]
    body = "".join(f"{row},{label}\n" for label, row in zip(labels, rows))
    return f"% A comment\n@relation r\n{attributes}@attribute class {{A, a, 7.0}}\n@DATA\n{body}"


@pytest.fixture
def own(write, tmp_path):
    def own(train, test=None, suffix=".tsv", name="Own"):
        write(f"{name}_TRAIN{suffix}", train)
        write(f"{name}_TEST{suffix}", test or train)
        return load(find(name, tmp_path))

    return own


@pytest.mark.parametrize(
    "name", ["GunPoint", "BasicMotions", "JapaneseVowels", "PickupGestureWiimoteZ"]
)
def test_bundled_sets_equal_aeons_reading(name, bundled):
    from aeon.datasets import load_from_ts_file

    data = load(find(name, None))
    assert data.caveat == ""
    for split, values, labels in (
        ("TRAIN", data.train, data.train_labels),
        ("TEST", data.test, data.test_labels),
    ):
        series, classes = load_from_ts_file(str(bundled / name / f"{name}_{split}.ts"))
        assert [label.lower() for label in labels] == list(classes)
        assert values.shape[1] == max(one.shape[1] for one in series)
        for ours, theirs in zip(values, series):
            assert_array_equal(ours[: theirs.shape[1]], theirs.T)
            assert np.isnan(ours[theirs.shape[1] :]).all()


@pytest.mark.parametrize(
    "file", ["GunPoint_TRAIN.tsv", "GunPoint_TRAIN.arff", "BasicMotions_TRAIN.arff"]
)
def test_the_archives_formats_agree(file, bundled):
    path = bundled / file.split("_")[0] / file
    for read, expected in zip(read_split(path), read_split(path.with_suffix(".ts"))):
        assert_array_equal(read, expected)


@pytest.mark.parametrize("seed", range(20))
def test_any_set_survives_every_format_bit_for_bit(seed, own):
    rng = np.random.default_rng(seed)
    channels, lengths = rng.choice([1, 3]), rng.integers(1, 30, size=rng.integers(3, 9))
    series = [rng.normal(size=(n, channels)) * 10.0 ** rng.integers(-30, 30) for n in lengths]
    expected = np.full((len(series), lengths.max(), channels), NAN)
    for padded, one in zip(expected, series):
        one[:-1][rng.random(one[:-1].shape) < 0.2] = NAN
        padded[: len(one)] = one
    labels = ["A", "a", *rng.choice(["7", "7.0", "7.0000000e+00"], size=len(series) - 2)]

    digests = set()
    for suffix, writer in [(".ts", as_ts), (".arff", as_arff), (".tsv", as_tsv)]:
        if suffix != ".tsv" or channels == 1:
            data = own(writer(series, labels, 32), suffix=suffix, name=suffix[1:])
            assert_array_equal(data.train, expected)
            assert list(data.test_labels) == ["A", "a", *["7"] * (len(series) - 2)]
            digests.add(data.digest())
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("é\t0.5\t-2\n1\t\t1500\n", "utf-8"),
        ("é\t0.5\t-2\r\n1\tNaN\t1.5E3\r\n", "utf-8-sig"),
        ("é\t0.5\t\N{MINUS SIGN}2\r\n1\tNA\t1500", "utf-16"),
        ("é;0,5;-2\r;;\r1;#N/A;1.500,0\r", "cp1252"),
        ('"é","0.5","-2"\n"1","?","1,500.0"\n', "utf-8"),
        ("é;0,5;-2\n1;;1\N{NO-BREAK SPACE}500\n", "utf-8"),
        ("  é   0.5  -2  \n  1.0e+00   nan  1500  \n", "utf-8"),
        ("Export of 3 May\n\nkind|t0|t1\né|0.5|-2\n1||1500\n", "utf-8"),
        ("Label,0,1\né,0.5,-2\n1,,1500\n", "utf-8"),
        (",0,1,target\n0,0.5,-2,é\n1,,1500,1\n", "utf-8"),
    ],
)
def test_files_as_users_save_them(text, encoding, write):
    values, labels = read_split(write("Own_TRAIN.csv", text, encoding))
    assert_array_equal(values[..., 0], [[0.5, -2], [NAN, 1500]])
    assert list(labels) == ["é", "1"]


@pytest.mark.parametrize("text", ["1\t21.345\n2\t20.500\n", "1;21.345\n2;20.5\n"])
def test_three_decimals_are_not_mistaken_for_thousands(text, own):
    assert own(text).train.ravel().tolist() == [21.345, 20.5]


def test_quoted_arff_labels_keep_their_commas(own):
    text = "@attribute t numeric\n@attribute c {'a, b',c}\n@data\n1,'a, b'\n2,c\n"
    assert list(own(text, suffix=".arff").train_labels) == ["a, b", "c"]


ARFF = "@attribute t0 numeric\n@attribute t1 numeric\n@attribute c {a,b}\n@data\n1,2,a\n"


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".tsv", "a\t1\t2\n\nb\t1\tx\n", "line 3: 'x' is not a number"),
        (".tsv", "1\tx\ty\n2\t1\t2\n", "line 1: 'x' is not a number"),
        (".tsv", "a\t1\t2\nb\t1\t-inf\n", "line 2: '-inf' is infinite"),
        (".tsv", "a\t1\t2\nb\t1\t1e999\n", "line 2: '1e999' is infinite"),
        (".tsv", "a\t1,234\t2\nb\t1\t2\n", "line 1: cannot tell what the comma"),
        (".csv", "a;5\nb;1.207\n", "line 2: the point in '1.207' may mark"),
        (".tsv", "1\t501\t765\t1.207\n2\t1\t2\t3\n", "line 1: the point in '1.207' may mark"),
        (".tsv", "a\t1\t2\nb\t1\t2\na\t1", "line 3: the last row has 2 columns"),
        (".tsv", "a\t1\t2\nb\t1\t2\na", "line 3: a row needs a label and values"),
        (".tsv", "a\t1\t2\n\t1\t2\n", "line 2: the series has no label"),
        (".tsv", "0\t1\t2\t3\t4\n1\t5\t5\t5\t5\n", "line 1: this row may be column numbers"),
        (".tsv", "1\t1\t2\n1.0\t1\t2\n", "every series has the label '1'"),
        (".tsv", "a\tNaN\nb\tNaN\n", "every value is missing"),
        (".tsv", "1\n2\n", "cannot split this line"),
        (".tsv", " \n", "the file is empty"),
        (".tsv", "PK\3\4\0\0", "not a text file"),
        (".ts", "<html>Gone</html>", "no @data line"),
        (".ts", "@data\n", "holds no series"),
        (".ts", "@data\n1,2:a\n1,", "line 3: the line does not end in ':' and a label"),
        (".ts", "@data\n1:2:a\n1:b\n", "line 3: this series has 1 channels and the first has 2"),
        (".ts", "@dimensions 3\n@data\n1:2:a\n", "line 3: .* channels as 3, but here it is 2"),
        (".ts", "@univariate true\n@data\n1:2:a\n", "line 3: .* channels as 1, but here it is 2"),
        (".ts", "@equalLength true\n@seriesLength 3\n@data\n1,2:a\n", "line 4: .* length as 3"),
        (".ts", "@equalLength true\n@data\n1,2:a\n1:b\n", "line 4: .* length as 2"),
        (".ts", "@classLabel true a b\n@data\n1:c\n", "line 3: the label 'c' is not among"),
        (".ts", "@targetLabel true\n@data\n1:0.5\n", "declares no classes"),
        (".ts", "@timeStamps true\n@data\n(0,1):a\n", "pairs are not read"),
        (".arff", ARFF + "1,2", "line 6: the header gives the length as 2, but here it is 1"),
        (".arff", ARFF + "1,2,z", "line 6: the label 'z' is not among"),
        (".arff", "@attribute t numeric\n@data\n1\n", "must list the classes"),
    ],
)
def test_a_malformed_file_is_named_with_its_line_and_cause(suffix, text, message, own):
    with pytest.raises(DataError, match=rf"Own_TRAIN\{suffix}.*{message}"):
        own(text, suffix=suffix)


def test_splits_may_differ_in_length_but_not_in_channels_or_classes(own):
    train = "@data\n1,2:a\n3:b\n"
    assert own(train, "@data\n1,2,3:a\n", ".ts").test.shape == (1, 3, 1)
    assert "1 test series" in own(train, "@data\n1:a\n1:c\n", ".ts").caveat
    with pytest.raises(DataError, match="have 2 channels"):
        own(train, "@data\n1:2:a\n", ".ts")
    with pytest.raises(DataError, match="such as 'A', never occur"):
        own(train, "@data\n1:A\n", ".ts")


def test_a_copy_unlike_the_published_set_says_so(own, bundled):
    name = "PickupGestureWiimoteZ"
    train, test = ((bundled / name / f"{name}_eq_{s}.ts").read_text() for s in ("TRAIN", "TEST"))
    assert "published set has 50 train, 50 test, unequal" in own(train, test, ".ts", name).caveat
    assert "this copy has 2 train" in own("1\t5\n2\t6\n", name="Coffee").caveat


def test_padding_past_the_limit_is_refused(own, monkeypatch):
    monkeypatch.setattr(classification, "MAX_VALUES", 7)
    with pytest.raises(DataError, match=r"line 2: padding 2 series .* limit of 7"):
        own("a\t1\nb\t1\t2\t3\t4\n")
