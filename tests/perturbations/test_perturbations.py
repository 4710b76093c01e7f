from dataclasses import fields

import numpy as np
import pytest

from mdidm import Graph, InputError, perturb
from mdidm._generators import generate
from mdidm._perturbations import PERTURBATIONS, _edges, apply, changes, make_step
from tests.graphs.samples import AWKWARD, achieved, edge_set, rich_graph, rounded_digest

BLOCKS, RICH = generate("block-model"), rich_graph()
BOTH_WAYS = pytest.mark.parametrize("graph", [rich_graph(2, 16), rich_graph(3, 16, True)])

# Old links depend on these. A perturbation that must draw differently needs a new name.
PINNED = {
    "feature-noise": "05383ac6c66bcb25",
    "rewire": "4857943ebbd2fcfd",
    "sparsify": "b194c4fcf5c525a6",
    "add-edges": "4dd9212f5b0028df",
    "drop-node": "d106e571086d4bcc",
    "drop-edge": "1d1f4b53d4026f12",
    "set-features": "b69000c7f853b7cb",
    "set-label": "a1fd4ada8a9ffc16",
    "add-hubs": "508b8e88eeace664",
    "blow-up": "24738759b0cb63ec",
    "copies": "7e78b02ee45cc867",
    "scale-weights": "4ac0c0b80fa7b9bb",
    "relabel": "20e77574a87bca9c",
    "add-node": "63f9116d28ba137a",
    "add-edge": "c82dc5a59b61f9d4",
    "label-edges": "9b573ed5bf11d535",
    "change-edge-labels": "7bccbaff5764b57a",
    "recompute-degree": "30b90239adf024e3",
    "move-node": "d33b79bc6c6da6c2",
    "chemical-edits": "d33b79bc6c6da6c2",
    "edit-molecule": "d33b79bc6c6da6c2",
}


def applied(graph, name, seed=0, **params):
    return apply(graph, make_step(name, seed, **params))


def labelled_edges(graph):
    """Everything about each edge, by its ends."""
    tables = [graph.adjacency.data[:, None], graph.edge_features, graph.relation_weights]
    rows = np.hstack([table for table in tables if table is not None])
    return dict(zip(sorted(edge_set(graph)), map(tuple, rows.tolist()), strict=True))


def normalised_degrees(graph):
    return graph.masses @ graph.adjacency.toarray()


def listed(change):
    parts = {field.name: getattr(change, field.name).tolist() for field in fields(change)}
    return {name: part for name, part in parts.items() if part}


def test_results_never_change():
    graph = rich_graph(n=14)
    assert {n: rounded_digest(applied(graph, n, 7).graph) for n in PERTURBATIONS} == PINNED


@pytest.mark.parametrize("entry", PERTURBATIONS.values(), ids=PERTURBATIONS)
@pytest.mark.parametrize("graph", AWKWARD.values(), ids=AWKWARD)
def test_everything_is_carried_along(entry, graph):
    defaults = {param.name: param.default for param in entry.params}
    ranges = [p.usual for p in entry.params if p.name == entry.strength]
    for params in [{}, *({entry.strength: end} for ends in ranges for end in ends)]:
        done = applied(graph, entry.name, 3, **params)
        result, old = done.graph, done.origin >= 0
        assert result.n_nodes == len(done.origin) <= entry.size(graph.n_nodes, defaults | params)
        assert result.directed <= graph.directed
        assert len(set(result.node_names)) == result.n_nodes
        assert result.feature_names == graph.feature_names
        assert done.summary.endswith(".")
        if entry.name not in ("feature-noise", "set-features", "set-label", "recompute-degree"):
            if graph.feature_names == ("degree",):
                assert (result.features[:, 0] == result.degrees).all()
            else:
                assert (result.features[old] == graph.features[done.origin[old]]).all()
        for name, source in zip(np.array(result.node_names)[old], done.origin[old], strict=True):
            assert name.split(" (")[0] == graph.node_names[source]
        if graph.node_attributes:
            ages = graph.node_attributes["age"][done.origin[old]]
            np.testing.assert_array_equal(result.node_attributes["age"][old], ages)
        if entry.name != "blow-up":
            ratios = result.masses[old] / graph.masses[done.origin[old]]
            assert ratios == pytest.approx(ratios[0])
        if entry.name not in ("scale-weights", "label-edges", "change-edge-labels"):
            assert result.edge_feature_names == graph.edge_feature_names
            before = labelled_edges(graph)
            for (u, v), row in labelled_edges(result).items():
                assert before.get((done.origin[u], done.origin[v]), row) == row


