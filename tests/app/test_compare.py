import json

import pytest

import mdidm
from mdidm import analysis, generate
from mdidm._cli import main
from mdidm._distances import METRICS
from mdidm._recipes import encode_link, generated, of_source, with_step
from mdidm._ui import _work
from mdidm._ui.compare import _answer
from tests.app.driving import errors_of, rerun, run_script, scenes_of, simulate, text_of

ALL = {"distances": list(METRICS)}
OPENING = generated("block-model")


def pair(a, b):
    return {"a": a, "b": b, "b.follows": False}


def button(app, start):
    return next(each for each in app.button if each.label.startswith(start))


def scene(app):
    return scenes_of(app)[0]


def tiles(app):
    return {tile["name"]: tile for tile in scene(app)["tiles"]}


def notes(app):
    return " ".join(note["text"] for note in scene(app)["notes"])


def test_the_first_screen_has_every_layer_and_builds_no_plotly_figure():
    app = simulate(settings={"depth": 3})
    assert [layer["title"] for layer in scene(app)["reasons"]["layers"]] == ["D₀", "D₁", "D₂", "D₃"]
    paid = sum(band[-1] for band in scene(app)["reasons"]["bands"])
    assert paid == pytest.approx(float(tiles(app)["mean-didm"]["exact"]))
    assert not app.get("plotly_chart")


@pytest.mark.parametrize("view", ["picture", "why", "depth", "network", "numbers"])
def test_copy_as_python_gives_the_numbers_and_the_figures_on_screen(view):
    small = generated("block-model", nodes=8)
    app = simulate(settings={"a": small, "compare.view": view, "compare.metric": "tmd"})
    shown = [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]
    made = run_script(app)
    exact = {name: float(tile["exact"]) for name, tile in tiles(app).items()}
    assert made["distances"] == pytest.approx(exact, rel=1e-11)
    assert made["yardstick"].place(exact["wl"]) == tiles(app)["wl"]["line"]
    assert analysis.overview(made["comparison"]).summary == scene(app)["reasons"]["sentence"]
    drawn = [json.loads(figure.to_json())["data"] for figure in made["figures"][4:]]
    assert len(drawn) == len(shown) == {"why": 1, "depth": 4, "network": 2}.get(view, 0)
    assert all(figure in drawn for figure in shown)


