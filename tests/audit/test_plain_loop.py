"""Verdicts equal those of a loop that calls the model once for each set of edits."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pytest

import mdidm
from mdidm._audit import _evaluation
from mdidm._audit._arrays import EditableTensors
from mdidm._audit._threat_model import ThreatModel, every_set
from mdidm._models import TorchModel, prepare
from tests.audit.subjects import (
    LAYERS,
    Data,
    Net,
    answer,
    centred,
    edited,
    nn,
    plain_loop,
    random_data,
    single_edits,
    torch,
)

ALL = ("drop-edge", "add-edge", "drop-node", "set-label")
audit = partial(mdidm.audit, classes=3)


def assert_equal_verdicts(report, fewest, least, way=_evaluation.BATCHED):
    assert way in report.facts["Run"]
    for verdict, size, margin in zip(report.verdicts, fewest, least, strict=True):
        assert verdict.status == ("flips" if size else "safe")
        assert len(verdict.edits) == size
        assert verdict.safe_up_to == (size - 1 if size else report.budget)
        found = min(verdict.to_frame()["margin"], default=np.inf)
        if verdict.node is not None:
            found, margin = min(found, verdict.margin), min(margin, verdict.margin)
        assert found == pytest.approx(margin, abs=1e-5)


def assert_flips_replay(report, net):
    model = mdidm.pyg_model(net)
    for verdict in report.flips[:6]:
        source = {"digest": "0" * 64, "index": 0}
        recipe = {"version": 2, "source": source, "steps": list(verdict.steps)}
        graph = mdidm.from_recipe(recipe, verdict.graph)
        assert graph == verdict.edited
        row = 0 if verdict.node is None else graph.node_names.index(str(verdict.node))
        output = model(graph).reshape(-1, 3)[row]
        assert output.argmax() == verdict.new_prediction != verdict.prediction
        np.testing.assert_allclose(output, verdict.output_after, atol=1e-5)


def audit_graphs(layer, graphs, kinds, budget, directed=False):
    net = centred(Net(layer), graphs)
    report = audit(net, graphs, kinds, budget)
    loops = [plain_loop(net, data, kinds, budget, directed) for data in graphs]
    fewest, least = (np.concatenate(each) for each in zip(*loops, strict=True))
    assert_equal_verdicts(report, fewest, least)
    assert_flips_replay(report, net)
    return set(fewest)


@pytest.mark.parametrize("budget", [1, 2])
@pytest.mark.parametrize("layer", LAYERS)
def test_dropped_edges(layer, budget):
    rng = np.random.RandomState(0)
    graphs = [random_data(rng, n, n) for n in rng.randint(4, 8, 24)]
    assert audit_graphs(layer, graphs, ["drop-edge"], budget) == set(range(budget + 1))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("layer", LAYERS)
def test_every_kind_of_edit(layer, directed):
    rng = np.random.RandomState(1)
    graphs = [random_data(rng, 5, 5, directed) for _ in range(4)]
    for kind in ALL[1:]:
        audit_graphs(layer, graphs, [kind], 1, directed)


@pytest.mark.parametrize("directed", [False, True])
def test_edits_that_interact_give_the_loops_least_margin(directed):
    data, net = random_data(np.random.RandomState(2), 4, 3, directed), Net("GINE")
    net.head.bias.data[0] += 5  # nothing flips, so every set counts
    verdict = audit(net, data, ALL, 2).verdicts[0]
    sets = [s for k in (1, 2) for s in combinations(single_edits(data, ALL, directed), k)]
    results = filter(None, (edited(data, each, directed) for each in sets))
    outputs = torch.cat([answer(net, each) for each, _ in results])
    least = (outputs[:, 0] - outputs[:, 1:].max(1).values).min().item()
    assert (verdict.status, verdict.margin_after) == ("safe", pytest.approx(least, abs=1e-5))


@pytest.mark.parametrize("layer", ["GCN", "GINE"])
def test_loops_parallel_edges_and_edgeless_results(layer):
    rng = np.random.RandomState(3)
    graphs = [random_data(rng, 4, edges, odd=True) for edges in (1, 1, 2, 3, 4)]
    graphs += [random_data(rng, 2, 1), random_data(rng, 3, 0)]
    audit_graphs(layer, graphs, ["drop-edge", "drop-node"], 2)


@pytest.mark.parametrize("directed", [False, True])
def test_edited_arrays_are_the_tensors_of_the_perturbed_graph(directed):
    data = random_data(np.random.RandomState(8), 4, 4, directed)
    model, graphs = mdidm.pyg_model(Net("GINE")), [mdidm.Graph.from_pyg(data)]
    threat = ThreatModel(graphs, ALL, 2)
    (edits,) = threat.candidates
    editable = EditableTensors.of(edits, model)
    (sets,) = every_set(edits, np.arange(len(edits)), 2)

    def edges(tensors):
        return sorted(np.column_stack([tensors.edge_index.T, tensors.edges["edge_attr"]]).tolist())

    for chosen in threat.allowed(edits, sets, None)[::7, None]:
        true = model.tensors(edits.edited(chosen[0]))
        built, _ = editable.build(chosen, editable.copies(chosen), ordered=True)
        assert edges(built) == edges(true)
        assert np.array_equal(built.nodes["x"], true.nodes["x"])


class Reaching(TorchModel):
    """Two layers of any of these kinds reach no further than three hops."""

    receptive_field = 3


def node_subject(layer, n=40, directed=False):
    data = random_data(np.random.RandomState(4), n, n + n // 2 * directed, directed)
    return centred(Net(layer, pooled=False), [data]), data


@pytest.fixture(params=["whole graphs", "within reach"])
def wrap(request, monkeypatch):
    monkeypatch.setattr(_evaluation, "BATCH", 300)
    monkeypatch.setattr(_evaluation, "LARGE", 0)
    if request.param == "within reach":
        return Reaching
    return type("Unknown", (TorchModel,), {"receptive_field": None})


@pytest.mark.parametrize("layer", LAYERS)
def test_nodes(layer, wrap):
    net, data = node_subject(layer)
    report = audit(wrap(net), data)
    fewest, least = plain_loop(net, data, ["drop-edge"], 1)
    assert set(fewest) == {0, 1}
    assert_equal_verdicts(report, fewest, least)
    assert_flips_replay(report, net)
    assert ("within 3 hops" in report.facts["Run"]) == (wrap is Reaching)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("kinds", "budget", "n"),
    [(ALL[1:2], 1, 14), (ALL[2:], 1, 30), (("drop-edge", "drop-node"), 2, 12), (ALL[:2], 2, 5)],
)
def test_chosen_nodes_under_other_edits(kinds, budget, n, directed, wrap):
    net, data = node_subject("GCN", n, directed)
    net.head.bias.data[0] += 0.15
    nodes = [n - 1, 0, 3, 2]
    report = audit(wrap(net), data, kinds, budget, nodes=nodes)
    fewest, least = plain_loop(net, data, kinds, budget, directed)
    assert [verdict.node for verdict in report.verdicts] == nodes
    assert_equal_verdicts(report, fewest[nodes], least[nodes])
    assert_flips_replay(report, net)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("layer", ["GCN", "GraphSAGE"])
def test_every_set_gives_the_same_output_within_reach_as_on_the_whole_graph(layer, directed):
    rng = np.random.RandomState(0)
    data = random_data(rng, 16, 30 if directed else 17, directed)
    model, graphs = prepare(Net(layer, pooled=False), Data(data.x, data.edge_index))
    threat = ThreatModel(graphs, ALL, 2)
    (edits,) = threat.candidates
    for node, size in product(range(4), (1, 2)):
        sets = np.vstack(list(every_set(edits, np.arange(len(edits)), size)))
        sets = threat.allowed(edits, sets[rng.permutation(len(sets))[:1500]], None)
        request = _evaluation.Request(np.array([0]), sets)
        before = model.node_outputs(graphs[0])[[node]]
        arguments = model, [edits], np.array([[node]]), _evaluation.BATCHED
        near, whole = (_evaluation.Evaluator(*arguments) for _ in range(2))
        assert near.radius == (3 if layer == "GCN" else 2)
        whole.radius = 0
        found, expected = (
            {
                tuple(chosen): output
                for each in runner.answers([request])
                for chosen, output in zip(each.sets, each.outputs, strict=True)
            }
            for runner in (near, whole)
        )
        outputs = [found.get(chosen, before[0]) for chosen in expected]
        np.testing.assert_allclose(outputs, list(expected.values()), atol=1e-5)


def test_only_a_recognised_node_classifier_is_audited_within_its_reach():
    data = node_subject("GCN")[1]
    torch.manual_seed(0)
    for kind, hops in ((nn.GCN, "within 3"), (nn.GraphSAGE, "within 2"), (nn.GAT, None)):
        net = kind(3, 8, 2, 3).eval()
        report = audit(net, data)
        assert hops in report.facts["Run"] if hops else "within" not in report.facts["Run"]
        stock = type("Stock", (), {"pooled": False, "__call__": lambda _, x, e, a, f=net: f(x, e)})
        assert_equal_verdicts(report, *plain_loop(stock(), data, ["drop-edge"], 1))


def test_a_cached_layer_still_sees_the_edits():
    net, data = node_subject("GCN")
    fewest, least = plain_loop(net, data, ["drop-edge"], 1)
    net.first.cached = net.second.cached = True
    answer(net, data)
    assert_equal_verdicts(audit(net, data), fewest, least)


class IgnoresBatch(Net):
    def forward(self, x, edge_index, edge_attr=None):
        return super().forward(x, edge_index)


class UsesBatchStatistics(Net):
    def forward(self, x, edge_index, edge_attr=None, batch=None):
        return super().forward(x - x.mean(0), edge_index, batch=batch)


@pytest.mark.parametrize("kind", [IgnoresBatch, UsesBatchStatistics])
def test_a_model_that_depends_on_its_batch_is_run_one_graph_at_a_time(kind):
    rng = np.random.RandomState(5)
    graphs = [random_data(rng, 5, 5) for _ in range(6)]
    net = centred(kind("GCN"), graphs)
    report = audit(net, graphs)
    loops = [plain_loop(net, data, ["drop-edge"], 1) for data in graphs]
    assert_equal_verdicts(report, *np.array(loops)[..., 0].T, way=_evaluation.SINGLY)
    assert "structure does not show" in report.notes[-1]


def test_a_batch_that_misleads_only_about_a_later_graph_is_noticed():
    class Odd(Net):
        def forward(self, x, edge_index, edge_attr=None, batch=None):
            output = super().forward(x, edge_index, batch=batch)
            large = torch.ones(1) if batch is None else torch.bincount(batch)
            return output + torch.eye(3)[0] * 9 * (large[:, None] == 7) * (len(output) > 1)

    rng = np.random.RandomState(5)
    graphs = [random_data(rng, n, 5) for n in (5, 5, 5, 5, 7)]
    net = centred(Odd("GCN"), graphs)
    loops = [plain_loop(net, data, ["drop-edge"], 1) for data in graphs]
    assert_equal_verdicts(audit(net, graphs), *np.array(loops)[..., 0].T, way=_evaluation.SINGLY)


def test_a_wrong_reach_is_noticed():
    net, data = node_subject("GCN")
    report = audit(type("Short", (TorchModel,), {"receptive_field": 1})(net), data)
    assert_equal_verdicts(report, *plain_loop(net, data, ["drop-edge"], 1), way=_evaluation.SINGLY)


def assert_as_replayed(net, graphs, kinds, budget=1, model=None, **options):
    """The tensors' path against the same module behind a callable, which gets `Graph`s."""
    model = model or mdidm.pyg_model(net)
    slow = model.node_outputs if "nodes" in options else model
    fast, slow = (audit(m, graphs, kinds, budget, **options) for m in (model, lambda g: slow(g)))
    assert _evaluation.BATCHED in fast.facts["Run"]
    assert _evaluation.AS_GRAPHS in slow.facts["Run"]
    for one, other in zip(fast.verdicts, slow.verdicts, strict=True):
        assert (one.status, one.safe_up_to) == (other.status, other.safe_up_to)
        a, b = (v.to_frame().set_index("edit")["margin"].sort_index() for v in (one, other))
        assert len(a)
        assert list(a.index) == list(b.index)
        np.testing.assert_allclose(a, b, atol=1e-5)
    return fast


