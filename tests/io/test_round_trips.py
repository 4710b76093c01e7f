"""Random graphs, written as the field's tools write them, read back as they were."""

import gzip
import io
import json
from itertools import chain

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io, sparse

import mdidm
from mdidm._graphs import tensors_of


def written(write, *arguments, **keywords):
    write(buffer := io.BytesIO(), *arguments, **keywords)
    return buffer.getvalue()


def text(rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def connected(rng, smallest=6):
    n = rng.randint(smallest, 14)
    graph = nx.empty_graph(n)
    graph.add_edges_from((node, int(rng.randint(node))) for node in range(1, n))
    graph.add_edges_from(nx.gnp_random_graph(n, 0.2, seed=rng).edges)
    return graph


def both(graph):
    return np.array(sorted(graph.to_directed().edges)).reshape(-1, 2)


def frame(graph):
    return nx.to_pandas_edgelist(graph)


def neighbours(graph, first=0):
    return [[v + first for v in graph[u]] for u in graph]


STRUCTURE = {
    "edge list": lambda g: text(g.edges),
    "edge list, by pandas": lambda g: frame(g).to_csv(),
    "edge list, Parquet": lambda g: frame(g).to_parquet(),
    "edge list, Excel": lambda g: written(frame(g).to_excel, index=False),
    "adjacency list": lambda g: {"g.adjlist": "\n".join(nx.generate_adjlist(g))},
    "adjacency list, both ways": lambda g: text([u, *g[u]] for u in g),
    "adjacency list, colons": lambda g: "".join(f"{u}: {list(g[u])}\n" for u in g),
    "adjacency matrix": lambda g: written(np.savetxt, nx.to_numpy_array(g)),
    "edge_index": lambda g: written(np.savetxt, both(g).T),
    "edge_index, as printed": lambda g: np.array2string(both(g).T, max_line_width=9999),
    "METIS": lambda g: text([[len(g), g.size()], *neighbours(g, 1)]),
    "DIMACS": lambda g: text(
        [["p edge", len(g), g.size()], *(["e", u + 1, v + 1] for u, v in g.edges)]
    ),
    "Matrix Market": lambda g: (
        "%MatrixMarket matrix coordinate pattern symmetric\n"
        + text((v + 1, u + 1) for u, v in g.edges)
    ),
    "MATLAB": lambda g: written(scipy_io.savemat, {"network": nx.to_scipy_sparse_array(g) * 1.0}),
    "MATLAB, SuiteSparse": lambda g: written(
        scipy_io.savemat, {"Problem": {"A": nx.to_numpy_array(g), "title": "t"}}
    ),
    "JSON arrays": lambda g: json.dumps(both(g).T.tolist()),
    "JSON adjacency": lambda g: json.dumps(nx.to_dict_of_lists(g)),
    "node-link JSON, adjacency": lambda g: json.dumps(nx.adjacency_data(g)),
    "NumPy": lambda g: written(np.savez, senders=both(g)[:, 0], receivers=both(g)[:, 1]),
}


@pytest.mark.parametrize("name", STRUCTURE)
def test_a_graph(name, read_one):
    for seed in range(1 if "MATLAB" in name else 10):
        graph = connected(np.random.RandomState(seed))
        result = read_one(STRUCTURE[name](graph))
        assert result.format == name.split(",")[0]
        assert (result.collection[0].adjacency.toarray() == nx.to_numpy_array(graph)).all()


@pytest.mark.parametrize("data", [False, True])
def test_nodes_that_are_tuples(data, read_one):
    grid = nx.grid_2d_graph(3, 4)
    for form in ("\n".join(nx.generate_edgelist(grid, data=data)), "\n".join(map(str, grid.edges))):
        found = read_one(form).collection[0].to_networkx()
        assert set(map(frozenset, found.edges)) == {frozenset(map(str, e)) for e in grid.edges}


@pytest.mark.parametrize("write", ["graphml", "gexf", "gml", "pajek", "sparse6"])
def test_a_multigraph_is_the_same_from_every_format(write, read_one):
    for seed in range(6):
        rng = np.random.RandomState(seed)
        graph = nx.MultiGraph(connected(rng))
        graph.add_edges_from([edge for edge in graph.edges() if rng.rand() < 0.5])
        data = written(lambda file, g: getattr(nx, f"write_{write}")(g, file), graph)
        assert (read_one(data).collection[0].adjacency.toarray() == nx.to_numpy_array(graph)).all()


def csr(name, matrix):
    matrix = sparse.csr_array(matrix)
    return {name + part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


NODE_TASKS = {
    "Cora": lambda g, x, y: {
        "g.cites": text(g.edges, "\t"),
        "g.content": text(([u, *x[u], y[u]] for u in g), "\t"),
    },
    "Geom-GCN": lambda g, x, y: {
        "out1_graph_edges.txt": text([["node_id"] * 2, *g.edges], "\t"),
        "out1_node_feature_label.txt": "node_id\tfeature\tlabel\n"
        + text(([u, ",".join(map(str, x[u])), y[u]] for u in g), "\t"),
    },
    "sparse": lambda g, x, y: written(
        np.savez, **csr("adj_matrix.", nx.to_numpy_array(g)), **csr("attr_matrix.", x), labels=y
    ),
    "heterophilous": lambda g, x, y: written(
        np.savez, edges=list(g.edges), node_features=x, node_labels=y
    ),
    "three arrays": lambda g, x, y: {
        "edge_index.npy": written(np.save, both(g).T),
        "features.npy": written(np.save, x),
        "labels.npy": written(np.save, np.eye(3)[y]),
    },
    "MATLAB": lambda g, x, y: written(
        scipy_io.savemat,
        {"Network": nx.to_numpy_array(g), "Attributes": sparse.csc_array(x * 1.0), "Label": y},
    ),
    "JSON": lambda g, x, y: json.dumps({"edges": list(g.edges), "x": x.tolist(), "y": y.tolist()}),
    "Parquet": lambda g, x, y: {
        "edges.parquet": frame(g).to_parquet(),
        "nodes.parquet": pd.DataFrame({"id": list(g), "feat": list(x), "label": y}).to_parquet(),
    },
}


@pytest.mark.parametrize("name", NODE_TASKS)
def test_features_and_labels_of_nodes(name, read_one):
    for seed in range(1 if "MATLAB" in name else 6):
        rng = np.random.RandomState(seed)
        graph = connected(rng)
        x, y = rng.randint(2, size=(len(graph), 4)), rng.randint(3, size=len(graph))
        (found,) = read_one(NODE_TASKS[name](graph, x, y)).collection
        assert (found.adjacency.toarray() == nx.to_numpy_array(graph)).all()
        assert (found.features.tolist(), found.node_labels.tolist()) == (x.tolist(), y.tolist())


def test_splits_of_nodes(read_one):
    masks = np.eye(3, dtype=bool)
    parts = {"train_masks": masks[[0, 1]], "val_mask": masks[1], "idx_test": [2]}
    result = read_one({"e.txt": "0 1\n1 2\n", "split_0.npz": written(np.savez, **parts)})
    assert result.collection[0].node_splits.tolist() == ["train", "val", "test"]
    assert "2 splits" in result.warnings[0]


def ogb(graphs, xs, y):
    files = {
        "raw/edge": chain(*(g.edges for g in graphs)),
        "raw/edge-feat": ([u % 2, 1] for g in graphs for u, _ in g.edges),
        "raw/node-feat": np.vstack(xs),
        "raw/num-node-list": ([len(g)] for g in graphs),
        "raw/num-edge-list": ([g.size()] for g in graphs),
        "raw/graph-label": y[:, None],
        "split/scaffold/train": [[0], [2]],
        "split/scaffold/test": [[1]],
        "mapping/mol": [["smiles"]],
    }
    return {f"hiv/{k}.csv.gz": gzip.compress(text(v, ",").encode()) for k, v in files.items()}


def rows(graphs, xs, y):
    return [
        {
            "edge_index": both(g).T.tolist(),
            "node_feat": x.tolist(),
            "y": [label],
            "num_nodes": len(g),
        }
        for g, x, label in zip(graphs, xs, y.tolist(), strict=True)
    ]


def batch(graphs, xs, y):
    owners = np.repeat(range(len(graphs)), list(map(len, graphs)))
    ends = both(nx.disjoint_union_all(graphs)).T
    return written(np.savez, edge_index=ends, x=np.vstack(xs), batch=owners, y=y)


def gin(graphs, xs, y):
    found = [[len(graphs)]]
    for g, x, label in zip(graphs, xs, y, strict=True):
        found += [[len(g), label], *([x[u].argmax(), g.degree(u), *g[u]] for u in g)]
    return text(found)


def gspan(graphs, xs, y):
    files = {}
    for index, (g, x) in enumerate(zip(graphs, xs, strict=True)):
        found = [
            ["t #", index],
            *(["v", u, x[u].argmax()] for u in g),
            *(["e", *e] for e in g.edges),
        ]
        files["g.data"] = files.get("g.data", "") + text(found)
    return files


def tables(graphs, xs, y):
    edges = [[index, *edge] for index, g in enumerate(graphs) for edge in g.edges]
    nodes = [[index, u, *row] for index, x in enumerate(xs) for u, row in enumerate(x)]
    return {
        "edges.csv": text([["graph_id,src_id,dst_id"], *edges], ","),
        "nodes.csv": text([["graph_id,node_id,f0,f1"], *nodes], ","),
        "graphs.csv": text([["graph_id,label"], *enumerate(y)], ","),
    }


COLLECTIONS = {
    "OGB": ogb,
    "OGB, binary": lambda graphs, xs, y: {
        "raw/data.npz": written(
            np.savez,
            edge_index=np.vstack(list(map(both, graphs))).T,
            num_nodes_list=list(map(len, graphs)),
            num_edges_list=[2 * g.size() for g in graphs],
            node_feat=np.vstack(xs),
        ),
        "raw/graph-label.npz": written(np.savez, graph_label=y[:, None]),
    },
    "JSON Lines": lambda *data: "\n".join(map(json.dumps, rows(*data))),
    "Parquet": lambda *data: pd.DataFrame(rows(*data)).to_parquet(),
    "batch": batch,
    "GIN": gin,
    "gSpan": gspan,
    "tables": tables,
}


def data_set(seed):
    rng = np.random.RandomState(seed)
    graphs = [connected(rng, 2) for _ in range(3)]
    return (
        graphs,
        [np.eye(2, dtype=int)[rng.permutation(len(g)) % 2] for g in graphs],
        rng.randint(3, size=3),
    )


@pytest.mark.parametrize("name", COLLECTIONS)
def test_a_collection(name, read_one):
    for seed in range(6):
        graphs, xs, y = data_set(seed)
        found = read_one(COLLECTIONS[name](graphs, xs, y)).collection
        assert name == "gSpan" or found.labels.tolist() == y.tolist()
        for mine, graph, x in zip(found, graphs, xs, strict=True):
            assert (mine.adjacency.toarray() == nx.to_numpy_array(graph)).all()
            assert mine.features.tolist() == x.tolist()


def test_ogb_keeps_its_split_and_its_whole_numbers(read_one):
    graphs, xs, y = data_set(0)
    result = read_one(ogb(graphs, xs, y))
    found = result.collection
    assert (found.name, list(found.attributes["split"])) == ("hiv", ["train", "test", "train"])
    assert "'mol.csv'" in " ".join(result.warnings)
    tensors = tensors_of(found[1])
    assert (tensors.nodes["x"].dtype, tensors.edges["edge_attr"].dtype) == (np.int64, np.int64)
    torch = pytest.importorskip("torch")
    pytest.importorskip("torch_geometric")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.atoms = torch.nn.Embedding(2, 3)

        def forward(self, x, edge_index):
            return self.atoms(x[:, 0]).sum(dim=0, keepdim=True)

    net = Net()
    expected = net(torch.tensor(xs[1]), None).detach().numpy()
    assert np.ravel(mdidm.pyg_model(net)(found[1])) == pytest.approx(expected.ravel())


def test_a_tu_set_has_the_columns_that_pyg_gives_it(tmp_path):
    tu = pytest.importorskip("torch_geometric.io")
    rng, graph = np.random.RandomState(0), nx.cycle_graph(30)
    kinds = {frozenset(edge): rng.choice([1, 3, 12, *range(20, 90)]) for edge in graph.edges}
    files = {
        "A": both(graph) + 1,
        "graph_indicator": [[1]] * 30,
        "node_labels": rng.choice([2, 3, 10, 11, 14], (30, 1)),
        "node_attributes": rng.randint(9, size=(30, 2)) / 4,
        "edge_labels": [[kinds[frozenset(edge)]] for edge in both(graph).tolist()],
        "edge_attributes": [[sum(edge) / 2] for edge in both(graph).tolist()],
    }
    for part, table in files.items():
        (tmp_path / f"T_{part}.txt").write_text(text(table, ", "))
    data = tu.read_tu_data(str(tmp_path), "T")[0]
    with pytest.warns(UserWarning, match="not features: 'attribute'"):
        assert mdidm.load(tmp_path).features.tolist() == data.x[:, 2:].tolist()
    for names in ("attribute,label", "label,attribute"):
        found = mdidm.load(tmp_path, features=names)
        assert found.features.tolist() == data.x.tolist()
        assert found.edge_features.tolist() == data.edge_attr.tolist()
    for name, graphs in (("out.zip", [found]), ("out.json", found), ("out.graphml", found)):
        (folder := tmp_path / name.replace(".", "-")).mkdir()
        mdidm.save(graphs, folder / name)
        assert mdidm.load(folder / name).feature_names == found.feature_names
