from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import spearmanr
from sklearn import manifold

import mdidm
from mdidm import analysis, plots
from mdidm.analysis import embed
from mdidm.analysis._collection import _embedding, _lookup, _matrix

METHODS = "tsne", "mds"


def cloud(n, dimensions=4, seed=0):
    x = np.random.RandomState(seed).randn(n, dimensions) + 4 * (np.arange(n) % 3)[:, None]
    return cdist(x, x)


def drawn(figure):
    """Each graph with the trace that holds it, in the order of drawing."""
    return [(k, trace) for trace in figure.data for (k,) in trace.customdata or ()]


@pytest.mark.parametrize("has_open_tsne", [True, False])
def test_tsne_keeps_neighbours_as_well_as_the_exact_method(has_open_tsne, monkeypatch):
    if not has_open_tsne:
        monkeypatch.setattr(_embedding, "find_spec", lambda name: None)
    matrix = cloud(60)
    theirs = manifold.TSNE(
        perplexity=10, metric="precomputed", init="random", method="exact", random_state=0
    ).fit_transform(matrix)
    expected = manifold.trustworthiness(matrix, theirs, metric="precomputed")
    assert embed(matrix, "tsne", 10).trustworthiness > expected - 0.01
    assert len(np.unique(embed(cloud(4)).points, axis=0)) == 4


def test_mds_recovers_a_plane():
    matrix = cloud(25, dimensions=2)
    found = embed(matrix, "mds")
    np.testing.assert_allclose(cdist(found.points, found.points), matrix, atol=1e-3)
    assert found.trustworthiness == 1


@pytest.mark.parametrize("method", METHODS)
def test_quality_is_measured_on_the_distinct_points(method):
    matrix, repeats = cloud(30), np.r_[0:30, 0:10, 3]
    found = embed(matrix[np.ix_(repeats, repeats)], method)
    points = found.points[:30]
    assert (found.points == points[repeats]).all()
    trust = manifold.trustworthiness(matrix, points, n_neighbors=5, metric="precomputed")
    assert found.trustworthiness == pytest.approx(trust)
    true, shown = squareform(matrix), pdist(points)
    best = minimize_scalar(lambda s: ((true - s * shown) ** 2).sum() / (true**2).sum())
    assert (best.x, np.sqrt(best.fun)) == pytest.approx((1, found.stress), rel=1e-5)
    order, expected = np.argsort(found.shepard[0])[::2], np.argsort(true)
    np.testing.assert_allclose(np.array(found.shepard)[:, order], [true[expected], shown[expected]])


def test_a_large_map_needs_no_matrix_and_estimates_its_quality(monkeypatch):
    x = np.random.RandomState(0).randn(300, 3)
    found, sizes = analysis.neighbours([mdidm.Graph([[0]], [row]) for row in x], depth=0), []

    def pairwise(graphs, others, *more, **named):
        sizes.append(len(graphs) * len(others or graphs))
        return mdidm.pairwise(graphs, others, *more, **named)

    monkeypatch.setattr(_lookup, "pairwise", pairwise)
    embedding = embed(found)
    assert sizes == [100 * 300]
    trust = manifold.trustworthiness(x, embedding.points, n_neighbors=5)
    assert embedding.trustworthiness == pytest.approx(trust, abs=0.01)
    assert trust > 0.9 and "placed well" in embedding.summary
    assert "placed well" not in replace(embedding, trustworthiness=0.6).summary
    assert (embed(found).points == embedding.points).all()


def test_a_high_perplexity_gets_the_neighbours_that_it_needs():
    graphs = [mdidm.Graph([[0]], [row]) for row in np.random.RandomState(0).randn(40, 3)]
    few, many = (embed(analysis.neighbours(graphs, k=k), "tsne", 8) for k in (2, 30))
    np.testing.assert_allclose(few.points, many.points)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 9, 20])
