"""Clusters, classifiers and duplicates."""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import mdidm
from benchmarks import reproduce
from mdidm._recipes._example_collection import example_collection
from mdidm.analysis._collection import _classification as classification
from mdidm.analysis._collection._clustering import (
    k_medoids,
    label_scores,
    several_starts,
    similarity_order,
)
from mdidm.analysis._collection._duplicates import duplicates, without_noise
from mdidm.analysis._collection._labels import classes_of

PREDICTORS = classification.nearest_neighbours, classification.svm


def blobs(n, classes=2, apart=1.0, seed=0):
    labels = np.arange(n) % classes
    x = np.random.RandomState(seed).randn(n, 2) + apart * labels[:, None]
    return cdist(x, x), labels


@pytest.mark.parametrize("seed", range(4))
def test_k_medoids_ends_where_neither_step_gains(seed):
    matrix, _ = blobs(30, seed=seed)
    found = k_medoids(matrix, 4, seed)
    assert found.cost == pytest.approx(sum(min(row[found.medoids]) for row in matrix))
    for cluster, medoid in enumerate(found.medoids):
        members = np.flatnonzero(found.of_graph == cluster)
        assert all(matrix[g, medoid] == min(matrix[g, found.medoids]) for g in members)
        assert sum(matrix[medoid, members]) <= min(sum(matrix[g, members]) for g in members) + 1e-12


def test_separate_classes_are_found_and_ordered_together():
    matrix, labels = blobs(30, classes=3, apart=30)
    assert np.allclose(label_scores(several_starts(matrix, 3)[:1], labels), 1)
    assert np.count_nonzero(np.diff(labels[similarity_order(matrix)])) == 2


def test_identical_graphs_make_one_cluster():
    assert k_medoids(np.zeros((4, 4)), 3).of_graph.tolist() == [0] * 4


@pytest.mark.parametrize("k", [1, 2, 4])
def test_tied_neighbours_count_as_the_mean_over_all_orders(k):
    row = np.array([1, 0.1 + 0.2, 0.3, 1, 0.3])
    taken = [sorted(order, key=row.round(9).__getitem__)[:k] for order in permutations(range(5))]
    expected = np.bincount(np.ravel(taken), minlength=5) / len(taken)
    np.testing.assert_allclose(classification.neighbour_shares(row[None], k)[0], expected)


def test_retrieval_is_a_plain_count():
    matrix, labels = blobs(20, classes=3)
    hits = labels[np.argsort(matrix)[:, 1:]] == labels[:, None]
    expected = [hits[:, :k].mean() for k in range(1, 11)]
    assert classification.retrieval(matrix, labels) == pytest.approx(expected)
    assert classification.chance_of_same_class(labels) == pytest.approx(hits.mean())


def test_the_classifiers_are_scikit_learns_grid_searches():
    matrix, labels = blobs(90)
    among, known, to = matrix[:30, :30], labels[:30], matrix[30:, :30]
    grid = {"n_neighbors": classification.NEIGHBOURS}
    search = GridSearchCV(KNeighborsClassifier(metric="precomputed"), grid, cv=LeaveOneOut())
    guesses = classification.nearest_neighbours(among, known, to, None)
    assert (guesses == search.fit(among, known).predict(to)).all()

    inner, results = list(classification.folds(known, classification.INNER_FOLDS)), []
    for sharpness in classification.SHARPNESS:
        rate = sharpness / np.median(among[np.triu_indices(30, 1)])
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": classification.PENALTIES}, cv=inner)
        search.fit(np.exp(-rate * among), known)
        results.append((round(search.best_score_, 9), search.predict(np.exp(-rate * to))))
    expected = max(results, key=lambda result: result[0])[1]
    assert (classification.svm(among, known, to, None) == expected).all()


def test_a_predictor_sees_only_the_training_part_of_even_folds():
    numbers, labels = np.arange(43), np.repeat([0, 1, 2], [30, 12, 1])
    held_out = []

    def spy(among, classes, to, progress):
        train, test = among[:, 0] // 100, to[:, 0] // 100
        assert sorted([*train, *test]) == numbers.tolist()
        assert (among % 100 == train).all() and (to % 100 == train).all()
        assert (classes == labels[train]).all()
        assert (labels[test] == 0).sum() == 3
        held_out.extend(test)
        return np.zeros(len(test), int)

    score = classification.cross_validate(100 * numbers[:, None] + numbers, labels, spy)
    assert sorted(held_out) == numbers.tolist()
    assert score.accuracy == classification.majority_share(labels) == 30 / 43


@pytest.mark.parametrize("predict", PREDICTORS)
def test_identical_graphs_and_a_class_of_one_give_the_majority(predict):
    labels = np.array([0, 1, 1, 1, 1])
    assert classification.cross_validate(np.zeros((5, 5)), labels, predict).accuracy == 0.8
    with pytest.raises(mdidm.InputError, match="four graphs"):
        classification.cross_validate(np.zeros((2, 2)), labels[:2], predict)


def test_duplicates_are_the_graphs_with_equal_values():
    values, labels = np.random.RandomState(0).randint(0, [[15], [3]], (2, 30))
    groups = defaultdict(list)
    for graph, value in enumerate(values):
        groups[value].append(graph)
    found = duplicates(np.abs(values[:, None] - values), labels)
    assert sorted(g.tolist() for g in found.groups) == sorted(g for g in groups.values() if g[1:])
    assert found.n_distinct == len(groups)
    assert found.conflicts == sum(len(set(labels[g])) > 1 for g in groups.values())
    right = sum(max(Counter(labels[g]).values()) for g in groups.values())
    assert found.accuracy_cap == pytest.approx(right / 30)


@pytest.mark.parametrize(("metric", "cap"), [("mean-didm", 0.6), ("didm", 0.8), ("tmd", 1)])
def test_blow_ups_and_copies_cap_the_accuracy(metric, cap):
    graphs = example_collection()[::6]
    matrix = without_noise(mdidm.pairwise(graphs, metric=metric), graphs)
    assert duplicates(matrix, classes_of(graphs.labels).of_graph).accuracy_cap == pytest.approx(cap)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("metric", ["mean-didm", "wl-histogram"])
def test_the_unit_of_the_features_makes_no_duplicates(metric, unit):
    graphs = [mdidm.Graph([[0]], [value * unit]) for value in (1, 2, 2, 3)]
    assert duplicates(without_noise(mdidm.pairwise(graphs, metric=metric), graphs)).n_distinct == 3


def test_k_medoids_on_mutag_is_within_the_published_spread(real_data, tmp_path):
    _, *rows = reproduce.clustering_rows({"MUTAG": reproduce.data_set("MUTAG")}, tmp_path)
    assert len(rows) == 4
    for _, _, published, ours, _ in rows:
        mean, spread = map(float, published.split("±"))
        assert abs(float(ours.split("±")[0]) - mean) < spread
