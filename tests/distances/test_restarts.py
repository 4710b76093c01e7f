"""A layer that starts from the bases of the one before gives the costs of one that does not."""

import numpy as np
import pytest

import mdidm
from mdidm._distances import _shortcuts
from mdidm._transport import (
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    solve_table,
    trees_for,
)
from tests.reference import reference


@pytest.fixture
def kept(monkeypatch):
    """The arrays in which the test's calls kept bases."""
    arrays = []

    def noting(*laws):
        arrays.append(trees_for(*laws))
        return arrays[-1]

    monkeypatch.setattr(_shortcuts, "trees_for", noting)
    return arrays


def dense(seed, nodes=22, weighted=False):
    graph = mdidm.generate("erdos-renyi", seed=seed, nodes=nodes, p=0.85, features="random")
    if not weighted:
        return graph
    rng = np.random.RandomState(seed)
    adjacency = graph.adjacency.toarray() * rng.rand(nodes, nodes)
    return mdidm.Graph(adjacency, graph.features, masses=rng.dirichlet(np.ones(nodes)))


PAIRS = {
    "unrelated": (dense(0), dense(1, 24)),
    "perturbed": (dense(0), mdidm.perturb(dense(0), "rewire", share=0.1)),
    "weighted": (dense(2, weighted=True), dense(3, weighted=True)),
    "late classes": [mdidm.Graph(dense(seed, 26).adjacency, np.arange(26) % 3) for seed in (4, 5)],
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("metric", [mdidm.MeanDIDM(4, lazy=0.2), mdidm.DIDM(4)], ids=repr)
def test_the_costs_are_those_of_fresh_starts(name, metric, kept, monkeypatch):
    g, h = PAIRS[name]
    found = mdidm.compare(g, h, metric)
    assert kept and all(each.any() for each in kept)
    monkeypatch.setattr(_shortcuts, "can_restart", lambda *_: False)
    for mine, fresh in zip(found.costs, mdidm.compare(g, h, metric).costs, strict=True):
        np.testing.assert_allclose(mine, fresh, rtol=1e-12, atol=1e-13)


def test_a_pair_a_matrix_and_some_nodes_equal_the_reference(kept):
    g, h = PAIRS["perturbed"]
    value, costs = reference(g, h, mdidm.MeanDIDM())
    assert mdidm.distance(g, h) == pytest.approx(value, rel=1e-11)
    np.testing.assert_allclose(mdidm.node_distances(g, h, rows=[3, 1]), costs[-1][[3, 1]], 1e-11)
    assert mdidm.pairwise([g, h, dense(7)], depth=2)[0, 1] == pytest.approx(value, rel=1e-11)
    assert kept


@pytest.mark.parametrize("name", ["tmd", "wl"])
def test_a_distance_whose_layers_are_new_costs_starts_afresh(name, kept):
    assert mdidm.distance(*PAIRS["unrelated"], name, 3) > 0 and not kept


def test_bases_that_do_not_fit_the_masses_are_a_failure():
    rng = np.random.RandomState(0)
    first, second, other = (
        Measures.of(np.array([30, 30]), np.tile(np.arange(30), 2), mass.ravel())
        for mass in rng.dirichlet(np.ones(30), (3, 2))
    )
    table, trees = rng.rand(30, 30), trees_for(first, second)
    solve_table(TransportTable(table, TransportRule(), first, second), ProgressMeter(), trees)
    with pytest.raises(mdidm.SolverError):
        solve_table(TransportTable(table, TransportRule(), first, other), ProgressMeter(), trees)
