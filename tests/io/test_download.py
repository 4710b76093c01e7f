import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mdidm
from mdidm import InputError
from mdidm._cli import main
from mdidm._io import _download
from mdidm._io._download import KNOWN, cached_path, fetch_tu, is_tu_name
from mdidm._recipes import of_source
from tests.recipes.test_script import graph_of_script


@pytest.fixture
def requests(monkeypatch, zipped):
    """Serves the data set TINY and some failures on loopback, and lists what is asked for."""
    data = zipped({"TINY/TINY_A.txt": "1, 2\n2, 1\n", "TINY/TINY_graph_indicator.txt": "1\n1\n"})
    asked, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path == "/SILENT.zip":
                finished.wait()
                return
            body = {"/TINY.zip": data, "/CUT.zip": data[:50], "/PAGE.zip": b"a,b"}.get(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(3 if body == b"a,b" else len(data)))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MDIDM_TU_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        finished.set()
        server.shutdown()


def test_a_data_set_is_downloaded_once(requests):
    done = []
    assert fetch_tu("TINY", done.append).report.edges == 1
    assert done == sorted(done) and len(done) > 1 and done[-1] == 1
    assert mdidm.load("TINY", features="constant").feature_names == ("constant",)
    assert requests == ["/TINY.zip"]
    assert list(cached_path("TINY").parent.iterdir()) == [cached_path("TINY")]


@pytest.mark.parametrize("word", ["patient_graphs", "TINY", "mutag"])
def test_a_mistyped_folder_is_sent_to_no_server(word, requests, capsys):
    with pytest.raises(InputError, match=f"No such file or folder.*write tu:{word}"):
        mdidm.load_collection(word)
    assert main(["info", f"{word}:0"]) == 2
    assert f"tu:{word}" in capsys.readouterr().err
    assert requests == []


def test_a_prefix_or_a_common_name_downloads(requests):
    assert main(["distance", "tu:TINY:0", "tu:TINY:0"]) == 0
    with pytest.raises(InputError, match="no such data set"):
        mdidm.load_collection("NCI109")
    assert requests == ["/TINY.zip", "/NCI109.zip"]


def test_the_script_of_a_data_set_runs_where_it_was_never_downloaded(requests):
    assert graph_of_script(of_source({"dataset": "TINY"})).n_edges == 1


def test_a_damaged_copy_is_replaced(requests):
    fetch_tu("TINY")
    cached_path("TINY").write_bytes(b"PK\3\4")
    assert fetch_tu("TINY").report.nodes == 2
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("NONE", "no such"), ("CUT", "closed early"), ("PAGE", "not a zip"), ("SILENT", "timed out")],
)
def test_a_failure_names_the_file_to_fetch_and_caches_nothing(name, cause, requests, monkeypatch):
    if name == "SILENT":
        monkeypatch.setattr(_download, "TIMEOUT", 0.1)
    with pytest.raises(InputError, match=rf"{cause}.*Fetch http://127.0.0.1:\d+/{name}.zip"):
        fetch_tu(name)
    assert not cached_path(name).exists()


def test_progress_can_stop_a_download(requests):
    def stop(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        fetch_tu("TINY", stop)
    assert not cached_path("TINY").exists()


@pytest.mark.parametrize("name", ["", "../TINY", "a/b", "a.zip", "TINY\n", "a?b", "é", None])
def test_only_plain_names_are_asked_for(name, requests):
    with pytest.raises(InputError, match="not the name"):
        fetch_tu(name)
    assert requests == []


def test_the_known_names_are_valid():
    assert all(map(is_tu_name, KNOWN))
