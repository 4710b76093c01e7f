"""Graphs of other libraries, wherever mdidm expects its own."""

import copy
import pickle
import sys
import types

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import Collection, Graph, InputError, generate, perturb
from mdidm._charts._report import versions
from mdidm._graphs import as_collection, as_graph, as_graphs, coded_node_features
from mdidm._models import as_model
from mdidm._perturbations import HAND_EDITS, PERTURBATIONS
from mdidm._recipes import generated, with_step
from tests.graphs.samples import rich_graph


@pytest.fixture
def pyg():
    return pytest.importorskip("torch_geometric")


def path_data(pyg, n, **more):
    import torch

    ends = torch.tensor([[*range(n - 1), *range(1, n)], [*range(1, n), *range(n - 1)]])
    more = {key: torch.tensor(value) for key, value in more.items()}
    return pyg.data.Data(x=torch.ones(n, 2), edge_index=ends, **more)


def test_networkx_graphs_bring_their_labels():
    graphs = [nx.path_graph(n) for n in (2, 3, 4)]
    graphs[0].graph["label"], graphs[2].graph["y"] = "short", "long"
    collection = as_collection(graphs)
    assert [g.n_edges for g in collection] == [1, 2, 3]
    assert collection.labels.tolist() == ["short", None, "long"]
    assert len(as_collection(graphs[0])) == 1
    assert perturb(graphs[1], "drop-edge").n_edges == 1


def test_lists_batches_loaders_and_data_sets_give_one_collection(pyg):
    items = [path_data(pyg, n, y=[n % 2]) for n in (2, 3, 4)]

    class Paths(pyg.data.InMemoryDataset):
        def __init__(self):
            super().__init__()
            self.data, self.slices = self.collate(items)

    batch = pyg.data.Batch.from_data_list(items)
    for given in (items, batch, [batch], Paths(), pyg.loader.DataLoader(items, batch_size=2)):
        collection = as_collection(given)
        assert list(collection) == [Graph.from_pyg(item) for item in items]
        assert collection.labels.tolist() == [0, 1, 0]
    assert Collection(Paths()).labels.tolist() == [0, 1, 0]
    assert as_graph(Paths()[1:2]).n_nodes == 3
    with pytest.raises(InputError, match="one graph, but got 3"):
        as_graph(batch)


def test_several_targets_become_attributes_with_a_warning(pyg):
    with pytest.warns(UserWarning, match="2 targets"):
        collection = as_collection([path_data(pyg, n, y=[[n, 0.5]]) for n in (2, 3)])
    assert collection.labels is None
    assert collection.attributes["y[0]"].tolist() == [2, 3]


def test_a_y_for_each_node_and_masks_become_node_labels_and_splits(pyg):
    masks = {"train_mask": [True, False, False], "test_mask": [False, False, True]}
    collection = as_collection(path_data(pyg, 3, y=[2, 0, 1], **masks))
    graph = collection[0]
    assert collection.labels is None
    assert (graph.node_labels.tolist(), graph.node_labels.dtype) == ([2, 0, 1], np.int64)
    assert graph.node_splits.tolist() == ["train", None, "test"]
    assert perturb(graph, "drop-node", node=0).node_labels.tolist() == [0, 1]
    grown = perturb(graph, "add-node", like=0)
    assert np.isnan(grown.node_labels[3]) and grown.node_splits[3] is None
    assert Graph.from_networkx(graph.to_networkx()).node_labels.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([np.eye(2)], "numpy.ndarray"),
        ([None], "RDKit gives None"),
        ([], "empty"),
        ("MUTAG", "not a str"),
        (nx.path_graph(2), "sequence of graphs"),
    ],
)
def test_what_is_no_sequence_of_graphs_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        as_graphs(given)


@pytest.mark.parametrize(
    ("labels", "kept", "mask"),
    [
        ([1, None, 0], [1, np.nan, 0], [True, False, True]),
        ([0.5, np.nan, 1], [0.5, np.nan, 1], [True, False, True]),
        (["a", np.nan, "b"], ["a", None, "b"], [True, False, True]),
        ([None, None, None], None, [False] * 3),
    ],
)
def test_labels_may_be_missing(labels, kept, mask):
    collection = Collection([generate("path")] * 3, labels)
    np.testing.assert_equal(None if kept is None else collection.labels.tolist(), kept)
    assert collection.labelled.tolist() == mask
    assert collection[[1]].labels is None


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_stay_frozen(duplicate):
    original = Collection([rich_graph(), generate("block-model", blocks=5)], [0, 1])
    original = Collection(original, original.labels, attributes={"size": [1, 2]})
    digest, collection = original.digest, duplicate(original)
    arrays = [collection.labels, collection.attributes["size"], collection[0].edge_features]
    for graph in collection:
        arrays += [graph.features, graph.masses, graph.weights, graph.relation_weights]
        arrays += [graph.adjacency.data, graph.adjacency.indices, *graph.node_attributes.values()]
    assert not any(array.flags.writeable for array in arrays)
    assert collection.with_graphs(g.replace() for g in collection).digest == digest


