import numpy as np
import pytest

import mdidm
from mdidm._distances._pairwise import Tiling, solve
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_an_entry_is_the_distance_of_that_pair_however_the_matrix_is_cut(metric):
    rng = np.random.RandomState(0)
    graphs = [random_graph(rng, metric) for _ in range(9)]
    expected = np.array([[mdidm.distance(g, h, metric) for h in graphs] for g in graphs])
    small_tiles = Tiling(graphs, None, metric, classes=8)
    assert len(small_tiles.tiles) > 3
    for square in (mdidm.pairwise(graphs, metric=metric), solve(small_tiles)):
        np.testing.assert_allclose(square, expected, rtol=1e-12, atol=1e-13)
        assert (square == square.T).all()
        assert not square.diagonal().any()
    for rectangle in (
        mdidm.pairwise(graphs[:4], graphs[2:], metric),
        solve(Tiling(graphs[:4], graphs[2:], metric, classes=8)),
    ):
        np.testing.assert_allclose(rectangle, expected[:4, 2:], rtol=1e-12, atol=1e-13)


def test_one_graph():
    assert mdidm.pairwise([mdidm.Graph([[0]], [1])]).tolist() == [[0]]


@pytest.mark.parametrize(
    ("metric", "total", "zeros"),
    [
        (mdidm.MeanDIDM(2), 29096.085121, 164),
        (mdidm.MeanDIDM(3), 57706.652812, 55),
        (mdidm.TMD(3, weights=0.5), 1495691.236555, None),
        (mdidm.TMD(3), 11177867.372483, None),
    ],
)
def test_the_sums_over_mutag(real_data, metric, total, zeros):
    matrix = mdidm.pairwise(mdidm.load_collection(real_data / "tu" / "MUTAG.zip"), metric=metric)
    assert matrix.sum() == pytest.approx(total, abs=1e-6)
    assert zeros in (None, np.count_nonzero(np.triu(matrix < 1e-9, 1)))


def test_the_sum_over_enzymes(real_data):
    matrix = mdidm.pairwise(mdidm.load_collection(real_data / "tu" / "ENZYMES.zip"))
    assert matrix.sum() == pytest.approx(564930.160904, abs=1e-6)
