"""With preprocessing, verdicts equal those of a loop that edits raw `Data` and transforms it."""

from functools import cache

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import InputError, analysis
from mdidm._models import prepare
from tests.audit.subjects import Data, nn, torch

T = pytest.importorskip("torch_geometric.transforms")
utils = pytest.importorskip("torch_geometric.utils")
pyg_data = pytest.importorskip("torch_geometric.data")


def raw_data(seed, n=9, edges=13, features=True):
    graph = nx.gnm_random_graph(n, edges - n + 1, seed)
    graph.add_edges_from(nx.random_labeled_tree(n, seed=seed).edges)
    data = utils.from_networkx(graph)
    if features:
        data.x = torch.eye(3)[np.random.RandomState(seed).randint(3, size=n)]
    data.y = torch.tensor([seed % 3])
    return data


def laplacian_encoding(data):
    """The diagonal of the heat kernel: a function of the eigenvectors that no sign changes."""
    adjacency = utils.to_dense_adj(data.edge_index, max_num_nodes=data.num_nodes)[0].double()
    values, vectors = torch.linalg.eigh(adjacency.sum(1).diag() - adjacency)
    data = data.clone()
    data.pe = (vectors**2 @ torch.exp(-values[:, None] * torch.tensor([0.3, 1.0]))).float()
    return data


def triangles(data):
    adjacency = utils.to_dense_adj(data.edge_index, max_num_nodes=data.num_nodes)[0]
    counts = (adjacency @ adjacency @ adjacency).diagonal()[:, None] / 2
    return Data(torch.cat([data.x, counts], 1), data.edge_index, y=data.y)


TRANSFORMS = {
    "OneHotDegree": T.OneHotDegree(12),
    "LocalDegreeProfile": T.LocalDegreeProfile(),
    "AddRandomWalkPE": T.AddRandomWalkPE(3, attr_name="pe"),
    "laplacian_encoding": laplacian_encoding,
    "VirtualNode": T.VirtualNode(),
    "TwoHop": T.TwoHop(),
    "GCNNorm": T.GCNNorm(),
    "SIGN": T.SIGN(2),
    "triangles": triangles,
}


def inputs(data):
    return torch.cat([data[key] for key in ("x", "pe", "x1", "x2") if key in data], dim=1)


class Net(torch.nn.Module):
    def __init__(self, width, pooled=True):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.GraphConv(width, 8), nn.GraphConv(8, 8)
        self.head, self.pooled = torch.nn.Linear(8, 3), pooled

    def forward(self, data):
        x = self.first(inputs(data), data.edge_index, data.edge_weight).tanh()
        x = self.second(x, data.edge_index, data.edge_weight).tanh()
        return self.head(nn.global_mean_pool(x, data.batch) if self.pooled else x)


@torch.no_grad()
def answer(net, transform, raw):
    output = net(pyg_data.Batch.from_data_list([transform(raw.clone())]))
    return output if net.pooled else output[: raw.num_nodes]


def net_for(transform, graphs, pooled=True):
    net = Net(inputs(transform(graphs[0].clone())).shape[1], pooled)
    net.head.bias.data -= torch.cat([answer(net, transform, raw) for raw in graphs]).mean(0)
    return net


def without(raw, u, v):
    edited = raw.clone()
    source, target = raw.edge_index
    gone = ((source == u) & (target == v)) | ((source == v) & (target == u))
    edited.edge_index = raw.edge_index[:, ~gone]
    return edited


def least_margins(net, transform, raw):
    """For each prediction, the least margin that one removed edge leaves."""
    before = answer(net, transform, raw).argmax(1, keepdim=True)
    margins = []
    for u, v in raw.edge_index.T.tolist():
        if u < v:
            after = answer(net, transform, without(raw, u, v))
            rival = after.scatter(1, before, -np.inf).max(1).values
            margins.append(after.gather(1, before)[:, 0] - rival)
    return torch.stack(margins).min(0).values.numpy()


def assert_as_the_loop(report, margins):
    assert [v.status for v in report.verdicts] == ["flips" if m < 0 else "safe" for m in margins]
    found = [v.margin_after for v in report.verdicts]
    if report.verdicts[0].node is not None:
        margins = np.minimum(margins, [v.margin for v in report.verdicts])
    np.testing.assert_allclose(found, margins, atol=1e-5)


class Stored(pyg_data.InMemoryDataset):
    def __init__(self, graphs, transform=None, pre_transform=None):
        super().__init__(None, transform, pre_transform)
        graphs = [pre_transform(raw.clone()) for raw in graphs] if pre_transform else graphs
        self.data, self.slices = self.collate(graphs)


GRAPHS = [raw_data(seed) for seed in range(20)]


@cache
def net_after(name):
    return net_for(TRANSFORMS[name], GRAPHS)


@cache
def margins_after(name):
    return np.concatenate([least_margins(net_after(name), TRANSFORMS[name], raw) for raw in GRAPHS])


