"""Getting graphs in and out, in Chromium."""

import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import mdidm
from mdidm._recipes import encode_link, of_source
from tests.app.driving import serving

NAMES = ["![](x)", "<b>", "$x$", "=1+1"]


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A loopback server with one small TU data set, TINY."""
    folder = tmp_path_factory.mktemp("mirror")
    mdidm.save([mdidm.generate("cycle", nodes=n) for n in (5, 7)], folder / "TINY.zip")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, mirror):
    environment = {"MDIDM_TU_URL": f"http://127.0.0.1:{mirror.server_port}"}
    with serving(tmp_path_factory.mktemp("server"), environment=environment) as address:
        yield address


def opened(visit, **settings):
    return visit("graphs?s=" + encode_link({f"graphs.{k}": v for k, v in settings.items()}))


def see(visitor, text):
    visitor.page.get_by_text(text).first.wait_for()
    visitor.settle()


def saved(visitor, button, folder):
    with visitor.page.expect_download() as download:
        button.click()
    path = Path(folder, download.value.suggested_filename)
    download.value.save_as(path)
    return path


def part(visitor, name):
    return visitor.page.get_by_role("button", name=name, exact=True)


def test_a_data_set_is_edited_in_place_and_survives_a_reload(visit):
    visitor = opened(visit, recipe=of_source({"dataset": "TINY", "index": 1}))
    see(visitor, "7 nodes, 7 edges")
    part(visitor, "node 5").click()
    visitor.page.keyboard.press("Delete")
    see(visitor, "6 nodes, 5 edges")
    for graph in ("Star", "Grid"):
        visitor.press("Examples")
        visitor.press(graph)
    visitor.press("Back to my earlier graphs")
    see(visitor, "6 nodes, 5 edges")
    visitor.page.reload()
    see(visitor, "6 nodes, 5 edges")
    part(visitor, "Undo").click()
    see(visitor, "7 nodes, 7 edges")


def test_text_stays_text_on_screen_and_in_downloads(visit, tmp_path):
    title = " ".join(NAMES)
    nodes = [{"id": name, "![](x)": name, "=1+1": k / 2} for k, name in enumerate(NAMES)]
    edges = [{"source": NAMES[0], "target": name} for name in NAMES[1:]]
    file = tmp_path / f"{title}.json"
    file.write_text(json.dumps({"directed": False, "nodes": nodes, "edges": edges}))
    visitor, requests = opened(visit, view="tables"), []
    page = visitor.page
    page.on("request", lambda request: requests.append(request.url))
    visitor.upload(file)
    assert "No value of '![](x)' comes twice" in visitor.text
    page.get_by_text("categories, to be used as features").click()
    visitor.settle()
    see(visitor, "Read as node-link JSON")
    assert title in page.get_by_test_id("stMain").inner_text()
    assert [part(visitor, f"node {name}").count() for name in NAMES] == [1] * len(NAMES)
    assert page.locator(".st-key-chart-adjacency .ytick text").all_text_contents() == NAMES

    table = saved(visitor, page.get_by_role("button", name="CSV").first, tmp_path)
    rows = list(csv.reader(table.read_text().splitlines()))
    assert rows[0] == ["node", "degree", "![](x)", "'=1+1"]
    assert [row[0] for row in rows[1:]] == [*NAMES[:3], "'=1+1"]
    visitor.press("Export")
    original = mdidm.load(file, features="![](x),=1+1")
    for label in ("GraphML", "Node-link JSON", "CSV tables"):
        export = saved(visitor, page.get_by_role("button", name=label), tmp_path)
        assert mdidm.load(export).features.tolist() == original.features.tolist()
    for view in ("Features", "My files"):
        visitor.press(view)
    assert not [url for url in requests if url.endswith("/x")]


def test_an_edit_while_working_on_a_changes_a(visit):
    visitor = visit("graphs")
    visitor.press("Work on A")
    for node in ("node 3", "node 4"):
        part(visitor, node).click()
        visitor.page.keyboard.press("Delete")
        visitor.settle()
    visitor.press("Go to Compare")
    assert visitor.page.get_by_text("18 nodes").count() == 2  # B is made from A


def test_the_list_cannot_be_cleared_and_a_warning_stays_on_its_page_until_closed(visit, tmp_path):
    file = tmp_path / "people.json"
    nodes = [{"id": k, "class": "xy"[k % 2]} for k in range(4)]
    file.write_text(json.dumps({"nodes": nodes, "edges": [{"source": 0, "target": 1}]}))
    visitor = visit("graphs")
    page = visitor.page
    visitor.press("Paste")
    visitor.press("Read it")
    visitor.upload(file)
    warning = page.get_by_role("note").filter(has_text="people.json")
    visitor.press("Export")
    assert warning.count() == 1
    page.get_by_role("button", name="Close this note").click()
    visitor.press("Features")
    assert not warning.count()

    visitor.press("Send to Compare as A")
    page.get_by_role("link", name="Compare", exact=True).click()
    visitor.settle()
    visitor.open()
    box = page.get_by_role("combobox", name="Graph A")
    box.click()
    for key in ("ControlOrMeta+a", "Backspace", "Escape", "Escape", "Tab"):
        box.press(key)
    visitor.settle()
    assert (box.input_value(), warning.count(), page.get_by_role("alert").count()) == (
        "people",
        0,
        0,
    )
