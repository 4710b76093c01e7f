import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._distances import Checkpoint, Tiling, nearest_distinct, resolve
from mdidm._distances._last_layer import LastLayer, can_pool
from mdidm._distances._nearest import NeighbourSearch
from mdidm._distances._recursion import Recursion
from mdidm._transport import PARTIAL, LowerBounds, ProgressMeter, TransportRule
from tests.random_graphs import SETTINGS, describe, random_graph, relabelled


@dataclass(frozen=True)
class Lopsided(mdidm.DIDM):
    """A subclass with another last transport, which obeys no triangle inequality."""

    def _final(self, batch):
        return batch.relative_mass * (1 + batch.features[:, 0] ** 2), TransportRule(
            PARTIAL, penalty=0.3
        )


def by_sorting(matrix, k, square):
    matrix = np.round(matrix, 9) + (np.diag(np.full(len(matrix), np.inf)) if square else 0)
    indices = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(matrix, indices, axis=1), indices


def with_copies(metric, count=18):
    rng = np.random.RandomState(0)
    graphs = [random_graph(rng, metric, largest=5) for _ in range(count)]
    graphs += [relabelled(graphs[i], rng) for i in (0, 0, 0, 0, 3, 7)]
    return [graphs[i] for i in rng.permutation(len(graphs))]


@pytest.mark.parametrize("metric", [*SETTINGS, Lopsided()], ids=describe)
def test_it_equals_sorting_the_matrix(metric):
    graphs = with_copies(metric)
    matrix = mdidm.pairwise(graphs, metric=metric)
    for k, classes in ((1, 5000), (3, 25), (len(graphs) - 1, 5000)):
        search = NeighbourSearch(graphs, None, metric, k, classes)
        search.run()
        (distances, indices), expected = search.result(), by_sorting(matrix, k, True)
        assert (indices == expected[1]).all()
        np.testing.assert_allclose(distances, expected[0], atol=1e-9)
    distances, indices = mdidm.nearest(graphs[:15], graphs[8:], metric, k=4)
    assert (indices == by_sorting(matrix[:15, 8:], 4, False)[1]).all()


@pytest.mark.parametrize("name", ["mean-didm", "tmd", "wl", "wwl"])
def test_groups_at_distance_zero_and_their_neighbours(name):
    metric = resolve(name)
    edge = [[0, 1], [1, 0]]
    lonely = np.pad(edge, (0, 1))  # WL sees no isolated node, and TMD none with zero features
    graphs = [*with_copies(metric), mdidm.Graph(edge, np.eye(2)), mdidm.Graph(lonely, np.eye(3, 2))]
    matrix = mdidm.pairwise(graphs, metric=metric)
    found = nearest_distinct(graphs, metric, 4)
    assert (found.first[found.group] == (matrix < 1e-9).argmax(axis=1)).all()
    distances, indices = by_sorting(matrix[np.ix_(found.first, found.first)], 4, True)
    assert (found.indices == indices).all()
    np.testing.assert_allclose(found.distances, distances, atol=1e-9)
    assert nearest_distinct([graphs[0]] * 3, metric, 4).distances.shape == (1, 0)


@pytest.mark.parametrize("k", [0, 3, 1.5, True])
def test_a_k_that_cannot_be_met(k):
    with pytest.raises(mdidm.InputError, match=r"^k "):
        mdidm.nearest([mdidm.Graph([[0]], [x]) for x in range(3)], k=k)


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_every_lower_bound_lies_below_the_distance(metric):
    meter = ProgressMeter(0, None)
    for tile in Tiling(with_copies(metric, 10), None, metric).tiles:
        bounds = LowerBounds(tile.transports(tile.recursion.last_table(meter)))
        bounds.sketch()
        bounds.sharpen(np.full(len(tile.rows), np.inf), np.zeros(len(tile.columns)))
        assert (bounds.values <= tile.solve(meter)).all()


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_pooled_bounds_lie_below_the_distance_and_filled_cells_are_the_tables(metric):
    meter = ProgressMeter(0, None)
    tiles = list(filter(can_pool, Tiling(with_copies(metric, 10), None, metric, 30).tiles))
    transports = metric.depth > 0 and metric.name in ("mean-didm", "didm", "tmd", "wl")
    assert bool(tiles) == (transports and not getattr(metric, "normalized", False))
    for tile in tiles:
        last, exact = LastLayer(tile, meter), tile.solve(meter)
        bounds, (p, q) = last.bounds(), np.indices(exact.shape).reshape(2, -1)
        bounds.sketch()
        bounds.sharpen(np.full(len(tile.rows), np.inf), np.zeros(len(tile.columns)))
        best = bounds.optimum(p, q)
        assert (bounds.values.ravel() <= best + 1e-9).all()
        assert (best <= exact.ravel()).all()
        last.fill(p[:3], q[:3])
        last.fill(p, q)
        whole = tile.recursion.last_table(meter)
        read = np.ix_(*(side.atom for side in tile.masses))
        np.testing.assert_allclose(last.table[read], whole[read], atol=1e-9)


@pytest.fixture(scope="module")
def molecules(real_data):
    pytest.importorskip("rdkit")
    with warnings.catch_warnings(action="ignore"):
        return mdidm.load_collection(real_data / "molecules" / "BBBP.csv")[:200]


@pytest.mark.parametrize("name", ["mean-didm", "didm", "tmd", "wl"])
def test_molecules_are_searched_without_the_whole_last_layer(molecules, name, monkeypatch):
    expected = by_sorting(mdidm.pairwise(molecules, metric=name), 3, True)
    monkeypatch.delattr(Recursion, "last_table")
    search, shares = NeighbourSearch(molecules, None, resolve(name), 3, classes=800), []
    search.run(shares.append)
    assert max(share for share in shares if share < 0.999) > 0.97
    assert len(search.tiles) > 3
    assert (search.result()[1] == expected[1]).all()
    np.testing.assert_allclose(search.result()[0], expected[0], atol=1e-9)
    assert search.solved < 0.3 * 200 * 199 / 2


@pytest.mark.parametrize("name", ["mean-didm", "tmd", "wl-histogram"])
def test_molecules_with_many_ties_in_many_tiles(real_data, name):
    graphs, metric = mdidm.load_collection(real_data / "tu" / "MUTAG.zip"), resolve(name)
    search, shares = NeighbourSearch(graphs, None, metric, 3, classes=80), []
    search.run(shares.append)
    expected = by_sorting(mdidm.pairwise(graphs, metric=metric), 3, True)
    assert len(search.tiles) > 3
    assert (search.result()[1] == expected[1]).all()
    assert search.solved < 0.3 * 188 * 187 / 2
    assert (np.diff(shares) >= -1e-12).all()
    assert shares[-1] == 1


def test_a_search_saved_in_format_1_is_resumed(tmp_path):
    points = [mdidm.Graph([[0]], [x]) for x in (0, 1, 3, 7)]
    folder = shutil.copytree(Path(__file__).with_name("search-v1"), tmp_path / "saved")
    search = NeighbourSearch(points, None, mdidm.MeanDIDM(), 2)
    search.restore(Checkpoint.of(folder, points, None, mdidm.MeanDIDM(), 2))
    assert not search.tiles
    assert search.result()[1].tolist() == [[1, 2], [0, 2], [1, 0], [2, 1]]
    assert search.result()[0][3].tolist() == [16, 24]
