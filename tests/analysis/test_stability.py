import itertools
import json
import warnings

import numpy as np
import pytest
from plotly.offline import get_plotlyjs
from scipy import stats

import mdidm
from mdidm import MPNN, Graph, InputError, analysis, generate, perturb, plots
from mdidm._perturbations import PERTURBATIONS, apply
from mdidm.analysis._stability._correlation import Correlation
from tests.random_graphs import random_graph
from tests.reference import reference

GRAPHS = [generate("block-model", seed=k, nodes=6 + k % 3, q=0.1 * k) for k in range(8)]


def plain_statistics(x, y):
    correlations = [f(x, y)[0] for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]
    return [*correlations, np.quantile(y[x > 0] / x[x > 0], 0.95)]


@pytest.mark.parametrize("seed", range(6))
def test_weighted_statistics_are_scipys_on_repeated_pairs(seed):
    rng = np.random.RandomState(seed)
    x, y = (rng.randint(0, 6, 40) * 1.0 if seed % 2 else rng.rand(40) for _ in range(2))
    times, correlation = rng.randint(0, 4, 40), Correlation(x, y)
    assert np.allclose(correlation.statistics(), plain_statistics(x, y))
    repeated = plain_statistics(np.repeat(x, times), np.repeat(y, times))
    assert np.allclose(correlation.statistics(times * 1.0), repeated)


def test_intervals_come_from_resampling_graphs():
    rng, n = np.random.RandomState(0), 12
    x, y = (np.abs(v[:, None] - v) for v in rng.rand(2, n))
    pairs, again, rows = np.triu_indices(n, 1), np.random.RandomState(7), []
    for _ in range(200):
        drawn = again.randint(n, size=n)
        i, j = (drawn[side][drawn[pairs[0]] != drawn[pairs[1]]] for side in pairs)
        rows.append(plain_statistics(x[i, j], y[i, j]))
    found = Correlation(x[pairs], y[pairs]).intervals(np.column_stack(pairs), 7)
    assert np.allclose(found, np.quantile(rows, [0.025, 0.975], axis=0).T)


@pytest.mark.parametrize("perturbation", [None, "sparsify", "drop-node"])
def test_a_report_holds_each_pairs_own_numbers(perturbation):
    model = MPNN.random(GRAPHS, depth=1, lazy=0.2, norm=(0.5, 2.0))
    report = mdidm.stability(model, GRAPHS[:4], perturbation=perturbation, sample=6)
    assert len(report.pairs) == 6 and list(report.summaries) == ["mean-didm", "didm", "tmd", "wl"]
    assert report.summaries["mean-didm"].metric == mdidm.MeanDIDM(1, lazy=0.2)
    for k, (g, h) in enumerate([report.graphs[i] for i in pair] for pair in report.pairs):
        assert np.isclose(report.gaps[k], np.linalg.norm(model(g) - model(h)))
        assert np.isclose(report.bounds[k], model.bound(g, h))
        for name, summary in report.summaries.items():
            assert np.isclose(report.distances[name][k], reference(g, h, summary.metric)[0])
    proven = [summary.proven_ratio for summary in report.summaries.values()]
    assert proven == [pytest.approx(2.0), None, None, None]


def test_pairs_at_0_are_listed_apart_and_never_divided_by():
    g, other = GRAPHS[1], GRAPHS[6]
    graphs = mdidm.Collection([g, perturb(g, "copies"), other, g], ["x", "x", "x", "y"])
    report = mdidm.stability(lambda g: [g.n_nodes, 10], graphs, "mean-didm")
    facts = json.loads(json.dumps(report.to_dict(), allow_nan=False))["metrics"]["mean-didm"]
    assert (facts["zero_pairs"], facts["unexplained_pairs"]) == (3, 2)
    assert facts["zero_with_different_labels"]["count"] == 2
    assert facts["worst_pairs"]["count"] == facts["flips"]["count"] == 3
    assert np.isclose(facts["largest_ratio"], (14 - 6) / mdidm.distance(g, other))
    assert facts["worst_pairs"]["first"][0]["ratio"] == facts["largest_ratio"]
    assert facts["intervals"]["pearson"] == [None, None]  # four graphs are too few


