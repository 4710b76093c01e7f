"""Verdicts that can be derived by hand, for models that are plain functions."""

import dataclasses
import itertools
import json
import pickle

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import Graph, InputError, analysis, audit, generate, plots
from mdidm._models import read_outputs


def path(n, **more):
    return Graph(nx.to_numpy_array(nx.path_graph(n)), **more)


def has_edges(least):
    return lambda graph: [graph.n_edges, least - 0.5]


def molecule(symbols, edges, **more):
    adjacency = nx.to_numpy_array(nx.Graph(edges), nodelist=range(len(symbols)))
    table = [[float(s == k) for k in "CNO"] for s in symbols]
    return Graph(adjacency, table, feature_names=[f"atom={k}" for k in "CNO"], **more)


def has_nitro(graph):
    kind = graph.features.argmax(axis=1)
    return [0.5, float((kind[np.array(graph.edges)].sum(axis=0) == 3).any())]


def statuses(report):
    return [(v.status, len(v.edits), v.safe_up_to) for v in report.verdicts]


def test_the_smallest_flip_and_the_totals():
    graphs = [path(n) for n in (3, 4, 5, 2)]
    report = audit(has_edges(2), graphs, budget=2, labels=[0, 0, 0, 0])
    assert statuses(report) == [("flips", 1, 0), ("flips", 2, 1), ("safe", 0, 2), ("safe", 0, 2)]
    assert report.summary == (
        "2 of 4 predictions flip when up to 2 edges are removed, with the degree feature computed "
        "again; 2 are safe. Of the flips, 2 make a right prediction wrong, and 0 were wrong "
        "already."
    )
    assert [(v.margin, v.margin_after) for v in report.verdicts] == [
        (0.5, -0.5),
        (1.5, -0.5),
        (2.5, 0.5),
        (0.5, 1.5),
    ]
    assert [v.correct for v in report.verdicts] == [True, True, True, False]
    assert report.by_budget()["accuracy"].tolist() == [0.75, 0.5, 0.25]
    assert report.by_budget()["flip_rate"].tolist() == [0, 0.25, 0.5]
    assert (report.accuracy, report.worst_accuracy, report.flip_rate) == (0.75, 0.25, 0.5)
    assert report.verdicts[2].edited is report.verdicts[2].distance is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.verdicts[0].status = "safe"
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_a_pair_flips_although_each_of_its_edits_helps():
    def model(graph):
        gone = [not graph.adjacency[u, u + 1] for u in (0, 3)]
        return [-1 if all(gone) else 1 + sum(gone), 0]

    verdict = audit(model, path(6), budget=3).verdicts[0]
    assert [edit.nodes for edit in verdict.edits] == [(0, 1), (3, 4)]
    searched = audit(model, path(6), budget=2, limit=5, beam=1)
    assert statuses(searched) == [("unknown", 0, 1)]
    assert "proves nothing" in searched.verdicts[0].summary
    assert searched.summary.endswith("1 is unknown.")
    assert "Raise the limit" in searched.notes[0]


def test_a_search_finds_flips_and_never_says_safe():
    report = audit(has_edges(6), [path(9), path(12)], budget=3, limit=11, labels=[0, 0])
    assert statuses(report) == [("flips", 3, 1), ("unknown", 0, 1)]
    assert "Fewer edits may do" in report.verdicts[0].summary
    assert "between 0.0% and 50.0%" in report.budget_summary
    assert statuses(audit(has_edges(1), path(9), limit=7)) == [("unknown", 0, 0)]
    assert statuses(audit(has_edges(1), path(9), limit=8)) == [("safe", 0, 1)]


@pytest.mark.parametrize("noise", [0, 1e-7, -1e-7])
def test_a_tie_is_neither_a_flip_nor_safe(noise):
    def model(graph):
        return [graph.n_edges + noise, 2]

    report = audit(model, [path(3), path(4), path(5)])
    assert [(v.status, v.tie) for v in report.verdicts] == [("unknown", True)] * 2 + [
        ("safe", False)
    ]
    assert (report.verdicts[0].margin, report.verdicts[1].margin_after) == (0, 0)
    assert "gives a tie" in report.verdicts[1].summary
    assert report.summary.endswith("1 is safe, 2 are ties.")
    assert statuses(audit(model, path(4), budget=2)) == [("flips", 2, 0)]


