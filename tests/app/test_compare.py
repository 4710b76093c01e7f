import json
from urllib.parse import parse_qs

import pytest

import mdidm
from mdidm import analysis, generate
from mdidm._cli import main
from mdidm._distances import METRICS
from mdidm._recipes import decode_link, encode_link, generated, of_source, with_step
from mdidm._ui import _work
from mdidm._ui.compare import _approximation
from tests.app.driving import (
    ask,
    distances_of,
    errors_of,
    rerun,
    run_script,
    scenes_of,
    simulate,
    text_of,
)

ALL = {"distances": list(METRICS)}
OPENING = generated("block-model")
CUT = {"side": 1, "nodes": [3], "do": "drop"}


def pair(a, b):
    return {"a": a, "b": b, "b.follows": False}


def scene(app):
    return scenes_of(app)[0]


def zeros(app):
    solution = ask(app, "distances")["solution"]
    return {name: each["zero"] for name, each in solution.items() if each["zero"]}


def test_the_first_screen_builds_no_plotly_figure():
    app = simulate()
    assert scene(app)["slider"]["label"] == "Rewire edges"
    assert not app.get("plotly_chart")


@pytest.mark.parametrize("view", ["picture", "depth", "network", "numbers"])
def test_copy_as_python_gives_the_edited_pair_and_the_figures_on_screen(view):
    small = generated("block-model", nodes=8)
    app = simulate(settings={"a": small, "compare.view": view})
    recorded = ask(app, "record", edits=[CUT], strength=0.5, metric="tmd", depth=1)
    assert recorded["rerun"] == (view != "picture")
    made = run_script(app)
    shown = [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]
    rewired = mdidm.perturb(made["a"], "rewire", share=0.5)
    assert made["b"] == mdidm.perturb(rewired, "drop-node", node=3)
    assert made["metric"] == mdidm.TMD(1)
    assert made["distances"] == pytest.approx(distances_of(app), rel=1e-11)
    assert made["yardstick"].median == ask(app, "scale")["scale"]["median"]
    drawn = [json.loads(figure.to_json())["data"] for figure in made["figures"][4:]]
    assert len(drawn) == len(shown) == {"depth": 4, "network": 2}.get(view, 0)
    assert all(figure in drawn for figure in shown)


def test_the_address_follows_a_change_without_a_run():
    query = ask(simulate(), "record", edits=[CUT], strength=0.5, depth=3)["query"]
    app = simulate(settings=decode_link(parse_qs(query)["s"][0]))
    state = scene(app)["state"]
    assert (state["edits"], state["strength"], state["depth"]) == ([CUT], 0.5, 3)


def test_the_sidebar_starts_from_the_strength_that_the_view_has_set():
    app = simulate()
    ask(app, "record", strength=0.6)
    app = rerun(app.selectbox(key="widget:b.add").select("copies"))
    rewire, copies = app.session_state["workspace"].settings["b"]["steps"]
    assert (rewire["params"]["share"], copies["perturbation"]) == (0.6, "copies")


def test_choosing_a_perturbation_replaces_the_preset_one():
    app = rerun(simulate().selectbox(key="widget:b.step0").select("blow-up"))
    assert set(zeros(app)) == {"mean-didm", "didm", "wl"}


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
    made = run_script(app)
    scale = ask(app, "scale")["scale"]
    assert made["distances"] == pytest.approx(distances_of(app))
    assert made["yardstick"].distances.tolist() == scale["distances"]
    assert ("A's collection" if count > 1 else "rewired") in scale["between"]


def test_a_scale_from_a_collection_is_its_distances():
    graphs = mdidm.Collection([mdidm.Graph([[0]], [x]) for x in (0, 1, 4, 9)])
    a, b = (of_source({"digest": graphs.digest, "index": k}) for k in (0, 2))
    scale = ask(simulate(settings=pair(a, b) | {"depth": 0}, collections=[graphs]), "scale")[
        "scale"
    ]
    assert scale["distances"] == pytest.approx([1, 3, 4, 5, 8, 9])


def test_every_option_that_is_not_the_default_is_named():
    changed = [each["changed"] for each in scene(simulate(settings={"wl.lazy": 0.1}))["distances"]]
    assert changed == [[], [], [], ["Laziness: 0.1"]]


def test_a_feature_that_only_one_graph_has_is_named():
    both = mdidm.Graph([[1]], [[1, 156]], feature_names=["size", "mass"])
    graphs = mdidm.Collection([both, both.replace(features=[[1]], feature_names=["size"])])
    a, b = (of_source({"digest": graphs.digest, "index": k}) for k in (0, 1))
    (warning,) = scene(simulate(settings=pair(a, b), collections=[graphs]))["warnings"]
    assert "Only A has the feature 'mass'" in warning


def test_a_model_with_random_weights_stands_beside_the_chosen_model_which_predicts_for_both():
    chosen = {"stability.model": "one", "stability.network.width": 5, "network.used": True}
    old = {"network.kind": "random", "network.own": 0.7, "network.seed": 3} | chosen
    app = simulate(settings=old | {"compare.view": "network"})
    made = run_script(app)
    g, h = made["a"], made["b"]
    model = mdidm.MPNN.random([g, h], "mean", 2, 3, norm=(0.7, 0.5))
    assert made["hidden_states"].gap == pytest.approx(analysis.hidden_states(model, g, h).gap)
    assert f"{made['hidden_states'].gap:.4g}" in text_of(app)
    second, first = sorted(made["outputs"]["B"])[-2:]
    assert f"ahead by {first - second:.3g}. The model" in ask(app, "predictions")["text"]
    assert ask(app, "predictions") != ask(app, "predictions", edits=[CUT | {"nodes": [5]}])
    assert chosen.items() <= app.session_state["workspace"].settings.items()


