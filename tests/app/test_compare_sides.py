"""A and B as the pickers, the other pages and the editor change them."""

import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm._graphs import canonical_smiles
from mdidm._recipes import generated, of_source, with_step
from mdidm._ui import SCALING, _sides, built
from mdidm._ui._visitor import visitor
from mdidm._ui.view import Editing, _arrangement
from tests.app.driving import rerun, with_visitor

PATH = generated("path", nodes=5)
PHENOL = of_source({"smiles": "Oc1ccccc1"})
CUT = with_step(PATH, "drop-edge", source=1, target=2)


def as_visitor(test):
    """Run a test inside a script, for a visitor whose B is her A, a path."""

    def run():
        script = "import streamlit as st\nst.session_state['test']()"
        app = with_visitor(AppTest.from_string(script), {"a": PATH, "b": generated("star")})
        app.session_state["test"] = test
        rerun(app)

    return run


def recipes():
    return [_sides.side_recipe(side) for side in "ab"]


def arrangement(recipe):
    return _arrangement.arrangement(built(recipe), recipe["steps"])


def graph(side):
    return built(recipes()[side]).graph


def act(what, side=1, nodes=(), **more):
    editing, stamp = (
        Editing("test", recipes, _sides.keep_edited),
        arrangement(recipes()[side]).stamp,
    )
    editing.act({"do": what, "side": side, "nodes": list(nodes), "stamp": stamp} | more)
    return editing.state(recipes())


@as_visitor
def test_edits_by_hand_stay_with_their_graph_and_come_back_with_it():
    act("delete", nodes=[1, 2])
    _sides.send_to("a", generated("cycle"))
    assert recipes() == [generated("cycle")] * 2
    assert "1 edit by hand stayed" in " ".join(visitor().notices)
    _sides.send_to("a", PATH)
    assert recipes() == [PATH, CUT]
    _sides.send_to("b", _sides.SIDES["b"].get())  # as the picker does for B's own source
    assert recipes() == [PATH, generated("star")]
    _sides.follow_a()
    assert recipes() == [PATH, CUT]


@as_visitor
def test_sending_a_graph_keeps_the_scaling_that_other_pages_see_too():
    SCALING.set("range")
    _sides.send_to("a", generated("path", features="degree"))
    _sides.send_to("b", generated("star", nodes=5, features="degree"))
    g, h = map(mdidm.from_recipe, _sides.shown_pair())
    assert (g.features.max(), h.features.max()) == pytest.approx((1 / 3, 1))


@as_visitor
def test_an_edit_of_a_leaves_b_as_it_was_until_it_is_undone():
    act("move", 0, [3], x=0.75, y=0.25)
    assert _sides.b_follows_a()
    assert arrangement(recipes()[1]).points[3].tolist() == [0.5, 0.25]
    assert "B stays as it was" in act("delete", 0, [1, 2])["said"]
    assert (graph(0).n_edges, graph(1).n_edges, _sides.b_follows_a()) == (3, 4, False)
    assert act("undo")["canRedo"] and _sides.b_follows_a()
    assert not act("undo")["canUndo"] and recipes() == [PATH, PATH]
    act("redo")
    assert not act("redo")["canRedo"] and graph(0).n_edges == 3


@as_visitor
def test_an_edit_finds_its_nodes_after_others_have_gone_and_nothing_moves():
    before = arrangement(PATH).points
    act("delete", nodes=[0])
    act("add", nodes=[4])
    act("join", nodes=[1, 5])
    act("weigh", nodes=[2, 3], weight=2.5)
    edges = graph(1).to_networkx().edges(data="weight", default=1)
    assert {(u + v, w) for u, v, w in ((str(u), str(v), w) for u, v, w in edges)} == {
        *((pair, 1) for pair in ("12", "34", "45", "15")),
        ("23", 2.5),
    }
    assert (arrangement(recipes()[1]).points[:4] == before[1:]).all()
    for nodes, why in (([0, 1], "not in the graph"), ([1, 2], "joined already")):
        with pytest.raises(mdidm.InputError, match=why):
            act("join", nodes=nodes)


@as_visitor
def test_a_number_is_edited_in_its_own_units_and_the_degree_follows():
    _sides.send_to("a", generated("path", nodes=3, features="degree"))
    SCALING.set("standard")
    act("feature", nodes=[0], field=0, value=7)
    assert graph(1).features.ravel().tolist() == [7, 2, 1]
    act("delete", nodes=[1, 2])
    assert graph(1).features.ravel().tolist() == [7, 1, 0]


@as_visitor
def test_the_step_of_an_edited_number_holds_no_other_number_of_its_node():
    features = [[41.0, 73125.0], [29.0, 58250.0]]
    _sides.send_to("a", mdidm.Graph([[0, 1], [1, 0]], features, feature_names=["age", "pay"]))
    act("feature", nodes=[0], field=0, value=42)
    assert graph(1).features.tolist() == [[42, 73125], [29, 58250]]
    assert recipes()[1]["steps"][-1]["params"]["values"] == "42"


@as_visitor
def test_a_molecule_as_a_gets_a_chemical_edit_unless_b_has_changes_of_its_own():
    pytest.importorskip("rdkit")

    def changes_for(a):
        _sides.send_to("a", a)
        return [step["perturbation"] for step in _sides.own_recipe("b")["steps"]]

    _sides.SIDES["b"].reset()
    assert changes_for(PHENOL) == ["chemical-edits"]
    assert changes_for(PATH) == ["rewire"]
    assert changes_for(built(PHENOL).graph) == ["chemical-edits"]
    _sides.SIDES["b"].set(with_step(PATH, "copies"))
    assert changes_for(PATH) == changes_for(PHENOL) == ["copies"]


@as_visitor
def test_the_editor_makes_chemical_edits_and_refuses_impossible_ones():
    chem = pytest.importorskip("rdkit.Chem")
    _sides.send_to("a", PHENOL)
    assert "methyl group at atom 1 (O)" in act("add", nodes=[0], x=-1.2, y=0.5)["said"]
    assert arrangement(recipes()[1]).points[7] == pytest.approx([-0.8, 0.5])
    act("feature", nodes=[4], field=0, value="N")
    act("order", nodes=[1, 2], order=1)
    assert canonical_smiles(graph(1)) == chem.CanonSmiles("COC1CC=NC=C1")
    with pytest.raises(mdidm.InputError, match=r"^Oxygen 1 would have three bonds"):
        act("join", nodes=[0, 2])