def test_few_points_equal_distances_lines_and_extreme_units(method, n):
    line = np.abs(np.arange(n)[:, None] - np.arange(n))
    for matrix in (np.zeros((n, n)), 1 - np.eye(n), 1e-200 * line, 1e200 * line, cloud(n)):
        found = embed(matrix, method)
        assert np.isfinite(found.points).all()
        assert len(np.unique(found.points, axis=0)) == (n if matrix.any() else 1)
        assert 0 <= found.stress < (0.01 if n <= 3 else 0.7)
        assert found.trustworthiness > 0.5 or found.n_distinct < 3


@pytest.mark.parametrize("method", METHODS)
def test_a_map_can_be_stopped_midway(method):
    def stop(done):
        if 0.2 < done < 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(cloud(20), method, progress=stop)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((2, 3)), "square"),
        ([[0, 1], [1]], "square"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[1, 0.5], [0.5, 1]], "0 on the diagonal"),
        ([[0, -1], [-1, 0]], "at least 0"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
    ],
)
def test_what_is_no_matrix_of_distances(matrix, cause):
    with pytest.raises(mdidm.InputError, match=cause):
        embed(matrix, "mds")


def test_a_sample_is_stated_and_keeps_each_graphs_number_and_label():
    graphs = mdidm.Collection([mdidm.Graph([[0]], [x]) for x in range(20)], np.arange(20) // 10)
    matrix = analysis.distance_matrix(graphs, depth=0, sample=12)
    assert (matrix.values == np.abs(matrix.sample[:, None] - matrix.sample)).all()
    found, clusters = embed(matrix, "mds"), analysis.cluster(matrix, 2)
    for result in matrix, found, clusters, analysis.cover(matrix), analysis.cross_validate(matrix):
        assert "a random sample of 12 of the 20 graphs" in result.summary
    assert set(clusters.medoids) < set(matrix.sample)
    for figure in plots.embedding(found), plots.embedding(found, labels=graphs.labels):
        assert {k: trace.name for k, trace in drawn(figure)} == {
            k: str(k // 10) for k in found.sample
        }


def test_the_rare_class_lies_on_top_of_a_shared_point_and_no_graph_is_lost():
    x = np.array([0, 0, 0, 1, 2.0])[:, None]
    found = embed(cdist(x, x), "mds")
    figure = plots.embedding(found, labels=["a", "b", "b", None, "b"])
    assert [(k, t.name) for k, t in drawn(figure)][::4] == [(3, "(missing)"), (0, "a")]
    assert figure.data[2].marker.size[0] < figure.data[1].marker.size[0]
    lit = plots.embedding(found, labels=[-4.62e-19, 0.5, 1, np.nan, 2], lit=[1, 3], ringed=1)
    assert sorted((k, t.opacity) for k, t in drawn(lit)) == [
        (k, 1 if k % 2 else 0.25) for k in range(5)
    ]
    assert [t.marker.cmin for t in lit.data if t.marker.showscale] == [0]


def test_many_points_are_drawn_with_webgl():
    x = np.arange(1001)[:, None] % 3
    assert {t.type for t in plots.embedding(embed(cdist(x, x)), ringed=0).data} == {"scattergl"}


def test_rank_agreement_is_spearmans_and_rounding_breaks_no_tie():
    columns = np.random.RandomState(0).randint(1, 6, (3, 45)).astype(float)
    noisy = columns * (1 + 1e-15 * np.random.RandomState(1).randn(3, 45))
    found = analysis.rank_agreement([*map(squareform, noisy), 1 - np.eye(10)]).correlations
    np.testing.assert_allclose(found[:3, :3], spearmanr(columns, axis=1).statistic)
    assert np.isnan(found[3]).all()


def test_rank_agreement_takes_a_stated_sample_of_many_pairs(monkeypatch):
    matrices = [cloud(30), cloud(30, dimensions=3)]
    exact = analysis.rank_agreement(matrices)
    monkeypatch.setattr(_matrix, "_MOST_PAIRS", 400)
    found = analysis.rank_agreement(matrices)
    assert (exact.pairs, found.pairs, found.all_pairs) == (435, 400, 435)
    assert found.correlations == pytest.approx(exact.correlations, abs=0.02)
