import json

import numpy as np
import pytest
from scipy import stats

import mdidm
from mdidm import MPNN, Graph, InputError
from mdidm._generators._registry import generate
from mdidm._models._model import Ensemble
from mdidm._perturbations._registry import PERTURBATIONS, apply_perturbation
from mdidm.analysis._stability import _central, _fragility, _lonely, _sweeps, _trials
from mdidm.analysis._stability._agreement import Agreement
from tests.random_graphs import random_graph
from tests.reference import reference

GRAPHS = [generate("block-model", k, nodes=6 + k % 3, q=0.1 * k) for k in range(8)]


def plain_statistics(x, y):
    correlations = [f(x, y)[0] for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]
    return [*correlations, np.quantile(y[x > 0] / x[x > 0], 0.95)]


@pytest.mark.parametrize("seed", range(6))
def test_weighted_statistics_are_scipys_on_repeated_pairs(seed):
    rng = np.random.RandomState(seed)
    x, y = (rng.randint(0, 6, 40) * 1.0 if seed % 2 else rng.rand(40) for _ in range(2))
    times, agreement = rng.randint(0, 4, 40), Agreement(x, y)
    assert np.allclose(agreement.statistics(), plain_statistics(x, y))
    repeated = plain_statistics(np.repeat(x, times), np.repeat(y, times))
    assert np.allclose(agreement.statistics(times * 1.0), repeated)


def test_intervals_come_from_resampling_graphs():
    rng, n = np.random.RandomState(0), 12
    x, y = (np.abs(v[:, None] - v) for v in rng.rand(2, n))
    pairs, again, rows = np.triu_indices(n, 1), np.random.RandomState(7), []
    for _ in range(200):
        drawn = again.randint(n, size=n)
        i, j = (drawn[side][drawn[pairs[0]] != drawn[pairs[1]]] for side in pairs)
        rows.append(plain_statistics(x[i, j], y[i, j]))
    found = Agreement(x[pairs], y[pairs]).intervals(np.column_stack(pairs), 7)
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
    graphs = mdidm.Collection(
        [g, apply_perturbation(g, "copies").graph, other, g], ["x", "x", "x", "y"]
    )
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
    body = page.partition("<body>")[2]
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
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        mdidm.stability(**{"model": MPNN.random(2), "graphs": GRAPHS} | arguments)


@pytest.mark.parametrize("aggregation", list(_central.KINDS))
def test_networks_side_by_side_have_the_root_mean_square_gap_and_bound(aggregation):
    networks, (g, h) = Ensemble.random(GRAPHS, aggregation, 2, 0, 3, norm=2.0), GRAPHS[:2]
    each = [(np.linalg.norm(m(g) - m(h)), m.bound(g, h)) for m in networks.models]
    gap = np.linalg.norm(np.subtract(*networks.outputs([g, h], "gh")))
    bound = networks.bounds([g], [h], None).item()
    assert np.allclose([gap, bound], np.sqrt(np.mean(np.square(each), axis=0)))


def test_the_central_demonstration():
    tables = _central.spread(10, [mdidm.MeanDIDM(), mdidm.DIDM(), mdidm.TMD()]).mean(axis=0)
    assert (tables.diagonal() >= 0.9).all()
    assert tables[0, 0] - tables[0, 2] >= 0.3


def test_a_sweep_matches_its_points_and_marks_the_floor():
    g, model = generate("complete", nodes=6), MPNN.random(2)
    result = _sweeps.sweep(Ensemble((model,)), g, "copies", [mdidm.MeanDIDM(), mdidm.TMD()], 4, 2)
    assert result.strengths.tolist() == [1, 2, 3, 4]
    assert not result.distances["mean-didm"].any() and not result.gaps.any()
    assert np.isclose(
        result.distances["tmd"][2, 1],
        mdidm.distance(g, apply_perturbation(g, "copies", count=3).graph, "tmd"),
    )
    assert np.allclose(result.lowest_degree[:, 0], 5 / 6 / result.strengths)
    assert (result.gives_way(0.3), result.gives_way(0.1)) == (3, None)


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_every_perturbation_can_be_swept(name):
    g = generate(
        "block-model", nodes=6, p=0.8, features="degree" if "degree" in name else "one-hot"
    )
    g = apply_perturbation(g, "label-edges").graph
    result = _sweeps.sweep(Ensemble((MPNN.random([g]),)), g, name, [mdidm.MeanDIDM()], seeds=1)
    assert len(result.strengths) > 1
    assert (result.gaps <= result.distances["mean-didm"] + 1e-12).all()


@pytest.mark.parametrize("metric", [mdidm.TMD(0), mdidm.TMD(3), mdidm.TMD(weights=[0.3, 2.0])])
def test_no_edit_breaks_its_tmd_bound(metric):
    rng, subject, tightest = np.random.RandomState(0), Ensemble((MPNN.random(2),)), []
    graphs = (random_graph(rng, metric, largest=6) for _ in range(14))
    for graph in (g for g in graphs if not g.directed):
        result = _fragility.fragility(subject, graph, mdidm.MeanDIDM(), metric)
        assert (result.tmd <= result.tmd_bounds * (1 + 1e-9) + 1e-12).all()
        tightest.append(np.isclose(result.tmd, result.tmd_bounds).mean())
    assert len(tightest) > 5 and max(tightest) > 0.5


def test_the_fragility_of_one_edge_by_hand():
    g, model = Graph([[0, 1], [1, 0]], [1, 3]), MPNN.random(1)
    result = _fragility.fragility(Ensemble((model,)), g, mdidm.MeanDIDM(1), mdidm.TMD(1))
    # Dropping node 0 loses its tree (1 + 3) and its leaf in the other tree (1).
    assert result.tmd_bounds.tolist() == [5, 7, 4, 2, 6] and result.tmd[0] == 5
    edited = [_trials.after(g, [step]) for step in result.edits.steps()]
    assert np.allclose(result.distances, [reference(g, h, mdidm.MeanDIDM(1))[0] for h in edited])
    assert np.allclose(result.gaps, [np.linalg.norm(model(g) - model(h)) for h in edited])
    arrow = Graph([[0, 1], [0, 0]], [1, 3])
    assert _fragility.fragility(Ensemble((model,)), arrow, mdidm.TMD(), mdidm.TMD()).tmd is None


def test_only_the_degree_floor_lets_a_faint_edge_fade():
    plain, *others, floor = _lonely.remedies(generate("block-model"), 2, 0.5, 0.05)
    assert floor.distances[0] < 0.01 * floor.distances[-1]
    for remedy in (plain, *others):
        assert remedy.distances[0] > 0.5 * remedy.distances[-1]
    assert all((r.gaps <= r.distances).all() for r in (plain, *others, floor))
