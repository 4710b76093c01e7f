"""The linked view in the app, in Chromium. What needs no server is in test_picture.py."""

import re

import numpy as np
import pytest

import mdidm
from mdidm import analysis, perturb
from mdidm._recipes import encode_link, generated, of_source, with_step
from tests.app.driving import serving

A = generated("block-model", nodes=8, p=0.7, q=0.2)
G = mdidm.from_recipe(A)
H = perturb(G, "rewire", share=0.3)
EDGES = [(i, j) for i, j in zip(*H.edges, strict=True) if i < j]
ABSENT = next((i, j) for i in range(8) for j in range(i + 1, 8) if (i, j) not in EDGES)
SMALL = f"?s={encode_link({'a': A})}"


def named(visitor, name):
    return visitor.page.get_by_role("button", name=name, exact=True)


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def shows(visitor, g, h):
    visitor.settle()
    expected = [mdidm.distance(g, h, name) for name in ("mean-didm", "didm", "tmd", "wl")]
    assert [*map(float, visitor.tiles().values())] == pytest.approx(expected, rel=1e-10, abs=1e-12)


def lit(visitor, selector, attribute):
    script = f"all => all.map(each => +each.getAttribute('{attribute}'))"
    return visitor.page.locator(selector).evaluate_all(script)


def cell_of(visitor, layer, row, column, size=8):
    box = visitor.page.locator(".heatmap").nth(layer).locator("g[shape-rendering]").bounding_box()
    return box["x"] + box["width"] * (column + 0.5) / size, box["y"] + box["height"] * (
        row + 0.5
    ) / size


def strokes(visitor):
    script = "all => all.map(path => path.getAttribute('d')).join('').split('M').length - 1"
    return visitor.page.locator(".graph:nth-child(1) .base path").evaluate_all(script)


def drag(visitor, start, end):
    visitor.page.mouse.move(*start)
    visitor.page.mouse.down()
    visitor.page.mouse.move(*end, steps=4)
    visitor.page.mouse.up()


def test_the_first_screen_holds_it_all_and_pointing_asks_nothing_of_the_server(visit):
    visitor, view = visit(SMALL, height=650, scheme="dark"), analysis.overview(mdidm.compare(G, H))
    page = visitor.page
    parts = page.locator(".view figure, .view .tile").all()
    assert len(parts) == 2 + 4 + 3 + 1
    assert "TMD: tree mover's distance" in page.locator(".numbers").inner_text()
    first = [part.bounding_box() for part in page.locator(".answer, .graph, .numbers").all()]
    assert max(box["y"] + box["height"] for box in first) <= 650
    assert page.locator(".status").inner_text() == view.summary
    page.set_viewport_size({"width": 1366, "height": 1100})
    visitor.settle()
    page.evaluate("() => { window.sent = 0; WebSocket.prototype.send = () => window.sent++ }")

    named(visitor, "A: node 3").hover()
    assert (
        lit(visitor, ".graph:nth-child(2) .lit .ring", "data-node")
        == view.moves[view.moves[:, 0] == 3, 1].tolist()
    )
    near = np.linalg.matrix_power(G.adjacency.toarray() + np.eye(8), 2)[3]
    heard = page.locator(".graph:nth-child(1) .senders text").all_text_contents()
    assert sorted(map(int, heard)) == np.flatnonzero(near).tolist()
    assert set(lit(visitor, ".heatmap .lit rect", "data-row")) == {
        view.rows.nodes.tolist().index(3)
    }
    assert page.locator(".heatmap .lit:has(rect)").count() == 3

    page.mouse.move(*cell_of(visitor, 1, 2, 5))
    i, j = view.rows.nodes[2], view.columns.nodes[5]
    assert lit(visitor, ".graph .lit .ring", "data-node") == [i, j]
    assert (
        f"costs {mdidm.compare(G, H).costs[1][i, j]:.4g} after 1 layer"
        in page.locator(".status").inner_text()
    )

    named(visitor, "Colour nodes by contribution").click()
    visitor.settle()
    top = page.locator(".graph .base circle[fill^='#']").nth(int(view.shares(0).argmax()))
    assert top.get_attribute("fill") == "#fde725"
    assert page.evaluate("window.sent") == 0


