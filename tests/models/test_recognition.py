"""What tracing claims of a PyG module holds for the module itself."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import mdidm
from mdidm import Graph, InputError, pyg_model

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric.nn")
from torch import nn  # noqa: E402
from torch.nn import functional  # noqa: E402
from torch_geometric.data import Data  # noqa: E402

CONVS = {
    "gcn": pyg.GCNConv,
    "gcn, no loops": lambda a, b: pyg.GCNConv(a, b, add_self_loops=False),
    "sage": pyg.SAGEConv,
    "sage, sum": lambda a, b: pyg.SAGEConv(a, b, aggr="sum", root_weight=False),
    "graph": pyg.GraphConv,
    "graph, mean": lambda a, b: pyg.GraphConv(a, b, aggr="mean"),
    "gin": lambda a, b: pyg.GINConv(
        nn.Sequential(nn.Linear(a, b), nn.BatchNorm1d(b), nn.ReLU(), nn.Linear(b, b)), eps=0.3
    ),
}
ACTIVATIONS = [
    functional.relu, torch.tanh, functional.gelu, torch.sigmoid, nn.SELU(), nn.SiLU(), nn.Mish(),
    nn.PReLU(init=-1.5), nn.Softplus(), lambda x: functional.leaky_relu(x, 2.0), lambda x: x.abs(),
    lambda x: functional.elu(x, alpha=3.0),
]  # fmt: skip
STYLES = ("plain", "residual", "before", "jumping", "pool each")


class Net(nn.Module):
    def __init__(
        self, convs, width=3, style="plain", pool=pyg.global_mean_pool, act=0, weighted=False
    ):
        super().__init__()
        self.style, self.pool, self.act, self.weighted = style, pool, ACTIVATIONS[act], weighted
        self.first = nn.Linear(1, width) if style != "plain" else nn.Identity()
        sizes = [1 if style == "plain" else width] + [width] * len(convs)
        self.convs = nn.ModuleList(CONVS[c](a, width) for c, a in zip(convs, sizes, strict=False))
        self.norms = nn.ModuleList(pyg.BatchNorm(width) for _ in convs)
        joined = len(convs) + 1 if style in ("jumping", "pool each") else 1
        self.head = nn.Linear(joined * width, min(width, 2))

    def forward(self, data):
        x = self.first(data.x)
        states = [x]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            takes = self.weighted and isinstance(conv, pyg.GCNConv | pyg.GraphConv)
            edges = (data.edge_index, data.edge_weight) if takes else (data.edge_index,)
            if self.style == "before":
                x = x + conv(self.act(norm(x)), *edges)
            else:
                new = functional.dropout(self.act(norm(conv(x, *edges))), 0.5, self.training)
                x = 0.5 * x + new if self.style == "residual" else new
            states.append(x)
        if self.style == "pool each":
            return self.head(torch.cat([self.pool(each, data.batch) for each in states], dim=1))
        x = torch.cat(states, dim=-1) if self.style == "jumping" else x
        return self.head(self.pool(x, data.batch))


def randomised(net, seed):
    """In double precision, with biases and running statistics that matter."""
    torch.manual_seed(seed)
    for name, value in net.double().state_dict().items():
        if "running_var" in name:
            value.uniform_(0.3, 3)
        elif value.is_floating_point() and not name.startswith("act"):
            value.normal_()
    return net


def random_graph(rng):
    """Directed, with loops, parallel edges, zero weights, zero features and isolated nodes."""
    n = rng.randint(1, 6)
    count = rng.randint(0, 2 * n + 1)
    return Graph.from_pyg(
        Data(
            x=torch.tensor(rng.choice([0.0, 1, 1, -2], (n, 1))),
            edge_index=torch.tensor(rng.randint(n, size=(2, count))),
            edge_weight=torch.tensor(rng.choice([0, 1, 1, 2.5], count)),
        )
    )


def random_net(seed):
    rng = np.random.RandomState(seed)
    names = list(CONVS)
    convs = [names[seed % 7]] * rng.randint(1, 4) if seed % 3 else list(rng.choice(names, 2))
    pool = (pyg.global_mean_pool, pyg.global_add_pool)[rng.randint(2)]
    settings = int(rng.choice([1, 1, 3])), STYLES[seed % 5], pool, seed % 12, rng.rand() < 0.3
    return randomised(Net(convs, *settings), seed), rng


def test_no_bound_breaks_and_narrow_networks_nearly_reach_theirs():
    tightest = []
    for seed in range(70):
        net, rng = random_net(seed)
        model, graphs = pyg_model(net), [random_graph(rng) for _ in range(12)]
        assert model.depth == len(net.convs), model.why_unbounded
        outputs, bounds = model.outputs(graphs), model.bounds(graphs)
        gaps = np.linalg.norm(outputs[:, None] - outputs, axis=2)
        assert (gaps <= bounds * (1 + 1e-9) + 1e-12).all(), seed
        tightest.append((gaps / np.maximum(bounds, 1e-9)).max())
    assert sum(share > 0.9 for share in tightest) >= 5


def small_graphs():
    """All on up to three nodes with features 0 and 1, a twin-edged one, and some of two parts."""
    for n in (1, 2, 3):
        pairs = list(itertools.combinations_with_replacement(range(n), 2))
        for x in itertools.combinations_with_replacement([0.0, 1.0], n):
            for times in itertools.product((0, 1, 2) if n < 3 else (0, 1), repeat=len(pairs)):
                ends = np.repeat(pairs, times, axis=0).reshape(-1, 2)
                both = np.vstack([ends, ends[ends[:, 0] != ends[:, 1], ::-1]])
                yield Graph.from_pyg(Data(torch.tensor(x)[:, None], torch.tensor(both.T.copy())))


@pytest.fixture(scope="module")
def every_small_graph():
    return list(small_graphs())


@pytest.mark.parametrize(
    ("convs", "pool", "kind"),
    [
        (["sage"] * 2, pyg.global_mean_pool, mdidm.MeanDIDM),
        (["sage"] * 2, pyg.global_add_pool, mdidm.TMD),
        (["gin"] * 2, pyg.global_add_pool, mdidm.TMD),
        (["graph", "sage"], pyg.global_mean_pool, mdidm.TMD),
        (["gcn"], pyg.global_mean_pool, None),
        (["gcn", "gin"], pyg.global_add_pool, None),
    ],
)
def test_at_distance_0_the_outputs_are_equal(every_small_graph, convs, pool, kind):
    model, graphs = pyg_model(randomised(Net(convs, pool=pool, act=1), 0)), every_small_graph
    assert isinstance(model.metric, kind) if kind else model.metric.name == "gcn"
    assert model.metric.depth == model.depth == len(convs)
    outputs = model.outputs(graphs)
    differ = np.linalg.norm(outputs[:, None] - outputs, axis=2) > 1e-9
    zero = mdidm.pairwise(graphs, metric=model.metric) < 1e-9
    assert zero.sum() > len(graphs) and not (zero & differ).any()
    assert model.misfit(model.metric, graphs) is None

    # A plain distance is declared to fit only where it does.
    simple = [k for k, g in enumerate(graphs) if not g.weighted and g.features.all()]
    joined = [k for k in simple if graphs[k].degrees.all()]
    plain = [mdidm.MeanDIDM(d, isolated=i) for d in (1, 2) for i in ("self", "blank")]
    claims = 0
    for chosen in (range(len(graphs)), simple, joined):
        some = [graphs[k] for k in chosen]
        for metric in (*plain, mdidm.TMD(1), mdidm.TMD(2), mdidm.TMD(3)):
            if model.misfit(metric, some) is None:
                claims += 1
                zero = mdidm.pairwise(some, metric=metric) < 1e-9
                assert not (zero & differ[np.ix_(chosen, chosen)]).any(), metric
    assert bool(claims) == bool(kind)


def test_default_mean_didm_misses_an_isolated_node_and_says_so():
    model = pyg_model(randomised(Net(["sage"] * 2, act=1), 0))
    alone, pair = Graph([[0]], [1]), Graph([[0, 1], [1, 0]], [1, 1])
    assert mdidm.distance(alone, pair) == 0 < mdidm.distance(alone, pair, model.metric)
    assert not np.allclose(model(alone), model(pair))
    assert "isolated node a zero message" in model.misfit(mdidm.MeanDIDM(), [alone, pair])
    assert "it has 2 layers" in model.misfit(mdidm.MeanDIDM(1), [pair])


def test_on_plain_graphs_the_fitting_distances_are_the_usual_ones():
    g, h = (mdidm.generate("block-model", seed, p=0.9) for seed in (0, 1))
    for conv, name in (("sage", "mean-didm"), ("gin", "tmd")):
        own = pyg_model(Net([conv] * 3)).metric
        assert mdidm.distance(g, h, own) == pytest.approx(mdidm.distance(g, h, name, 3), 1e-12)


def padded(p, q, costs):
    """T(p, q; C), as a linear program. The last row and column are the null node's."""
    total = max(p.sum(), q.sum())
    a, b = np.append(p, total - p.sum()), np.append(q, total - q.sum())
    marginals = np.vstack(
        [np.kron(np.eye(len(a)), np.ones(len(b))), np.tile(np.eye(len(b)), len(a))]
    )
    return linprog(costs.ravel(), A_eq=marginals, b_eq=np.r_[a, b]).fun


