import numpy as np
import pytest

import mdidm
from mdidm._distances._zeros import is_zero, normalised_degrees, zero_reason
from mdidm._generators._registry import generate
from mdidm._perturbations._registry import apply_perturbation
from mdidm.analysis._pair._overview import MOST, depths, growth, overview
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_an_overview_is_the_comparison_in_another_order(metric):
    rng = np.random.RandomState(0)
    for _ in range(4):
        g, h = random_graph(rng, metric), random_graph(rng, metric)
        result, view = mdidm.compare(g, h, metric), overview(g, h, metric)
        at = np.ix_(
            [result.rows.tolist().index(node) for node in view.rows],
            [result.columns.tolist().index(node) for node in view.columns],
        )
        for mine, theirs in zip(view.layers, result.costs, strict=True):
            np.testing.assert_allclose(mine, theirs[at])
        np.testing.assert_allclose(view.binned_plan(), result.plan.toarray()[at])
        assert view.moves()[3].sum() == pytest.approx(result.distance)


def test_a_large_matrix_is_averaged_over_runs_of_nodes():
    g, h = (generate("path", seed, nodes=2 * MOST, features="random") for seed in (0, 1))
    view, costs = overview(g, h, mdidm.MeanDIDM()), mdidm.compare(g, h).costs[2]
    blocks = costs[np.ix_(view.rows, view.columns)].reshape(MOST, 2, MOST, 2)
    np.testing.assert_allclose(view.layers[2], blocks.mean(axis=(1, 3)))
    assert view.carried(0, g.n_nodes).sum() == pytest.approx(view.distance)


def test_growth_uses_each_depths_own_pascal_weights():
    g, h = (
        generate("complete" if full else "cycle", nodes=4, features="constant") for full in (0, 1)
    )
    assert growth(g, h, depths(mdidm.TMD(2), 3)).tolist() == pytest.approx([0, 4, 28, 148])
    assert len(depths(mdidm.TMD(2, weights=[1, 2]), 4)) == 3


G = generate("block-model")


@pytest.mark.parametrize(
    ("g", "h", "metric", "reason"),
    [
        (G, G, mdidm.TMD(), "same nodes, features and edges"),
        (G, apply_perturbation(G, "rewire").graph, mdidm.MeanDIDM(0), "depth 0"),
        (G, apply_perturbation(G, "copies").graph, mdidm.MeanDIDM(), "copies"),
        (G, apply_perturbation(G, "blow-up").graph, mdidm.DIDM(), "blow-up"),
        (
            *(generate(n, features="constant") for n in ("star", "grid")),
            mdidm.WL(),
            "same features",
        ),
    ],
)
def test_a_zero_has_its_reason(g, h, metric, reason):
    assert is_zero(mdidm.distance(g, h, metric), [g, h])
    assert reason in zero_reason(g, h, metric)


@pytest.mark.parametrize(("other", "helps"), [("path", True), ("cycle", False)])
def test_the_degree_is_advised_only_where_it_differs(other, helps):
    g = generate("cycle", nodes=3, features="constant")
    h = generate(other, nodes=6, features="constant")
    assert ("Use the degree" in zero_reason(g, h, mdidm.MeanDIDM())) == helps


@pytest.mark.parametrize(("low", "high"), [(0, 1e-12), (1.7e9, 1.7e9 + 1)])
def test_small_features_and_large_offsets_are_not_taken_for_noise(low, high):
    g, h = mdidm.Graph([[0]], [low]), mdidm.Graph([[0]], [high])
    assert not is_zero(mdidm.distance(g, h), [g, h])


@pytest.mark.parametrize("name", ["mean-didm", "wl-histogram"])
def test_a_wide_column_does_not_hide_a_difference_in_another(name):
    g, h = (mdidm.Graph(np.eye(2), [[0, x], [1e12, 0]]) for x in (0, 0.01))
    assert not is_zero(mdidm.distance(g, h, name), [g, h])


def test_normalised_degrees():
    assert normalised_degrees(generate("star", nodes=4)).tolist() == [0.75, 0.25, 0.25, 0.25]
