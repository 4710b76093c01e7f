"""What one might expect from the papers, and what holds instead."""

from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm import Graph, distance
from mdidm._distances._registry import METRICS

A = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1], [0, 0, 1, 0]])
X = np.array([1.0, 2.0, 4.0, 3.0])
G = Graph(A, X)
ZERO = pytest.approx(0, abs=1e-13)


def edgeless(*features):
    return Graph(np.zeros((len(features),) * 2), features)


def test_a_twin_blow_up_moves_tmd_but_neither_didm():
    twins = Graph(np.kron(A, np.ones((3, 3))), np.repeat(X, 3))
    assert distance(G, twins) == ZERO
    assert distance(G, twins, "didm") == ZERO
    assert distance(G, twins, "tmd") > 100


@pytest.mark.parametrize("other", [Graph(np.kron(np.eye(2), A), np.tile(X, 2)), Graph(A / 2, X)])
def test_copies_and_scaled_weights_separate_didm_from_mean_didm(other):
    assert distance(G, other) == ZERO
    assert distance(G, other, "didm") > 0.1


@pytest.mark.parametrize("name", ["mean-didm", "wl", "wwl"])
def test_constant_features_hide_all_structure(name):
    assert distance(Graph(A, np.ones(4)), Graph(1 - np.eye(7), np.ones(7)), name, 4) == ZERO


def test_normalised_tmd_is_below_the_gap_between_means():
    g, h = edgeless(1), edgeless(1, 0.01)
    assert distance(g, h, mdidm.TMD(normalized=True)) == pytest.approx(0.005)
    assert distance(g, h, depth=0) == pytest.approx(0.495)


def test_normalised_tmd_breaks_the_triangle_inequality():
    graphs = [edgeless(1), edgeless(1.5, *[0.01] * 9), edgeless(2)]
    d = mdidm.pairwise(graphs, metric=mdidm.TMD(normalized=True))
    assert d[0, 2] > d[0, 1] + d[1, 2] + 0.5


def test_didm_breaks_the_triangle_inequality_when_costs_exceed_twice_the_penalty():
    def listener(*heard):
        """Node 2 receives from the given ones of two nodes with very different features."""
        adjacency = np.zeros((3, 3))
        adjacency[list(heard), 2] = 1
        return Graph(adjacency, [0, 100, 1000])

    d = mdidm.pairwise([listener(0), listener(), listener(1)], metric="didm", depth=1)
    assert d[0, 2] > d[0, 1] + d[1, 2] + 1


def test_tmd_cannot_see_a_node_with_zero_features_and_says_so():
    result = mdidm.compare(edgeless(1), edgeless(1, 0), "tmd")
    assert result.distance == 0
    assert "all-zero features" in result.notes[0]


def test_wl_cannot_see_an_isolated_node_and_says_so():
    result = mdidm.compare(G, Graph(np.pad(A, (0, 1)), [*X, 50]), "wl")
    assert result.distance == ZERO
    assert "cannot see" in result.notes[0]


@pytest.mark.parametrize("name", ["tmd", "wl-histogram"])
def test_counting_distances_ignore_weights_and_say_so(name):
    result = mdidm.compare(G, Graph(3 * A, X), name)
    assert result.distance == 0
    assert "ignores edge weights" in result.notes[0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0),
        ({"edge_cost": 0.5}, 0.5 * np.sqrt(2)),
        ({"edge_cost": 0.5, "relations": "pooled"}, 0.5 * np.sqrt(2)),
        ({"relations": "separate"}, np.sqrt(2)),  # crossed atoms agree in both relations
    ],
)
def test_a_single_and_a_double_bond(settings, expected):
    single, double = (
        Graph(
            [[0, 1], [1, 0]],
            np.eye(2),
            edge_features=[1, 1],
            edge_feature_names=[f"bond={order}"],
            relations=[order, order],
        )
        for order in ("single", "double")
    )
    assert distance(single, double, mdidm.MeanDIDM(1, **settings)) == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
def test_the_docs_table_of_what_each_distance_notices(name):
    page = (Path(__file__).parents[2] / "docs" / "distances.md").read_text()
    row = next(line for line in page.splitlines() if f"| `{name}` |" in line)
    pairs = [
        (G, Graph(np.kron(A, np.ones((2, 2))), np.repeat(X, 2))),
        (G, Graph(np.kron(np.eye(2), A), np.tile(X, 2))),
        (G, Graph(3 * A, X)),
        (Graph(A, np.ones(4)), Graph(1 - np.eye(4), np.ones(4))),
    ]
    seen = [distance(g, h, name) > 1e-12 for g, h in pairs]
    assert seen == ["sees" in cell for cell in row.split("|")[3:7]]


def test_accepts_and_caveats_take_networkx_graphs():
    weighted = Graph(A / 2, X).to_networkx()
    assert mdidm.TMD.accepts([weighted])
    assert not mdidm.TMD.accepts([G.replace(masses=[0.1, 0.2, 0.3, 0.4]).to_networkx()])
    assert mdidm.TMD().caveats([weighted]) == ["TMD ignores edge weights: each edge counts once."]
