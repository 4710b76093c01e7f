"""The Graphs page in Streamlit's simulator. The picker and the editor have tests of their own."""

import numpy as np
import pytest

import mdidm
from mdidm import Collection
from mdidm._io import Source, read
from mdidm._recipes import build, generated, of_source, with_step
from mdidm._ui.graphs import _overview
from tests.app.driving import errors_of, rerun, run_script, simulate, text_of
from tests.graphs.samples import with_features

BACK = "Back to my earlier graphs"
PATH = generated("path", nodes=4)
EDITED = with_step(PATH, "drop-node", node=3)


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def press(app, label):
    return rerun(labelled(app.button, label).click())


def choose(app, label, value):
    return rerun(labelled(app.selectbox, label).set_value(value))


def example(app, name):
    app.session_state["menu:examples:graphs.recipe"] = True
    rerun(app).session_state["menu:examples:graphs.recipe"] = True
    return rerun(app.button(f"example:graphs.recipe:{name}").click())


def work_on(app, side):
    return rerun(app.segmented_control("widget:graphs.side").set_value(side))


def use_features(app, *names):
    return rerun(labelled(app.multiselect, "Node attributes to use as features").set_value(names))


def settings(app):
    return app.session_state["workspace"].settings


def graph_of(app, key="graphs.recipe"):
    return build(settings(app)[key], app.session_state["workspace"].data).graph


def on(recipe, view="features", collections=(), **more):
    return simulate("graphs", {"graphs.recipe": recipe, "graphs.view": view} | more, collections)


@pytest.fixture
def sizes():
    """Two edges whose ends have the sizes 0, 1 and 2, 4."""
    graphs = [
        mdidm.Graph([[0, 1], [1, 0]], node_attributes={"size": values, "gap": [1, gap]})
        for values, gap in (([0.0, 1.0], 2), ([2.0, 4.0], np.nan))
    ]
    return Collection(graphs, [0, None], attributes={"split": ["train", "test"]}, name="pairs")


@pytest.mark.parametrize("view", ["edit", "features", "tables", "export", "workspace"])
def test_opens_on_an_example(view):
    released = {"graphs.input": "generate", "graphs.tool": "edge", "graphs.node": 3}
    app = simulate("graphs", {"graphs.view": view} | released)
    assert "“Karate club” is an undirected, weighted, connected graph." in text_of(app)
    assert "could not be used" not in text_of(app)
    assert (len(app.get("plotly_chart")), errors_of(app)) == (2, [])


def test_a_recipe_that_fails_has_a_way_on():
    app = on(with_step(PATH, "drop-node", node=9))
    assert ["There is no node 9" in error for error in errors_of(app)] == [True]
    assert graph_of(press(app, "Go back to the graph as it was loaded")).n_nodes == 4


def test_edits_come_back_however_often_the_graph_was_switched():
    star = with_step(generated("star"), "add-edge", source=1, target=2)
    app = example(on(EDITED, a=star), "example:karate")
    app = example(work_on(work_on(app, "a"), None), "generator:grid")
    app = example(app, "generator:cycle")
    assert [settings(press(app, BACK))["graphs.recipe"] for _ in range(3)] == [star, EDITED, star]
    assert settings(choose(app, "Graph", "generator:path"))["graphs.recipe"] == EDITED


def test_features_are_a_click_away():
    app = use_features(on(PATH), "constant")
    assert graph_of(app).features.ravel().tolist() == [1, 1, 1, 1]
    app = use_features(app, "degree")
    assert graph_of(app).features.ravel().tolist() == [1, 2, 2, 1]
    app = rerun(app.multiselect("widget:graphs.categorical").set_value(["degree"]))
    assert graph_of(app).feature_names == ("degree=1", "degree=2")
    assert (
        graph_of(press(app, "Go back to the features that it was loaded with")) == build(PATH).graph
    )


def test_a_molecule_keeps_its_edits_under_other_features():
    pytest.importorskip("rdkit")
    recipe = with_step(of_source({"smiles": "Oc1ccccc1"}), "edit-molecule", edits="swap-atom 0 N")
    app = use_features(on(recipe), "element")
    assert graph_of(app).feature_names == ("element=C", "element=N", "element=O")


def test_the_report_lists_the_features_that_are_left():
    found = read(Source("a.json", b'{"nodes": [{"id": 1, "age": 3.5, "kind": "x"}], "edges": []}'))
    app = on(PATH)
    digest = app.session_state["workspace"].add(
        found.collection, {"report": found.report.as_dict()}
    )
    settings(app)["graphs.recipe"] = of_source({"digest": digest})
    app = rerun(app)
    assert "Node features: age, kind (a category). Read as node-link JSON" in text_of(app)
    assert "Node features: kind (a category)." in text_of(use_features(app, "kind"))