@pytest.mark.parametrize("name", ["rewire", "sparsify", "add-edges", "change-edge-labels"])
@BOTH_WAYS
def test_a_larger_share_extends_a_smaller_one(name, graph):
    start = set(labelled_edges(graph).items())
    moved = [
        start ^ set(labelled_edges(applied(graph, name, share=share).graph).items())
        for share in (0, 0.1, 0.3, 0.6)
    ]
    assert set() == moved[0] < moved[1] < moved[2] < moved[3]


def test_noise_is_bounded_fills_the_ball_and_grows_along_one_direction():
    graph = generate("path", nodes=2000)
    small, large = (applied(graph, "feature-noise", radius=r) for r in (0.1, 0.5))
    shift = large.graph.features - graph.features
    lengths = np.linalg.norm(shift, axis=1)
    assert 0.49 < lengths.max() <= 0.5
    assert f"{lengths.max():.3g}" in large.summary
    assert (lengths < 0.25).mean() == pytest.approx(1 / 4, abs=0.03)
    np.testing.assert_allclose(5 * (small.graph.features - graph.features), shift, atol=1e-12)
    projected = applied(graph, "feature-noise", radius=0.5, ball=1).graph.features
    expected = np.minimum(np.linalg.norm(large.graph.features, axis=1), 1)
    np.testing.assert_allclose(np.linalg.norm(projected, axis=1), expected)


@BOTH_WAYS
@pytest.mark.parametrize("share", [0.3, 1])
def test_rewiring_keeps_degrees_and_counts_what_moved(graph, share):
    done = applied(graph, "rewire", share=share)
    before, after = graph.adjacency.toarray() > 0, done.graph.adjacency.toarray() > 0
    for axis in (0, 1):
        assert (before.sum(axis) == after.sum(axis)).all()
    assert (before.diagonal() == after.diagonal()).all()
    assert 0 < (after & ~before).sum() / (1 if graph.directed else 2) == achieved(done)
    assert achieved(done) <= share * graph.adjacency.nnz / (1 if graph.directed else 2) + 1
    assert sorted(labelled_edges(done.graph).values()) == sorted(labelled_edges(graph).values())


@pytest.mark.parametrize("directed", [False, True])
def test_rewiring_gives_up_early_only_where_guessing_on_finds_nothing(directed, monkeypatch):
    graphs = [rich_graph(seed, 8 + seed % 9, directed) for seed in range(20)]
    is_stuck, answers = _edges._is_stuck, []
    monkeypatch.setattr(
        _edges, "_is_stuck", lambda *given: answers.append(is_stuck(*given)) or answers[-1]
    )
    early = [applied(graph, "rewire", share=1).graph for graph in graphs]
    assert set(answers) == {False, True}
    monkeypatch.setattr(_edges, "_is_stuck", lambda *given: False)
    assert early == [applied(graph, "rewire", share=1).graph for graph in graphs]


@pytest.mark.parametrize("name", ["complete", "star"])
def test_some_graphs_cannot_be_rewired(name):
    done = applied(generate(name), "rewire", share=1)
    assert (done.graph, achieved(done), done.fell_short) == (generate(name), 0, True)
    assert f"of the {generate(name).n_edges} asked for" in done.summary


