import json
import subprocess
import sys

import pytest

import mdidm
from mdidm._cli._main import main
from mdidm._distances._registry import METRICS
from mdidm._generators._registry import generate
from mdidm._recipes._links import encode_link
from mdidm._recipes._recipe import generated, of_source, with_step
from mdidm._ui import _jobs
from mdidm.analysis._pair._overview import overview
from tests.app.driving import errors_of, rerun, serving, simulate, text_of

ALL = {"distances": list(METRICS)}
OPENING = generated("block-model")


def pair(a, b):
    return {"a": a, "b": b, "b.follows": False}


def button(app, start):
    return next(each for each in app.button if each.label.startswith(start))


def test_copy_as_python_prints_the_numbers_on_screen(tmp_path):
    path = tmp_path / "it's.csv"
    path.write_text("a,b\nb,c\nc,a\nc,d\n")
    options = {"direction": "directed", "header": "no"}
    uploaded = mdidm.load_collection(path, options=options)
    a = of_source({"digest": uploaded.digest})
    b = with_step(generated("grid", features="degree"), "add-hubs")
    chosen = {"compare.view": "numbers", "compare.scaling": "standard", "tmd.weights": "0.5, 2"}
    app = simulate(settings=pair(a, b) | ALL | chosen, collections=[uploaded])
    app.session_state["workspace"].notes[uploaded.digest] = {
        "files": [path.name],
        "options": options,
    }
    app = rerun(app)
    run = [sys.executable, "-c", app.code[0].value]
    printed = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    shown = app.dataframe[0].value
    assert list(shown["distance"]) == printed.split()[::2] == list(METRICS)
    assert list(shown["value"]) == pytest.approx(list(map(float, printed.split()[1::2])), rel=1e-12)


@pytest.mark.parametrize("name", METRICS)
def test_the_drill_down_goes_layer_by_layer_to_the_features(name):
    app = simulate(settings=ALL | {"compare.metric": name, "depth": 3})
    for layer in (3, 2, 1):
        assert app.latex[0].value.strip("$\n").startswith(f"D_{{{layer}}}[i,j]")
        app = rerun(
            [each for each in app.button if (each.key or "").startswith("down")][-1].click()
        )
    assert "features" in app.latex[0].value
    assert not [each for each in app.button if (each.key or "").startswith("down")]
    assert "D_{3}[i,j] \\;=" in rerun(button(app, "Back to layer 3").click()).latex[0].value


def test_a_surprising_zero_is_explained():
    cycle, complete = (generated(name, features="constant") for name in ("cycle", "complete"))
    text = text_of(simulate(settings=pair(cycle, complete)))
    assert "Why mean-DIDM, WL are 0. Every node has the same features" in text
    assert "Smallest normalised degree: 0.3333 in A, 0.8333 in B." in text


def test_a_distance_that_refuses_the_pair_leaves_the_others():
    app = simulate(settings=pair(generated("step-graphon", imbalance=3.0), OPENING))
    assert "TMD counts nodes" in text_of(app)
    assert not errors_of(app)
    assert app.latex


def test_edge_labels_count_when_asked_to():
    a = with_step(OPENING, "label-edges")
    settings = {"a": a, "b": with_step(OPENING, "change-edge-labels"), "distances": ["mean-didm"]}
    assert "Why mean-DIDM is 0" in text_of(simulate(settings=settings))
    assert "edges" in text_of(simulate(settings=settings | {"mean-didm.edge_cost": 1.0}))
    app = simulate(settings=settings | {"mean-didm.relations": "separate"})
    assert "is 0" not in text_of(app)
    assert app.latex[0].value.count("neighbours") == 2


def test_long_work_waits_for_a_click_and_offers_a_range(monkeypatch):
    a, b = (generated("block-model", s, nodes=110, p=1.0, q=0.9, features="random") for s in (5, 6))
    monkeypatch.setattr(_jobs, "PATIENCE", 0)
    app = simulate(settings=pair(a, b) | {"depth": 1, "distances": ["mean-didm"]})
    assert not app.latex
    app = rerun([each for each in app.button if each.label == "Start"][1].click())
    words = text_of(app).split("mean-DIDM, range")[1].split()
    exact = mdidm.distance(mdidm.from_recipe(a), mdidm.from_recipe(b), depth=1)
    assert float(words[0]) <= exact <= float(words[2])
    assert f"{exact:.4g}" in text_of(rerun(button(app, "Start").click()))