def test_generate_and_perturb_give_the_graphs_of_their_recipes():
    graph = generate("block-model", 3, nodes=30, blocks=12, features="noisy")
    recipe = generated("block-model", 3, nodes=30, blocks=12, features="noisy")
    assert graph == mdidm.from_recipe(recipe)
    for name in PERTURBATIONS.keys() - {
        "change-edge-labels",
        "recompute-degree",
        "chemical-edits",
        "edit-molecule",
    }:
        assert mdidm.perturb(graph, name, 1) == mdidm.from_recipe(with_step(recipe, name, 1))
    assert set(HAND_EDITS) < set(PERTURBATIONS)


@pytest.mark.parametrize(
    ("family", "name", "params", "said"),
    [
        ("star", "rewire", {"share": 1.0}, "0 edges of the 5"),
        ("complete", "add-edges", {}, "every pair"),
        ("path", "drop-edge", {"source": 0, "target": 3}, "no such edge"),
        ("path", "sparsify", {"share": 0.01}, "rounds to none"),
        ("path", "sparsify", {"floor": 0.9, "mode": "prune"}, "none was pruned"),
    ],
)
def test_perturb_warns_of_what_it_could_not_do(family, name, params, said):
    with pytest.warns(UserWarning, match=said):
        perturb(generate(family), name, **params)


def test_an_added_edge_copies_the_edge_that_it_names():
    graph = perturb(generate("path", nodes=8), "label-edges", labels=7)
    for node in range(7):
        grown = perturb(
            graph, "add-edge", source=0, target=7, like_source=node + 1, like_target=node
        )
        rows = dict(zip(zip(*grown.edges, strict=True), grown.edge_features.tolist(), strict=True))
        assert rows[0, 7] == rows[7, 0] == rows[node, node + 1]
    with pytest.raises(InputError, match="no edge from node 0 to 2"):
        perturb(graph, "add-edge", source=0, target=7, like_source=0, like_target=2)
    one_way = perturb(graph, "drop-edge", source=1, target=0, one_way=True).adjacency
    assert (one_way[0, 1], one_way[1, 0]) == (1, 0)


def test_coded_features_are_the_aligned_ones():
    from mdidm._graphs import aligned_node_features

    graphs = [
        generate("block-model", blocks=k, features=f) for k in (2, 12) for f in ("one-hot", "noisy")
    ]
    tables, names = aligned_node_features(graphs)
    rows, codes, same_names = coded_node_features(graphs)
    assert names == same_names == tuple(f"block={k}" for k in range(12))
    np.testing.assert_array_equal(rows[codes], np.vstack(tables))
    assert len(rows) == 12 + 40


@pytest.mark.parametrize("nodes", [30, 400])
def test_direction_and_edge_count_match_the_dense_matrix(nodes):
    both = generate("erdos-renyi", nodes=nodes)
    source, target = (int(end[7]) for end in both.edges)
    for graph in (
        both,
        perturb(both, "drop-edge", one_way=True),
        perturb(both, "add-edge", source=source, target=target, weight=2.0, one_way=True),
    ):
        matrix = graph.adjacency.toarray()
        assert graph.directed == (matrix != matrix.T).any() == (graph is not both)
        assert graph.n_edges == np.count_nonzero(np.triu(matrix + matrix.T, 1))


@pytest.mark.parametrize("name", ["networkx", "rdkit.Chem", "torch_geometric.data", "torch.nn"])
def test_a_library_that_another_thread_is_still_importing_breaks_nothing(name, monkeypatch):
    graphs = [mdidm.Graph([[0]], [x]) for x in (0, 1)]
    monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    monkeypatch.setitem(sys.modules, "sklearn", types.ModuleType("sklearn"))
    assert len(mdidm.Collection(iter(graphs))) == 2
    assert as_model(lambda graph: graph.features[0])(graphs[1]) == [1]
    assert "sklearn" not in versions()
