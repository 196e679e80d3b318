"""Downloads into the cache. A data set appears there whole and checked, or not at all."""

import shutil
from pathlib import Path

from filelock import FileLock

from .catalogue import archive_of, how_to_get, packaged_rows
from .sources import Source, cache_dir, find_in, load
from .tasks import DataError

PINNED_URLS = {
    "ett": "https://raw.githubusercontent.com/zhouhaoyi/ETDataset/"
    "1d16c8f4f943005d613b5bc962e9eeb06058cf07",
    "nab": "https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140",
}
_SECONDS_TO_CONNECT = 5
_SECONDS_OF_SILENCE = 60


def downloadable(name: str) -> bool:
    return archive_of(name) in ("ucr", "uea", *PINNED_URLS)


def _fetch_pinned(name: str, folder: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    for row in packaged_rows("checksums.csv"):
        if row["name"] == name:
            pooch.retrieve(
                f"{PINNED_URLS[archive_of(name)]}/{row['path']}",
                known_hash=f"sha256:{row['sha256']}",
                path=(folder / row["path"]).parent,
                fname=Path(row["path"]).name,
                downloader=pooch.HTTPDownloader(timeout=(_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE)),
            )


def _fetch_with_aeon(name: str, folder: Path) -> None:
    from aeon.datasets import load_classification

    load_classification(
        name, "train", str(folder.parent), load_equal_length=False, load_no_missing=False
    )


def _fetch(name: str, folder: Path) -> None:
    (_fetch_pinned if archive_of(name) in PINNED_URLS else _fetch_with_aeon)(name, folder)
    source = find_in(folder, name)
    if source is None:
        raise DataError("the server sent other files")
    # aeon checks no checksum, so an error page or a cut-off file shows only when it is read.
    load(source)


def download(name: str) -> Source:
    """Fetch a data set into the cache, unless another process has just done so."""
    if not downloadable(name):
        raise DataError(f"{name} is never downloaded. {how_to_get(name)}")
    final = cache_dir() / name
    # Searches never enter this folder, and the next download clears what a kill left in it.
    staging = cache_dir() / ".partial" / name
    try:
        staging.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(staging.with_name(f"{name}.lock")):
            source = find_in(final, name)
            if source is None or source.partial:
                shutil.rmtree(staging, ignore_errors=True)
                try:
                    _fetch(name, staging / name)
                    shutil.rmtree(final, ignore_errors=True)
                    (staging / name).rename(final)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
                source = find_in(final, name)
    # aeon's reader raises whatever a bad file happens to cause.
    except Exception as error:
        cause = str(error).rstrip(".")
        raise DataError(f"Could not download {name}: {cause}. {how_to_get(name)}") from error
    assert source
    return source
