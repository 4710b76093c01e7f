import json

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from mdidm import Graph, InputError, analysis, audit, generate, perturb, plots
from mdidm._charts import colour, drawing, inherited_layout, layout
from mdidm._recipes import generated
from tests.app.driving import simulate


def test_the_legend_lists_only_what_has_a_name():
    traces = drawing([generate("step-graphon")]).to_dict()["data"]  # it has self-loops
    listed = [trace.get("name") for trace in traces if trace.get("showlegend", True)]
    assert listed == ["block=0", "block=1"]


def test_nodes_on_a_colour_scale_show_their_names():
    traces = drawing([generate("path", nodes=3, features="degree")]).to_dict()["data"]
    (nodes,) = (trace for trace in traces if "customdata" in trace)
    assert nodes["text"] == ["0", "1", "2"]
    assert nodes["textfont"]["color"] == ["white", "black", "white"]


def test_heavier_edges_are_thicker_and_equal_ones_alike():
    def widths(first, second):
        path = Graph([[0, first, 0], [first, 0, second], [0, second, 0]])
        traces = drawing([path], [np.array([[0, 0], [1, 0], [2, 0.0]])]).to_dict()["data"]
        return [trace["line"]["width"] for trace in traces if trace["mode"] == "lines"]

    thin, thick = widths(1, 100)
    assert thick > 2 * thin
    assert widths(10, 10) == widths(1, 1) == [1.4]


def nodes_of(figure):
    (nodes,) = (trace for trace in figure.to_dict()["data"] if "customdata" in trace)
    return nodes


def test_no_category_repeats_a_colour():
    assert len({colour(k) for k in range(5000)}) == 5000
    nine = Graph(np.eye(9), np.eye(9), feature_names=[f"kind={k}" for k in range(9)])
    figure = plots.graph(nine)
    assert len(set(nodes_of(figure)["marker"]["color"])) == 9
    assert sum(bool(trace.showlegend) for trace in figure.data) == 9


@pytest.mark.parametrize("nodes", [2, 30])
def test_every_edge_of_a_small_directed_graph_has_its_arrow(nodes):
    traces = plots.graph(Graph(np.triu(np.ones((nodes, nodes)), 1))).to_dict()["data"]
    (heads,) = (t["marker"] for t in traces if t.get("marker", {}).get("symbol") == "arrow")
    assert np.count_nonzero(heads["size"]) == nodes * (nodes - 1) // 2


def test_names_stand_inside_their_nodes_or_else_above():
    names = ["Ada", "C10", "Grace <b>"]
    nodes = nodes_of(plots.graph(generate("path", nodes=3).replace(node_names=names)))
    assert nodes["text"] == ["Ada", "C10", "Grace &lt;b&gt;"]
    assert nodes["textposition"] == ["middle center", "middle center", "top center"]


def test_a_molecule_has_its_symbols_and_double_bonds():
    chem = pytest.importorskip("rdkit.Chem")

    def drawn(smiles):
        figure = plots.graph(chem.MolFromSmiles(smiles))
        assert {trace.line.dash for trace in figure.data if trace.mode == "lines"} == {"solid"}
        labels = [text[3:-4] for text in nodes_of(figure)["text"] if text]
        return labels, len(figure.data[0].x) // 3

    assert drawn("COC(=O)c1ccccc1") == (["O", "O"], 10 + 4)
    assert drawn("COC(O)C1CCCCC1")[1] == 10
    assert drawn("N#C[O-]") == (["N", "O⁻"], 4)


def test_the_maps_of_a_molecules_edits_name_each_atom_in_an_ink_that_shows():
    molecule = pytest.importorskip("rdkit.Chem").MolFromSmiles("ClCCO")
    (verdict,) = audit(lambda g: [min(g.n_edges, 2), 1.5], [molecule], edits="drop-node").verdicts
    (atoms,) = plots.margins(verdict).select_traces({"mode": "markers+text"})
    assert list(atoms.text) == ["Cl", "C", "C", "O"]
    assert atoms.textfont.color[0] != atoms.textfont.color[1]  # on the lightest and the darkest
    moves = plots.fragility(analysis.fragility(None, verdict.graph, "tmd"))
    texts = [text for trace in moves.select_traces({"mode": "text"}) for text in trace.text]
    assert sorted(texts) == ["C", "C", "Cl", "O"] and moves.layout.yaxis.scaleanchor == "x"


def test_pieces_do_not_overlap_and_new_nodes_keep_clear():
    ring = generate("cycle", nodes=6)
    assert pdist(layout(perturb(ring, "copies", count=3))).min() > 0.1
    before = layout(ring)
    after = inherited_layout(before, np.r_[0:6, -1, -1], perturb(ring, "add-hubs", count=2))
    assert (after[:6] == before).all() and pdist(after).min() > 0.25


def test_twin_hubs_do_not_cover_each_other_and_a_long_path_stays_straight():
    assert pdist(layout(Graph(nx.to_numpy_array(nx.karate_club_graph())))).min() > 0.12
    assert np.abs(layout(generate("path", nodes=30))[:, 1]).max() < 0.05


def test_values_must_be_one_number_for_each_node():
    ring = generate("cycle", nodes=3)
    assert nodes_of(plots.graph(ring, [3, 1, 2]))["marker"]["color"] == [3, 1, 2]
    for values in ([1, 2], ["a", "b", "c"], [1, 2, np.nan]):
        with pytest.raises(InputError, match="3 finite numbers"):
            plots.graph(ring, values)


def test_plotly_accepts_the_figures_that_the_graphs_page_makes_itself():
    page = simulate("graphs", {"graphs.recipe": generated("cycle", nodes=13)})
    titles = [json.loads(each.proto.spec)["layout"]["title"] for each in page.get("plotly_chart")]
    assert {"Adjacency matrix", "Degrees"} == {title["text"] for title in titles}


def test_the_margins_fill_the_nodes_and_no_mark_covers_a_name():
    path = generate("path", nodes=4)
    (verdict,) = audit(lambda g: [g.n_edges, 1.5], path, ["drop-edge", "drop-node"]).verdicts
    figure = plots.margins(verdict)
    (nodes,) = figure.select_traces({"mode": "markers+text"})
    (points,) = (trace for trace in figure.data if trace.marker.showscale)
    (flips,) = figure.select_traces({"name": "flips"})
    assert set(nodes.marker.color) == {"rgba(0,0,0,0)"}
    assert max(points.marker.size) == max(nodes.marker.size)
    assert flips.marker.symbol == ("circle-open", "circle-open")
    assert sorted(flips.x) == pytest.approx(sorted(nodes.x[1:3]), abs=1e-4)