def test_mutag_has_164_pairs_at_0(real_data):
    graphs = mdidm.load_collection(real_data / "tu" / "MUTAG.zip")
    summary = mdidm.stability(MPNN.random(graphs), graphs, "mean-didm").summaries["mean-didm"]
    assert (summary.zero_pairs, summary.unexplained_pairs) == (164, 0)


def test_the_html_report_keeps_text_as_text_and_links_to_nothing():
    evil = "</script><img src=x>"
    graphs = mdidm.Collection([g.replace(name=evil) for g in GRAPHS], [evil] * 8)
    page = mdidm.stability(MPNN.random(graphs), graphs, "mean-didm", seed=5).to_html()
    body = page.replace(get_plotlyjs(), "")
    assert "<img" not in body and "&lt;img src=x&gt;" in body and 'src="' not in body
    assert mdidm.__version__ in body and "&quot;seed&quot;: 5" in body


def test_a_constant_model_has_no_correlation():
    report = mdidm.stability(lambda g: 1.0, GRAPHS, "tmd")
    assert np.isnan(report.summaries["tmd"].spearman) and "nothing to correlate" in report.to_html()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graphs": GRAPHS[0]}, "One graph makes no pair"),
        ({"model": 3}, "must be callable"),
        ({"metrics": ["wl", "wl"]}, "only once"),
        ({"strength": 0.3}, "needs a perturbation"),
        ({"perturbation": "melt"}, "melt"),
        ({"perturbation": "rewire", "strength": 2}, "strength must be"),
        ({"sample": 1}, "sample"),
        ({"reference": 8}, "reference"),
        ({"reference": 0, "perturbation": "rewire"}, "not both"),
        ({"model": lambda g: g.features[:, [0, 0, 1]]}, "shape|each node"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        mdidm.stability(**{"model": MPNN.random(2), "graphs": GRAPHS} | arguments)


def test_a_reference_is_compared_with_each_other_graph():
    report = mdidm.stability(MPNN.random(2), GRAPHS, "mean-didm", reference=3)
    others = [g for k, g in enumerate(GRAPHS) if k != 3]
    assert np.allclose(report.distances["mean-didm"], mdidm.pairwise([GRAPHS[3]], others)[0])
    assert report.sources.tolist() == [3, 0, 1, 2, 4, 5, 6, 7]


def test_a_missing_label_conflicts_with_nothing():
    for labels in (["x", None, "y"], [0, np.nan, 1]):
        graphs = mdidm.Collection([GRAPHS[0]] * 3, labels)
        cases = mdidm.stability(MPNN.random(2), graphs, "mean-didm").cases()
        assert cases["zero_with_different_labels"].pairs.tolist() == [1]


def test_a_report_can_be_read_alone():
    named = [g.replace(name=f"sample {chr(65 + k)}") for k, g in enumerate(GRAPHS)]
    graphs = mdidm.Collection(named, [0, 1] * 4, name="batch 7")
    model = MPNN.random(graphs).fit(graphs, epochs=5).model
    report = mdidm.stability(model, graphs, "mean-didm", sample=5)
    record, page = report.to_dict({"Checked by": "Ada"}), report.to_html({"Checked by": "Ada"})
    assert record["facts"]["Graphs"] == "batch 7: a random sample of 5 of 8 graphs"
    assert "batch 7" in record["facts"]["Training"] and "held-out" in record["facts"]["Training"]
    worst = record["metrics"]["mean-didm"]["worst_pairs"]["first"][0]
    for side in "ab":
        name = worst[side]
        assert name == named[worst[f"row_of_{side}"]].name
    for text in (
        "a random sample of 5 of 8",
        "held-out",
        f"<td>{name}<",
        "Ada",
        "inflated most by",
    ):
        assert text in page
    share = 100 * (report.gaps / report.bounds).max()
    assert f"at most {share:.3g}% of their proven bounds" in report.looseness


def test_it_warns_only_if_no_distance_fits():
    model = MPNN.random(2, "sum", depth=3)
    with pytest.warns(UserWarning, match="depth 2 does not fit"):
        report = mdidm.stability(model, GRAPHS[:3], depth=2)
    assert "does not fit" in report.notes[0]
    with warnings.catch_warnings(action="error"):
        report = mdidm.stability(model, GRAPHS[:3])
    assert [name for name, each in report.summaries.items() if not each.misfit] == ["tmd"]


def test_a_distance_that_does_not_fit_a_bare_module_is_warned_of():
    nn, torch = pytest.importorskip("torch_geometric.nn"), pytest.importorskip("torch")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.GIN(2, 4, 3)

        def forward(self, x, edge_index, batch):
            return nn.global_add_pool(self.layers(x, edge_index), batch)

    torch.manual_seed(0)
    net = Net()
    with pytest.warns(UserWarning, match="mean-DIDM at depth 2 does not fit"):
        report = mdidm.stability(net, GRAPHS[:3], "mean-didm", 2)
    assert {each.metric.depth for each in report.summaries.values()} == {2}
    with warnings.catch_warnings(action="error"):
        fitted = mdidm.stability(net, GRAPHS[:3])
    assert (fitted.gaps <= fitted.bounds).all() and np.allclose(fitted.gaps, report.gaps)


def test_a_model_must_be_a_function_of_the_graph():
    calls = itertools.count()
    with pytest.raises(InputError, match=r"a second call .* dropout"):
        mdidm.stability(lambda g: next(calls), GRAPHS)
    report = mdidm.stability(
        lambda g: g.features[-2], [perturb(g, "relabel") for g in GRAPHS], "wl", strict=False
    )
    assert "the nodes' order" in report.fault and report.notes[0] == report.fault


def test_the_scatter_holds_every_pair_and_marks_the_flips():
    def model(g):
        return [g.n_edges, GRAPHS[3].n_edges - 0.5]

    audit = mdidm.audit(model, GRAPHS, budget=2)
    report = mdidm.stability(model, GRAPHS, ["tmd", "wl"]).with_flips(audit)
    traces = {trace.name: trace for trace in plots.stability(report, "tmd").data if trace.text}
    first, second = (np.argmax(report.outputs[k], axis=1) for k in report.pairs.T)
    for name, pairs in (
        ("same prediction", first == second),
        ("predictions differ", first != second),
    ):
        assert np.ravel(traces[name].customdata).tolist() == np.flatnonzero(pairs).tolist()
        assert np.allclose(traces[name].x, report.distances["tmd"][pairs])
        assert np.allclose(traces[name].y, report.gaps[pairs])
    assert audit.flips and list(traces["audited flip"].y) == [len(v.edits) for v in audit.flips]
    assert np.allclose(
        traces["audited flip"].x, [mdidm.distance(v.graph, v.edited, "tmd") for v in audit.flips]
    )
    assert {trace.xaxis for trace in plots.stability(report).data} == {"x", "x2"}
    with pytest.raises(InputError, match="'tmd', 'wl'"):
        plots.stability(report, "didm")


@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum", "sum"])
def test_networks_side_by_side_have_the_root_mean_square_gap_and_bound(aggregation):
    networks, (g, h) = (
        [MPNN.random(GRAPHS, aggregation, 2, k, norm=2.0) for k in range(3)],
        GRAPHS[:2],
    )
    each = [(np.linalg.norm(m(g) - m(h)), m.bound(g, h)) for m in networks]
    report = mdidm.stability(networks, [g, h])
    assert np.allclose([*report.gaps, *report.bounds], np.sqrt(np.mean(np.square(each), axis=0)))


def test_the_demonstration_draws_its_graphs_sizes_and_nothing_else_anew():
    plain, mixed = (analysis.demonstration(1, ["wl"], sizes=each) for each in ([20], [6, 8]))
    assert mixed.graphs[0].n_nodes == 20
    assert {graph.n_nodes for graph in mixed.graphs[1:]} == {6, 8}
    assert [graph.name for graph in mixed.graphs] == [graph.name for graph in plain.graphs]
    with pytest.raises(mdidm.InputError, match="at least one"):
        analysis.demonstration(sizes=[])


def test_the_central_demonstration():
    draws = [analysis.demonstration(draw, ["mean-didm", "didm", "tmd"]) for draw in range(10)]
    mean, first = np.mean([each.table for each in draws], axis=0), draws[0]
    assert (mean.diagonal() >= 0.9).all() and mean[0, 0] - mean[0, 2] >= 0.3
    assert (first.fits == np.eye(3)).all()
    networks = [MPNN.random(first.graphs, "sum", seed=k) for k in range(10)]
    report = mdidm.stability(networks, first.graphs, "tmd", reference=0)
    assert np.isclose(first.table[2, 2], report.summaries["tmd"].spearman)
    assert f"{first.table[2, 2]:.2f}" in plots.demonstration(first).layout.annotations[-1].text
    last = [each.table[2, 2] for each in draws]
    text = plots.demonstration(first, draws[1:]).layout.annotations[-1].text
    assert text.endswith(f"({min(last):.2f} to {max(last):.2f})")


def test_a_sweep_matches_its_points_and_marks_the_floor():
    g, model = generate("complete", nodes=6), MPNN.random(2)
    result = analysis.sweep(model, g, "copies", ["mean-didm", "tmd"], strength=4, seeds=2)
    assert result.strengths.tolist() == [1, 2, 3, 4]
    assert not result.curves["mean-didm"].any() and not result.curves["gap"].any()
    row = result.to_frame().query("strength == 3 and seed == 1")
    assert np.isclose(row["tmd"].item(), mdidm.distance(g, perturb(g, "copies", count=3), "tmd"))
    assert np.allclose(result.curves["degree"][:, 0], 5 / 6 / result.strengths)
    assert (result.first_below(0.3), result.first_below(0.1)) == (3, None)
    assert plots.sweep(result, "degree", floor=0.3).layout.shapes[0].x0 == 3


@pytest.mark.parametrize("name", [name for name in PERTURBATIONS if name != "move-node"])
def test_every_perturbation_can_be_swept(name):
    features = "degree" if "degree" in name else "one-hot"
    g = perturb(generate("block-model", nodes=6, p=0.8, features=features), "label-edges")
    curves = analysis.sweep(MPNN.random([g]), g, name, "mean-didm", seeds=1).curves
    assert len(curves["gap"]) > 1 and (curves["gap"] <= curves["mean-didm"] + 1e-12).all()


@pytest.mark.parametrize("metric", [mdidm.TMD(0), mdidm.TMD(3), mdidm.TMD(weights=[0.3, 2.0])])
def test_no_edit_breaks_its_tmd_bound(metric):
    rng, tightest = np.random.RandomState(0), []
    graphs = (random_graph(rng, metric, largest=6) for _ in range(14))
    for graph in (g for g in graphs if not g.directed):
        result = analysis.fragility(None, graph, metric)
        assert (result.tmd <= result.tmd_bounds * (1 + 1e-9) + 1e-12).all()
        tightest.append(np.isclose(result.tmd, result.tmd_bounds).mean())
    assert len(tightest) > 5 and max(tightest) > 0.5


def test_the_fragility_of_one_edge_by_hand():
    g, model = Graph([[0, 1], [1, 0]], [1, 3]), MPNN.random(1)
    result = analysis.fragility(model, g, depth=1)
    # Dropping node 0 loses its tree (1 + 3) and its leaf in the other tree (1).
    assert result.tmd_bounds.tolist() == [5, 7, 4, 2, 6] and result.tmd[0] == 5
    edited = [apply(g, step).graph for step in result.steps]
    assert np.allclose(result.distances, [reference(g, h, mdidm.MeanDIDM(1))[0] for h in edited])
    assert np.allclose(result.gaps, [np.linalg.norm(model(g) - model(h)) for h in edited])
    assert np.allclose(plots.edit_bounds(result).data[1].x, [5, 7])
    directed = analysis.fragility(model, Graph([[0, 1], [0, 0]], [1, 3]), "tmd")
    with pytest.raises(InputError, match="undirected"):
        plots.edit_bounds(directed)


def test_only_the_degree_floor_lets_a_faint_edge_fade():
    result = analysis.lonely_node(generate("block-model"))
    *others, floor = result.distances.values()
    assert floor[0] < 0.01 * floor[-1] and all(each[0] > 0.5 * each[-1] for each in others)
    frame = result.to_frame()
    assert (frame["gap"] <= frame["distance"]).all()


def test_a_report_without_pairs_at_distance_0_says_so():
    cases = mdidm.stability(MPNN.random(GRAPHS), GRAPHS, "tmd").cases()
    assert cases["zero_with_different_outputs"].summary == "TMD is above 0 for every pair."
