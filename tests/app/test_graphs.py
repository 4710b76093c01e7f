"""The Graphs page in Streamlit's simulator."""

import socket

import numpy as np
import pytest

import mdidm
from mdidm._graphs._collection import Collection
from mdidm._recipes import _links
from mdidm._recipes._recipe import build, generated, of_source, with_features, with_step
from mdidm.plots._pair import _editor, _structure
from tests.app.driving import errors_of, rerun, simulate, text_of

PATH = generated("path", nodes=4)
EDGES = "edges.csv", b"source,target\na,b\nb,c\n", "text/csv"
NODES = "nodes.csv", b"id,kind\na,red\nb,blue\nc,red\n", "text/csv"


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def press(app, label):
    return rerun(labelled(app.button, label).click())


def choose(app, label, value):
    return rerun(labelled(app.selectbox, label).set_value(value))


def upload(app, file):
    return rerun(app.file_uploader[0].upload(*file))


def settings(app):
    return app.session_state["workspace"].settings


def loaded(app):
    return list(app.session_state["workspace"].data.values())


def graph_of(app, key="graphs.recipe"):
    return build(settings(app)[key], app.session_state["workspace"].data).graph


def on(recipe, view="edit", collections=(), **more):
    return simulate("graphs", {"graphs.recipe": recipe, "graphs.view": view} | more, collections)


@pytest.fixture
def sizes():
    """Two edges whose ends have the sizes 0, 1 and 2, 4."""
    graphs = [
        mdidm.Graph([[0, 1], [1, 0]], node_attributes={"size": values, "gap": [1, np.nan]})
        for values in ([0.0, 1.0], [2.0, 4.0])
    ]
    return Collection(graphs, [0, 1], name="pairs")


@pytest.mark.parametrize("view", ["edit", "features", "tables", "export", "workspace"])
def test_opens_on_an_example(view):
    app = simulate("graphs", {"graphs.view": view})
    assert "34 nodes, 78 edges, undirected, in one piece" in text_of(app)
    assert len(app.get("plotly_chart")) == 3
    assert not errors_of(app)


@pytest.mark.parametrize("junk", [-7, "x", [[]], {"version": 1, "source": 3}])
def test_nonsense_settings_give_way_to_the_defaults(junk):
    keys = [key for key in settings(simulate("graphs")) if key.startswith("graphs.")]
    app = simulate("graphs", dict.fromkeys(keys, junk))
    assert "34 nodes, 78 edges" in text_of(app)


def test_a_recipe_that_fails_has_a_way_on():
    app = on(with_step(PATH, "drop-node", node=9))
    assert ["There is no node 9" in error for error in errors_of(app)] == [True]
    assert graph_of(press(app, "Drop its edits and features")).n_nodes == 4


def test_edits_with_pickers_are_undone_and_redone():
    app = choose(choose(on(PATH), "Node", 0), "Edge to", 3)
    app = rerun(labelled(press(app, "Add the edge").number_input, "Weight").set_value(2.5))
    assert graph_of(app).adjacency[3, 0] == 2.5
    app = press(choose(app, "Edge to", 1), "Remove the edge")
    app = press(choose(press(app, "Add a node"), "Node", 2), "Remove the node")
    edited = graph_of(app)
    assert (edited.node_names, edited.n_edges) == (("0", "1", "3", "4"), 1)
    for _ in range(5):
        app = press(app, "Undo")
    assert graph_of(app) == build(PATH).graph
    for _ in range(5):
        app = press(app, "Redo")
    assert graph_of(app) == edited


def test_a_label_and_a_number_can_be_changed():
    recipe = with_features(of_source({"example": "karate"}), ["club", "degree"])
    app = choose(on(recipe, **{"graphs.node": 0}), "Value", "Officer")
    app = choose(app, "Feature", "degree ")
    app = rerun(labelled(app.number_input, "Value").set_value(0.5))
    assert graph_of(app).features[0].tolist() == [0, 1, 0.5]
    assert graph_of(press(app, "Recompute the degree feature")).features[0].tolist() == [0, 1, 16]


def test_edits_that_another_source_set_aside_come_back():
    edited = with_step(PATH, "drop-node", node=3)
    app = rerun(labelled(on(edited).slider, "Nodes").set_value(2))
    assert (graph_of(app).n_nodes, settings(app)["graphs.recipe"]["steps"]) == (2, [])
    assert settings(press(app, "Back to my edited graph"))["graphs.recipe"] == edited


def test_features_are_a_click_away():
    app = press(on(PATH, "features"), "Constant")
    assert graph_of(app).features.ravel().tolist() == [1, 1, 1, 1]
    app = press(app, "Degree")
    assert graph_of(app).features.ravel().tolist() == [1, 2, 2, 1]
    app = rerun(labelled(app.multiselect, "Numbers that are categories").set_value(["degree"]))
    assert graph_of(app).feature_names == ("degree=1", "degree=2")
    assert graph_of(press(app, "As it came")) == build(PATH).graph


def test_an_attribute_with_a_gap_is_refused(sizes):
    app = on(of_source({"digest": sizes.digest}), "features", [sizes])
    app = rerun(labelled(app.multiselect, "Attributes that are features").set_value(["gap"]))
    assert ["'gap' is missing" in error for error in errors_of(app)] == [True]
    assert graph_of(app) == sizes[0]


def test_scaling_is_pooled_and_reaches_the_map(sizes):
    recipe = with_features(of_source({"digest": sizes.digest}), ["size"])
    app = choose(on(recipe, "features", [sizes]), "Scale the numbers", "range")
    assert "1 feature, from 0 to 0.25. Scaled over all 2 graphs" in text_of(app)
    app = press(app, "Use for all 2 graphs on the Map")
    ready = app.session_state["workspace"].data[settings(app)["collection.digest"]]
    assert [graph.features.ravel().tolist() for graph in ready] == [[0, 0.25], [0.5, 1]]
    assert (settings(app)["collection.kind"], ready.labels.tolist()) == ("upload", [0, 1])