@pytest.mark.parametrize("conv", ["gcn", "sage", "graph"])
@pytest.mark.parametrize("pool", [pyg.global_mean_pool, pyg.global_add_pool])
def test_the_bound_is_the_written_recursion(conv, pool):
    net, rng = randomised(Net([conv] * 2, pool=pool), 1).eval(), np.random.RandomState(2)
    graphs = [Graph((rng.rand(n, n) < 0.4) * (1 - np.eye(n)), rng.randn(n)) for n in (3, 4)]

    def law(graph):
        a = graph.adjacency.toarray().T
        if conv == "gcn":
            a += np.eye(len(a))
            a /= np.sqrt(np.outer(a.sum(1), a.sum(1)))
        elif conv == "sage":
            a /= np.maximum(a.sum(1, keepdims=True), 1)
        return np.vstack([a, np.zeros(len(a))])

    def norm(matrix):
        return torch.linalg.matrix_norm(matrix, 2).item()

    x, y = (np.append(graph.features, 0) for graph in graphs)
    costs, one_is_null = np.abs(x[:, None] - y), np.arange(4)[:, None] // 3 != np.arange(5) // 4
    for layer, bn in zip(net.convs, net.norms, strict=True):
        heard, *own = (m for m in layer.children() if isinstance(m, pyg.Linear))
        scale = (bn.module.weight / (bn.module.running_var + bn.module.eps).sqrt())[:, None]
        bias = layer.bias if conv == "gcn" else heard.bias
        moved = np.array([[padded(p, q, costs) for q in law(graphs[1])] for p in law(graphs[0])])
        costs = (norm(scale * own[0].weight) if own else 0) * costs
        costs += (
            norm(scale * heard.weight) * moved + bn(bias[None]).relu().norm().item() * one_is_null
        )
    r, s = (np.ones(n) / (n if pool is pyg.global_mean_pool else 1) for n in (3, 4))
    expected = norm(net.head.weight) * padded(r, s, costs)
    assert pyg_model(net).bound(*graphs) == pytest.approx(expected, rel=1e-7)


