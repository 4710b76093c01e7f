import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.manifold._t_sne import _joint_probabilities

import mdidm
from mdidm._recipes._example_collection import example_collection
from mdidm.analysis._collection import _embedding, _network, _tsne
from mdidm.analysis._collection._embedding import METHODS, embed


def cloud(n, dimensions=4, seed=0):
    x = np.random.RandomState(seed).randn(n, dimensions) + 4 * (np.arange(n) % 3)[:, None]
    return cdist(x, x)


def test_affinities_are_scikit_learns():
    matrix = cloud(130)
    expected = squareform(_joint_probabilities(matrix**2, 12, 0))
    np.testing.assert_allclose(_tsne.affinities(matrix, 12), expected, rtol=1e-3, atol=1e-8)


def test_the_gradient_is_that_of_the_divergence():
    p, points = _tsne.affinities(cloud(9), 3), np.random.RandomState(1).randn(9, 2)

    def divergence(flat):
        w = 1 / (1 + pdist(flat.reshape(9, 2), "sqeuclidean"))
        return -2 * squareform(p) @ np.log(w / (2 * w.sum()))

    slope = approx_fprime(points.ravel(), divergence)
    np.testing.assert_allclose(_tsne.gradient(p, points).ravel(), slope, atol=1e-6)


def test_tsne_keeps_neighbours_as_well_as_scikit_learns():
    matrix = cloud(60)
    theirs = manifold.TSNE(
        perplexity=10, metric="precomputed", init="random", method="exact", random_state=0
    ).fit_transform(matrix)
    expected = manifold.trustworthiness(matrix, theirs, metric="precomputed")
    assert embed(matrix, "tsne", 10).trustworthiness > expected - 0.01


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
    np.testing.assert_allclose(_embedding.shepard(matrix, found), (true, shown))
    turned = _embedding.turned_like(points, points[::-1])
    np.testing.assert_allclose(pdist(turned), shown)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 9, 20])
def test_few_points_equal_distances_lines_and_extreme_units(method, n):
    line = np.abs(np.arange(n)[:, None] - np.arange(n))
    for matrix in (np.zeros((n, n)), 1 - np.eye(n), 1e-200 * line, 1e200 * line, cloud(n)):
        found = embed(matrix, method)
        assert np.isfinite(found.points).all()
        assert len(np.unique(found.points, axis=0)) == (n if matrix.any() else 1)
        assert 0 <= found.stress < (0.01 if n <= 3 else 0.7)
        assert 0.5 < found.trustworthiness <= 1


@pytest.mark.parametrize("method", METHODS)
def test_a_map_can_be_stopped(method):
    def stop(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(cloud(20), method, progress=stop)


def test_rank_agreement_is_spearmans_and_rounding_breaks_no_tie():
    columns = np.random.RandomState(0).randint(1, 6, (3, 40)).astype(float)
    noisy = columns * (1 + 1e-15 * np.random.RandomState(1).randn(3, 40))
    found = _embedding.rank_agreement([*noisy, np.ones(40)])
    np.testing.assert_allclose(found[:3, :3], spearmanr(columns, axis=1).statistic)
    assert np.isnan(found[3]).all()


def test_a_sample_of_pairs_repeats_none():
    first, second = _embedding.some_pairs(30, 400)
    assert (first < second).all()
    assert len(set(zip(first, second, strict=True))) == 400


def test_a_networks_embedding_is_its_pooled_state_and_merges_blow_ups():
    graphs = example_collection()[::18]
    model = mdidm.MPNN.random(graphs)
    vectors = _network.readouts(model, graphs)
    np.testing.assert_allclose(vectors, [model.hidden(g)[-1].mean(axis=0) for g in graphs])
    assert (_embedding.euclidean_matrix(vectors)[0] == 0).tolist() == [1, 0, 0, 1, 1]