@pytest.mark.parametrize("name", TRANSFORMS)
def test_graphs(name):
    transform, net, margins = TRANSFORMS[name], net_after(name), margins_after(name)
    assert (margins < 0).any()
    report = mdidm.audit(net, GRAPHS, transform=transform)
    assert_as_the_loop(report, margins)
    assert f"with {name}" in report.summary
    assert report.flips[0].graph.n_nodes == 9
    assert_as_the_loop(mdidm.audit(net, Stored(GRAPHS, transform)), margins)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_nodes(name):
    transform, raw = TRANSFORMS[name], raw_data(1, 24, 34)
    raw.y = torch.arange(24) % 3
    net = net_for(transform, [raw], pooled=False)
    margins = least_margins(net, transform, raw)
    assert (margins < 0).any()
    assert_as_the_loop(mdidm.audit(net, raw, transform=transform), margins)


def test_graphs_without_x_and_other_edits():
    transform = T.OneHotDegree(12)
    graphs = [raw_data(seed, 5, 5, features=False) for seed in range(3)]
    net = net_for(transform, graphs)
    report = mdidm.audit(net, graphs, ["add-edge", "drop-node"], transform=transform)
    for raw, verdict in zip(graphs, report.verdicts, strict=True):
        frame = verdict.to_frame()
        assert len(frame) == 10 - raw.num_edges // 2 + 5
        for nodes, margin in zip(frame["nodes"], frame["margin"], strict=True):
            edited = raw.subgraph(torch.arange(5) != nodes[0]) if len(nodes) == 1 else raw.clone()
            if len(nodes) == 2:
                new = torch.tensor([nodes, nodes[::-1]])
                edited.edge_index = torch.cat([raw.edge_index, new], dim=1)
            row = answer(net, transform, edited)[0].tolist()
            assert margin == pytest.approx(row.pop(verdict.prediction) - max(row), abs=1e-5)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_pre_transform_is_run_again_or_refused(name):
    transform = TRANSFORMS[name]
    net, stored = net_after(name), Stored(GRAPHS, pre_transform=transform)
    if name == "TwoHop":  # the raw edges cannot be told from the added ones
        with pytest.raises(InputError, match=r"pre_transform, TwoHop.*transform="):
            mdidm.audit(net, stored)
    else:
        assert_as_the_loop(mdidm.audit(net, stored), margins_after(name))


@pytest.mark.parametrize(
    ("name", "tensor"),
    [
        ("OneHotDegree", "In x"),
        ("LocalDegreeProfile", "In x"),
        ("AddRandomWalkPE", "'pe'"),
        ("laplacian_encoding", "'pe'"),
        ("VirtualNode", "virtual node"),
        ("GCNNorm", "edge_weight"),
        ("SIGN", "'x1'"),
    ],
)
def test_preprocessed_graphs_get_no_false_proof(name, tensor):
    transform = TRANSFORMS[name]
    net, graphs = net_after(name), [transform(raw.clone()) for raw in GRAPHS]
    calls = [
        lambda **more: mdidm.audit(net, graphs, **more),
        lambda **more: mdidm.stability(net, graphs, perturbation="sparsify", sample=3, **more),
        lambda **more: analysis.edited_graphs(graphs, **more),
        lambda **more: mdidm.explore(graphs, net, browser=False),
    ]
    for call in calls:
        with pytest.raises(InputError, match=rf"{tensor}.*transform=.*fixed_features=True"):
            call()
    assert "with all other inputs held fixed" in calls[0](fixed_features=True).summary


def test_what_leaves_no_trace_is_said_to_be_held_fixed():
    net, graphs = net_for(T.TwoHop(), GRAPHS), [T.TwoHop()(raw.clone()) for raw in GRAPHS]
    report = mdidm.audit(net, graphs)
    for text in (report.summary, report.to_dict()["summary"], report.to_html()):
        assert "with all other inputs held fixed" in text


def test_plain_data_sets_are_not_refused(real_data):
    paths = [real_data / "tu" / f"{name}.zip" for name in ("MUTAG", "PROTEINS", "ENZYMES")]
    for path in [*paths, real_data / "cora.npz"]:
        graphs = [graph.to_pyg() for graph in mdidm.load_collection(path)[:300]]
        prepare(lambda graph: [0, 1], graphs)
        if len(graphs) > 1:
            for part in range(0, 150, 5):
                prepare(lambda graph: [0, 1], graphs[part : part + 1 + part % 3])
            with pytest.raises(InputError, match="degrees"):
                prepare(lambda graph: [0, 1], [T.LocalDegreeProfile()(g) for g in graphs[:5]])


def test_a_random_transform_is_refused():
    transform = T.AddLaplacianEigenvectorPE(2, attr_name="pe", is_undirected=True)
    with pytest.raises(InputError, match=r"preprocessing is random.*another pe"):
        mdidm.audit(net_for(transform, GRAPHS), GRAPHS, transform=transform)


