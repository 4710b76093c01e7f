"""A and B as the pickers, the other pages and the editor change them."""

import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm._graphs import canonical_smiles
from mdidm._recipes import generated, of_source, with_step
from mdidm._ui import _sides
from mdidm._ui._metrics import depth_setting
from mdidm._ui._sides import SCALING
from mdidm._ui._sources import built
from mdidm._ui._visitor import visitor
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


def graph(side):
    return built(recipes()[side]).graph


def edit(what, side=1, nodes=(), **more):
    _sides.set_hand_edits(
        [*_sides.hand_edits(), {"side": side, "nodes": [*nodes], "do": what} | more]
    )


def drawing(side=1):
    return _sides.pair_subject({}).drawing(side, {"edits": _sides.hand_edits(), "strength": None})[
        0
    ]


@as_visitor
def test_whatever_replaces_edited_graphs_can_be_undone():
    replacements = (
        lambda: _sides.send_to("a", generated("cycle")),
        lambda: _sides.send_to("b", generated("cycle")),
        lambda: _sides.show_in_compare(generated("star"), generated("cycle"), mdidm.TMD(5)),
    )
    edit("edge", nodes=[1, 2], weight=0.0)
    for replace in replacements:
        replace()
        assert recipes()[1] == generated("cycle")
        _sides._history().go_back()
        assert recipes() == [PATH, CUT] and depth_setting().get() == 2
    assert "Your edits are kept" in " ".join(visitor().notices)


@as_visitor
def test_sending_a_graph_keeps_the_scaling_that_other_pages_see_too():
    SCALING.set("range")
    _sides.send_to("a", generated("path", features="degree"))
    _sides.send_to("b", generated("star", nodes=5, features="degree"))
    g, h = map(mdidm.from_recipe, _sides.shown_pair())
    assert (g.features.max(), h.features.max()) == pytest.approx((1 / 3, 1))


@as_visitor
def test_an_edit_of_a_leaves_b_as_it_was_and_a_move_is_no_step():
    edit("move", 0, [3], x=0.75, y=0.25, both=True)
    edit("edge", 0, [1, 2], weight=0.0)
    assert recipes() == [CUT, PATH]


@as_visitor
def test_an_edit_finds_its_nodes_after_others_have_gone_and_nothing_moves():
    before = drawing().points
    edit("drop", nodes=[0])
    edit("add", nodes=[4], id=-1)
    edit("edge", nodes=[1, -1], weight=1.0)
    edit("edge", nodes=[2, 3], weight=2.5)
    edit("edge", nodes=[0, 4], weight=1.0)
    edges = graph(1).to_networkx().edges(data="weight", default=1)
    assert {(f"{u}{v}", w) for u, v, w in edges} == {
        *((pair, 1) for pair in ("12", "34", "45", "15")),
        ("23", 2.5),
    }
    assert (drawing().points[:4] == before[1:]).all()
    assert "not in the graph" in drawing().refusal


@as_visitor
def test_a_node_that_an_earlier_release_moved_keeps_its_place():
    _sides.send_to("a", with_step(PATH, "move-node", node=3, x=0.5, y=0.25))
    assert drawing().points[3].tolist() == [0.5, 0.25]


@as_visitor
def test_a_number_is_edited_in_its_own_units_and_the_degree_follows():
    _sides.send_to("a", generated("path", nodes=3, features="degree"))
    SCALING.set("standard")
    edit("number", nodes=[0], name="degree", value=7.0)
    assert graph(1).features.ravel().tolist() == [7, 2, 1]
    edit("edge", nodes=[1, 2], weight=0.0)
    assert graph(1).features.ravel().tolist() == [7, 1, 0]


@as_visitor
def test_the_step_of_an_edited_number_holds_no_other_number_of_its_node():
    features = [[41.0, 73125.0], [29.0, 58250.0]]
    _sides.send_to("a", mdidm.Graph([[0, 1], [1, 0]], features, feature_names=["age", "pay"]))
    edit("number", nodes=[0], name="age", value=42.0)
    assert graph(1).features.tolist() == [[42, 73125], [29, 58250]]
    assert recipes()[1]["steps"][-1]["params"]["values"] == "42.0"


@as_visitor
def test_a_molecule_as_a_gets_a_chemical_edit_unless_b_has_changes_of_its_own():
    pytest.importorskip("rdkit")

    def changes_for(a):
        _sides.send_to("a", a)
        return [step["perturbation"] for step in _sides.SIDES["b"].get()["steps"]]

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
    edit("add", nodes=[0], id=-1)
    edit("label", nodes=[4], name="element", label="N")
    edit("bond", nodes=[1, 2], order=1)
    assert canonical_smiles(graph(1)) == chem.CanonSmiles("COC1CC=NC=C1")
    edit("edge", nodes=[0, 2], weight=1.0)
    assert drawing().refusal.startswith("Oxygen 1 would have three bonds")
    assert canonical_smiles(graph(1)) == chem.CanonSmiles("COC1CC=NC=C1")
