"""The linked view, in Chromium."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import mdidm
from mdidm import analysis, perturb
from mdidm._recipes import encode_link, generated, of_source, with_step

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
    visitor, view = visit(SMALL, scheme="dark"), analysis.overview(mdidm.compare(G, H))
    page = visitor.page
    parts = page.locator(".view figure, .view .tile").all()
    assert len(parts) == 2 + 4 + 3 + 1
    assert max(box["y"] + box["height"] for box in (part.bounding_box() for part in parts)) <= 768
    page.evaluate("() => { window.sent = 0; WebSocket.prototype.send = () => window.sent++ }")

    named(visitor, "A: node 3").hover()
    assert (
        lit(visitor, ".graph:nth-child(2) .lit .ring", "data-node")
        == view.moves[view.moves[:, 0] == 3, 1].tolist()
    )
    near = np.linalg.matrix_power(G.adjacency.toarray() + np.eye(8), 2)[3]
    heard = page.locator(".graph:nth-child(1) .heard text").all_text_contents()
    assert sorted(map(int, heard)) == np.flatnonzero(near).tolist()
    assert set(lit(visitor, ".heatmap .lit rect", "data-row")) == {
        view.rows.nodes.tolist().index(3)
    }
    assert page.locator(".heatmap .lit:has(rect)").count() == 3

    page.mouse.move(*cell_of(visitor, 1, 2, 5))
    i, j = view.rows.nodes[2], view.columns.nodes[5]
    assert lit(visitor, ".graph .lit .ring", "data-node") == [i, j]
    assert f"D₁ = {mdidm.compare(G, H).costs[1][i, j]:.4g}" in page.locator(".status").inner_text()

    page.get_by_role("button", name="Shade by share").click()
    top = page.locator(".graph .base circle[fill^='#']").nth(int(view.shares(0).argmax()))
    assert top.get_attribute("fill") == "#fde725"
    assert page.evaluate("window.sent") == 0


def test_a_tile_chooses_the_distance_and_a_cell_is_taken_apart(visit):
    visitor = visit(SMALL)
    page, result = visitor.page, mdidm.compare(G, H, "didm")
    page.locator(".tile", has_text="distribution of iterated").click()
    visitor.settle()
    page.mouse.click(*cell_of(visitor, 1, 3, 6))
    formula = page.locator(".katex annotation").first
    view = analysis.overview(result)
    assert (
        f"{result.costs[1][view.rows.nodes[3], view.columns.nodes[6]]:.4g}"
        in formula.text_content()
    )
    visitor.settle()
    page.wait_for_timeout(1600)  # the page scrolls to the cell
    visitor.click_chart("neighbours-0", 0.5, 0.15)
    assert formula.text_content().strip().startswith("D_{0}")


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


def test_the_keyboard_alone_edits_and_takes_a_cell_apart(visit):
    visitor = visit(SMALL)
    press, (u, v) = visitor.page.keyboard.press, ABSENT
    named(visitor, "Download graph A as SVG").focus()
    press("Tab")
    press("Delete")
    cut = perturb(H, "drop-edge", source=EDGES[0][0], target=EDGES[0][1])
    shows(visitor, G, cut)
    for key in ["ArrowRight"] * u + ["j"] + ["ArrowRight"] * (v - u) + ["Enter", "n"]:
        press(key)
    grown = perturb(perturb(cut, "add-edge", source=u, target=v), "add-node", like=v)
    shows(visitor, G, perturb(grown, "add-edge", source=v, target=8))
    visitor.page.get_by_role("application", name="layer 0").focus()
    press("ArrowDown")
    press("Enter")
    assert (
        visitor.page.locator(".katex annotation").first.text_content().strip().startswith("D_{0}")
    )


def test_a_finger_scrolls_over_the_graph_and_drags_a_node_once_it_is_chosen(visit):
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
    stroke(start)
    named(visitor, "Join to…").wait_for()
    stroke(*np.linspace(start, end, 8).tolist())
    joined = perturb(H, "add-edge", source=ABSENT[0], target=ABSENT[1])
    shows(visitor, G, joined)
    stroke(*np.linspace(end, np.add(end, [0, -150]), 8).tolist())
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 50")
    shows(visitor, G, joined)


def test_names_are_shown_as_text_with_arrows_and_download_as_svg(visit, tmp_path):
    names, path = ["Ada", "<img src=//example.invalid/x>", "Grace Hopper"], tmp_path / "g.graphml"
    mdidm.save(mdidm.Graph(np.eye(3, k=1), node_names=names), path)
    visitor = visit()
    visitor.select("Graph A", "Upload, or a loaded graph")
    visitor.upload(path)
    assert named(visitor, f"A: edge Ada→{names[1]}").count() == 1
    assert strokes(visitor) == 2 * 3  # a shaft and two barbs
    with visitor.page.expect_download() as download:
        named(visitor, "Download graph A as SVG").click()
    texts = {each.text for each in ElementTree.parse(download.value.path()).iter()}
    assert {"Ada", "Grace Hopper", "<img src=//exam…"} <= texts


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
    visitor.until(lambda: "O=C1CCCCC1" in visitor.text)
    visitor.page.get_by_label("Bond", exact=True).select_option("triple")
    visitor.until(lambda: "Oxygen 1 would have three bonds" in visitor.text)


def test_large_graphs_are_summarised(visit):
    a = generated("block-model", nodes=600, p=0.01, q=0.002)
    settings = {"a": a, "b": with_step(a, "rewire"), "depth": 1, "distances": ["mean-didm"]}
    page = visit(f"?s={encode_link(settings)}").page
    page.get_by_text("between groups").wait_for()
    assert page.locator(".plan .base path").count() <= 100
    page.locator(".plan .base path").last.hover(force=True)
    assert re.match(r"\d+ × block=\d of A", page.locator(".status").inner_text())
