import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import mdidm
from mdidm import Graph, InputError


def test_networkx_attributes_become_features():
    source = nx.DiGraph()
    source.add_node("a", block=1, h=np.array([0.5, 2]), pos=(0, 0), color="red")
    source.add_node("b", block=0, h=[1, 3], pos=(1, 1), color="blue")
    source.add_edge("a", "b", weight=np.float32(2))
    graph = Graph.from_networkx(source)
    assert graph.adjacency.toarray().tolist() == [[0, 2], [0, 0]]
    assert graph.feature_names == ("block=0", "block=1", "h[0]", "h[1]")
    assert graph.features.tolist() == [[0, 1, 0.5, 2], [1, 0, 1, 3]]
    assert mdidm.load(source, features=["pos"]).features.tolist() == [[0, 0], [1, 1]]


def test_short_labels_are_categories_even_if_none_repeats():
    source = nx.path_graph(2)
    nx.set_node_attributes(source, {0: "C", 1: "O"}, "label")
    assert Graph.from_networkx(source).feature_names == ("label=C", "label=O")


def test_an_incomplete_number_is_left_out_with_a_warning():
    source = nx.path_graph(2)
    source.nodes[0]["age"] = 3.5
    with pytest.warns(UserWarning, match="'age'.*missing for node '1'"):
        assert Graph.from_networkx(source).feature_names == ("degree",)


def test_parallel_edges_add_up_and_a_loop_counts_once():
    graph = Graph.from_networkx(nx.MultiGraph([(0, 1), (1, 0), (1, 1)]))
    assert graph.adjacency.toarray().tolist() == [[0, 2], [2, 1]]


@pytest.mark.parametrize("seed", range(12))
def test_to_networkx_and_back(seed):
    rng = np.random.RandomState(seed)
    parts = rng.rand(2, 4, 4) * (rng.rand(2, 4, 4) < 0.4)
    parts = parts + parts.transpose(0, 2, 1) * (seed % 2)
    graph = Graph(
        parts.sum(axis=0),
        rng.randn(4, 2),
        masses=rng.rand(4) + 0.1,
        node_names=[None, list("abcd"), list("aabc")][seed % 3],
        node_attributes={"label": ["1", "2", None, "1"], "x": rng.rand(4)},
        edge_features=np.ones((4, 4, 1)),
        relations={"p": parts[0], "q": parts[1]},
        name="g",
    )
    converted = graph.to_networkx()
    assert (nx.to_numpy_array(converted) == graph.adjacency.toarray()).all()
    assert Graph.from_networkx(converted) == graph


def test_a_node_added_after_to_networkx_needs_features():
    converted = Graph([[0]], [1.5]).to_networkx()
    converted.add_node("new")
    with pytest.raises(InputError, match="node 'new'"):
        Graph.from_networkx(converted)


def test_matrices_load():
    matrix = np.array([[0, 2.0], [0, 0]])
    for source in (matrix, sparse.csr_matrix(matrix), sparse.coo_array(matrix)):
        assert mdidm.load(source) == Graph(matrix)


@pytest.mark.parametrize("source", [nx.Graph(), {"a": 1}])
def test_what_is_no_graph_is_refused(source):
    with pytest.raises(InputError):
        Graph.from_networkx(source)
    with pytest.raises(InputError):
        mdidm.load(source)


@pytest.mark.filterwarnings("ignore")
def test_pyg():
    torch = pytest.importorskip("torch")
    data = pytest.importorskip("torch_geometric.data").Data(
        x=torch.tensor([[1.0], [2], [3]]),
        edge_index=torch.tensor([[1, 0], [2, 1]]),
        edge_weight=torch.tensor([0.5, 2]),
        edge_attr=torch.tensor([[7.0, 8], [5, 6]]),
        y=torch.tensor([4]),
    )
    expected = Graph([[0, 2, 0], [0, 0, 0.5], [0, 0, 0]], [1, 2, 3], edge_features=[[5, 6], [7, 8]])
    assert Graph.from_pyg(data) == expected
    assert mdidm.load_collection([data, data]).labels.tolist() == [4, 4]
    data.edge_type = torch.tensor([0, 1])
    assert Graph.from_pyg(data).relations["1"][0, 1] == 2
    data.edge_index[0, 0] = 3
    with pytest.raises(InputError, match="from 0 to 2"):
        Graph.from_pyg(data)


def test_edge_types_that_are_too_many_are_left_out_with_a_warning():
    torch = pytest.importorskip("torch")
    ends = torch.stack([torch.arange(70), torch.arange(70) + 1])
    data = pytest.importorskip("torch_geometric.data").Data(
        edge_index=ends, edge_type=ends[0], num_nodes=71
    )
    with pytest.warns(UserWarning, match="more than 64 categories: 'type'"):
        assert not Graph.from_pyg(data).relations


def test_choosing_features_keeps_the_labels_of_networkx_graphs():
    sources = [nx.Graph([(0, 1)], y=y) for y in (3, 5)]
    assert mdidm.load_collection(sources, features="constant").labels.tolist() == [3, 5]


def test_a_question_about_a_networkx_graph_says_where_to_answer_it():
    source = nx.path_graph(3)
    nx.set_edge_attributes(source, {(0, 1): 5, (1, 2): 1}, "count")
    with pytest.raises(InputError, match=r"option weight .*load_collection\(graphs, options"):
        mdidm.distance(source, source)
    (graph,) = mdidm.load_collection([source], options={"weight": "count"})
    assert graph.weights.tolist() == [5, 5, 1, 1]
