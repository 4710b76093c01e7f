"""Clusters, and predictions of the labels."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import (
    balanced_accuracy_score,
    completeness_score,
    normalized_mutual_info_score,
)
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import mdidm
from benchmarks import reproduce
from mdidm import analysis, plots
from mdidm.analysis._collection import _scores
from mdidm.analysis._collection._clusters import k_medoids
from mdidm.analysis._collection._lookup import MatrixLookup


def blobs(n, classes=2, apart=1.0, seed=0):
    labels = np.arange(n) % classes
    x = np.random.RandomState(seed).randn(n, 2) + apart * labels[:, None]
    return cdist(x, x), labels


@pytest.mark.parametrize("seed", range(4))
def test_k_medoids_ends_where_neither_step_gains(seed):
    matrix, _ = blobs(30, seed=seed)
    medoids, clusters, cost = k_medoids(matrix, 4, seed)
    assert cost == pytest.approx(sum(min(row[medoids]) for row in matrix))
    for cluster, medoid in enumerate(medoids):
        members = np.flatnonzero(clusters == cluster)
        assert all(matrix[g, medoid] == min(matrix[g, medoids]) for g in members)
        assert sum(matrix[medoid, members]) <= min(sum(matrix[g, members]) for g in members) + 1e-12


def test_separate_classes_are_found_and_ordered_together_though_labels_are_missing():
    x = np.arange(30) % 3 * 30 + np.random.RandomState(0).randn(30)
    labels = np.where(np.arange(30) < 25, np.arange(30) % 3, np.nan)
    graphs = mdidm.Collection([mdidm.Graph([[0]], [value]) for value in x], labels)
    matrix = analysis.distance_matrix(graphs, depth=0)
    found = analysis.cluster(matrix, 3)
    assert (found.nmi[0], found.completeness[0]) == pytest.approx((1, 1))
    assert np.count_nonzero(np.diff(matrix.order % 3)) == 2
    assert f"{matrix.values.sum() / (30 * 29):.4g}" in matrix.summary
    assert plots.distance_matrix(matrix).layout.xaxis.ticktext == ("(missing)", "0", "1", "2")


def test_the_scores_of_clusters_are_scikit_learns():
    matrix, labels = blobs(40, classes=3)
    found = analysis.cluster(matrix, 4, labels)
    assert found.nmi[0] == pytest.approx(normalized_mutual_info_score(labels, found.clusters))
    assert found.completeness[0] == pytest.approx(completeness_score(labels, found.clusters))


def test_identical_graphs_make_one_cluster():
    assert analysis.cluster(np.zeros((4, 4)), 3).clusters.tolist() == [0] * 4


@pytest.mark.parametrize("k", [1, 2, 4])
def test_tied_neighbours_count_as_the_mean_over_all_orders(k):
    x, train = np.array([0, 1, -(0.1 + 0.2), 0.3, -1, 0.3, 0])[:, None], np.arange(6)
    matrix = cdist(x, x)
    voters = _scores.NeighbourVote(MatrixLookup(matrix).neighbour_lists(np.arange(7), 30, None))
    (shares,) = voters.means(np.eye(7), train, [k])
    for graph, row in enumerate(matrix.round(9)):
        orders = list(permutations(set(train) - {graph}))
        taken = [sorted(order, key=row.__getitem__)[:k] for order in orders]
        expected = np.bincount(np.ravel(taken), minlength=7) / len(taken) / k
        np.testing.assert_allclose(shares[graph], expected, atol=1e-8)


def test_retrieval_is_a_plain_count():
    matrix, labels = blobs(20, classes=3)
    hits = labels[np.argsort(matrix)[:, 1:]] == labels[:, None]
    found = analysis.cross_validate(matrix, labels=labels)
    assert found.retrieval == pytest.approx([hits[:, :k].mean() for k in range(1, 11)])
    assert found.chance == pytest.approx(hits.mean())


@pytest.mark.parametrize("amounts", [False, True])
def test_k_nn_is_scikit_learns_nested_search_over_the_labelled_graphs(amounts):
    rng = np.random.RandomState(0)
    x = rng.randn(70, 2)
    y = x[:, 0] + rng.randn(70) if amounts else 1.0 * (x[:, 0] + rng.randn(70) > 0.3)
    labels = np.r_[y[:36], np.full(34, np.nan)]
    graphs = mdidm.Collection([mdidm.Graph([[0]], [row]) for row in x], labels)
    found = analysis.cross_validate(analysis.neighbours(graphs, depth=0, k=2))
    x, y, expected = x[:36], y[:36], np.zeros(36)
    kind = KNeighborsRegressor if amounts else KNeighborsClassifier
    for train, test in _scores.folds(0 * y if amounts else y, 10):
        others = np.argsort(cdist(x[train], x[train]))[:, 1:]
        left_out = {k: y[train][others[:, :k]].mean(axis=1) for k in _scores.NEIGHBOURS}
        loss = {k: ((m if amounts else m.round()) - y[train]) ** 2 for k, m in left_out.items()}
        best = min(loss, key=lambda k: loss[k].sum())
        expected[test] = kind(best).fit(x[train], y[train]).predict(x[test])
    np.testing.assert_allclose(found.predictions[:36].astype(float), expected, atol=1e-7)
    if amounts:
        rmse = np.sqrt(np.mean((expected - y) ** 2))
        assert (found.measure, found.score, found.baseline) == (
            "RMSE",
            pytest.approx(rmse),
            y.std(),
        )
    else:
        assert found.score == (expected == y).mean()
        assert found.balanced == pytest.approx(balanced_accuracy_score(y, expected))
    assert "leaves out 34 graphs without a label" in found.summary
    assert found.to_frame()["prediction"].isna().sum() == 34


def test_the_choice_of_k_and_the_svm_are_scikit_learns_grid_searches():
    matrix, labels = blobs(60)
    among, known, to = matrix[:30, :30], labels[:30], matrix[30:, :30]
    grid = {"n_neighbors": _scores.NEIGHBOURS}
    search = GridSearchCV(KNeighborsClassifier(metric="precomputed"), grid, cv=LeaveOneOut())
    voters = _scores.NeighbourVote(MatrixLookup(matrix).neighbour_lists(np.arange(60), 59, None))
    guesses = voters.predict(1.0 * labels, 2, np.arange(30))
    assert (guesses[30:] == search.fit(among, known).predict(to)).all()

    inner, results = list(_scores.folds(known, 3)), []
    for sharpness in _scores.SHARPNESS:
        rate = sharpness / np.median(among[np.triu_indices(30, 1)])
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": _scores.PENALTIES}, cv=inner)
        search.fit(np.exp(-rate * among), known)
        results.append((round(search.best_score_, 9), search.predict(np.exp(-rate * to))))
    expected = max(results, key=lambda result: result[0])[1]
    assert (_scores.svm(among, known, to, None) == expected).all()


def test_folds_are_even_and_hold_each_graph_out_once():
    labels = np.repeat([0, 1, 2], [30, 12, 1])
    splits = list(_scores.folds(labels, 10))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(43))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(43))
        assert (labels[test] == 0).sum() == 3


@pytest.mark.parametrize("method", ["k-NN", "SVM"])
def test_identical_graphs_and_a_class_of_one_give_the_majority(method):
    assert analysis.cross_validate(np.zeros((5, 5)), method, [0, 1, 1, 1, 1]).score == 0.8


def test_the_svm_does_not_see_held_out_labels():
    matrix, labels = blobs(40, apart=0)
    assert analysis.cross_validate(matrix, "SVM", labels).score < 0.7
    assert analysis.cross_validate(blobs(40, apart=9)[0], "SVM", labels).score == 1


@pytest.mark.parametrize(
    ("method", "labels", "cause"),
    [
        ("k-NN", None, "no labels"),
        ("k-NN", [0, 1, 1, None], "four graphs"),
        ("k-NN", [1, 1, 1, 1], "two different"),
        ("k-NN", [0, 1], "4 graphs, but"),
        ("SVM", [0.5, 1, 2, 3], "amounts"),
        ("forest", [0, 0, 1, 1], "method must be"),
    ],
)
def test_what_cannot_be_scored(method, labels, cause):
    with pytest.raises(mdidm.InputError, match=cause):
        analysis.cross_validate(1 - np.eye(4), method, labels)


def test_k_medoids_on_mutag_is_within_the_published_spread(real_data, tmp_path):
    _, *rows = reproduce.clustering_rows({"MUTAG": reproduce.data_set("MUTAG")}, tmp_path)
    assert len(rows) == 4
    for _, _, published, ours, _ in rows:
        mean, spread = map(float, published.split("±"))
        assert abs(float(ours.split("±")[0]) - mean) < spread
