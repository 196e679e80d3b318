"""Downloads, against a stand-in for Zenodo and GitHub on the loopback interface."""

import hashlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request

import pytest
from numpy.testing import assert_array_equal

from twinbench.datasets import DataError, download, downloads, find, load
from twinbench.datasets.catalogue import packaged_rows

HEADER = "@problemName p\n@univariate true\n@equalLength false\n@classLabel true a b\n@data\n"
ERROR_PAGE = "<html>Down for maintenance</html>"
PLAID = {
    "PLAID_TRAIN.ts": HEADER + "1,2,3:a\n4:b\n",
    "PLAID_TEST.ts": HEADER + "5,6:a\n7,8:b\n",
    "PLAID_eq_TRAIN.ts": HEADER + "1:a\n4:b\n",
    "PLAID_eq_TEST.ts": HEADER + "5:a\n7:b\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path[1:])
        if callable(page):
            page()
        elif page is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(page.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(downloads, "PINNED_URLS", {"ett": server.url, "nab": server.url})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def zenodo(server, monkeypatch):
    from aeon.datasets import _data_loaders

    def redirected(url, **options):
        is_record = url.startswith("https://zenodo.org/api/records/")
        return Request(f"{server.url}/record" if is_record else url, **options)

    monkeypatch.setattr(_data_loaders, "Request", redirected)
    files = [{"key": name, "links": {"self": f"{server.url}/{name}"}} for name in PLAID]
    server.pages.update(PLAID, record=json.dumps({"files": files}))
    return server


@pytest.fixture
def publish(server, monkeypatch):
    def publish(name, pages):
        rows = [
            {"name": name, "path": path, "sha256": hashlib.sha256(text.encode()).hexdigest()}
            for path, text in pages.items()
        ]
        monkeypatch.setattr(downloads, "packaged_rows", lambda _: rows)
        server.pages.update(pages)

    return publish


def stored(cache):
    return [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_aeon_brings_the_original_and_later_runs_find_it(zenodo):
    source = download("PLAID")
    assert load(source).test[..., 0].tolist() == [[5, 6], [7, 8]]
    assert find("PLAID", None) == source


def test_downloads_at_the_same_moment_fetch_once(zenodo):
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(download, ["PLAID"] * 3))) == 1
    assert zenodo.requests.count("/PLAID_TRAIN.ts") == 1


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("record", ERROR_PAGE),
        ("PLAID_TRAIN.ts", ERROR_PAGE),
        ("PLAID_TEST.ts", ERROR_PAGE),
        ("PLAID_TEST.ts", PLAID["PLAID_TEST.ts"][:-4]),
        ("PLAID_TEST.ts", None),
    ],
)
def test_a_bad_answer_leaves_a_clean_cache(path, page, zenodo, cache):
    zenodo.pages[path] = page
    with pytest.raises(DataError, match=r"(?s)Could not download PLAID.*Get UCRArchive_2018"):
        download("PLAID")
    assert stored(cache) == []


def test_ett_must_match_its_checksum(server, publish, ett_frame, cache):
    text = ett_frame.to_csv(index=False)
    publish("ETTh1", {"ETT-small/ETTh1.csv": text.replace("1", "2")})
    server.pages["ETT-small/ETTh1.csv"] = text
    with pytest.raises(DataError, match="SHA256"):
        download("ETTh1")
    assert stored(cache) == []
    publish("ETTh1", {"ETT-small/ETTh1.csv": text})
    assert_array_equal(load(download("ETTh1")).values, ett_frame.iloc[:14400, 1:])


def test_a_killed_download_is_not_found_and_the_next_one_succeeds(server, publish, cache):
    pages = {
        "labels/combined_windows.json": '{"real/a.csv": [], "real/b.csv": []}',
        "data/real/a.csv": "timestamp,value\n2015-01-01,1\n2015-01-02,2\n",
        "data/real/b.csv": "timestamp,value\n2015-01-01,3\n2015-01-02,4\n",
    }
    publish("NAB", pages)
    script = (
        "from twinbench.datasets import downloads\n"
        f"downloads.PINNED_URLS = {downloads.PINNED_URLS}\n"
        f"downloads.packaged_rows = lambda _: {downloads.packaged_rows('')}\n"
        "downloads.download('NAB')"
    )
    server.pages["data/real/b.csv"] = lambda: child.kill()
    child = subprocess.Popen([sys.executable, "-P", "-c", script])
    child.wait(timeout=60)
    assert "a.csv" in [path.name for path in stored(cache)]
    assert find("NAB", None) is None

    publish("NAB", pages)
    assert [list(one.values) for one in load(download("NAB")).series] == [[1, 2], [3, 4]]
    assert len(stored(cache)) == 3


def test_an_unreachable_host_gives_directions(server, cache):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError, match=r"Could not download NAB.*Clone https"):
        download("NAB")
    assert stored(cache) == []


def test_licensed_data_is_never_requested():
    with pytest.raises(DataError, match=r"never downloaded.*licensed per user"):
        download("Yahoo")


def test_every_pinned_file_has_its_own_checksum():
    rows = packaged_rows("checksums.csv")
    assert [row["name"] for row in rows] == ["ETTh1", "ETTh2", "ETTm1", "ETTm2", *["NAB"] * 59]
    assert len({row["sha256"] for row in rows}) == 63