@pytest.mark.parametrize("junk", [None, -1, 1e99, "x", [], [[9, 9, 9]], {"version": 1}, [{}]])
def test_settings_from_a_link_are_not_trusted(junk):
    keys = simulate().session_state["workspace"].settings
    app = simulate(settings=dict.fromkeys(keys, junk))
    assert "mean-DIDM" in text_of(app)


def test_the_host_can_lower_the_limit_on_nodes(monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_NODES", "30")
    (error,) = errors_of(simulate(settings={"a": generated("path", nodes=31)}))
    assert "the limit is 30" in error


def values(visitor):
    return [float(value) for value in visitor.tiles().values()]


def test_a_cold_deep_link_a_perturbation_and_a_click_on_a_cell(visit, tmp_path):
    with serving(tmp_path) as address:  # its very first request is for an inner page
        visitor = visit(f"graphs?s={encode_link({'a': generated('grid'), 'depth': 1})}", address)
        visitor.page.get_by_role("link", name="Compare", exact=True).first.click()
        visitor.page.locator(".tile").first.wait_for()
        visitor.select("Add a change", "Add hubs")
        a = generated("grid")
        b = with_step(with_step(a, "rewire", share=0.3), "add-hubs")
        g, h = mdidm.from_recipe(a), mdidm.from_recipe(b)
        expected = [mdidm.distance(g, h, name, 1) for name in ("mean-didm", "didm", "tmd", "wl")]
        assert values(visitor) == pytest.approx(expected, rel=1e-10)

        visitor.press("Costs by layer")
        visitor.click_chart("didm-layer-1", 12, 3)
        i, j = (
            int(visitor.page.get_by_role("combobox", name=label).input_value())
            for label in ("Node i of A", "Node j of B")
        )
        view = overview(g, h, mdidm.DIDM(1))
        assert (i, j) == (view.rows[3], view.columns[12])
        formula = visitor.page.locator(".katex annotation").first.text_content()
        assert f"{mdidm.compare(g, h, 'didm', 1).costs[1][i, j]:.4g}" in formula

        visitor.click_chart("neighbours-1", 0.5, 0.15)
        assert (
            visitor.page.locator(".katex annotation")
            .first.text_content()
            .strip()
            .startswith("D_{0}")
        )


def test_widgets_show_the_settings_on_the_next_page_too(visit):
    visitor = visit(f"?s={encode_link({'depth': 1, 'distances': ['wl']})}")
    visitor.page.get_by_role("link", name="Map", exact=True).first.click()
    visitor.page.get_by_text("Map quality").wait_for()
    visitor.settle()
    sidebar = visitor.page.get_by_test_id("stSidebar")
    assert sidebar.get_by_test_id("stSliderThumbValue").inner_text() == "1"
    assert sidebar.get_by_role("button", pressed=True).all_inner_texts() == ["WL"]


def compare_uploaded(visitor, path):
    visitor.select("Graph A", "Upload, or a loaded graph")
    visitor.upload(path)
    visitor.select("Graph B", "Upload, or a loaded graph")
    return values(visitor)


def test_an_upload_gives_the_command_lines_numbers(visit, tmp_path, capsys):
    path = tmp_path / "two.zip"
    mdidm.save(mdidm.Collection([generate("hubs"), generate("grid")], [0, 1]), path)
    main(["distance", f"{path}:0", f"{path}:1", "--json"])
    expected = list(json.loads(capsys.readouterr().out)["distances"].values())
    assert compare_uploaded(visit(f"?s={encode_link(ALL)}"), path) == pytest.approx(
        expected, rel=1e-10
    )


def test_mutag_in_the_browser(visit, real_data):
    found = compare_uploaded(visit(f"?s={encode_link(ALL)}"), real_data / "tu" / "MUTAG.zip")
    expected = [0.679377103, 0.297129773, 64.727922061, 0.167472659, 0.968325792, 0.325920614]
    assert found == pytest.approx(expected, abs=1e-9)