def test_one_logit_probabilities_and_regressors():
    graphs = [path(3, features=[1] * 3), path(5, features=[1] * 5)]
    expected = [("flips", 1, 0), ("safe", 0, 1)]
    for logit in (lambda g: g.n_edges - 1.5, lambda g: (g.n_edges - 1.5) * g.features[0] / 2):
        assert statuses(audit(logit, graphs, labels=[0, 1])) == expected

    def probability(graph):
        return 1 / (1 + np.exp(1.5 - graph.n_edges))

    with pytest.raises(InputError, match=r"threshold=0\.5"):
        audit(probability, graphs)
    assert statuses(audit(probability, graphs, threshold=0.5)) == expected
    several = audit(lambda g: [-3, g.n_edges - 1.5], graphs, threshold=0).verdicts[0]
    assert (several.prediction, several.new_prediction) == ((0, 1), (0, 0))

    with pytest.raises(InputError, match="give a tolerance"):
        audit(lambda g: 12 / g.n_edges, graphs, labels=[0.3, 1.7])
    report = audit(lambda g: 12 / g.n_edges, graphs, tolerance=1.5, labels=[0.3, 1.7])
    assert statuses(report) == expected
    first = report.verdicts[0]
    assert (first.prediction, first.new_prediction, first.margin_after) == (6, 12, -4.5)
    assert (first.label, report.accuracy) == (0.3, None)


def test_labels_are_matched_to_outputs_openly():
    graphs = [path(2), path(5)]
    report = audit(has_edges(2), graphs, labels=[1, -1])
    assert [v.prediction for v in report.verdicts] == [1, -1]
    assert report.facts["Classes"].startswith("'-1', '1'")
    assert audit(has_edges(2), graphs, labels=["a", "b"], classes=["b", "a"]).accuracy == 1
    assert audit(has_edges(2), graphs, labels=[np.nan, 0]).accuracy == 1
    report = audit(has_edges(2), graphs, labels=["b", "b"])
    assert report.accuracy is None
    assert "cannot be matched" in report.notes[0]
    # Of the labels 1 and 2, as in PROTEINS, 1 would be output 0.
    assert "No label is 0" in audit(has_edges(2), graphs, labels=[1, 1]).notes[0]
    assert not audit(has_edges(2), graphs, labels=[0, 0]).notes


def test_restrictions():
    lollipop = Graph(nx.to_numpy_array(nx.lollipop_graph(3, 2)))

    def tried(edits, budget=1, **options):
        return analysis.edited_graphs(lollipop, edits, budget, **options)[1:]

    def connected(graph):
        return nx.is_connected(graph.to_networkx())

    assert len(tried("drop-edge", keep="connected")) == 3
    assert len(tried("drop-edge", allow=lambda graph, edit: 2 in edit.nodes)) == 3
    kinds = ["drop-edge", "add-edge", "drop-node"]
    assert list(tried(kinds, 2, keep="connected")) == list(filter(connected, tried(kinds, 2)))
    assert list(tried(kinds, 1, keep=connected)) == list(tried(kinds, 1, keep="connected"))

    def model(graph):
        return [connected(graph), 0.5]

    assert statuses(audit(model, lollipop, kinds, 2)) == [("flips", 1, 0)]
    report = audit(model, lollipop, kinds, 2, keep="connected")
    assert statuses(report) == [("safe", 0, 2)]
    assert report.facts["Restriction"] == "no edit adds a component"
    assert "No single edit was possible" in audit(model, path(3), keep="connected").notes[0]


def test_steps_drop_the_right_nodes_and_one_direction():
    graph = path(5, node_names=list("abcde"))
    verdict = audit(
        lambda g: [len({"b", "d"} & set(g.node_names)), 0.5], graph, "drop-node", 2
    ).flips[0]
    replayed = graph
    for step in verdict.steps:
        replayed = mdidm.perturb(replayed, step["perturbation"], **step["params"])
    assert replayed == verdict.edited
    assert replayed.node_names == ("a", "c", "e")
    assert replayed.features.ravel().tolist() == [0, 0, 0]
    assert "removing node b and removing node d" in verdict.summary
    # Without its first edge this graph is symmetric, and the second edit must still go one way.
    directed = Graph([[0, 1, 0], [0, 0, 1], [0, 1, 0]])
    sizes = [len(g.weights) for g in analysis.edited_graphs(directed, budget=2)]
    assert sizes == [3, 2, 2, 2, 1, 1, 1]