@pytest.mark.parametrize("count", [1, 5])
def test_the_script_reads_an_upload_and_scales_it_and_its_peers(count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graphs = [generate("hubs", seed=seed, features="degree") for seed in range(count)]
    mdidm.save(mdidm.Collection(graphs), "it's.zip")
    uploaded = mdidm.load_collection("it's.zip")
    a = of_source({"digest": uploaded.digest})
    chosen = {"a": a, "compare.scaling": "standard", "tmd.weights": "0.5, 2"}
    app = simulate(settings=ALL | chosen, collections=[uploaded])
    app.session_state["workspace"].notes[uploaded.digest] = {"files": ["it's.zip"], "options": {}}
    made, shown = run_script(app), tiles(app)
    assert made["distances"] == pytest.approx({k: float(t["exact"]) for k, t in shown.items()})
    assert made["yardstick"].place(made["distances"]["wwl"]) == shown["wwl"]["line"]
    assert ("5 graphs of A's collection" if count > 1 else "rewired") in scene(app)["reference"]


def test_a_scale_from_a_collection_is_its_distances():
    graphs = mdidm.Collection([mdidm.Graph([[0]], [x]) for x in (0, 1, 4, 9)])
    a, b = (of_source({"digest": graphs.digest, "index": k}) for k in (0, 2))
    tile = tiles(simulate(settings=pair(a, b) | {"depth": 0}, collections=[graphs]))["mean-didm"]
    assert [9 * tick for tick in tile["strip"]["ticks"]] == pytest.approx(
        [1, 3, 4, 5, 8, 9], abs=0.01
    )
    assert tile["line"] == "0.89 × the median (4.5)"


def test_every_option_that_is_not_the_default_is_on_its_tile():
    settings = {"a": generated("hubs", features="degree"), "mean-didm.teleport": 0.1}
    found = tiles(simulate(settings=settings | {"compare.scaling": "range"}))
    assert [option[-4:] for option in found["mean-didm"]["options"]] == [" 0.1", "ures"]
    assert found["wl"]["options"] == ["Scaled features"]
    assert not [tile for tile in tiles(simulate()).values() if tile["options"]]


def test_a_feature_that_only_one_graph_has_is_named():
    both = mdidm.Graph([[1]], [[1, 156]], feature_names=["size", "mass"])
    graphs = mdidm.Collection([both, both.replace(features=[[1]], feature_names=["size"])])
    a, b = (of_source({"digest": graphs.digest, "index": k}) for k in (0, 1))
    assert "Only A has the feature 'mass'" in notes(
        simulate(settings=pair(a, b), collections=[graphs])
    )


def test_an_old_random_network_stands_beside_the_chosen_model_which_predicts_for_both():
    chosen = {"stability.model": "one", "stability.network.width": 5, "network.used": True}
    old = {"network.kind": "random", "network.own": 0.7, "network.seed": 3} | chosen
    app = simulate(settings=old | {"compare.view": "network"})
    made = run_script(app)
    g, h = made["a"], made["b"]
    model = mdidm.MPNN.random([g, h], "mean", 2, 3, norm=(0.7, 0.5))
    assert made["states"].gap == pytest.approx(analysis.hidden_states(model, g, h).gap)
    assert f"{made['states'].gap:.4g}" in text_of(app)
    assert [line[:2] for line in tiles(app)["model"]["value"].splitlines()] == ["A:", "B:"]
    assert chosen.items() <= app.session_state["workspace"].settings.items()


@pytest.mark.parametrize("old", ["layers", "plan"])
def test_a_link_to_an_absorbed_view_opens_the_picture_without_a_word(old):
    app = simulate(settings={"compare.view": old, "compare.costs": "increment"})
    assert scene(app)["reasons"]["layers"][2]["title"] == "D₂ − D₁"
    assert "default" not in text_of(app)


@pytest.mark.parametrize("name", METRICS)
def test_the_drill_down_goes_layer_by_layer_to_the_features(name):
    app = simulate(settings={"distances": [name], "depth": 3, "compare.view": "why"})
    for layer in (3, 2, 1):
        assert app.latex[0].value.strip("$\n").startswith(f"D_{{{layer}}}[i,j]")
        app = rerun(
            [each for each in app.button if (each.key or "").startswith("down")][-1].click()
        )
    assert "features" in app.latex[0].value
    assert not [each for each in app.button if (each.key or "").startswith("down")]
    assert "D_{3}[i,j] \\;=" in rerun(button(app, "Back to layer 3").click()).latex[0].value


def test_the_drill_down_returns_to_the_costliest_cell_on_request_and_for_another_pair():
    settings = {"compare.view": "why", "compare.path": [[1, 0, 0]]}
    app = simulate(settings=settings)
    assert scene(app)["marked"] == [1, 0, 0]
    assert scene(rerun(button(app, "The costliest move").click()))["marked"] == [2, 1, 13]
    app = simulate(settings=settings)
    app = rerun(app.slider[0].set_value(0.5))
    cell = analysis.take_apart(
        *map(mdidm.from_recipe, (OPENING, with_step(OPENING, "rewire", share=0.5)))
    )
    assert scene(app)["marked"] == [2, cell.row, cell.column]


def test_a_surprising_zero_is_explained():
    cycle, complete = (generated(name, features="constant") for name in ("cycle", "complete"))
    app = simulate(settings=pair(cycle, complete))
    assert "Why mean-DIDM, WL are 0. Every node has the same features" in notes(app)
    assert "Smallest normalised degree: 0.3333 in A, 0.8333 in B." in text_of(app)


def test_a_distance_that_refuses_the_pair_leaves_the_others():
    app = simulate(settings=pair(generated("step-graphon", imbalance=3.0), OPENING))
    assert "TMD counts nodes" in tiles(app)["tmd"]["line"]
    assert float(tiles(app)["wl"]["exact"]) > 0
    assert not errors_of(app)


def test_edge_labels_count_when_asked_to():
    a = with_step(OPENING, "label-edges")
    settings = {"a": a, "b": with_step(OPENING, "change-edge-labels"), "distances": ["mean-didm"]}
    assert "Why mean-DIDM is 0" in notes(simulate(settings=settings))
    assert not notes(simulate(settings=settings | {"mean-didm.edge_cost": 1.0}))
    app = simulate(settings=settings | {"mean-didm.relations": "separate", "compare.view": "why"})
    assert not notes(app)
    assert app.latex[0].value.count("neighbours") == 2


def test_long_work_waits_for_a_click_beside_the_graphs_and_offers_a_range(monkeypatch):
    a, b = (generated("block-model", s, nodes=110, p=1.0, q=0.9, features="random") for s in (5, 6))
    for module, name in ((_work, "PATIENCE"), (_work, "_INSTANT"), (_answer, "PATIENCE")):
        monkeypatch.setattr(module, name, 0)
    app = simulate(settings=pair(a, b) | {"depth": 1, "distances": ["mean-didm"]})
    assert not tiles(app) and len(scene(app)["panels"][1]["ids"]) == 110
    app = rerun([each for each in app.button if each.label == "Start"][1].click())
    words = text_of(app).split("mean-DIDM, range")[1].split()
    exact = mdidm.distance(mdidm.from_recipe(a), mdidm.from_recipe(b), depth=1)
    assert float(words[0]) <= exact <= float(words[2])
    assert tiles(rerun(button(app, "Start").click()))["mean-didm"]["value"] == f"{exact:.4g}"


@pytest.mark.parametrize("junk", [None, -1, 1e99, "x", [], [[9, 9, 9]], {"version": 1}, [{}]])
def test_settings_from_a_link_are_not_trusted(junk):
    keys = simulate(settings={"compare.view": "why"}).session_state["workspace"].settings
    app = simulate(settings=dict.fromkeys(keys, junk) | {"compare.view": "why"})
    assert tiles(app)["mean-didm"]["value"] == "0.4765"
    assert "Graph A could not be used" in text_of(app)


def test_the_host_can_lower_the_limit_on_nodes(monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_NODES", "30")
    (error,) = errors_of(simulate(settings={"a": generated("path", nodes=31)}))
    assert "the limit is 30" in error


def values(visitor):
    return [float(value) for value in visitor.tiles().values()]


def test_widgets_show_the_settings_on_the_next_page_too(visit):
    visitor = visit(f"?s={encode_link({'depth': 1, 'distances': ['wl']})}")
    visitor.page.get_by_role("link", name="Map", exact=True).first.click()
    visitor.page.get_by_role("heading", name="Map", exact=True).wait_for()
    visitor.settle()
    sidebar = visitor.page.get_by_test_id("stSidebar")
    depth = sidebar.get_by_role("group", name="Depth")
    assert depth.get_by_test_id("stSliderThumbValue").inner_text() == "1"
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