def test_a_degree_feature_follows_the_edits(wrap):
    graph = mdidm.Graph(mdidm.generate("path", nodes=9).adjacency)
    kinds = ("drop-edge", "add-edge", "drop-node")
    report = assert_as_replayed(Net("GCN", features=1), [graph], kinds, tolerance=1e-4)
    edited = report.flips[0].edited
    assert edited.features[:, 0].tolist() == edited.degrees.tolist()
    net = Net("GCN", pooled=False, features=1)
    assert_as_replayed(net, graph, kinds[::2], model=wrap(net), nodes=[0, 4])


def test_copies_around_a_hub_are_merged_only_if_they_are_alike():
    """Edits at node 0 differ in weight, one is a loop, and some close a triangle."""
    pairs = [(0, k) for k in range(8)] + [(k, k + 7) for k in range(1, 8)] + [(1, 2), (8, 15)]
    adjacency = np.zeros((16, 16))
    adjacency[tuple(np.array(pairs).T)] = [1, 1, 1, 1, 1, 2, 2, 3] + [1] * 9
    graph = mdidm.Graph(np.maximum(adjacency, adjacency.T), np.eye(3)[np.arange(16) % 3])
    torch.manual_seed(0)
    net, rows = nn.GCN(3, 8, 2, 3), []
    model = mdidm.pyg_model(net)
    assert model.receptive_field == 3
    run = model.run
    model.run = lambda union, *more: rows.append(union.n_nodes) or run(union, *more)
    audit(model, graph)
    near = np.linalg.matrix_power((adjacency + adjacency.T + np.eye(16) > 0).astype(int), 2) > 0
    assert 16 < max(rows) < sum((near[u] | near[v]).sum() for u, v in pairs)
    assert_as_replayed(net, graph, ["drop-edge", "set-label"], nodes=range(16))