def test_a_new_edge_copies_each_kind_of_edge_openly():
    graph = path(4, edge_features=[1, 1, 1, 1, 7, 7])

    def model(graph):
        return [20, graph.edge_features.sum() - 2]

    report = audit(model, graph, "add-edge")
    assert len(report.verdicts[0].to_frame()) == 6
    assert report.flips[0].edits[0].like == (2, 3)
    assert report.flips[0].edits[0].text.startswith("adding an edge with features [7] between")
    assert "each kind of edge" in report.facts["A new edge"]
    assert statuses(audit(model, graph, "add-edge", new_edges="commonest")) == [("safe", 0, 1)]
    with pytest.raises(InputError, match="14 that differ"):
        audit(model, path(15, edge_features=np.arange(14).repeat(2)), "add-edge")
    assert statuses(audit(has_edges(1), Graph(np.zeros((2, 2))), "add-edge")) == [("flips", 1, 0)]


MOLECULES = [
    molecule("CNO", [(0, 1), (1, 2)], name="first <b>"),
    molecule("CCNO", [(0, 1), (1, 2), (2, 3)], name="second"),
    molecule("CNOO", [(0, 1), (1, 2), (1, 3)], name="third"),
]


def test_the_kinds_of_edit_that_do_the_harm():
    assert (
        audit(has_nitro, MOLECULES).harm_summary
        == "Removing an N–O edge is part of 100% of the flips."
    )
    harm = audit(has_nitro, MOLECULES, ["set-label"], type_names={"C": "carbon"}).harm()
    assert harm.values.tolist() == [["relabelling an N node as carbon", 3, 1.0]]


def test_distances_are_set_against_the_nearest_neighbours():
    report = audit(has_nitro, MOLECULES, metric=mdidm.TMD(1))
    matrix = mdidm.pairwise(MOLECULES, metric=mdidm.TMD(1))
    nearest = np.sort(matrix, axis=1)[:, 1]
    for verdict in report.flips:
        value = mdidm.distance(verdict.graph, verdict.edited, mdidm.TMD(1))
        assert verdict.distance == pytest.approx(value)
        assert verdict.closer_than == pytest.approx(np.mean(nearest > value + 1e-9))
        share = max(verdict.closer_than, 1 - verdict.closer_than)
        assert f"{share:.0%} of the graphs" in verdict.distance_summary
        assert ("small" in verdict.distance_summary) == (verdict.closer_than >= 0.5)
    blind = audit(has_edges(4), Graph(1 - np.eye(4) - np.eye(4)[::-1], [1] * 4)).flips[0]
    assert (blind.distance, blind.closer_than) == (0, None)
    assert "an average of equal values" in blind.distance_summary


def neighbours(graph):
    return np.column_stack([graph.degrees, np.full(graph.n_nodes, 1.5)])


def test_a_function_that_classifies_nodes():
    rng = np.random.RandomState(0)
    graph = path(12, features=rng.rand(12), node_names=list("abcdefghijkl"), node_labels=[0] * 12)
    report = audit(neighbours, graph, ["drop-node"])
    assert [v.status for v in report.verdicts] == ["safe", *["flips"] * 10, "safe"]
    assert report.accuracy == 10 / 12
    assert report.harm_summary == "Removing a node 1 hop away is part of 100% of the flips."
    verdict = audit(neighbours, graph, ["drop-node"], nodes=["f"]).verdicts[0]
    assert (verdict.name, verdict.node) == ("node f", 5)
    after = verdict.edited.node_names.index("f")
    value = mdidm.node_distances(graph, verdict.edited)[5, after]
    nearest = np.sort(mdidm.node_distances(graph, graph), axis=1)[:, 1]
    assert verdict.distance == pytest.approx(value)
    assert verdict.closer_than == np.mean(nearest > value)
    mask = np.arange(12) % 11 == 0
    assert statuses(audit(neighbours, graph, "add-edge", nodes=mask)) == [("flips", 1, 0)] * 2
    assert len(plots.flip(verdict).data) < len(plots.margins(verdict).data)


def test_a_network_of_our_own():
    graphs = [generate("block-model", nodes=6, seed=k) for k in range(5)]
    net = mdidm.MPNN.random(graphs, "sum", out_dim=1)
    verdict = audit(net, graphs, tolerance=1e-6).verdicts[0]
    edges = zip(*graphs[0].edges, strict=True)
    copies = [mdidm.perturb(graphs[0], "drop-edge", source=u, target=v) for u, v in edges]
    assert 1e-6 - verdict.margin_after == pytest.approx(
        max(abs(net(g) - net(graphs[0])) for g in copies)
    )
    assert verdict.distance == pytest.approx(mdidm.distance(graphs[0], verdict.edited, net.metric))