def test_a_tile_chooses_the_distance_and_a_cell_is_taken_apart_down_to_the_features(visit):
    visitor = visit(SMALL, height=1100)
    page = visitor.page
    result = mdidm.compare(G, H, "didm")
    view = analysis.overview(result)
    page.locator(".tile[data-name=didm]").click()
    visitor.settle()
    page.mouse.click(*cell_of(visitor, 1, 3, 6))
    expected = result.costs[1][view.rows.nodes[3], view.columns.nodes[6]]
    assert page.locator(".cell .cost").inner_text() == f"{expected:.4g}"
    page.locator(".cell table button").first.click()
    visitor.settle()
    visitor.open()
    assert "the distance between their features" in page.locator(".cell").inner_text()
    visitor.press("Back")
    assert page.locator(".cell .cost").inner_text() == f"{expected:.4g}"


def test_the_picture_follows_a_dragged_slider_with_no_run_and_the_edits_survive(visit):
    visitor = visit(SMALL)
    page = visitor.page
    named(visitor, "B: node 2").click()
    page.keyboard.press("Delete")
    visitor.settle()
    page.evaluate("() => { window.sent = 0; WebSocket.prototype.send = () => window.sent++ }")
    slider = page.get_by_role("slider", name="Rewire edges")
    page.mouse.move(*middle(slider))
    page.mouse.down()
    expected = perturb(perturb(G, "rewire", share=0.5), "drop-node", node=2)
    shows(visitor, G, expected)
    page.mouse.move(slider.bounding_box()["x"] - 20, middle(slider)[1], steps=5)
    shows(visitor, G, perturb(G, "drop-node", node=2))
    page.mouse.up()
    assert page.evaluate("window.sent") == 0


def test_edits_are_answered_without_the_server_and_outlive_a_reload(visit):
    visitor = visit(SMALL)
    page = visitor.page
    page.route("**/mdidm-view", lambda request: request.abort())
    named(visitor, "A: node 2").click()
    page.keyboard.press("Delete")
    smaller = perturb(G, "drop-node", node=2)
    exact = mdidm.distance(smaller, H)
    visitor.until(lambda: float(visitor.tiles()["mean-DIDM"]) == pytest.approx(exact))
    page.unroute("**/mdidm-view")
    visitor.open()
    shows(visitor, smaller, H)


def test_a_stopped_servers_dialog_does_not_block_an_edit(visit, tmp_path):
    with serving(tmp_path) as address:
        visitor = visit(SMALL, address)
        page = visitor.page
        page.evaluate("""() => new MutationObserver(() => {
            window.warned ||= Boolean(document.querySelector(".stDialog"))
        }).observe(document.body, {childList: true})""")
    page.wait_for_function("window.warned")
    named(visitor, "A: node 2").click(timeout=5000)
    page.keyboard.press("Delete")
    exact = mdidm.distance(perturb(G, "drop-node", node=2), H)
    visitor.until(lambda: float(visitor.tiles()["mean-DIDM"]) == pytest.approx(exact))


def test_undo_after_a_reload_takes_back_the_last_edit_whichever_graph_it_was_of(visit):
    visitor = visit(SMALL)
    for name in ("B: node 1", "A: node 2"):
        named(visitor, name).click()
        visitor.page.keyboard.press("Delete")
    visitor.settle()
    visitor.page.get_by_role("link", name="Graphs", exact=True).first.click()
    visitor.page.get_by_role("heading", name="Graphs", exact=True).wait_for()
    visitor.settle()
    visitor.page.go_back()
    named(visitor, "A: node 1").wait_for()
    visitor.settle()
    visitor.open()
    named(visitor, "Undo").click()
    shows(visitor, G, perturb(H, "drop-node", node=1))


def test_the_graphs_page_follows_its_editor_and_undoes_after_a_reload(visit):
    visitor = visit(f"graphs?s={encode_link({'graphs.recipe': generated('path', nodes=5)})}")
    named(visitor, "node 2").click()
    visitor.page.keyboard.press("Delete")
    visitor.until(lambda: "Every node has 1 neighbour." in visitor.text)
    visitor.settle()
    visitor.open()
    named(visitor, "Undo").click()
    named(visitor, "node 2").wait_for()
    visitor.until(lambda: "Every node has 1 neighbour." not in visitor.text)


def test_share_saves_the_edited_pair_as_a_web_page(visit, tmp_path):
    visitor = visit(SMALL)
    named(visitor, "B: node 2").click()
    visitor.page.keyboard.press("Delete")
    visitor.settle()
    shown = visitor.tiles()
    visitor.press("Share")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_text("Save as a web page").click()
    visitor.page.goto("about:blank")
    visitor.page.set_content(download.value.path().read_text(encoding="utf-8"))
    visitor.until(lambda: visitor.tiles() == shown)


