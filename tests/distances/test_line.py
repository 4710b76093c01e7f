"""The closed form for a single feature against the plain recursion."""

import numpy as np
import pytest

import mdidm
from mdidm._distances import _shortcuts
from tests.reference import reference


@pytest.fixture
def calls(monkeypatch):
    """Small graphs get the closed form too, and each use of it is noted."""
    noted, solve = [], _shortcuts._solve_on_line
    monkeypatch.setattr(_shortcuts, "_WORTHWHILE", 0)
    monkeypatch.setattr(_shortcuts, "_STEP", 0)
    monkeypatch.setattr(
        _shortcuts, "_solve_on_line", lambda *given: noted.append(1) or solve(*given)
    )
    return noted


def graph(rng, nodes=9):
    adjacency = rng.rand(nodes, nodes) * (rng.rand(nodes, nodes) < 0.7)
    adjacency[:, 0] = 0  # a node that hears nobody
    features = np.round(rng.normal(size=nodes), rng.randint(3))
    return mdidm.Graph(adjacency, features, masses=rng.dirichlet(np.ones(nodes)))


@pytest.mark.parametrize(
    "metric",
    [mdidm.MeanDIDM(), mdidm.MeanDIDM(degree_floor=0.3), mdidm.MeanDIDM(teleport=0.1), mdidm.WL()],
    ids=repr,
)
def test_every_layer_equals_the_reference(metric, calls):
    rng = np.random.RandomState(0)
    for _ in range(5):
        g, h = graph(rng), graph(rng, 7)
        value, costs = reference(g, h, metric)
        for mine, theirs in zip(mdidm.compare(g, h, metric).costs, costs, strict=True):
            np.testing.assert_allclose(mine, theirs, rtol=1e-10, atol=1e-13)
        assert mdidm.pairwise([g, h], metric=metric)[0, 1] == pytest.approx(value, rel=1e-10)
        assert mdidm.distance(g, g, metric) == 0
    assert len(calls) == 15


def test_a_far_outlier_in_another_graph_changes_no_distance(calls):
    rng = np.random.RandomState(1)
    g, h, far = graph(rng), graph(rng), mdidm.Graph(1 - np.eye(2), [-1e12, 1e12])
    expected = reference(g, h, mdidm.MeanDIDM())[0]
    assert mdidm.pairwise([g, h, far])[0, 1] == pytest.approx(expected, rel=1e-12) and calls


@pytest.mark.parametrize("metric", [mdidm.DIDM(), mdidm.MeanDIDM(edge_cost=1)], ids=repr)
def test_other_rules_go_to_the_simplex(metric, calls):
    rng = np.random.RandomState(2)
    assert mdidm.distance(graph(rng), graph(rng), metric) > 0 and not calls
