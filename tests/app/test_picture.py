"""`mdidm.view`: as one HTML file in Chromium, and as a notebook's widget."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import mdidm
from mdidm import generate, perturb

G = generate("block-model", nodes=8, p=0.7, q=0.2)
H = perturb(G, "rewire", share=0.3)
EDGES = [(i, j) for i, j in zip(*H.edges, strict=True) if i < j]
ABSENT = next((i, j) for i in range(8) for j in range(i + 1, 8) if (i, j) not in EDGES)
DROP = {"side": 1, "nodes": [2], "do": "drop"}


@pytest.fixture
def show(chromium, tmp_path):
    """`show(picture)` opens its file from the disk. It may fetch nothing, and raise nothing."""
    page = chromium.new_page(viewport={"width": 1200, "height": 1100})
    path = tmp_path / "picture.html"
    faults = []
    page.on("pageerror", faults.append)
    own = path.as_uri(), "blob:"
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))

    def start(picture):
        path.write_text(picture.to_html(), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield start
    page.close()
    assert not faults


def first_value(page):
    page.locator('.view[aria-busy="false"]').wait_for()
    return float(page.locator(".tile-value").first.get_attribute("title"))


def status(page):
    return page.locator(".status").inner_text()


def delete(page, name):
    page.get_by_role("button", name=name, exact=True).dispatch_event("click")
    page.keyboard.press("Delete")


def test_the_file_can_be_edited_and_its_slider_moves(show):
    page = show(mdidm.view(G, "sparsify", depth=3))
    delete(page, "B: node 2")
    page.get_by_role("slider", name="Sparsify").press("ArrowRight")
    h = perturb(perturb(G, "sparsify", share=0.25), "drop-node", node=2)
    assert first_value(page) == pytest.approx(mdidm.distance(G, h, depth=3))


def named(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shows(page, g, h):
    page.locator('.view[aria-busy="false"]').wait_for()
    values = page.locator(".tile-value").evaluate_all("all => all.map(each => +each.title)")
    expected = [mdidm.distance(g, h, name) for name in ("mean-didm", "didm", "tmd", "wl")]
    assert values == pytest.approx(expected, rel=1e-10, abs=1e-12)


def test_a_double_click_adds_a_node_only_on_a_free_place(show):
    page = show(mdidm.view(G, H))
    named(page, "B: edge {}–{}".format(*EDGES[0])).dblclick()
    shows(page, G, H)
    page.locator(".graph").nth(1).dblclick(position={"x": 6, "y": 40})
    shows(page, G, perturb(H, "add-node", like=0))


def test_the_keyboard_alone_edits_and_takes_a_cell_apart(show):
    page = show(mdidm.view(G, H))
    u, v = ABSENT
    shows(page, G, H)
    named(page, "Download graph A as SVG").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Delete")
    cut = perturb(H, "drop-edge", source=EDGES[0][0], target=EDGES[0][1])
    shows(page, G, cut)
    for key in ["ArrowRight"] * u + ["j"] + ["ArrowRight"] * (v - u) + ["Enter", "n"]:
        page.keyboard.press(key)
    grown = perturb(perturb(cut, "add-edge", source=u, target=v), "add-node", like=v)
    shows(page, G, perturb(grown, "add-edge", source=v, target=8))
    page.get_by_role("application", name="layer 0").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert "the distance between their features" in page.locator(".cell ul").inner_text()


def test_the_keyboard_steps_through_the_matching_and_opens_a_cost(show):
    page = show(mdidm.view(G, H))
    shows(page, G, H)
    page.get_by_role("application", name="the matching").focus()
    page.keyboard.press("ArrowDown")
    i, j, cost = re.match(r"(\d) of A to (\d) of B: .* cost (.*) =", status(page)).groups()
    assert cost == f"{mdidm.compare(G, H).costs[-1][int(i), int(j)]:.4g}"
    page.keyboard.press("Enter")
    assert page.locator(".cell .cost").inner_text() == cost


def test_names_are_shown_as_text_with_arrows_and_download_as_svg(show):
    names = ["Ada", "<img src=//example.invalid/x>", "Grace Hopper"]
    graph = mdidm.Graph(np.eye(3, k=1), node_names=names)
    page = show(mdidm.view(graph, graph))
    named(page, f"A: edge Ada→{names[1]}").wait_for()
    path = page.locator(".graph").first.locator(".base path")
    assert path.get_attribute("d").count("M") == 2 * 3  # a shaft and two barbs
    with page.expect_download() as download:
        named(page, "Download graph A as SVG").click()
    texts = {each.text for each in ElementTree.parse(download.value.path()).iter()}
    assert {"Ada", "Grace Hopper", "<img src=//exam…"} <= texts


def test_a_name_stays_text(show):
    name = "</script><!--<img src=x>"
    graph = mdidm.Graph(np.eye(2, k=1), node_names=[name, "b"], name=name)
    page = show(mdidm.view(graph, graph))
    assert first_value(page) == 0
    assert page.get_by_role("button", name=f"A: node {name}").count() == 1
    assert "have the same nodes, features and edges" in page.get_by_role("note").first.inner_text()


@pytest.mark.parametrize(("change", "groups"), [("blow-up", 8), ("copies", 2)])
def test_twins_and_copies_are_drawn_as_such(show, change, groups):
    page = show(mdidm.view(G, change))
    assert first_value(page) < 1e-9
    assert page.locator(".graph").nth(1).locator(".base .repeats rect").count() == groups


def test_a_large_pair_shows_pythons_answer_and_says_that_it_cannot_be_recomputed(show):
    g, h = generate("cycle", nodes=320), generate("path", nodes=310)
    page = show(mdidm.view(g, h, distances=[]))
    assert first_value(page) == pytest.approx(mdidm.distance(g, h))
    delete(page, "B: node 2")
    assert "too large to recompute" in page.get_by_role("alert").inner_text()
    assert not page.locator(".tile-value").count()
    page.keyboard.press("Control+z")
    assert first_value(page) == pytest.approx(mdidm.distance(g, h))


def test_a_molecule_says_that_editing_it_takes_python(show):
    chem = pytest.importorskip("rdkit.Chem")
    g, h = map(chem.MolFromSmiles, ("Oc1ccccc1", "OC1CCCCC1"))
    page = show(mdidm.view(g, h))
    page.get_by_role("slider", name="Model depth").press("ArrowRight")
    assert first_value(page) == pytest.approx(mdidm.distance(g, h, depth=3))
    assert "takes RDKit" in page.locator(".hint").inner_text()


def test_play_builds_the_layers_and_then_moves_the_mass(show):
    h = perturb(G, "rewire")
    page = show(mdidm.view(G, h, depth=1))
    first_value(page)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    page.get_by_role("button", name="Play").click()
    assert page.locator(".maps .later").count() == 2
    page.clock.fast_forward(2300)
    assert page.locator(".maps .later").count() == 1
    page.clock.fast_forward(6300)
    assert f"adds up to {mdidm.distance(G, h, depth=1):.4g}." in status(page)
    assert page.locator(".arcs circle").count() >= 8


def test_the_widget_gives_back_what_was_edited_and_answers_the_view():
    pytest.importorskip("anywidget")
    picture = mdidm.view(G, G)
    state = json.loads(picture.widget.state) | {"edits": [DROP], "depth": 1, "metric": "tmd"}
    picture.widget.state = json.dumps(state)
    assert picture.graphs == (G, perturb(G, "drop-node", node=2))
    assert picture.metric == mdidm.TMD(1)
    sent = []
    picture.widget.send = sent.append
    question = json.dumps({"want": "distances", "state": state})
    picture.widget._handle_custom_msg({"id": "1", "question": question}, [])
    found = json.loads(sent[0]["answer"])["solution"]["tmd"]["value"]
    assert found == pytest.approx(mdidm.distance(*picture.graphs, picture.metric))


_RENDER = """async ([esm, traits]) => {
    const url = URL.createObjectURL(new Blob([esm], {type: "text/javascript"}))
    const set = (name, value) => (traits[name] = value)
    const save_changes = () => (window.saved = {...traits})
    const model = {get: name => traits[name], set, on() {}, save_changes}
    ;(await import(url)).default.render({model, el: document.body})
}"""


def test_the_widgets_script_draws_and_writes_an_edit_to_its_state(chromium):
    pytest.importorskip("anywidget")
    picture = mdidm.view(G, H)
    traits = picture.widget.get_state()
    with chromium.new_page() as page:
        page.add_style_tag(content=traits["_css"])
        page.evaluate(_RENDER, [traits["_esm"], {key: traits[key] for key in ("scene", "state")}])
        delete(page, "B: node 2")
        picture.widget.state = page.evaluate("window.saved.state")
        shows(page, *picture.graphs)
    assert picture.graphs == (G, perturb(H, "drop-node", node=2))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"h": "rewired"}, "rewire"),
        ({"h": mdidm.Graph([[0]], [[1, 2, 3]])}, "different widths"),
        ({"h": G, "metric": "didn"}, "didm"),
    ],
)
def test_bad_input_is_named(arguments, reason):
    with pytest.raises(mdidm.InputError, match=reason):
        mdidm.view(G, **arguments)


def test_the_picture_needs_neither_streamlit_nor_anywidget():
    code = (
        "import sys, mdidm; mdidm.view(mdidm.generate('path'), 'copies').to_html(); "
        "sys.exit(sorted({'streamlit', 'anywidget'} & set(sys.modules)) or None)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