def test_edits_by_mouse_are_undone_and_redone_and_outlive_a_reload(visit):
    visitor = visit(SMALL)
    page, (i, j), (u, v) = visitor.page, EDGES[0], ABSENT
    named(visitor, f"B: edge {i}–{j}").click()
    page.keyboard.press("Delete")
    drag(visitor, *(middle(named(visitor, f"B: node {k}")) for k in ABSENT))  # without waiting
    cut = perturb(H, "drop-edge", source=i, target=j)
    joined = perturb(cut, "add-edge", source=u, target=v)
    shows(visitor, G, joined)

    named(visitor, "B: node 0").click()
    page.get_by_role("combobox", name="block", exact=True).select_option("1")
    labelled = perturb(joined, "set-label", node=0, label="1")
    shows(visitor, G, labelled)
    named(visitor, "Undo").click()
    shows(visitor, G, joined)
    page.keyboard.press("Control+Shift+Z")
    shows(visitor, G, labelled)

    box = page.locator(".graph").nth(1).bounding_box()
    corner = box["x"] + box["width"] / 2 + 9, box["y"] + box["height"] / 2 + 7
    drag(visitor, middle(named(visitor, "B: node 0")), corner)
    visitor.settle()
    page.reload()
    named(visitor, "B: node 0").wait_for()
    shows(visitor, G, labelled)
    assert middle(named(visitor, "B: node 0")) == pytest.approx(corner, abs=3)
    for _ in range(3):
        named(visitor, "Undo").click()
    shows(visitor, G, cut)


def test_a_finger_drags_a_node_at_once_finds_delete_on_screen_and_scrolls_beside_the_nodes(visit):
    visitor = visit(SMALL, width=390, height=800)
    page = visitor.page
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def stroke(*points):
        for kind, (x, y) in zip(["touchStart"] + ["touchMove"] * 99, points, strict=False):
            browser.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    start, end = (middle(named(visitor, f"B: node {k}")) for k in ABSENT)
    stroke(*np.linspace(start, end, 8).tolist())
    joined = perturb(H, "add-edge", source=ABSENT[0], target=ABSENT[1])
    shows(visitor, G, joined)
    stroke(middle(named(visitor, "A: node 0")))
    box = named(visitor, "Delete").bounding_box()
    assert box["x"] + box["width"] <= 390 and box["y"] + box["height"] <= 800
    corner = page.locator(".graph").nth(1).bounding_box()
    beside = corner["x"] + 5, corner["y"] + 40
    stroke(*np.linspace(beside, np.add(beside, [0, -150]), 8).tolist())
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 50")
    shows(visitor, G, joined)


def test_molecules_are_told_apart_numbered_and_edited_as_molecules(visit):
    pytest.importorskip("rdkit")
    a, b = (of_source({"smiles": text}) for text in ("Oc1ccccc1", "OC1CCCCC1"))
    visitor = visit(f"?s={encode_link({'a': a, 'b': b, 'b.follows': False})}")
    assert min(map(float, visitor.tiles().values())) > 0
    assert strokes(visitor) == 7 + 3
    assert visitor.page.locator(".graph").first.get_by_text(re.compile("^(OH|HO)$")).count() == 1
    numbers = visitor.page.locator(".graph").first.locator(".atom-number")
    assert numbers.all_text_contents() == list("1234567")
    named(visitor, "B: edge O1–C2").click(force=True)
    visitor.page.get_by_label("Bond", exact=True).select_option("double")
    ketone = perturb(mdidm.from_recipe(b), "edit-molecule", edits="change-bond 0 1 2")
    shows(visitor, mdidm.from_recipe(a), ketone)
    visitor.page.get_by_label("Bond", exact=True).select_option("triple")
    visitor.until(lambda: "Oxygen 1 would have three bonds" in visitor.text)
    shows(visitor, mdidm.from_recipe(a), ketone)


def test_large_graphs_are_summarised(visit):
    a = generated("block-model", nodes=600, p=0.01, q=0.002)
    settings = {"a": a, "b": with_step(a, "rewire"), "depth": 1, "distances": ["mean-didm"]}
    page = visit(f"?s={encode_link(settings)}").page
    page.get_by_text("between groups").wait_for()
    assert page.locator(".plan .base path").count() <= 100
    page.locator(".plan").scroll_into_view_if_needed()
    page.locator(".plan .base path").last.hover(force=True)
    assert re.match(r"\d+ × block \d of A", page.locator(".status").inner_text())
    page.locator(".heatmap").last.click()
    page.locator(".cell .cost").wait_for()
