import numpy as np
import pytest

import mdidm
from mdidm._distances._registry import METRICS
from tests.random_graphs import SETTINGS, describe, random_graph, relabelled
from tests.reference import reference

every_setting = pytest.mark.parametrize("metric", SETTINGS, ids=describe)


@every_setting
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_every_layer_equals_the_reference(metric, scale):
    rng = np.random.RandomState(int(np.log10(scale)) + 6)
    for _ in range(10):
        g, h = random_graph(rng, metric, scale), random_graph(rng, metric, scale)
        value, costs = reference(g, h, metric)
        result = mdidm.compare(g, h, metric)
        close = {"rtol": 1e-10, "atol": 1e-12 * costs[-1].max() + 1e-14 * scale}
        np.testing.assert_allclose(mdidm.distance(g, h, metric), value, **close)
        np.testing.assert_allclose(result.distance, value, **close)
        np.testing.assert_allclose((result.plan * result.costs[-1]).sum(), value, **close)
        for mine, theirs in zip(result.costs, costs, strict=True):
            np.testing.assert_allclose(mine, theirs, **close)


@every_setting
def test_symmetry_and_relabelling(metric):
    rng = np.random.RandomState(1)
    for _ in range(15):
        g, h = random_graph(rng, metric, largest=14), random_graph(rng, metric, largest=14)
        value = pytest.approx(mdidm.distance(g, h, metric), rel=1e-12, abs=1e-12)
        assert mdidm.distance(h, g, metric) == value
        assert mdidm.distance(relabelled(g, rng), h, metric) == value
        assert mdidm.distance(g, g, metric) == 0
        assert mdidm.distance(g, relabelled(g, rng), metric) < 1e-13


def _is_a_metric(metric):
    if isinstance(metric, mdidm.DIDM) or getattr(metric, "normalized", False):
        return False
    return getattr(metric, "relations", "") != "separate"  # the terms depend on the pair


@pytest.mark.parametrize(
    "metric", [*filter(_is_a_metric, SETTINGS), mdidm.DIDM(1, mass_penalty=10)], ids=describe
)
def test_triangle_inequality(metric):
    rng = np.random.RandomState(2)
    d = mdidm.pairwise([random_graph(rng, metric) for _ in range(40)], metric=metric)
    assert (d[:, None, :] <= d[:, :, None] + d[None] + 1e-10).all()


@pytest.mark.parametrize("name", ["mean-didm", "didm", "wl-histogram", "wwl"])
def test_the_plan_has_the_node_masses_as_marginals(name):
    rng = np.random.RandomState(3)
    for _ in range(20):
        g, h = (random_graph(rng, METRICS[name](), largest=15) for _ in range(2))
        plan = mdidm.compare(g, h, name).plan
        np.testing.assert_allclose(plan.sum(axis=1), g.masses, atol=1e-13)
        np.testing.assert_allclose(plan.sum(axis=0), h.masses, atol=1e-13)


def test_the_plan_of_tmd_is_a_matching_padded_with_the_blank():
    rng = np.random.RandomState(4)
    for _ in range(20):
        g, h = random_graph(rng, largest=15), random_graph(rng, largest=15)
        result = mdidm.compare(g, h, "tmd")
        n, m = g.n_nodes, h.n_nodes
        assert result.rows.tolist() == [*range(n), -1]
        assert result.columns.tolist() == [*range(m), -1]
        assert result.plan.sum(axis=1).tolist() == [1] * n + [max(m - n, 0)]
        assert result.plan.sum(axis=0).tolist() == [1] * m + [max(n - m, 0)]


def test_a_graph_is_matched_to_itself_node_by_node():
    ring = mdidm.Graph(np.roll(np.eye(6), 1, axis=0), np.ones(6))
    np.testing.assert_allclose(mdidm.compare(ring, ring).plan.toarray(), np.eye(6) / 6)


@pytest.mark.parametrize("name", ["mean-didm", "didm", "wl", "wwl"])
def test_masses_act_like_a_twin_blow_up(name):
    rng = np.random.RandomState(5)
    for _ in range(10):
        g, h = random_graph(rng), random_graph(rng)
        twins = rng.randint(1, 4, g.n_nodes)
        of = np.repeat(np.arange(g.n_nodes), twins)
        blown_up = mdidm.Graph(g.adjacency.toarray()[np.ix_(of, of)], g.features[of])
        weighted = mdidm.Graph(g.adjacency, g.features, masses=twins)
        expected = mdidm.distance(blown_up, h, name)
        assert mdidm.distance(weighted, h, name) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", METRICS)
def test_edge_information_changes_nothing_unless_asked_for(name):
    rng = np.random.RandomState(6)
    for _ in range(10):
        g, h = random_graph(rng), random_graph(rng)
        bare = [mdidm.Graph(each.adjacency, each.features) for each in (g, h)]
        assert mdidm.distance(g, h, name) == mdidm.distance(*bare, name)