class Pooled(nn.Module):
    def __init__(self, body, after=lambda x, batch: pyg.global_mean_pool(x, batch).log_softmax(-1)):
        super().__init__()
        self.body, self.after = body, after

    def forward(self, x, edge_index, batch=None):
        return self.after(self.body(x, edge_index), batch)


G, H = (mdidm.generate("block-model", seed, nodes=8 + seed) for seed in (0, 1))


@pytest.mark.parametrize("kind", [pyg.GCN, pyg.GraphSAGE, pyg.GIN])
@pytest.mark.parametrize(
    "options", [{}, {"norm": "batch_norm", "dropout": 0.3, "jk": "cat"}], ids=len
)
def test_pygs_ready_made_models(kind, options):
    torch.manual_seed(0)
    body = kind(2, 8, 3, 2, **options)
    model = pyg_model(Pooled(body))
    assert model.depth == 3, model.why_unbounded
    found = model.looseness(G, H)
    assert 0 < found.gap == pytest.approx(np.linalg.norm(model(G) - model(H)))
    assert found.gap < found.bound == model.bound(G, H)
    assert np.prod(list(found.inflation.values())) == pytest.approx(found.bound / found.gap)
    assert [part.split()[0] for part in found.inflation][:3] == [
        f"body.convs.{k}" for k in range(3)
    ]
    nodes = pyg_model(body)
    assert (nodes.depth, nodes.receptive_field) == (
        3,
        3 + (kind is pyg.GCN),
    ) and nodes.answers_nodes([G])
    with pytest.raises(InputError, match="does not pool"):
        nodes.bound(G, H)
    assert body.training


