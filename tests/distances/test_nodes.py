import numpy as np
import pytest

import mdidm
from mdidm._distances._recursion import Recursion
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_it_is_a_part_of_the_last_costs(metric):
    rng = np.random.RandomState(0)
    for same in (False, False, True):
        g = random_graph(rng, metric)
        h = g if same else random_graph(rng, metric)
        whole = mdidm.compare(g, h, metric)
        i, j = (rng.choice(np.flatnonzero(nodes >= 0), 3) for nodes in (whole.rows, whole.columns))
        found = mdidm.node_distances(g, h, metric, rows=whole.rows[i], columns=whole.columns[j])
        np.testing.assert_allclose(found, whole.costs[-1][np.ix_(i, j)], atol=1e-12)


def test_only_the_nodes_within_reach_enter_the_work(monkeypatch):
    path = mdidm.Graph(np.eye(200, k=1) + np.eye(200, k=-1), np.arange(200))
    shapes, tables = [], Recursion.tables
    watched = lambda *given: (shapes.append(t.shape) or t for t in tables(*given))  # noqa: E731
    monkeypatch.setattr(Recursion, "tables", watched)
    mask = np.arange(200) == 50
    assert mdidm.node_distances(path, path, rows=mask, columns=[100]).tolist() == [[200]]
    assert shapes == [(5, 5), (3, 3), (1, 1)]


def test_all_nodes_by_default_and_never_the_blank():
    g = mdidm.Graph([[0, 1], [1, 0]], [1, 2])
    assert mdidm.node_distances(g, g, "tmd", 0).tolist() == [[0, 1], [1, 0]]
    assert mdidm.node_distances(g, g, rows=[]).shape == (0, 2)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([3], "0 to 2"), ([-1], "0 to 2"), ([0.5], "numbers"), ([True], "mask"), ([2], "removes")],
)
def test_rows_that_are_no_nodes(rows, cause):
    g = mdidm.Graph([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    with pytest.raises(mdidm.InputError, match=cause):
        mdidm.node_distances(g, g, mdidm.MeanDIDM(isolated="drop"), rows=rows, columns=[0])
