import numpy as np
import pytest

from mdidm import Graph, InputError
from mdidm._graphs import (
    aligned_edge_features,
    aligned_node_features,
    hot_columns,
    rescaled,
    select_features,
    select_shared_features,
    shared_scaling,
)

EDGE = [[0, 1], [1, 0]]


def test_categories_become_named_columns_and_numbers_stay():
    attributes = {"atom": ["O", "C", None], "charge": [1, -1, 0], "ring": [5, 6.0, 5]}
    graph = Graph(np.eye(3), node_attributes=attributes)
    chosen = select_features(graph, ["atom", "charge", "ring", "constant"], ["ring"])
    assert chosen.feature_names == ("atom=C", "atom=O", "charge", "ring=5", "ring=6", "constant")
    assert chosen.features.tolist() == [[0, 1, 1, 1, 0, 1], [1, 0, -1, 0, 1, 1], [0, 0, 0, 1, 0, 1]]


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [([], "at least one"), (["size"], "no attribute 'size'"), (["age"], "row 1")],
)
def test_unusable_choice(chosen, cause):
    with pytest.raises(InputError, match=cause):
        select_features(Graph(EDGE, node_attributes={"age": [3, None]}), chosen)


def scaled(graphs, kind):
    return [rescaled(graph, **shared_scaling(graphs, kind)) for graph in graphs]


def test_scaling_is_pooled_and_spares_one_hot_and_constant_columns():
    names = ["x", "kind=a", "constant"]
    graphs = [Graph(EDGE, [[x, 1, 7], [x + 2, 0, 7]], feature_names=names) for x in (0, 6)]
    ranged = np.vstack([g.features for g in scaled(graphs, "range")])
    assert ranged.T.tolist() == [[0, 0.25, 0.75, 1], [1, 0, 1, 0], [7] * 4]
    standard = np.vstack([g.features for g in scaled(graphs, "standard")])
    assert standard[:, 0] == pytest.approx(np.array([-4, -2, 2, 4]) / 10**0.5)
    with pytest.raises(InputError, match="scaling"):
        scaled(graphs, "log")


def test_categories_of_a_table():
    assert hot_columns(np.eye(2)[[1, 0, 1]]).tolist() == [1, 0, 1]
    assert hot_columns(np.ones((2, 2))) is None


def test_columns_are_matched_by_name():
    first = Graph(EDGE, [[1, 2], [3, 4]], feature_names=["b", "a"])
    second = Graph(EDGE, [[5, 6], [7, 8]], feature_names=["c", "b"])
    tables, names = aligned_node_features([first, second])
    assert names == ("a", "b", "c")
    assert [table.tolist() for table in tables] == [[[2, 1, 0], [4, 3, 0]], [[0, 6, 5], [0, 8, 7]]]


def test_columns_that_cannot_be_matched():
    with pytest.raises(InputError, match=r"unnamed features of different widths \(1 and 2\)"):
        aligned_node_features([Graph(EDGE, [0, 1]), Graph(EDGE, np.eye(2))])
    with pytest.raises(InputError, match="Name the columns of every graph"):
        aligned_node_features([Graph(EDGE, [0, 1], feature_names=n) for n in (None, "a", "b")])


def test_a_graph_without_edge_features_gets_zeros():
    given = Graph(EDGE, edge_features=[2, 3], edge_feature_names=["order"])
    tables, names = aligned_edge_features([Graph(EDGE), given])
    assert ([table.tolist() for table in tables], names) == ([[[0], [0]], [[2], [3]]], ("order",))


@pytest.mark.parametrize("last_size", [[3, 1], ["large", "small"]])
def test_shared_features_are_those_that_each_graph_gets_alone(last_size):
    graphs = [
        Graph(EDGE, node_attributes={"kind": ["b", "a"], "size": [1, 2]}),
        Graph(np.ones((3, 3)), node_attributes={"kind": ["c", None, "a"], "size": [2, 2, 5]}),
        Graph(EDGE, node_attributes={"size": last_size, "kind": ["a", "a"]}),
    ]
    choice = ["size", "kind", "degree"], ["degree"]
    together = select_shared_features(graphs, *choice)
    assert len({graph.feature_names for graph in together}) == 1
    for graph, shared in zip(graphs, together, strict=True):
        np.testing.assert_array_equal(
            *aligned_node_features([select_features(graph, *choice), shared])[0]
        )
    with pytest.raises(InputError, match=r"Graph 1 .* row 0"):
        select_shared_features(
            [graphs[0], Graph(EDGE, node_attributes={"size": [None, 1]})], ["size"]
        )