def test_uploaded_outputs_give_the_same_verdicts():
    kinds = ["drop-edge", "drop-node"]
    asked = analysis.edited_graphs(MOLECULES, kinds, 2)
    ids = asked.attributes["id"].tolist()
    assert len(set(ids)) == len(ids)
    lines = [f"{graph.name},{','.join(map(str, has_nitro(graph)))}" for graph in asked]
    table = read_outputs("\n".join(lines).encode(), ids, ids)
    frames = [
        audit(model, MOLECULES, kinds, 2, classes=2).to_frame() for model in (table, has_nitro)
    ]
    assert frames[0].equals(frames[1])
    with pytest.raises(InputError, match="the limit is"):
        analysis.edited_graphs(path(200), budget=3)


def test_reports_can_be_read_alone():
    report = audit(has_nitro, mdidm.Collection(MOLECULES, [1, 1, 0], name="Nitros"))
    record = json.loads(json.dumps(report.to_dict({"Sample": "3 of 90"}), allow_nan=False))
    assert record["facts"]["Audited"] == "3 graphs of Nitros"
    assert record["facts"]["Sample"] == "3 of 90"
    assert record["verdicts"][0]["steps"] == list(report.verdicts[0].steps)
    assert report.to_frame()["name"].tolist() == ["first <b>", "second", "third"]
    html = report.to_html({"Training": "on 80 molecules"})
    for text in (report.summary, report.harm_summary, "on 80 molecules", "first &lt;b&gt;"):
        assert text in html
    assert "first <b>" not in html
    assert "No flip" in audit(has_edges(0), MOLECULES).harm_summary
    assert "Every verdict" in audit(has_edges(0), MOLECULES).to_html()


@pytest.mark.parametrize("kind", ["drop-edge", "add-edge", "drop-node", "set-label"])
def test_the_map_marks_the_edits_that_flip(kind):
    model = has_edges(4) if kind == "add-edge" else has_nitro
    verdict = audit(model, MOLECULES[1], kind).verdicts[0]
    frame, traces = verdict.to_frame(), plots.margins(verdict).data
    crosses = next(trace for trace in traces if trace.name == "flips")
    assert len(crosses.x) == frame[frame["flips"]]["nodes"].nunique()
    points = next(trace for trace in traces if trace.marker.showscale)
    assert list(points.marker.color) == [frame["margin"][row] for (row,) in points.customdata]
    assert any(verdict.edits[0].text in (t.hovertext or ()) for t in plots.flip(verdict).data)


def test_a_label_has_one_colour_in_every_drawing():
    graphs = [molecule("CNO", [(0, 1), (1, 2)]), molecule("NO", [(0, 1)])]
    legends = [
        {trace.name: trace.marker.color for trace in plots.flip(verdict).data if trace.name}
        for verdict in audit(has_nitro, graphs).verdicts
    ]
    assert legends[1] == {name: legends[0][name] for name in "NO"}


def test_figures_of_large_and_of_bare_graphs():
    verdict = audit(has_edges(199), path(200)).verdicts[0]
    assert max(len(trace.x) for trace in plots.flip(verdict).data) < 100
    assert len(plots.margins(verdict).data)
    report = audit(has_edges(1), Graph([[0]]))
    for figure in (plots.margins(report.verdicts[0]), plots.flip_rates(report), plots.harm(report)):
        assert len(figure.data)


def test_progress_rises_to_1_and_can_stop_the_work():
    seen = []
    audit(has_edges(0), [path(6)] * 3, budget=2, progress=seen.append)
    assert seen == sorted(seen)
    assert (len(set(seen)) > 8, seen[-1]) == (True, 1)
    with pytest.raises(ZeroDivisionError):
        audit(has_edges(0), path(6), progress=lambda done: 1 / (done < 0.5))


def test_a_model_that_is_blind_or_constant_gets_no_silent_all_clear():
    report = audit(lambda graph: [1, 0], [path(n) for n in range(2, 8)])
    assert "leave every output as it was" in report.notes[0]
    assert report.summary.startswith("The model is constant here: it predicts class 0 all 6 times.")