def test_named_labels_reach_the_models_own_columns():
    path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    graphs = [
        mdidm.Graph(path, np.eye(2)[[0, 1, 1]], feature_names=[f"atom={k}" for k in names])
        for names in ("CN", "OC")
    ]
    net = Net("GIN")
    model = mdidm.pyg_model(net, feature_names=["atom=O", "atom=N", "atom=C"])
    report = assert_as_replayed(net, graphs, "set-label", model=model)
    assert [len(verdict.to_frame()) for verdict in report.verdicts] == [6, 6]


def test_integer_node_types_are_relabelled_as_integers():
    class Embeds(Net):
        def forward(self, x, edge_index, batch):
            return super().forward(self.table(x[:, 0]), edge_index, batch=batch)

    net, rng = Embeds("GraphSAGE"), np.random.RandomState(6)
    net.table = torch.nn.Embedding(9, 3)
    graphs = [random_data(rng, 4, 4) for _ in range(3)]
    for data in graphs:
        data.x = 2 + 3 * data.x.argmax(1, keepdim=True)
    report = assert_as_replayed(net, graphs, ["set-label", "drop-edge"], 2)
    frame = report.verdicts[0].to_frame()
    assert {text[-1] for text in frame["edit"][frame["kind"] == "set-label"]} <= set("258")
    assert (frame["kind"] == "set-label").sum() == 8


def test_a_layer_that_needs_sorted_edges():
    net, rng = Net("GraphSAGE"), np.random.RandomState(7)
    net.first = nn.SAGEConv(3, 8, aggr="lstm")
    graphs = [random_data(rng, 5, 6) for _ in range(2)]
    fast = audit(net, graphs, ["drop-edge", "add-edge"])
    model = mdidm.pyg_model(net)
    slow = audit(lambda graph: model(graph), graphs, ["drop-edge", "add-edge"])
    for one, other in zip(fast.verdicts, slow.verdicts, strict=True):
        np.testing.assert_allclose(one.to_frame()["margin"], other.to_frame()["margin"], atol=1e-5)
