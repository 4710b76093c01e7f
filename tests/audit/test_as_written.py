"""Models as people write them: tuples, `adj_t`, dense layers, links; and what may be batched."""

import numpy as np
import pytest

import mdidm
from mdidm import InputError
from mdidm._audit import _arrays, _evaluation
from tests.audit.subjects import Data, nn, torch
from tests.audit.test_pipeline import GRAPHS, T, pyg_data, raw_data, utils, without

pytestmark = pytest.mark.filterwarnings("ignore:Sparse CSR:UserWarning")


class Plain(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.head = nn.SAGEConv(3, 8), torch.nn.Linear(8, 3)

    def forward(self, x, edge_index, batch=None):
        return self.head(nn.global_mean_pool(self.conv(x, edge_index).tanh(), batch))


def variant(forward):
    return type("Variant", (Plain,), {"forward": forward})()


def margins(net, graphs=GRAPHS[:4], **options):
    return [verdict.margin_after for verdict in mdidm.audit(net, graphs, **options).verdicts]


def with_loss(self, x, edge_index, batch):
    logits = Plain.forward(self, x, edge_index, batch)
    return logits, logits.square().mean()


def as_dictionary(self, data):
    return {"hidden": data.x, "logits": Plain.forward(self, data.x, data.edge_index, data.batch)}


def with_adj_t(self, x, adj_t, batch):
    assert adj_t.is_sparse_csr
    return Plain.forward(self, x, adj_t, batch)


def with_states(self, x, edge_index, batch):
    return x, Plain.forward(self, x, edge_index, batch)


@pytest.mark.parametrize("forward", [with_loss, as_dictionary, with_adj_t])
def test_the_same_network_in_another_form(forward):
    assert margins(variant(forward)) == pytest.approx(margins(Plain()), abs=1e-5)


def test_graphs_that_come_with_adj_t():
    sparse = [T.ToSparseTensor()(raw.clone()) for raw in GRAPHS[:4]]
    assert margins(variant(with_adj_t), sparse) == pytest.approx(margins(Plain()), abs=1e-5)


def test_the_refusal_shows_the_forward_to_pass():
    net = variant(with_states)
    with pytest.raises(InputError, match=r"several tensors.*forward=lambda") as refusal:
        margins(net)
    shown = str(refusal.value).partition("forward=")[2].rstrip(".").replace("[0]", "[1]")
    assert margins(net, forward=eval(shown)) == pytest.approx(margins(Plain()), abs=1e-5)


class DiffPool(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.assign = nn.DenseSAGEConv(3, 8), nn.DenseSAGEConv(3, 2)
        self.last = nn.DenseSAGEConv(8, 3)

    def forward(self, x, adj, mask=None):
        pooled = nn.dense_diff_pool(self.embed(x, adj, mask), adj, self.assign(x, adj, mask), mask)
        return self.last(*pooled[:2]).mean(dim=1).log_softmax(-1), *pooled[2:]


@pytest.mark.parametrize("given", ["raw", "transform", "dense"])
def test_a_dense_model(given):
    net, dense, expected = DiffPool(), T.ToDense(11), []

    @torch.no_grad()
    def answer(raw):
        data = dense(raw.clone())
        return net(data.x[None], data.adj[None], data.mask[None])[0][0]

    for raw in GRAPHS[:3]:
        winner = answer(raw).argmax()
        rows = [answer(without(raw, u, v)) for u, v in raw.edge_index.T.tolist()]
        expected.append(min(row[winner] - row[torch.arange(3) != winner].max() for row in rows))
    graphs = [dense(raw.clone()) for raw in GRAPHS[:3]] if given == "dense" else GRAPHS[:3]
    options = {"transform": dense} if given == "transform" else {}
    np.testing.assert_allclose(margins(net, graphs, **options), expected, atol=1e-5)


class Encoder(torch.nn.Module):
    def __init__(self, width=3):
        super().__init__()
        torch.manual_seed(3)
        self.first, self.second = nn.GCNConv(width, 8), nn.GCNConv(8, 4)

    def encode(self, x, edge_index):
        z = self.second(self.first(x, edge_index).relu(), edge_index)
        return 9 * (z - z.mean(0))

    def decode(self, z, edge_label_index):
        return (z[edge_label_index[0]] * z[edge_label_index[1]]).sum(dim=-1)


class Scorer(Encoder):
    def forward(self, x, edge_index, edge_label_index):
        return self.decode(self.encode(x, edge_index), edge_label_index)


@pytest.mark.parametrize("transform", [None, T.OneHotDegree(9)])
@pytest.mark.parametrize("kind", [Encoder, Scorer])
def test_a_verdict_for_each_link(kind, transform):
    torch.manual_seed(0)
    raw = raw_data(2, 20, 34)
    del raw.y
    test = T.RandomLinkSplit(0, 0.25, is_undirected=True)(raw)[2]
    net, links = kind(13 if transform else 3), test.edge_label_index

    @torch.no_grad()
    def scores(data):
        data = transform(data.clone()) if transform else data
        return net.decode(net.encode(data.x, data.edge_index), links)

    after = torch.stack([scores(without(test, u, v)) for u, v in test.edge_index.T.tolist()])
    flips = ((after > 0) != (scores(test) > 0)).any(0).tolist()
    assert set(flips) == {False, True}
    bare = Data(test.x, test.edge_index)
    own = mdidm.audit(net, test, transform=transform)
    for report in (own, mdidm.audit(net, bare, transform=transform, links=links)):
        assert [v.status for v in report.verdicts] == ["flips" if f else "safe" for f in flips]
        assert [list(verdict.link) for verdict in report.verdicts] == links.T.tolist()
    assert own.accuracy == pytest.approx(((scores(test) > 0) == test.edge_label).float().mean())
    assert "audited link" in [trace.name for trace in mdidm.plots.flip(own.flips[0]).data]
    assert own.flips[0].summary in own.to_html()
    with pytest.raises(InputError, match="links="):
        mdidm.audit(net, bare, transform=transform)


def test_independent_sigmoids_and_unlabelled_logits_get_a_question():
    unlabelled = [Data(raw.x, raw.edge_index) for raw in GRAPHS[:4]]
    sigmoids = variant(lambda self, x, edge_index: Plain.forward(self, x, edge_index).sigmoid())
    for net, message in ((sigmoids, "independent probabilities"), (Plain(), "no labels")):
        with pytest.raises(InputError, match=message):
            mdidm.audit(net, unlabelled)
    softmax = variant(lambda self, x, edge_index: Plain.forward(self, x, edge_index).softmax(1))
    assert len(margins(softmax, unlabelled)) == 4


def test_heterogeneous_graphs_are_refused():
    data = pyg_data.HeteroData()
    data["a"].x, data["a", "to", "a"].edge_index = GRAPHS[0].x, GRAPHS[0].edge_index
    with pytest.raises(InputError, match="to_hetero"):
        mdidm.audit(Plain(), data)


class OwnLayer(nn.MessagePassing):
    def __init__(self, message):
        super().__init__("add")
        self.linear, self.change = torch.nn.Linear(3, 8), message

    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=self.linear(x))

    def message(self, x_j):
        return self.change(x_j)


class Layered(Plain):
    def __init__(self, conv=None, step=lambda x, edge_index, batch: x):
        super().__init__()
        self.conv, self.step = conv or self.conv, step

    def forward(self, x, edge_index, batch):
        x = self.step(self.conv(x, edge_index), edge_index, batch)
        return self.head(nn.global_add_pool(x.relu(), batch))


class Centring(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = nn.aggr.MeanAggregation()

    def forward(self, x, edge_index, batch):
        return x - self.mean(x, batch)[batch]


def degree_of(x, edge_index):
    return utils.degree(edge_index[1], x.size(0))


STRUCTURES = {
    "attention": (lambda: Layered(nn.GATConv(3, 8)), True),
    "batch norm": (lambda: Layered(nn.GIN(3, 8, 2, norm="batch_norm")), True),
    "a layer of one's own": (lambda: Layered(OwnLayer(torch.tanh)), True),
    "a mean in each graph": (
        lambda: Layered(step=lambda x, _, batch: x - nn.global_mean_pool(x, batch)[batch]),
        True,
    ),
    "an aggregation module": (
        lambda: Layered(step=Centring()),
        True,
    ),
    "a mean of all messages": (lambda: Layered(OwnLayer(lambda x: x - x.mean(0))), False),
    "the largest degree": (
        lambda: Layered(step=lambda x, edges, _: x / degree_of(x, edges).max()),
        False,
    ),
    "the number of nodes": (lambda: Layered(step=lambda x, *_: x / x.size(0)), False),
    "a softmax over nodes": (lambda: Layered(step=lambda x, *_: x.softmax(0)), False),
    "a norm over all nodes": (lambda: Layered(nn.GIN(3, 8, 2, norm="layer_norm")), False),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_only_a_structure_that_keeps_graphs_apart_is_batched(name):
    make, independent = STRUCTURES[name]
    net = make()
    report, model = mdidm.audit(net, GRAPHS[:3]), mdidm.pyg_model(net)
    assert (_evaluation.BATCHED in report.facts["Run"]) == independent
    alone = margins(lambda graph: model(graph), GRAPHS[:3])
    assert [verdict.margin_after for verdict in report.verdicts] == pytest.approx(alone, abs=1e-4)


def test_nodes_are_merged_by_comparison_even_if_all_hashes_collide(monkeypatch):
    raw = raw_data(4, 30, 40)
    raw.y = torch.arange(30) % 3
    torch.manual_seed(0)
    net = nn.GCN(3, 8, 2, 3)
    expected = margins(net, raw)
    monkeypatch.setattr(_arrays, "_hashes", lambda values: np.zeros(len(values), np.uint64))
    report = mdidm.audit(net, raw)
    assert "within 3 hops" in report.facts["Run"]
    assert [verdict.margin_after for verdict in report.verdicts] == pytest.approx(
        expected, abs=1e-6
    )


def test_flipped_features_with_a_local_budget_and_a_target():
    raw = raw_data(5, 7, 8)
    raw.x = (torch.rand(7, 4, generator=torch.Generator().manual_seed(0)) < 0.4).float()
    raw.y = torch.arange(7) % 3
    torch.manual_seed(1)
    net = nn.GCN(4, 8, 2, 3).eval()
    net.convs[-1].bias.data -= net(raw.x, raw.edge_index).mean(0).detach() + torch.tensor(
        [0, 0, 0.08]
    )
    cells = [(node, column) for node in range(7) for column in range(4)]
    sets = [[cell] for cell in cells] + [[a, b] for a in cells for b in cells if a[0] < b[0]]
    fewest = np.zeros(7, int)
    for chosen in sets:
        x = raw.x.clone()
        for cell in chosen:
            x[cell] = 1 - x[cell]
        fewest[(net(x, raw.edge_index).argmax(1) == 2).numpy() & (fewest == 0)] = len(chosen)
    wanted = np.flatnonzero(net(raw.x, raw.edge_index).argmax(1) != 2)
    assert len(set(fewest[wanted])) > 1
    report = mdidm.audit(net, raw, "flip-feature", 2, local_budget=1, target=2)
    assert [verdict.node for verdict in report.verdicts] == wanted.tolist()
    assert [len(verdict.edits) for verdict in report.verdicts] == fewest[wanted].tolist()
    for verdict in report.flips:
        edited = verdict.edited.to_pyg()
        assert net(edited.x, edited.edge_index)[verdict.node].argmax() == 2
        assert ((edited.x != raw.x).sum(1) <= 1).all()
    assert "at most 1 edit at any one node" in report.summary


def test_stability_judges_a_model_by_its_own_distance_and_depth():
    net = Layered(nn.GIN(3, 8, 3))
    report = mdidm.stability(net, GRAPHS[:5])
    first = next(iter(report.summaries.values()))
    assert (first.metric, first.misfit) == (mdidm.pyg_model(net).metric, None)
    assert {each.metric.depth for each in report.summaries.values()} == {3}