def test_a_transform_gets_the_networkx_graph_that_was_given():
    def featurise(graph):
        assert graph.graph["source"] == "mine"
        data = utils.from_networkx(nx.Graph(graph.edges))
        rows = [
            (graph.degree[key], nx.clustering(graph, key), graph.nodes[key]["size"])
            for key in nx.Graph(graph.edges)
        ]
        return Data(torch.tensor(rows).float(), data.edge_index)

    graph = nx.relabel_nodes(nx.wheel_graph(6), dict(enumerate("abcdef")))
    nx.set_node_attributes(graph, dict(zip("abcdef", [3, 1, 4, 1, 5, 9], strict=True)), "size")
    graph.graph["source"] = "mine"
    net = Net(3)
    verdict = mdidm.audit(net, graph, transform=featurise, tolerance=10).verdicts[0]
    before = answer(net, lambda _: featurise(graph), Data())
    moves = []
    for edge in graph.edges:
        edited = graph.copy()
        edited.remove_edge(*edge)
        moves.append((answer(net, lambda _, g=edited: featurise(g), Data()) - before).abs().max())
    np.testing.assert_allclose(verdict.to_frame()["margin"], sorted(10 - np.array(moves)), 1e-6)


def test_the_other_analyses_preprocess_again():
    transform = TRANSFORMS["LocalDegreeProfile"]
    net, raw = net_for(transform, GRAPHS), GRAPHS[0]

    def gap(first, second):
        return float((answer(net, transform, first) - answer(net, transform, second)).norm())

    result = analysis.fragility(net, raw, transform=transform)
    expected = [gap(raw, without(raw, *edge)) for edge in result.edges.tolist()]
    np.testing.assert_allclose(result.gaps[result.kinds["drop an edge"]], expected, atol=1e-5)

    report = mdidm.stability(net, Stored(GRAPHS, transform), perturbation="rewire", sample=6)
    pairs = [[report.graphs[k] for k in pair] for pair in report.pairs]
    expected = [gap(g.to_pyg(), h.to_pyg()) for g, h in pairs]
    np.testing.assert_allclose(report.gaps, expected, atol=1e-5)
    assert report.distances["tmd"][0] == pytest.approx(mdidm.distance(*pairs[0], "tmd"))
    assert report.graphs[0].n_features == 3

    swept = analysis.sweep(net, raw, "sparsify", "tmd", transform=transform, seeds=1)
    sparse = mdidm.perturb(raw, "sparsify", share=swept.strengths[-1])
    assert swept.curves["gap"][-1, 0] == pytest.approx(gap(raw, sparse.to_pyg()), abs=1e-5)
    for summary in (result.gap_summary, report.summary, swept.summary):
        assert "LocalDegreeProfile computed again and the raw features held fixed" in summary


def test_flips_can_go_into_a_training_set():
    transform = TRANSFORMS["OneHotDegree"]
    net = net_for(transform, GRAPHS)
    flips = mdidm.audit(net, GRAPHS, transform=transform).flips
    batch = pyg_data.Batch.from_data_list([transform(v.edited.to_pyg()) for v in flips])
    assert net(batch).argmax(1).tolist() == [verdict.new_prediction for verdict in flips]
    assert batch.y.tolist() == [verdict.label for verdict in flips]


def test_every_derived_feature_follows_the_edits_of_a_torch_audit():
    def measured(graph):
        values = [[graph.degree[v], nx.clustering(graph, v)] for v in graph]
        return torch.tensor(values, dtype=torch.float32)

    def with_measures(data):
        return Data(measured(utils.to_networkx(data, to_undirected=True)), data.edge_index)

    net = net_for(with_measures, GRAPHS)
    graphs = []
    for raw in GRAPHS[:4]:
        graph = nx.Graph(utils.to_networkx(raw, to_undirected=True))
        nx.set_node_attributes(graph, dict(graph.degree), "degree")
        nx.set_node_attributes(graph, nx.clustering(graph), "clustering")
        graphs.append(mdidm.Graph.from_networkx(graph))
    assert graphs[0].feature_names == ("degree", "clustering")
    report = mdidm.audit(net, graphs, classes=3)
    margins = [least_margins(net, with_measures, raw) for raw in GRAPHS[:4]]
    assert_as_the_loop(report, np.concatenate(margins))
    assert "with the degree and clustering features computed again;" in report.summary


def test_a_loaders_sample_and_a_repeated_transform():
    from torch_geometric.loader import DataLoader

    transform = TRANSFORMS["OneHotDegree"]
    net, stored = net_for(transform, GRAPHS), Stored(GRAPHS, transform)
    loader = DataLoader(stored, sampler=torch.utils.data.SubsetRandomSampler([1, 2, 3]))
    margins = np.concatenate([least_margins(net, transform, raw) for raw in GRAPHS[1:4]])
    assert_as_the_loop(mdidm.audit(net, loader, transform=T.Compose([transform])), margins)
    with pytest.raises(InputError, match="may have run twice"):
        mdidm.audit(net, list(stored), transform=transform)