@BOTH_WAYS
def test_sparsifying_keeps_or_prunes_to_the_floor(graph):
    floor, before = 0.25, normalised_degrees(graph)
    kept = applied(graph, "sparsify", share=1, floor=floor)
    assert achieved(kept) > 0 and kept.fell_short
    assert (normalised_degrees(kept.graph) >= np.minimum(before, floor) - 1e-9).all()
    pruned = applied(graph, "sparsify", share=0.4, floor=floor, mode="prune")
    assert pruned.graph.n_nodes < graph.n_nodes
    assert normalised_degrees(pruned.graph).min() >= floor - 1e-9


def test_a_floor_out_of_reach_is_reported():
    done = applied(BLOCKS, "sparsify", share=0, floor=1, mode="prune")
    assert done.graph == BLOCKS
    assert "would leave no node" in done.summary


def test_adding_edges_stops_at_the_complete_graph():
    done = applied(generate("cycle", nodes=5), "add-edges", share=3)
    assert (achieved(done), done.graph.n_edges) == (5, 10)
    assert "of the 15 asked for" in done.summary


def test_adding_edges_to_a_large_sparse_graph():
    graph = generate("cycle", nodes=5000)
    few, many = (applied(graph, "add-edges", share=share).graph for share in (0.5, 2))
    assert (few.n_edges, many.n_edges, many.weighted) == (7500, 15000, False)
    assert edge_set(graph) < edge_set(few) < edge_set(many)
    assert rounded_digest(few) == "fdfac7bc8fef2ab2"  # large graphs draw in their own way


@pytest.mark.parametrize("by_mass", [False, True])
@pytest.mark.parametrize("graph", AWKWARD.values(), ids=AWKWARD)
def test_twins_receive_what_their_original_did(graph, by_mass):
    done = applied(graph, "blow-up", factor=3, by_mass=by_mass)
    member, blown = np.eye(graph.n_nodes)[done.origin], done.graph
    assert blown.n_nodes == 3 * graph.n_nodes
    np.testing.assert_allclose(blown.masses @ member, graph.masses)
    received = (blown.adjacency.toarray().T * blown.masses) @ member
    np.testing.assert_allclose(received, (graph.adjacency.toarray().T * graph.masses)[done.origin])


def test_a_blow_up_by_mass_evens_the_masses_out():
    done = apply(
        generate("step-graphon", imbalance=1.5), make_step("blow-up", factor=5, by_mass=True)
    )
    assert np.bincount(done.origin).tolist() == [6, 4]
    assert done.graph.equal_masses


@BOTH_WAYS
def test_copies_hubs_scaling_and_relabelling(graph):
    dense, n = graph.adjacency.toarray(), graph.n_nodes

    def after(name, **params):
        return applied(graph, name, **params).graph.adjacency.toarray()

    assert (after("copies", count=3) == np.kron(np.eye(3), dense)).all()
    assert (after("scale-weights", factor=0.3) == 0.3 * dense).all()
    order = applied(graph, "relabel").origin
    assert (after("relabel") == dense[np.ix_(order, order)]).all()
    hubs = after("add-hubs", count=2, reach=0.5)
    assert (hubs[:n, :n] == dense).all()
    assert (hubs[n:] == hubs[:, n:].T).all()
    assert (hubs[n:] > 0).sum(axis=1).tolist() == [n // 2] * 2
    assert (after("add-hubs", count=1, reach=0.5) == hubs[:-1, :-1]).all()


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("drop-node", {"node": 1}, {"removed_nodes": [1], "removed_edges": [[0, 1], [1, 2]]}),
        ("drop-edge", {"source": 2, "target": 1}, {"removed_edges": [[1, 2]]}),
        ("drop-edge", {"target": 0}, {"removed_edges": [[0, 1]]}),
        ("drop-edge", {"source": 0, "target": 2}, {}),
        ("add-edge", {}, {"added_edges": [[0, 2]]}),
        ("add-edge", {"source": 2}, {"added_edges": [[0, 2]]}),
        ("add-edge", {"source": 1}, {}),
        ("add-edge", {"source": 1, "target": 1}, {"added_edges": [[1, 1]]}),
        ("add-edge", {"source": 2, "target": 0, "one_way": True}, {"added_edges": [[2, 0]]}),
        ("add-edge", {"source": 1, "target": 0, "weight": 2}, {"changed_edges": [[0, 1]]}),
        ("add-edge", {"source": 1, "target": 0}, {}),
        ("add-node", {}, {"added_nodes": [3]}),
        ("add-hubs", {}, {"added_nodes": [3], "added_edges": [[0, 3], [1, 3], [2, 3]]}),
        ("copies", {}, {"added_nodes": [3, 4, 5], "added_edges": [[3, 4], [4, 5]]}),
        ("set-features", {"node": 2, "values": "3, 4"}, {"changed_nodes": [2]}),
        ("set-label", {"node": 0, "label": "new"}, {"changed_nodes": [0]}),
        ("set-label", {"node": 0, "label": "0"}, {}),
        ("label-edges", {}, {"changed_edges": [[0, 1], [1, 2]]}),
    ],
)
def test_small_edits_and_their_highlights(name, params, expected):
    graph = generate("path", nodes=3)
    done = applied(graph, name, **params)
    assert listed(changes(graph, done.graph, done.origin)) == expected
    assert done.fell_short == (done.graph is graph) == (not expected)