def test_looseness_names_the_layer_that_wastes_its_norm():
    net = randomised(Net(["sage"] * 3, act=10), 0)
    net.norms[0].module.weight.data[0] = net.norms[0].module.bias.data[0] = 0  # a dead unit
    net.convs[1].lin_l.weight.data[:, 0] = 1e4
    g, h = (graph.replace(features=graph.features[:, 0], feature_names=None) for graph in (G, H))
    assert "most by convs.1 (SAGEConv)" in pyg_model(net).looseness(g, h).summary


@pytest.mark.parametrize("column", [True, False])
def test_an_embedding_may_prepare_the_features(column):
    class Embedded(nn.Module):
        def __init__(self):
            super().__init__()
            self.table, self.conv = nn.Embedding(5, 4), pyg.SAGEConv(4, 2)

        def forward(self, x, edge_index):
            return self.conv(self.table(x[:, 0] if column else x), edge_index).mean(0)

    ends = torch.tensor([[0, 1], [1, 0]])
    g, h = (
        Data(torch.tensor(x)[:, None] if column else torch.tensor(x), ends)
        for x in ([0, 4], [0, 2])
    )
    model = pyg_model(Embedded())
    assert 0 < np.linalg.norm(model(g) - model(h)) <= model.bound(g, h) * (1 + 1e-6)


class Doubling(pyg.SAGEConv):
    def message(self, x_j):
        return 2 * x_j


def hooked():
    conv = pyg.SAGEConv(2, 2)
    conv.lin_l.register_forward_hook(lambda _, __, output: 3 * output)
    return conv


def in_place(x, batch):
    x.clamp_(max=1e6)
    return x.mean(0)


@pytest.mark.parametrize(
    ("body", "after", "named"),
    [
        (lambda: pyg.GATConv(2, 2), None, r"body \(GATConv\)"),
        (lambda: pyg.GAT(2, 2, 2), None, r"body.convs.0 \(GATConv\)"),
        (lambda: pyg.SAGEConv(2, 2, aggr="max"), None, "aggr='max'"),
        (lambda: pyg.SAGEConv(2, 2, normalize=True), None, "normalize"),
        (lambda: pyg.GCN(2, 4, 2, norm="layer_norm"), None, r"\(LayerNorm\)"),
        (lambda: Doubling(2, 2), None, "Doubling"),
        (hooked, None, "does not give the module's own outputs"),
        (None, pyg.global_max_pool, "max"),
        (None, lambda x, batch: (x * x).sum(0), "mul"),
        (None, lambda x, batch: x.sum(0) / x.size(0), "size"),
        (None, lambda x, batch: x.sum(0) if x.size(0) > 99 else x.mean(0), "cannot be followed"),
        (None, lambda x, batch: functional.dropout(x).mean(0), "dropout that stays on"),
        (None, lambda x, batch: x.softmax(0).mean(0), "softmax"),
        (None, lambda x, batch: x.mean(0) + x.sum(0), "both a mean and a sum"),
        (None, lambda x, batch: (x - x.mean(0)).sum(0), "back to the nodes"),
        (None, in_place, "clamp"),
    ],
)
def test_any_other_model_names_what_prevents_a_proof(body, after, named):
    model = pyg_model(Pooled(body() if body else pyg.SAGEConv(2, 2), *[after] * bool(after)))
    assert (model.depth, model.metric, model.receptive_field) == (None, None, None)
    with pytest.raises(InputError, match=named):
        model.bound(G, H)
    assert model(G).size and model.misfit(mdidm.TMD(), [G]) is None


def test_the_bound_follows_further_training():
    net = Pooled(pyg.SAGEConv(2, 2), lambda x, batch: x.sum(0))
    model = pyg_model(net)
    before = model.bound(G, H)
    for parameter in net.parameters():
        parameter.data *= 2
    assert model.bound(G, H) == pytest.approx(2 * before)