@pytest.mark.parametrize("steady", [0, 5])
def test_a_model_that_is_not_deterministic_is_refused(steady):
    calls = itertools.count()
    with pytest.raises(InputError, match="different outputs for the same graph"):
        audit(lambda graph: [max(next(calls), steady), 0.5], path(9))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edits": "rewire"}, "An edit must be one of"),
        ({"edits": []}, "at least one edit"),
        ({"edits": "set-label"}, "needs one-hot or integer"),
        ({"budget": 0}, "budget must be"),
        ({"keep": "whole"}, "keep, unless"),
        ({"allow": True}, "allow must be a function"),
        ({"tolerance": 1, "threshold": 0}, "give one"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"labels": [0, 1]}, "labels have shape"),
        ({"classes": [1, 2, 3]}, "tells 2 classes apart"),
        ({"model": neighbours, "nodes": [3]}, "numbers from 0 to 2"),
        ({"model": neighbours, "nodes": ["x"]}, "no node named 'x'"),
        ({"model": neighbours, "graphs": [path(3), path(4)]}, "on one graph"),
        ({"model": lambda g: [1 / (g.n_edges - 1), 0]}, "failed on g0_drop-edge-0-1"),
        ({"model": lambda g: [9, 0.5, *range(g.n_edges)]}, "must not change"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        audit(**{"model": has_edges(1), "graphs": path(3)} | options)


def test_one_number_for_each_node_of_a_small_graph_is_a_node_classifier():
    report = audit(lambda g: g.degrees - 1.5, path(4), threshold=0)
    assert [(v.node, v.status) for v in report.verdicts] == list(
        enumerate(["safe", "flips", "flips", "safe"])
    )
    as_many_classes = audit(lambda g: [g.n_edges, 2.5, 0, 0], path(4))
    assert [(v.node, v.status) for v in as_many_classes.verdicts] == [(None, "flips")]


def test_a_node_classifier_whose_rows_ignore_a_dropped_node_is_refused():
    for rows in (np.eye(4)[:, :2] + [1, 0], np.eye(4)[:, :3] + [2, 0, 0]):
        with pytest.raises(InputError, match="a row for each node"):
            audit(lambda g, rows=rows: rows, path(4), "drop-node")


@pytest.mark.parametrize(
    ("model", "labels", "message"),
    [
        (lambda g: g.n_edges - 1.5, None, "one output, and there are no labels"),
        (lambda g: g.n_edges / 9, [0, 1, 1], "always from 0 to 1"),
        (lambda g: g.n_edges % 3, [0, 1, 1], "always a whole number"),
        (lambda g: g.n_edges - 1.5, [0, 1, 2], "not two classes"),
        (lambda g: [g.n_edges / 9, 0.3, 0.8], None, "independent probabilities"),
    ],
)
def test_outputs_of_unclear_meaning_get_a_question(model, labels, message):
    with pytest.raises(InputError, match=message):
        audit(model, [path(3), path(4), path(5)], labels=labels)


def test_a_predicted_class_is_not_read_as_a_logit():
    report = audit(lambda g: 1 + (g.n_edges > 2), [path(n) for n in (3, 4, 5)], labels=[1, 2, 2])
    assert statuses(report) == [("safe", 0, 1), ("flips", 1, 0), ("safe", 0, 1)]
    assert (report.flips[0].prediction, report.flips[0].new_prediction) == (2, 1)


def test_models_and_seeds_side_by_side():
    graphs = mdidm.Collection([path(n) for n in (3, 4, 5, 6)], [0] * 4)
    seeds = [audit(has_edges(least), graphs, budget=2) for least in (1, 2)]
    table = analysis.compare_audits({"Two seeds": seeds, "One": seeds[0]})
    frame = table.to_frame()
    assert frame["proven_accuracy"].tolist() == [1, 0.875, 0.625, 1, 1, 0.75]
    assert frame["proven_accuracy_std"][1] == pytest.approx(np.std([1, 0.75], ddof=1))
    assert "Two seeds 62.5% ± 17.7%" in table.summary
    assert list(plots.compare_audits(table).data[1].y) == [1, 0.875, 0.625]
    with pytest.raises(InputError, match="budget is 2 in the first and 1"):
        analysis.compare_audits({"A": seeds, "B": audit(has_edges(1), graphs)})


@pytest.mark.parametrize("name", ["degree", "centrality"])
def test_a_nodes_flip_is_measured_with_its_degree_derived_again(name):
    path = mdidm.generate("path", nodes=12)
    values = path.degrees / (11 if name == "centrality" else 1)
    graph = mdidm.Graph(
        path.adjacency, values, feature_names=[name], node_attributes={name: values}
    )
    (flip,) = mdidm.audit(lambda g: g.features, graph, nodes=[6], tolerance=0.01).flips
    whole = mdidm.node_distances(graph, flip.edited, rows=[6], columns=[6])
    assert flip.distance == pytest.approx(whole.item())
