import numpy as np
import pytest

from mdidm import Graph, InputError
from mdidm._graphs import _align, _features

EDGE = [[0, 1], [1, 0]]


def test_categories_become_named_columns_and_numbers_stay():
    attributes = {"atom": ["O", "C", None], "charge": [1, -1, 0], "ring": [5, 6.0, 5]}
    graph = Graph(np.eye(3), node_attributes=attributes)
    chosen = _features.select_features(graph, ["atom", "charge", "ring", "constant"], ["ring"])
    assert chosen.feature_names == ("atom=C", "atom=O", "charge", "ring=5", "ring=6", "constant")
    assert chosen.features.tolist() == [[0, 1, 1, 1, 0, 1], [1, 0, -1, 0, 1, 1], [0, 0, 0, 1, 0, 1]]


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [([], "at least one"), (["size"], "no attribute 'size'"), (["age"], "row 1")],
)
def test_unusable_choice(chosen, cause):
    with pytest.raises(InputError, match=cause):
        _features.select_features(Graph(EDGE, node_attributes={"age": [3, None]}), chosen)


def scaled(graphs, kind):
    return [_features.rescaled(graph, **_features.shared_scaling(graphs, kind)) for graph in graphs]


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
    assert _features.hot_columns(np.eye(2)[[1, 0, 1]]).tolist() == [1, 0, 1]
    assert _features.hot_columns(np.ones((2, 2))) is None


def test_columns_are_matched_by_name():
    first = Graph(EDGE, [[1, 2], [3, 4]], feature_names=["b", "a"])
    second = Graph(EDGE, [[5, 6], [7, 8]], feature_names=["c", "b"])
    tables, names = _align.aligned_node_features([first, second])
    assert names == ("a", "b", "c")
    assert [table.tolist() for table in tables] == [[[2, 1, 0], [4, 3, 0]], [[0, 6, 5], [0, 8, 7]]]


def test_columns_that_cannot_be_matched():
    with pytest.raises(InputError, match=r"unnamed features of different widths \(1 and 2\)"):
        _align.aligned_node_features([Graph(EDGE, [0, 1]), Graph(EDGE, np.eye(2))])
    with pytest.raises(InputError, match="Name the columns of every graph"):
        _align.aligned_node_features(
            [Graph(EDGE, [0, 1], feature_names=n) for n in (None, "a", "b")]
        )


def test_a_graph_without_edge_features_gets_zeros():
    given = Graph(EDGE, edge_features=[2, 3], edge_feature_names=["order"])
    tables, names = _align.aligned_edge_features([Graph(EDGE), given])
    assert ([table.tolist() for table in tables], names) == ([[[0], [0]], [[2], [3]]], ("order",))
