import numpy as np
import pytest
from scipy import sparse

from mdidm import Collection, Graph, InputError
from tests.graphs.samples import AWKWARD, rich_graph

EDGE = [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": [0, np.nan]}, "node 1 is NaN"),
        ({"features": [[0, -np.inf], [0, 0]]}, "Feature 1 of node 0 is infinite"),
        ({"features": [0, 1e200]}, "above the limit"),
        ({"features": [[0], [1, 2]]}, "rectangular"),
        ({"features": [1j, 0]}, "complex"),
        ({"features": [0, 1, 2]}, "one row for each of the 2 nodes"),
        ({"features": np.zeros((2, 0))}, "at least one column"),
        ({"adjacency": [[0, -1], [1, 0]]}, "from node 0 to 1 is negative"),
        ({"adjacency": sparse.csr_array([[0, 1], [np.nan, 0]])}, "from node 1 to 0 is NaN"),
        ({"adjacency": np.zeros((0, 0))}, "no nodes"),
        ({"adjacency": []}, "no nodes"),
        ({"adjacency": np.ones((2, 3))}, "square"),
        ({"masses": [1, 0]}, "mass of node 1"),
        ({"masses": [1]}, "masses have shape"),
        ({"features": np.eye(2), "feature_names": ["a", "a"]}, "repeat 'a'"),
        ({"node_names": ["a"]}, "Expected 2 node names"),
        ({"node_attributes": {"age": [1]}}, "'age' has 1 values"),
        ({"edge_features": [1, 2, 3]}, "2 edges"),
        ({"edge_feature_names": ["a"]}, "nothing for them to name"),
        ({"relations": {"a": np.eye(2)}}, "add up"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Graph(**({"adjacency": EDGE} | arguments))


def test_default_feature_is_the_number_of_nodes_received_from():
    graph = Graph([[0, 5, 1], [0, 0, 1], [0, 0, 1]])
    assert graph.features.ravel().tolist() == [0, 1, 3]
    assert graph.feature_names == ("degree",)
    assert (graph.n_nodes, graph.n_edges, graph.directed) == (3, 3, True)


def test_dense_and_sparse_input_give_one_graph():
    repeated = sparse.coo_array(([0.5, 0.5, 1, 0], ([0, 0, 1, 1], [1, 1, 0, 1])))
    assert Graph(repeated) == Graph(EDGE)
    assert len({Graph(repeated), Graph(EDGE)}) == 1


def test_graph_is_immutable_and_detached_from_its_input():
    features = np.eye(2)
    graph = Graph(EDGE, features, masses=[1, 3])
    features[0, 0] = 9
    assert graph.features[0, 0] == 1
    assert graph.masses.tolist() == [0.25, 0.75]
    with pytest.raises(AttributeError, match="immutable"):
        graph.name = "other"
    for array in (graph.features, graph.masses, graph.adjacency.data):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 5


def test_edge_information_can_make_a_graph_directed():
    assert not Graph(EDGE, edge_features=[1, 1], relations=["a", "a"]).directed
    assert Graph(EDGE, edge_features=[1, 2]).directed
    assert Graph(EDGE, relations=["a", "b"]).directed


@pytest.mark.parametrize("graph", AWKWARD.values(), ids=AWKWARD)
def test_replacing_nothing_gives_an_equal_graph(graph):
    assert graph.replace() == graph


def test_digest_sees_every_part():
    graph = rich_graph()
    variants = [
        {"features": graph.features + 1},
        {"masses": None},
        {"feature_names": None},
        {"node_names": None},
        {"node_attributes": None},
        {"edge_features": graph.edge_features * 2},
        {"edge_feature_names": None},
        {"relations": None},
        {"name": "other"},
        {},
    ]
    assert len({graph.replace(**changes).digest for changes in variants}) == len(variants)


def test_collection_slices_keep_labels_and_attributes():
    graphs = list(AWKWARD.values())[:3]
    collection = Collection(graphs, ["a", "b", "c"], attributes={"year": [1, 2, 3]}, name="set")
    assert list(collection) == graphs
    part = collection[[2, 0]]
    assert (list(part), part.name) == ([graphs[2], graphs[0]], "set")
    assert (part.labels.tolist(), part.attributes["year"].tolist()) == (["c", "a"], [3, 1])
    assert collection[:].digest == collection.digest != part.digest


@pytest.mark.parametrize(
    ("graphs", "labels", "cause"),
    [
        ([], None, "empty"),
        ([EDGE], None, "Expected an mdidm.Graph"),
        ([Graph(EDGE)], [1, 2], "labels"),
    ],
)
def test_bad_collection(graphs, labels, cause):
    with pytest.raises(InputError, match=cause):
        Collection(graphs, labels)


def test_equality_and_the_digest_see_every_attribute_of_an_atom():
    atom = {"element": ["C"], "charge": [0], "aromatic": [0], "hydrogens": [4], "ring": [0]}
    methane = Graph([[0]], node_attributes=atom)
    for name in ("hydrogens", "ring"):
        other = Graph([[0]], node_attributes=atom | {name: [1]})
        assert other != methane
        assert other.digest != methane.digest