def test_the_script_makes_the_graph_on_screen(capsys):
    recipe = with_step(with_features(PATH, ["degree"]), "add-edge", source=0, target=3)
    app, names = on(recipe, "export", **{"graphs.scaling": "range"}), {}
    exec(app.code[0].value, names)
    assert names["graph"].features.ravel().tolist() == [0, 1, 1, 0]
    assert capsys.readouterr().out == "4 nodes, 4 edges\n"


def test_a_scaled_graph_is_sent_to_be_scaled_with_the_other():
    recipe = with_features(PATH, ["degree"])
    sent = settings(press(on(recipe, **{"graphs.scaling": "standard"}), "Send to A"))
    assert (sent["a"], sent["compare.scaling"], sent["b.follows"]) == (recipe, "standard", True)


def test_an_edited_a_becomes_a_b_that_follows_it_until_a_is_replaced():
    app = press(simulate("graphs", {"a": PATH}), "Work on A")
    app = press(press(choose(app, "Node", 3), "Remove the node"), "Send to B")
    assert settings(app)["b.follows"]
    app = press(choose(app, "Family or example", "generator:star"), "Send to A")
    assert (graph_of(app, "a").name, settings(app)["b.follows"]) == ("Star", False)
    b = graph_of(press(app, "Work on B"))
    assert (b.name, b.n_nodes) == ("Path", 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x00\x01\x02\xff" * 9, "binary"),
        (b'{"nodes": [{"id": 1}', "line 1"),
        (b"*Vertices 1000000000\n*Edges\n1 2\n", "limit"),
    ],
)
def test_a_bad_file_gets_one_message_and_changes_nothing(content, cause):
    app = upload(simulate("graphs", {"graphs.input": "upload"}), EDGES)
    before = app.session_state["workspace"].to_bytes()
    app = upload(app, ("bad.txt", content, "text/plain"))
    (message,) = errors_of(app)
    assert "bad.txt" in message
    assert cause in message
    assert app.session_state["workspace"].to_bytes() == before
    app = upload(app, ("next.txt", b"1 2\n", "text/plain"))
    assert (errors_of(app), graph_of(app).name) == ([], "next")


def test_two_tables_make_one_graph():
    app = simulate("graphs", {"graphs.input": "upload"})
    app = rerun(app.file_uploader[0].set_value([EDGES, NODES]))
    assert graph_of(app).feature_names == ("kind=blue", "kind=red")
    assert len(loaded(app)) == 1


def test_an_ambiguous_paste_waits_for_the_choice_and_can_be_read_again():
    app = simulate("graphs", {"graphs.input": "paste"})
    app.text_area[0].set_value("source,target,weight\na,b,1\nb,c,-2\n")
    app = press(app, "Read it")
    assert "more than one way" in text_of(app)
    assert not loaded(app)
    app = rerun(labelled(app.radio, "Reading: negative").set_value("drop"))
    assert graph_of(app).n_edges == 1
    app = rerun(labelled(app.radio, "Reading: negative").set_value("relations"))
    assert sorted(graph_of(app).relations) == ["negative", "positive"]
    assert len(loaded(app)) == 1


def test_removing_a_collection_frees_whatever_used_it(sizes):
    recipe = of_source({"digest": sizes.digest})
    app = on(recipe, "workspace", [sizes], a=recipe)
    assert "In use: this page, A." in text_of(app)
    app = press(app, "Remove")
    assert (loaded(app), errors_of(app)) == ([], [])
    assert graph_of(press(app, "Work on A")).name == "Block model"


def test_a_damaged_link_gets_a_message():
    app = simulate("graphs")
    app.query_params["s"] = _links.encode_link({"graphs.recipe": PATH})[:-9]
    assert ["link is damaged" in error for error in errors_of(rerun(app))] == [True]
    assert "34 nodes, 78 edges" in text_of(app)


def test_offline_the_message_names_the_file_to_fetch(monkeypatch, tmp_path):
    with socket.socket() as deaf:  # bound but not listening, so it refuses
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("MDIDM_TU_URL", address)
        monkeypatch.setenv("MDIDM_CACHE_DIR", str(tmp_path))
        app = on(of_source({"dataset": "ABSENT"}), **{"graphs.input": "dataset"})
    (message,) = errors_of(app)
    assert f"Fetch {address}/ABSENT.zip yourself, then upload" in message


def test_no_node_moves_while_others_come_and_go():
    start = _editor.packed_layout(build(with_step(PATH, "copies")).graph)
    grow, drop = (np.r_[np.arange(8), -1], 2), (np.arange(1, 9), 0)
    grown, again = (_editor.carried_along(start, e) for e in ([grow], [grow, drop, grow]))
    assert (grown[:8] == start).all()
    assert (again[:8] == grown[1:]).all()
    assert len(np.unique(np.vstack([start[:1], again]), axis=0)) == 10


def test_a_large_graph_is_summarised():
    graph = build(generated("star", nodes=600)).graph
    cells = np.asarray(_structure.adjacency_map(graph).data[0].z)
    assert cells.shape == (_structure.MAX_ROWS, _structure.MAX_ROWS)
    assert cells.mean() == pytest.approx(2 * 599 / 600**2)
    bars = _structure.degree_histogram(graph).data[0].y
    assert (bars[0], bars[-1], sum(bars), len(bars)) == (599, 1, 600, 40)