def test_removing_a_feature_keeps_the_edits_of_the_others_and_can_be_undone(sizes):
    recipe = with_features(of_source({"digest": sizes.digest}), ["size", "gap"])
    recipe = with_step(recipe, "set-features", node=0, values="7, 9")
    app = use_features(on(recipe, "features", [sizes]), "gap")
    assert graph_of(app).features.tolist() == [[9], [2]]
    assert settings(press(app, BACK))["graphs.recipe"] == recipe
    app = on(PATH, "features", [sizes], a=recipe, **{"graphs.side": "a"})
    assert settings(use_features(app, "gap"))["a"] != recipe
    assert settings(press(app, BACK))["a"] == recipe


@pytest.mark.parametrize("side", "ab")
def test_working_on_a_side_changes_it_and_not_the_other(side):
    both = {"a": PATH, "b": generated("star"), "b.follows": False}
    app = use_features(work_on(on(generated("grid"), **both), side), "degree")
    changed = {side: with_features(both[side], ["degree"])}
    assert {key: settings(app)[key] for key in both} == both | changed
    app = use_features(work_on(app, None), "constant")
    assert settings(app)[side] == changed[side]


def test_labels_and_splits_are_shown(sizes):
    graph = mdidm.Graph(np.eye(3), node_labels=[4, 7, None], node_splits=["train", "test", "train"])
    alone = Collection([graph])
    app = on(of_source({"digest": alone.digest}), "tables", [alone])
    assert "a class (2 in all), known for 2 nodes. Split: 2 train, 1 test." in text_of(app)
    assert app.dataframe[0].value["node split"].tolist() == ["train", "test", "train"]
    for index, heading in enumerate(["is 0. It is in the part “train”", "is missing."]):
        assert heading in text_of(
            on(of_source({"digest": sizes.digest, "index": index}), "tables", [sizes])
        )


def test_an_attribute_with_a_gap_is_refused(sizes):
    app = on(of_source({"digest": sizes.digest, "index": 1}), "features", [sizes])
    app = use_features(app, "gap")
    assert ["'gap' is missing" in error for error in errors_of(app)] == [True]
    assert graph_of(app) == sizes[1]
    app = on(with_features(of_source({"digest": sizes.digest}), ["gap"]), "export", [sizes])
    assert ["Graph 1 of the collection" in error for error in errors_of(app)] == [True]


def test_scaling_is_pooled_and_reaches_the_map(sizes):
    recipe = with_features(of_source({"digest": sizes.digest}), ["size"])
    app = choose(on(recipe, "features", [sizes]), "Scale the numeric features", "range")
    assert "from 0 to 0.25. They are scaled over all 2 graphs" in text_of(app)
    app = press(app, "Give Map all 2 graphs with these features")
    ready = app.session_state["workspace"].data[settings(app)["collection.digest"]]
    assert [graph.features.ravel().tolist() for graph in ready] == [[0, 0.25], [0.5, 1]]
    assert (settings(app)["collection.kind"], ready.labels[0]) == ("upload", 0)


def test_the_script_makes_the_graph_on_screen(capsys):
    recipe = with_step(with_features(PATH, ["degree"]), "add-edge", source=0, target=2)
    graph = run_script(on(recipe, "export", **{"graphs.scaling": "range"}))["graph"]
    assert (graph.features.ravel().tolist(), graph.n_edges) == ([0.5, 0.5, 1, 0], 4)
    assert capsys.readouterr().out == f"{graph}\n"


def test_a_scaled_graph_is_sent_to_be_scaled_with_the_other():
    recipe = with_features(PATH, ["degree"])
    sent = settings(press(on(recipe, **{"graphs.scaling": "standard"}), "Send to Compare as A"))
    assert (sent["a"], sent["compare.scaling"], sent["b.follows"]) == (recipe, "standard", True)


def test_sending_to_b_leaves_a_and_the_scaling():
    app = press(on(EDITED, a=PATH, **{"compare.scaling": "range"}), "Send as B")
    assert "Compare scales A and B together: from 0 to 1" in text_of(app)
    assert (settings(app)["a"], settings(app)["compare.scaling"]) == (PATH, "range")
    assert graph_of(work_on(work_on(app, "a"), "b")).n_nodes == 3


def test_removing_a_collection_frees_whatever_used_it(sizes):
    recipe = of_source({"digest": sizes.digest})
    app = on(recipe, "workspace", [sizes], a=recipe)
    assert any("This cannot be undone" in text.value for text in app.text)
    app = press(app, "Remove it")
    assert (app.session_state["workspace"].data, errors_of(app)) == ({}, [])
    assert graph_of(work_on(app, "a")).name == "Block model"


def test_a_large_graph_is_summarised(validated_figures):
    graph = mdidm.generate("star", nodes=600)
    matrix = _overview.adjacency_chart(graph)[0].data[0]
    cells = np.asarray(matrix.z)
    assert (matrix.showscale, matrix.colorbar.title.text) == (True, "mean edge weight")
    assert cells.shape == (_overview.MOST_ROWS, _overview.MOST_ROWS)
    assert cells.mean() == pytest.approx(2 * 599 / 600**2)
    bars = _overview.degree_chart(graph)[0].data[0].y
    assert (bars[0], bars[-1], sum(bars), len(bars)) == (599, 1, 600, 40)