@BOTH_WAYS
def test_relabelling_highlights_nothing_and_scaling_only_weights(graph):
    for name, expected in (("relabel", []), ("scale-weights", ["changed_edges"])):
        done = applied(graph, name)
        assert list(listed(changes(graph, done.graph, done.origin))) == expected


def test_setting_features_and_labels():
    assert applied(RICH, "set-features", node=1, values="1, 2 3").graph.features[1].tolist() == [
        1,
        2,
        3,
    ]
    other = applied(RICH, "set-label", node=2).graph
    assert (other.features[2].tolist(), other.node_attributes["kind"][2]) == ([0, 1, 2], "b")
    new = applied(RICH, "set-label", node=2, label="c").graph
    assert (new.feature_names[-1], new.features[2].tolist()) == ("kind=c", [0, 0, 2, 1])
    unnamed = applied(AWKWARD["edgeless"], "set-label", node=0, label="3").graph
    assert unnamed.features[0].tolist() == [0, 0, 0, 1]
    added = applied(RICH, "add-node", values="7,8,9", node_name="v0").graph
    assert (added.node_names[-1], added.features[-1].tolist()) == ("v0 (2)", [7, 8, 9])


def test_edge_labels_are_both_relations_and_features():
    graph = applied(BLOCKS, "label-edges", labels=12).graph
    assert graph.edge_feature_names == tuple(
        f"label={k}" for k in sorted(map(int, graph.relations))
    )
    done = applied(graph, "change-edge-labels", share=0.5)
    by_number = np.argsort([int(name) for name in done.graph.relation_names])
    assert (done.graph.edge_features == done.graph.relation_weights[:, by_number]).all()
    found = listed(changes(graph, done.graph, done.origin))
    assert list(found) == ["changed_edges"]
    assert (done.graph.weights == graph.weights).all()
    assert len(found["changed_edges"]) == achieved(done) == 31


@pytest.mark.parametrize(
    ("graph", "name", "params", "cause"),
    [
        (RICH, "drop-node", {"node": 9}, "no node 9"),
        (RICH, "drop-edge", {"source": 0, "target": 9}, "no node 9"),
        (RICH, "add-edge", {"source": 9}, "no node 9"),
        (RICH, "set-features", {"values": "1"}, "3 features, but got 1 value"),
        (RICH, "set-features", {"values": "a,b,c"}, "must be numbers"),
        (RICH, "set-features", {"values": "1,nan,1"}, "NaN"),
        (Graph([[0]]), "set-label", {"label": "a"}, "no one-hot features"),
        (generate("complete", nodes=50), "blow-up", {"factor": 100}, "limit is 2,000,000"),
        (RICH, "melt", {}, "no perturbation 'melt'"),
        ([[0]], "relabel", {}, "Expected an mdidm.Graph"),
    ],
)
def test_refusals(graph, name, params, cause):
    with pytest.raises(InputError, match=cause):
        perturb(graph, name, **params)
