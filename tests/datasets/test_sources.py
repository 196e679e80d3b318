import pickle
import subprocess
import sys

import pytest

from twinbench.datasets import (
    CATALOGUE,
    SUITES,
    DataError,
    downloadable,
    find,
    how_to_get,
    load,
    resolve,
)


@pytest.fixture
def pair(write):
    def pair(stem, suffix=".tsv"):
        return write(f"{stem}_TRAIN{suffix}"), write(f"{stem}_TEST{suffix}")

    return pair


def test_the_archives_list_aeons_names():
    from aeon.datasets import tsc_datasets

    assert sorted(SUITES["ucr"].datasets) == sorted(tsc_datasets.univariate)
    assert sorted(SUITES["uea"].datasets) == sorted(tsc_datasets.multivariate)
    names = {name for name, entry in CATALOGUE.items() if entry.size}
    assert names <= set(tsc_datasets.tsc_zenodo)
    assert {name for name in names if CATALOGUE[name].size.length is None} == {
        *tsc_datasets.univariate_variable_length,
        *tsc_datasets.multivariate_unequal_length,
    } & names


def test_defaults_are_tuned_on_sets_that_no_ranking_uses():
    ucr, dev, mini = (set(SUITES[name].datasets) for name in ("ucr", "ucr-dev", "ucr-mini"))
    assert dev | mini < ucr
    assert dev < SUITES["ucr"].unranked
    assert not mini & SUITES["ucr"].unranked


def test_the_demo_loads_without_aeon_or_a_download():
    script = (
        "import sys; from twinbench.datasets import *\n"
        "print(*(type(load(find(n, None))).__name__[0] for n in SUITES['demo'].datasets))\n"
        "print({'aeon', 'pooch', 'torch'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    assert printed.splitlines() == ["C C C C F A", "set()"]


def test_directions_are_shared_by_an_archive():
    assert len({how_to_get(name) for name in SUITES["ucr"].datasets}) == 1
    assert "request it at https://huggingface.co" in how_to_get("Yahoo")
    names = ("Adiac", "Libras", "ETTm2", "NAB", "Yahoo", "UCR-Anomaly", "Own")
    assert [downloadable(name) for name in names] == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    "stem",
    [
        "Adiac",
        "Adiac/Adiac",
        "adiac/ADIAC",
        "ucr/Adiac/Adiac",
        "UCRArchive_2018/Adiac/Adiac",
        "downloads/Univariate2018_ts/Univariate_ts/Adiac/Adiac",
    ],
)
def test_layouts(stem, pair, tmp_path):
    files = pair(stem)
    source = find("Adiac", tmp_path)
    assert source.files == files
    assert {pickle.loads(pickle.dumps(source))} == {source}


def test_altered_copies_and_similar_names_are_passed_over(pair, tmp_path):
    pair("Missing_value_and_variable_length_datasets_adjusted/PLAID/PLAID")
    pair("PLAID/PLAID_eq", ".ts")
    pair("__MACOSX/PLAID/PLAID")
    pair("uea/Epilepsy2/Epilepsy2", ".ts")
    pair("uea/Epilepsy/EpilepsyDimension1", ".arff")
    assert find("PLAID", tmp_path) is None
    assert find("Epilepsy", tmp_path) is None
    original = pair("archives/UCRArchive_2018/PLAID/PLAID")
    assert find("PLAID", tmp_path).files == original


def test_both_halves_come_in_one_format(pair, write, tmp_path):
    write("Adiac_TRAIN.tsv")
    files = pair("Adiac", ".arff")
    assert find("Adiac", tmp_path).files == files


def test_data_dir_comes_before_aeon_and_aeon_before_the_cache(pair, tmp_path, bundled, cache):
    pair(cache / "GunPoint/GunPoint")
    cached = pair(cache / "Adiac/Adiac")
    assert find("Adiac", tmp_path).files == cached
    assert find("GunPoint", tmp_path).files[0].parent == bundled / "GunPoint"
    own = pair("GunPoint")
    assert find("GunPoint", tmp_path).files == own


def test_half_a_set_does_not_fall_through_to_aeons_copy(write, tmp_path):
    write("ucr/GunPoint/GunPoint_TRAIN.tsv")
    with pytest.raises(DataError, match=r"GunPoint_TRAIN\.tsv has no GunPoint_TEST\.tsv"):
        find("GunPoint", tmp_path)


def test_a_mistyped_data_dir_is_an_error(tmp_path):
    with pytest.raises(DataError, match="dtaa is not a folder"):
        find("GunPoint", tmp_path / "dtaa")


def test_a_folder_that_links_to_itself_ends_the_search(tmp_path):
    (tmp_path / "data").symlink_to(tmp_path)
    assert find("Adiac", tmp_path) is None


def test_names_resolve_in_any_case_and_typos_get_a_suggestion(pair, tmp_path):
    pair("MyPumps/MyPumps")
    assert resolve("etth1", None) == "ETTh1"
    assert resolve("mypumps", tmp_path) == "MyPumps"
    with pytest.raises(DataError, match="did you mean GunPoint"):
        resolve("GunPiont", None)
    with pytest.raises(DataError, match="did you mean MyPumps"):
        resolve("MyPump", tmp_path)
    with pytest.raises(DataError, match="Unknown data set"):
        resolve("MyPumps/MyPumps", tmp_path)


def test_an_own_name_is_text_not_a_pattern(write, tmp_path):
    name = "Pumps [v1.2] (é)"
    write(f"{name}/{name}_TRAIN.csv", "a,1\nb,2\n")
    write(f"{name}/{name}_TEST.csv", "b,3\n")
    assert load(find(resolve(name, tmp_path), tmp_path)).test.tolist() == [[[3]]]