@pytest.mark.parametrize("old", ["layers", "plan", "why"])
def test_a_link_to_an_absorbed_view_opens_the_picture_without_a_word(old):
    app = simulate(settings={"compare.view": old, "compare.costs": "increment"})
    assert scene(app)["state"]["increment"]
    assert bool(scene(app)["state"]["path"]) == (old == "why")
    assert "default" not in text_of(app)


def test_the_numbers_say_how_thin_the_neighbourhoods_are():
    cycle, complete = (generated(name, features="constant") for name in ("cycle", "complete"))
    app = simulate(settings=pair(cycle, complete) | {"compare.view": "numbers"})
    assert "0.3333 in A and 0.8333 in B" in text_of(app)


def test_a_distance_that_refuses_the_pair_leaves_the_others():
    app = simulate(settings=pair(generated("step-graphon", imbalance=3.0), OPENING))
    assert "TMD counts nodes" in ask(app, "distances")["solution"]["tmd"]["refusal"]
    assert distances_of(app)["wl"] > 0
    assert not errors_of(app)


def test_edge_labels_count_when_asked_to():
    a = with_step(OPENING, "label-edges")
    settings = {"a": a, "b": with_step(OPENING, "change-edge-labels"), "distances": ["mean-didm"]}
    assert zeros(simulate(settings=settings))
    assert not zeros(simulate(settings=settings | {"mean-didm.edge_cost": 1.0}))
    app = simulate(settings=settings | {"mean-didm.relations": "separate"})
    assert scene(app)["distances"][0]["needsPython"] and not zeros(app)
    parts = ask(app, "cell", path=[[2, 0, 0]])["parts"]
    assert [part["kind"] for part in parts] == ["own", "neighbours", "neighbours"]


def test_long_work_waits_for_a_click_can_be_stopped_and_offers_a_range(monkeypatch):
    a, b = (generated("block-model", s, nodes=110, p=1.0, q=0.9, features="random") for s in (5, 6))
    for module, name in ((_work, "PATIENCE"), (_work, "_INSTANT"), (_approximation, "PATIENCE")):
        monkeypatch.setattr(module, name, 0)
    app = simulate(settings=pair(a, b) | {"depth": 1, "distances": ["mean-didm"]})
    assert "of work" in ask(app, "distances")["waiting"]["text"]
    assert "stopped" in ask(app, "distances", "stop")["waiting"]["text"]
    app = rerun(next(each for each in app.button if each.label == "Start").click())
    words = text_of(app).split("mean-DIDM, range")[1].split()
    exact = mdidm.distance(mdidm.from_recipe(a), mdidm.from_recipe(b), depth=1)
    assert float(words[0]) <= exact <= float(words[2])
    assert ask(app, "distances", "start")["solution"]["mean-didm"]["value"] == pytest.approx(exact)


@pytest.mark.parametrize("junk", [None, -1, 1e99, "x", [[9]], {"do": 1}, [{"do": "drop"}]])
@pytest.mark.parametrize("part", ["edits", "depth", "metric", "path"])
def test_a_state_from_the_browser_is_not_trusted(opening, part, junk):
    assert "error" in ask(opening, "record", **{part: junk})
    assert distances_of(opening)["mean-didm"] == pytest.approx(0.4765, abs=1e-4)


@pytest.fixture(scope="module")
def opening():
    return simulate()


@pytest.mark.parametrize("junk", [None, -1, 1e99, "x", [], [[9, 9, 9]], {"version": 1}, [{}]])
def test_settings_from_a_link_are_not_trusted(junk):
    keys = simulate(settings={"compare.view": "why"}).session_state["workspace"].settings
    app = simulate(settings=dict.fromkeys(keys, junk) | {"compare.view": "why"})
    assert distances_of(app)["mean-didm"] == pytest.approx(0.4765, abs=1e-4)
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
    chosen = visitor.page.locator(".st-key-map-distance").locator(
        "[aria-checked=true], [aria-pressed=true]"
    )
    assert chosen.all_inner_texts() == ["WL"]


def compare_uploaded(visitor, path):
    visitor.upload(path)
    loaded = visitor.page.get_by_role("combobox", name="Graph A").input_value()
    visitor.select("Graph B", loaded)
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


def test_the_stops_that_are_kept_are_those_of_the_visitors_own_pair():
    rewired = with_step(generated("path"), "rewire", share=0.3)
    pairs = [
        {"a": generated("path")},
        {"a": generated("path", nodes=7)},
        {"a": generated("path"), "b": with_step(generated("path"), "rewire", 1, share=0.3)},
        {"a": generated("path"), "b": with_step(generated("path"), "rewire", share=0.33)},
        {"a": generated("path"), "b": with_step(rewired, "sparsify")},
    ]
    for settings in pairs * 2:
        app = simulate(settings=settings)
        plain = app.session_state["visitor"].view.content.stops()
        assert plain and ask(app, "stops")["stops"] == json.loads(json.dumps(plain))
