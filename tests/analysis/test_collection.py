"""Neighbours, duplicates, true copies and conflicts."""

from collections import Counter, defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mdidm
from mdidm import analysis
from mdidm._distances import METRICS
from mdidm._models import as_model

MIXED = mdidm.example_collection()[::6]


def points(values, labels=None):
    return mdidm.Collection([mdidm.Graph([[0]], [value]) for value in values], labels)


def plain(graph, **more):
    matrix = nx.to_numpy_array(graph)
    return mdidm.Graph(matrix, np.ones(len(matrix)), **more)


@pytest.mark.parametrize("metric", [*METRICS, "network"])
def test_neighbours_are_the_sorted_matrix(metric):
    if metric == "network":
        metric = mdidm.MPNN.random(MIXED)
        states = [metric.hidden(graph)[-1].mean(axis=0) for graph in MIXED]
        matrix = cdist(states, states)
    else:
        matrix = mdidm.pairwise(MIXED, metric=metric)
    found = analysis.neighbours(MIXED, metric, k=4)
    assert found.n_distinct == len(np.unique(matrix < 1e-9, axis=0))
    for graph, row in enumerate(matrix):
        distances, others = found.of(graph)
        assert graph not in others and len(others) >= 4
        assert distances == pytest.approx(row[others], abs=1e-9)
        assert distances == pytest.approx(np.sort(row)[1 : len(others) + 1], abs=1e-9)
        assert found.gaps[graph] == distances[0]


def test_graphs_keep_their_own_names():
    names = ["test_copy", "test_odd", "twice", "twice", ""]
    graphs = mdidm.Collection([plain(nx.path_graph(2), name=n) for n in names], name="test")
    expected = ["test_copy", "test_odd", "twice #2", "twice #3", "#4"]
    assert analysis.neighbours(graphs).names.tolist() == expected


def test_other_libraries_graphs_are_taken():
    graphs = [nx.path_graph(3), nx.star_graph(2), nx.cycle_graph(4)]
    assert analysis.duplicates(graphs).copies.tolist() == [1]
    assert analysis.embed(graphs, "mds").n_distinct == 2
    assert analysis.shift(graphs[:1], graphs[1:]).copies.tolist() == [0]


@pytest.mark.parametrize("amounts", [False, True])
def test_duplicates_are_the_graphs_with_equal_values(amounts):
    values, labels = np.random.RandomState(0).randint(0, [[15], [3]], (2, 40))
    labels = np.r_[labels[:30] + 0.5 * amounts, np.full(10, np.nan)]
    groups = defaultdict(list)
    for graph, value in enumerate(values):
        groups[value].append(graph)
    found = analysis.duplicates(points(values, labels))
    assert sorted(g.tolist() for g in found.groups) == sorted(g for g in groups.values() if g[1:])
    assert found.n_distinct == len(groups) == 40 - len(found.copies)
    known = [labels[[k for k in g if k < 30]] for g in groups.values() if g[0] < 30]
    mixed = [each for each in known if len(set(each)) > 1]
    assert (found.conflicting, found.n_disagreeing) == (len(mixed), sum(map(len, mixed)))
    assert all(np.nanstd(labels[g]) > 0 for g in found.groups[: found.conflicting])
    if amounts:
        squares = sum(len(each) * each.var() for each in known)
        assert (found.best_accuracy, found.least_error) == (
            None,
            pytest.approx((squares / 30) ** 0.5),
        )
    else:
        right = sum(max(Counter(each).values()) for each in known)
        assert found.best_accuracy == pytest.approx(right / 30)
        assert f"more than {right / 30:.1%} of these labelled graphs ({right} of" in found.summary


def test_the_ceiling_names_a_kind_of_model_only_where_the_distance_bounds_it():
    def scope(metric):
        return analysis.duplicates(analysis.neighbours(points([1, 1]), metric)).scope

    assert scope(mdidm.TMD(1)) == "sum-aggregation model of 1 layer"
    assert scope(mdidm.TMD(1, normalized=True)).startswith("model that sees only what TMD sees")


@pytest.mark.parametrize(("metric", "cap"), [("mean-didm", 0.6), ("didm", 0.8), ("tmd", 1)])
def test_blow_ups_and_disjoint_unions_cap_the_accuracy_and_are_no_true_copies(metric, cap):
    found = analysis.duplicates(analysis.neighbours(MIXED, metric))
    assert found.best_accuracy == pytest.approx(cap)
    assert not len(found.copies)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("metric", ["mean-didm", "wl-histogram"])
def test_the_unit_of_the_features_makes_no_duplicates(metric, unit):
    graphs = points(np.array([1, 2, 2, 3]) * unit)
    assert analysis.neighbours(graphs, metric).n_distinct == 3
    assert analysis.embed(analysis.distance_matrix(graphs, metric), "mds").n_distinct == 3


@pytest.mark.parametrize("amounts", [False, True])
def test_conflicts_are_all_pairs_with_different_labels_in_order(amounts):
    rng = np.random.RandomState(0)
    x, y = rng.rand(25), rng.rand(25) if amounts else 1.0 * rng.randint(3, size=25)
    y[:5] = np.nan
    found = analysis.conflicts(analysis.neighbours(points(x, y), depth=0))
    least = np.nanstd(y) if amounts else 0
    pairs = [[a, b] for a, b in combinations(range(5, 25), 2) if abs(y[a] - y[b]) > least]
    pairs.sort(key=lambda p: np.ptp(x[p]) / (np.ptp(y[p]) if amounts else 1))
    assert found.pairs.tolist() == pairs
    assert found.to_frame()["distance"].tolist() == pytest.approx([np.ptp(x[p]) for p in pairs])


def test_a_group_at_distance_0_gives_its_widest_conflict_first():
    graphs = points([1, 1, 1, 2, 2, 3], [0.5, 9, 2, 4, 5, 5])
    found = analysis.conflicts(graphs, min_difference=0)
    assert found.pairs[:3].tolist() == [[0, 1], [3, 4], [1, 3]]
    assert analysis.conflicts(graphs).pairs[:2].tolist() == [[0, 1], [1, 3]]
    with pytest.raises(mdidm.InputError, match="is for amounts"):
        analysis.conflicts(points([1, 2], ["a", "b"]), min_difference=1)
    assert not len(analysis.conflicts(points([1, 1], ["a", "a"])).pairs)


def test_mutag_has_its_known_groups_and_copies(real_data):
    graphs = mdidm.load_collection(real_data / "tu" / "MUTAG.zip")
    found = analysis.duplicates(graphs)
    assert sum(len(g) * (len(g) - 1) // 2 for g in found.groups) == 164
    assert (found.n_distinct, round(found.best_accuracy, 3)) == (131, 0.957)
    same = {"node_match": dict.__eq__, "edge_match": dict.__eq__}
    for group in found.groups:
        theirs = {k: graphs[k].to_networkx() for k in group}
        for k, g in theirs.items():
            assert found.copy_of[k] == next(
                j for j, h in theirs.items() if nx.is_isomorphic(g, h, **same)
            )


def test_a_models_rounding_does_not_tell_a_graph_from_its_copy():
    graphs = [mdidm.generate("block-model", seed, features="noisy") for seed in range(6)]
    copies = [mdidm.perturb(graph, "relabel") for graph in graphs]
    model = as_model(lambda graph: graph.features.astype(np.float32).sum(axis=0))
    assert (model.outputs(graphs) != model.outputs(copies)).any()
    found = analysis.duplicates(analysis.neighbours([*graphs, *copies], model))
    assert found.copy_of.tolist() == [*range(6), *range(6)]
