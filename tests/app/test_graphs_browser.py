"""Getting graphs in and out, in Chromium."""

import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import mdidm
from mdidm._recipes import _links
from mdidm._recipes._recipe import generated
from tests.app.driving import serving

NAMES = ["![](x)", "<b>", "$x$", "=1+1"]


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A loopback server with one small TU data set, TINY."""
    folder = tmp_path_factory.mktemp("mirror")
    mdidm.save(
        [mdidm.from_recipe(generated("cycle", nodes=n)) for n in (5, 7)], folder / "TINY.zip"
    )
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
    return visit("graphs?s=" + _links.encode_link({f"graphs.{k}": v for k, v in settings.items()}))


def see(visitor, text):
    visitor.page.get_by_text(text).first.wait_for()
    visitor.settle()


def tick(visitor, label):
    visitor.page.get_by_test_id("stRadio").get_by_text(label, exact=True).click()
    visitor.settle()


def go(visitor, page, landmark):
    visitor.page.get_by_role("link", name=page, exact=True).click()
    see(visitor, landmark)


def alerts(visitor):
    return visitor.page.get_by_role("alert").all_inner_texts()


def saved(visitor, button, folder):
    with visitor.page.expect_download() as download:
        button.click()
    path = Path(folder, download.value.suggested_filename)
    download.value.save_as(path)
    return path


def link(visitor):
    visitor.press("Share")
    return "graphs?" + visitor.page.get_by_text("?s=").inner_text().partition("?")[2]


def click_node(visitor, node):
    at = visitor.page.locator(".st-key-chart-graph .js-plotly-plot").evaluate(
        """(plot, node) => {
            const nodes = plot.data.find(trace => trace.customdata?.[0].length == 2)
            return [nodes.x[node], nodes.y[node]]
        }""",
        node,
    )
    visitor.click_chart("graph", *at)


def options(visitor, label):
    box = visitor.page.get_by_role("combobox", name=label).first
    box.scroll_into_view_if_needed()  # scrolling closes an open list
    visitor.settle()
    box.click()
    visitor.page.get_by_role("option").first.wait_for()
    texts = visitor.page.get_by_role("option").all_inner_texts()
    visitor.page.keyboard.press("Escape")
    visitor.page.get_by_role("option").first.wait_for(state="detached")
    return texts


def test_an_upload_is_private_stays_and_is_saved(visit, tmp_path):
    (tmp_path / "secret.csv").write_text("source,target\nAda,Ben\nBen,Cleo\n")
    (tmp_path / "people.csv").write_text("id,kind\nAda,red\nBen,blue\nCleo,red\n")
    (tmp_path / "cut.graphml").write_text("<graphml><graph><node id='1'/><no")
    owner = opened(visit, input="upload")
    owner.upload(tmp_path / "secret.csv")
    see(owner, "Read as edge list: 1 graph, 3 nodes, 2 edges")
    owner.upload(tmp_path / "people.csv")
    see(owner, "Features: kind=blue, kind=red")
    owner.upload(tmp_path / "cut.graphml")
    see(owner, "cut.graphml: ")
    assert len(alerts(owner)) == 1
    assert options(owner, "Loaded") == ["secret"]
    owner.press("Send to A")
    go(owner, "Compare", "How far apart")
    assert "secret" in owner.text
    go(owner, "Graphs", "Read as edge list: 1 graph, 3 nodes, 2 edges")
    address = link(owner)
    workspace = saved(owner, owner.page.get_by_role("button", name="Save the workspace"), tmp_path)

    other = visit(address)
    assert ["not loaded here" in alert for alert in alerts(other)] == [True]
    go(other, "Compare", "Graph A: This graph comes from a file that is not loaded here")
    assert "secret" not in other.text
    other.press("Share")
    other.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(
        workspace
    )
    other.press("Replace my graphs and settings with it")
    other.page.keyboard.press("Escape")
    go(other, "Graphs", "Read as edge list: 1 graph, 3 nodes, 2 edges")
    assert not alerts(other)
    assert link(other) == address


def test_a_data_set_is_edited_by_clicks_and_shared_by_link(visit):
    first = opened(visit, input="dataset", tool="edge")
    first.page.get_by_role("combobox", name="Data set").fill("TINY")
    first.page.get_by_role("option").filter(has_text="TINY").click()
    see(first, "Read as TU: 2 graphs, 12 nodes, 12 edges")
    first.enter("Graph (0 to 1)", 1)
    click_node(first, 0)
    click_node(first, 3)
    see(first, "7 nodes, 8 edges")
    tick(first, "Remove")
    click_node(first, 5)
    see(first, "6 nodes, 6 edges")
    view, address = first.page.get_by_test_id("stMain").inner_text(), link(first)
    assert visit(address).page.get_by_test_id("stMain").inner_text() == view


def test_text_stays_text_on_screen_and_in_downloads(visit, tmp_path):
    title = " ".join(NAMES)
    nodes = [{"id": name, "![](x)": name, "=1+1": k / 2} for k, name in enumerate(NAMES)]
    edges = [{"source": NAMES[0], "target": name} for name in NAMES[1:]]
    file = tmp_path / f"{title}.json"
    file.write_text(json.dumps({"directed": False, "nodes": nodes, "edges": edges}))
    visitor, requests = opened(visit, input="upload"), []
    page = visitor.page
    page.on("request", lambda request: requests.append(request.url))
    visitor.upload(file)
    see(visitor, "Read as node-link JSON")
    assert title in page.get_by_test_id("stMain").inner_text()
    assert options(visitor, "Loaded") == [title]
    assert options(visitor, "Node") == NAMES
    assert options(visitor, "Feature") == ["![](x)", "=1+1"]
    assert set(NAMES) <= set(page.locator(".st-key-chart-graph text").all_text_contents())
    assert page.locator(".st-key-chart-adjacency .ytick text").all_text_contents() == NAMES

    camera = page.locator(".st-key-chart-graph [data-title^='Download']")
    assert saved(visitor, camera, tmp_path).read_text().startswith("<svg")
    visitor.press("Share")
    visitor.select("Figures download as", "png")
    page.keyboard.press("Escape")
    visitor.press("Tables")
    assert saved(visitor, camera, tmp_path).read_bytes().startswith(b"\x89PNG")
    table = saved(visitor, page.get_by_role("button", name="CSV").first, tmp_path)
    rows = list(csv.reader(table.read_text().splitlines()))
    assert rows[0] == ["node", "degree", "![](x)", "'=1+1"]
    assert [row[0] for row in rows[1:]] == [*NAMES[:3], "'=1+1"]
    visitor.press("Export")
    for label in ("GraphML", "Node-link JSON", "CSV tables"):
        export = saved(visitor, page.get_by_role("button", name=label), tmp_path)
        assert mdidm.load(export).features.tolist() == mdidm.load(file).features.tolist()

    def hovers(chart):
        points = page.locator(f".st-key-chart-{chart} .scatterlayer .point")
        points.last.scroll_into_view_if_needed()
        for point, name in zip(points.all()[-len(NAMES) :], NAMES, strict=True):
            point.hover(force=True)
            hover = page.locator(".hovertext", has_text=f"node {name}")
            assert f"![](x)={name}" in hover.text_content()

    hovers("graph")
    visitor.press("Send to A")
    go(visitor, "Compare", "How far apart")
    page.locator(".tile").first.wait_for()
    visitor.settle()
    hovers("graph-a")
    assert title in page.locator(".st-key-chart-graph-a").text_content()
    assert set(NAMES) <= set(options(visitor, "Node i of A"))
    assert not [url for url in requests if url.endswith("/x")]
