import numpy as np
import pytest

import mdidm
from mdidm import analysis, generate, plots
from mdidm._distances import is_zero, normalised_degrees, zero_reason
from mdidm._perturbations import apply, make_step
from mdidm.analysis._pair._overview import MAX_CELLS, _bars
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_an_overview_is_the_comparison_in_another_order(metric):
    rng = np.random.RandomState(0)
    for _ in range(4):
        g, h = random_graph(rng, metric), random_graph(rng, metric)
        result = mdidm.compare(g, h, metric)
        view = analysis.overview(result)
        rows, columns = (nodes.tolist() for nodes in (result.rows, result.columns))
        at = np.ix_([*map(rows.index, view.rows.nodes)], [*map(columns.index, view.columns.nodes)])
        for mine, theirs in zip(view.layers, result.costs, strict=True):
            np.testing.assert_allclose(mine, theirs[at])
        i, j = [*map(rows.index, view.moves[:, 0])], [*map(columns.index, view.moves[:, 1])]
        np.testing.assert_allclose(view.mass, result.plan.toarray()[i, j])
        np.testing.assert_allclose(view.paid, view.mass * result.costs[-1][i, j])
        assert view.to_frame()["mass × cost"].sum() == pytest.approx(result.distance)


def test_a_large_matrix_is_averaged_over_runs_of_nodes():
    g, h = (generate("path", seed=seed, nodes=2 * MAX_CELLS, features="random") for seed in (0, 1))
    result = mdidm.compare(g, h)
    view = analysis.overview(result)
    blocks = result.costs[2][np.ix_(view.rows.nodes, view.columns.nodes)].reshape(
        MAX_CELLS, 2, MAX_CELLS, 2
    )
    np.testing.assert_allclose(view.layers[2], blocks.mean(axis=(1, 3)))
    paid = (result.plan.toarray() * result.costs[2]).sum(axis=1)
    np.testing.assert_allclose(view.shares(0), paid / result.distance)


def test_a_large_plan_is_summed_over_groups_of_one_category():
    g, h = (generate("block-model", seed=1, nodes=n, blocks=3, p=0.1, q=0.02) for n in (200, 211))
    result = mdidm.compare(g, h, "tmd", 1)
    view = analysis.overview(result)
    sankey = plots.plan(view).data[-1]
    link = sankey.link
    paid = [float(text.rpartition("= ")[2]) for text in link.customdata]
    assert len(paid) <= 12 * 12 and sum(paid) == pytest.approx(result.distance, rel=1e-3)
    (left, names), (right, _) = _bars(g, view.rows.nodes), _bars(h, view.columns.nodes)
    plan = result.plan.toarray()
    for a, b, moved in zip(link.source, link.target, link.value, strict=True):
        rows, columns = np.flatnonzero(left == a), np.flatnonzero(right == b - len(names))
        assert moved == pytest.approx(plan[np.ix_(rows, columns)].sum())
        if len(rows) > 1:
            (block,) = set(g.features[rows].argmax(axis=1))
            assert sankey.node.label[a] == f"{len(rows)} × block={block}"


def test_growth_uses_each_depths_own_pascal_weights():
    g, h = (generate(name, nodes=4, features="constant") for name in ("cycle", "complete"))
    found = analysis.growth(g, h, "tmd", 3)
    assert found.to_frame()["value"].tolist() == pytest.approx([0, 4, 28, 148])
    assert found.summary == "Above 0 from depth 1 on. The last layer multiplies it by 5.29."


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_a_cell_is_the_sum_of_its_terms_and_starts_at_the_costliest_move(metric):
    rng = np.random.RandomState(1)
    g, h = random_graph(rng, metric), random_graph(rng, metric)
    cell, result = analysis.take_apart(g, h, metric), mdidm.compare(g, h, metric)
    at = result.rows.tolist().index(cell.row), result.columns.tolist().index(cell.column)
    paid = result.plan.toarray() * result.costs[-1]
    assert paid[at] == pytest.approx(paid.max())
    assert sum(cell.terms) == pytest.approx(result.costs[-1][at]) == cell.value


def test_a_yardstick_holds_the_distances_of_a_sample_or_to_rewired_copies():
    graphs = [mdidm.Graph([[0]], [2.0**k]) for k in range(12)]
    every = sorted(abs(2.0**a - 2.0**b) for a in range(12) for b in range(a))
    whole = analysis.yardstick(graphs, depth=0)
    assert whole.distances.tolist() == every
    assert whole.share_below(every[33]) == 0.5
    assert whole.median == np.median(every)
    some = analysis.yardstick(graphs, depth=0, sample=4)
    assert len(some.distances) == 6 and set(some.distances) < set(every)
    lone = generate("block-model")
    assert analysis.yardstick(lone, sample=3).distances.min() > 0
    assert not analysis.yardstick(lone, depth=0, sample=3).distances.any()


G = generate("block-model")


@pytest.mark.parametrize(
    ("g", "h", "metric", "reason"),
    [
        (G, G, mdidm.TMD(), "same nodes, features and edges"),
        (G, apply(G, make_step("rewire")).graph, mdidm.MeanDIDM(0), "depth 0"),
        (G, apply(G, make_step("copies")).graph, mdidm.MeanDIDM(), "copies"),
        (G, apply(G, make_step("blow-up")).graph, mdidm.DIDM(), "split into twins"),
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
