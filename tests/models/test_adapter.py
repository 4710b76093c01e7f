"""A torch module gets exactly the tensors that it would have got without us."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import Graph, InputError, pyg_model
from mdidm._perturbations import PERTURBATIONS, apply, make_step

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric.nn")
from torch_geometric.data import Batch, Data  # noqa: E402
from torch_geometric.utils import from_networkx, sort_edge_index  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:The distances do not see")
EDGE_TABLES = ("edge_weight", "edge_attr", "edge_type", "length")
NODE_TABLES = ("x", "z", "pos")

#: A layer, and how it is called on node states and a batch.
LAYERS = {
    "gcn": (lambda: pyg.GCNConv(4, 4), lambda d: (d.edge_weight,)),
    "gcn, cached": (lambda: pyg.GCNConv(4, 4, cached=True), lambda d: ()),
    "sage": (lambda: pyg.SAGEConv(4, 4), lambda d: ()),
    "sage, max": (lambda: pyg.SAGEConv(4, 4, aggr="max"), lambda d: ()),
    "graph": (lambda: pyg.GraphConv(4, 4), lambda d: (d.length,)),
    "gin": (lambda: pyg.GINConv(torch.nn.Linear(4, 4), eps=0.3), lambda d: ()),
    "gat": (lambda: pyg.GATConv(4, 2, heads=2, edge_dim=2), lambda d: (d.edge_attr,)),
    "gine": (lambda: pyg.GINEConv(torch.nn.Linear(4, 4), edge_dim=2), lambda d: (d.edge_attr,)),
    "rgcn": (lambda: pyg.RGCNConv(4, 4, 3), lambda d: (d.edge_type,)),
}


class Net(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.extra = LAYERS[layer][0](), LAYERS[layer][1]
        self.table, self.lin = torch.nn.Embedding(6, 4), torch.nn.Linear(3, 4)

    def forward(self, data):
        x = self.lin(data.x) if data.x.is_floating_point() else self.table(data.x).sum(1)
        x = self.conv(
            x + self.table(data.z) + self.lin(data.pos), data.edge_index, *self.extra(data)
        )
        return pyg.global_add_pool(x.tanh(), data.batch) * data.scale[:, None]


def random_data(seed):
    """Unsorted edges, with loops, parallel edges and zero weights; sometimes none at all."""
    rng = np.random.RandomState(seed)
    n = rng.randint(3, 8)
    count = 0 if seed % 7 == 6 else n if seed % 7 == 5 else rng.randint(2, 3 * n)
    ends, order = rng.randint(n, size=(2, count)), np.arange(count)
    if seed % 2:  # undirected
        proper = np.flatnonzero(ends[0] != ends[1])
        ends, order = np.hstack([ends, ends[::-1, proper]]), np.r_[order, proper]
    x = rng.randint(6, size=(n, 2)) if seed % 3 else rng.randn(n, 3).astype(np.float32)
    tables = {
        "edge_weight": rng.choice([0, 0.5, 1, 2], count).astype(np.float32),
        "edge_attr": rng.randint(3, size=(count, 2)).astype(np.float32),
        "edge_type": rng.randint(3, size=count),
        "length": rng.rand(count).astype(np.float32),
    }
    if count == n:  # PyG itself could not tell these from the nodes' attributes
        del tables["length"]
    data = Data(
        x=torch.tensor(x),
        edge_index=torch.tensor(ends),
        z=torch.tensor(rng.randint(6, size=n)),
        pos=torch.tensor(rng.randn(n, 3).astype(np.float32)),
        scale=torch.tensor([1.5]),
        **{name: torch.tensor(table[order]) for name, table in tables.items()},
    )
    data.length = data.get("length")
    return data


def own(net, data):
    with torch.no_grad():
        batch = Batch.from_data_list([data])
        fresh = copy.deepcopy(net).eval()  # a cached layer remembers its first graph
        return fresh(batch).numpy().ravel()


def with_edges(data, keep, nodes=None):
    edited = copy.copy(data)
    edited.edge_index = data.edge_index[:, keep]
    for name in filter(data.__contains__, EDGE_TABLES):
        edited[name] = data[name][keep]
    for name in NODE_TABLES if nodes is not None else ():
        edited[name] = data[name][nodes]
    return edited


def plain_edits(data, graph):
    """Each edit as a step of ours, and as a few lines on the tensors."""
    source, target = data.edge_index
    for u, v in list(zip(*graph.edges, strict=True))[:3]:
        gone = (source == u) & (target == v)
        gone |= (source == v) & (target == u) & (not graph.directed)
        yield ("drop-edge", {"source": int(u), "target": int(v)}), with_edges(data, ~gone)
    smaller = with_edges(data, (source != 1) & (target != 1), torch.arange(data.num_nodes) != 1)
    smaller.edge_index = smaller.edge_index - (smaller.edge_index > 1).long()
    yield ("drop-node", {"node": 1}), smaller
    changed = copy.copy(data)
    changed.x = data.x.clone()
    if data.x.is_floating_point():
        changed.x[0] = 2
        values = [2, 2, 2]
    else:  # codes, which the graph holds one-hot
        changed.x[0] = data.x[1]
        values = graph.features[1].tolist()
    yield ("set-features", {"node": 0, "values": " ".join(map(str, values))}), changed
    heavier = copy.copy(data)
    heavier.edge_weight = 2 * data.edge_weight
    yield ("scale-weights", {"factor": 2.0}), heavier
    yield ("relabel", {}), data


@pytest.mark.parametrize("layer", LAYERS)
def test_the_output_is_the_models_own_before_and_after_an_edit(layer):
    net = Net(layer)
    model = pyg_model(net)
    for seed in range(14):
        data = random_data(seed)
        if layer == "graph" and "length" not in data:
            continue
        graph = Graph.from_pyg(data)
        assert np.array_equal(model(graph), own(net, data)), seed
        for (name, params), edited in plain_edits(data, graph):
            ours = model(apply(graph, make_step(name, **params)).graph)
            assert np.allclose(ours, own(net, edited), atol=2e-5), (seed, name)


def test_a_layer_that_cached_its_graph_sees_the_edit_and_keeps_its_cache():
    net, data = Net("gcn, cached"), random_data(1)
    smaller = with_edges(data, slice(1, None))
    expected = own(net, smaller)
    stale = net(Batch.from_data_list([data])).detach()
    assert np.array_equal(pyg_model(net)(Graph.from_pyg(smaller)), expected)
    assert torch.equal(net(Batch.from_data_list([smaller])), stale) and net.training


class Echo(torch.nn.Module):
    def forward(self, data):
        self.seen = data
        return torch.zeros(1)


def given(graph):
    module = Echo()
    pyg_model(module)(graph)
    return module.seen


def test_a_new_edge_comes_last_as_a_copy_of_one_like_it():
    ends, kinds = torch.tensor([[1, 0], [0, 1]]), torch.tensor([2, 2])
    graph = Graph.from_pyg(Data(edge_index=ends, edge_type=kinds, num_nodes=3))
    seen = given(apply(graph, make_step("add-edge", source=2, target=0)).graph)
    assert seen.edge_index.tolist() == [[1, 0, 0, 2], [0, 1, 2, 0]]
    assert seen.edge_type.tolist() == [2] * 4
    assert (seen.x, seen.edge_weight, seen.edge_attr, seen.num_nodes) == (None, None, None, 3)


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_after_any_perturbation_the_tensors_describe_the_new_graph(name):
    for seed in range(7):
        data = random_data(seed)
        data.x = data.x.float()
        graph = apply(Graph.from_pyg(data), make_step(name, seed)).graph
        seen = given(graph)
        weights = np.zeros((graph.n_nodes,) * 2)
        np.add.at(weights, tuple(seen.edge_index.numpy()), seen.edge_weight.numpy())
        assert np.allclose(weights, graph.adjacency.toarray(), atol=1e-6)
        assert np.allclose(seen.x, graph.features, atol=1e-6)


def test_what_an_edit_cannot_supply_is_named_and_not_invented():
    bigger = apply(Graph.from_pyg(random_data(0)), make_step("add-node")).graph
    with pytest.raises(InputError, match="not given z: a new node has no value"):
        pyg_model(Net("sage"))(bigger)


def test_what_the_distances_or_the_model_will_not_see_is_announced():
    data = Data(x=torch.ones(2, 1), z=torch.tensor([1, 6]), notes={"a": 1})
    with pytest.warns() as said:
        Graph.from_pyg(data)
    assert ["'z'" in str(said[0].message), "'notes'" in str(said[1].message)] == [True, True]


def test_bare_edges_give_the_graph_that_weights_of_1_give():
    for data in map(random_data, range(14)):
        bare = Graph.from_pyg(Data(data.x, data.edge_index))
        ones = Graph.from_pyg(Data(data.x, data.edge_index, edge_weight=torch.ones(data.num_edges)))
        assert (bare.adjacency != ones.adjacency).nnz == 0
        assert np.array_equal(bare.features, ones.features)
        assert (bare.feature_names, bare.directed) == (ones.feature_names, ones.directed)
        assert bare.edge_features is ones.edge_features is None


def test_weights_from_networkx_are_weights():
    data = from_networkx(nx.Graph([(0, 1, {"weight": 2.0}), (1, 2, {"weight": 5.0})]))
    graph = Graph.from_pyg(data)
    assert sorted(graph.weights) == [2, 2, 5, 5]
    assert torch.equal(given(graph).weight, data.weight) and given(graph).edge_weight is None


class ByName(torch.nn.Module):
    def __init__(self, first, conv):
        super().__init__()
        self.first, self.conv = first, conv

    def forward(self, h, edge_index):
        return self.conv(self.first(h).flatten(1), edge_index).mean(0)


PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("first", "dtype", "cast"),
    [(torch.nn.Embedding(5, 2), torch.long, "long"), (torch.nn.Linear(1, 2), torch.float, "float")],
    ids=["embedding", "linear"],
)
def test_features_of_the_wrong_type_get_a_forward_that_works(first, dtype, cast):
    net, x = ByName(first, pyg.SAGEConv(2, 2)), torch.tensor([[1], [4], [2]])
    ends = torch.tensor(np.array(np.nonzero(PATH)))
    expected = net(x.to(dtype), ends).detach().numpy()
    assert np.allclose(pyg_model(net)(Data(x.to(dtype), ends)), expected)

    wrong = Data(x.float() if dtype == torch.long else x, ends)
    with pytest.raises(InputError, match=rf"batch\.x\.{cast}\(\)") as refusal:
        pyg_model(net)(wrong)
    forward = eval(str(refusal.value).partition("forward=")[2].rstrip("."))
    assert np.allclose(pyg_model(net, forward=forward)(wrong), expected)


def test_edges_are_sorted_for_an_aggregation_that_needs_it():
    net, graph = (
        ByName(torch.nn.Identity(), pyg.SAGEConv(1, 2, aggr="lstm")),
        Graph(PATH, [1, 2, 3]),
    )
    ends = sort_edge_index(torch.tensor(np.array(graph.edges)), sort_by_row=False)
    expected = net(torch.tensor(graph.features).float(), ends).detach().numpy()
    assert np.allclose(pyg_model(net)(graph), expected)


def test_a_compiled_or_pickled_model_gives_the_same():
    net, graph = ByName(torch.nn.Identity(), pyg.SAGEConv(1, 2)), Graph(PATH, [1, 2, 3])
    model = pyg_model(net)
    assert np.array_equal(pyg_model(torch.compile(net, backend="eager"))(graph), model(graph))
    assert np.array_equal(pickle.loads(pickle.dumps(model))(graph), model(graph))


def test_an_edgeless_graph_gets_an_empty_edge_attr():
    net = pyg.Sequential(
        "x, edge_index, edge_attr",
        [(pyg.GINEConv(torch.nn.Linear(1, 1), edge_dim=3), "x, edge_index, edge_attr -> x")],
    )
    expected = net(torch.ones(1, 1), torch.zeros(2, 0).long(), torch.zeros(0, 3)).item()
    assert pyg_model(net)(Graph([[0]], [1])).item() == expected


def test_a_model_that_changes_its_input_does_not_change_the_graph():
    class Greedy(torch.nn.Module):
        def forward(self, x, scale):
            return x.mul_(2).sum(0) * scale.mul_(2)

    ends = torch.tensor(np.array(np.nonzero(PATH)))
    data = Data(torch.tensor([[1.0], [2], [3]]), ends, scale=torch.ones(1))
    model, graph = pyg_model(Greedy(), fixed_features=True), Graph.from_pyg(data)
    assert [model(graph).item() for _ in range(3)] == [24] * 3
    (verdict,) = mdidm.audit(model, graph, "drop-node", tolerance=20).verdicts
    assert (verdict.output, verdict.output_after) == (24, 12)
    assert data.x.ravel().tolist() == [1, 2, 3] and data.scale == 1


def test_the_wrong_features_get_advice():
    model = pyg_model(ByName(torch.nn.Identity(), pyg.SAGEConv(7, 2)))
    with pytest.raises(InputError, match=r"takes 7 features, and the graph has 1\. Load"):
        model.require_fit([Graph(PATH)])
    mixed = [
        Graph(PATH, np.ones((3, 7)), feature_names=list(names)) for names in ("abcdefg", "gfedcba")
    ]
    with pytest.raises(InputError, match="different columns"):
        model.require_fit(mixed)
    ours = mdidm.MPNN.random(mixed)
    ours.require_fit(mixed)
    with pytest.raises(InputError, match=r"takes the features 'a'.* these graphs have 'degree'"):
        ours.require_fit([Graph(PATH)])


def test_the_digest_follows_the_weights():
    net = Net("sage")
    model = pyg_model(net)
    before = model.digest
    net.lin.weight.data += 1
    assert model.digest != before


def ring(n, **more):
    ends = torch.tensor(list(nx.cycle_graph(n).to_directed().edges)).T
    return Data(x=torch.ones(n, 1), edge_index=ends, **more)


class Formula(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, data):
        return self.function(data)


def test_an_attribute_as_long_as_one_graph_by_chance_is_filed_as_in_the_others():
    # Ring 3 has six edges and ring 6 six nodes. Ring 2 has two of each.
    data = [ring(n, u=torch.ones(6)) for n in (2, 3, 4, 6)]
    for each in data:
        each.length = torch.ones(each.num_edges)
    net = Formula(lambda d: torch.stack([d.u.sum(), d.length.sum()]))
    report = mdidm.audit(net, data, ["drop-edge", "drop-node"], tolerance=0.5, fixed_features=True)
    assert [v.output_after.tolist() for v in report.verdicts] == [[6, 0], [6, 2], [6, 4], [6, 8]]


def test_arguments_with_other_usual_names_are_given():
    class Weighted(torch.nn.Module):
        def forward(self, x, edge_index, batch_index, edge_weights=None):
            return pyg.global_add_pool(x, batch_index) * (
                1 if edge_weights is None else edge_weights.sum()
            )

    assert pyg_model(Weighted())(ring(3, edge_weight=torch.full((6,), 2.0))) == 36
    with pytest.raises(InputError, match="Weighted is a class"):
        mdidm.audit(Weighted, ring(3))


@pytest.mark.filterwarnings("ignore:Each graph's y holds")
def test_outputs_with_a_target_each_are_not_read_as_one_class():
    net = Formula(lambda d: torch.tensor([d.num_edges - 7.0, 20]))
    for y in ([[1.0, 1.0]], [[-0.3, 2.5]]):
        with pytest.raises(InputError, match="a target for each of the model's 2 outputs"):
            mdidm.audit(net, ring(4, y=torch.tensor(y)))
    assert mdidm.audit(net, ring(4, y=torch.ones(1, 2)), threshold=0).verdicts[0].status == "flips"
    assert mdidm.audit(net, ring(4, y=torch.eye(2)[:1])).verdicts[0].status == "safe"


@pytest.mark.parametrize("name", ["edge_weight", "edge_weights"])
def test_the_bound_sees_the_weights_that_an_argument_of_another_name_gets(name):
    class Weighted(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = pyg.GraphConv(1, 1)

        def forward(self, x, edge_index, batch_index, edge_weights=None):
            return pyg.global_add_pool(self.conv(x, edge_index, edge_weights), batch_index)

    model = pyg_model(net := Weighted())
    g, h = (ring(3, **{name: torch.full((6,), weight)}) for weight in (1.0, 2.0))
    gap = 6 * abs(net.conv.lin_rel.weight.item())
    assert mdidm.distance(g, h, model.metric) > 0
    assert model.bound(g, h) == pytest.approx(gap)


def test_a_statistic_of_the_batch_does_not_hide_a_flip():
    def largest_share(data):
        degrees = torch.bincount(data.edge_index[1], minlength=data.num_nodes)[:, None]
        return pyg.global_add_pool(degrees / degrees.max(), data.batch)

    # 14/3 as it is; 4 without most edges, but 6 without one at the hub, which a batch hides.
    tree = nx.Graph([(0, 1), (1, 2), (2, 3), (2, 4), (4, 5), (5, 6), (6, 7)])
    data = Data(x=torch.ones(8, 1), edge_index=from_networkx(tree).edge_index)
    (verdict,) = mdidm.audit(Formula(largest_share), data, tolerance=1).verdicts
    assert verdict.status == "flips" and verdict.output_after == [6]


@pytest.mark.parametrize("x_shape", [(3,), (3, 1)])
@pytest.mark.parametrize("edge_shape", [(4,), (4, 1)])
def test_embeddings_get_their_indices_from_a_saved_graph(x_shape, edge_shape, tmp_path):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.atoms, self.bonds = torch.nn.Embedding(5, 4), torch.nn.Embedding(3, 4)
            self.layer = pyg.GINEConv(torch.nn.Linear(4, 2))

        def forward(self, x, edge_index, edge_attr, batch):
            x = self.atoms(x[:, 0] if len(x_shape) == 2 else x)
            edges = self.bonds(edge_attr[:, 0] if len(edge_shape) == 2 else edge_attr)
            return pyg.global_add_pool(self.layer(x, edge_index, edges), batch)

    torch.manual_seed(0)
    net, edge_index = Net(), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    x, edges = torch.tensor([0, 1, 3]).view(x_shape), torch.tensor([1, 1, 2, 2]).view(edge_shape)
    data = Data(x=x, edge_index=edge_index, edge_attr=edges)
    mdidm.save(Graph.from_pyg(data), tmp_path / "graph.json")
    own = net(x, edge_index, edges, torch.zeros(3, dtype=torch.long))[0].detach().numpy()
    np.testing.assert_allclose(pyg_model(net)(mdidm.load(tmp_path / "graph.json")), own, 1e-5)
