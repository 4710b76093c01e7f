from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom, spearmanr, wasserstein_distance

import mdidm
from mdidm.analysis._collection._duplicates import without_noise
from mdidm.analysis._collection._labels import classes_of, prediction_errors, read_predictions
from mdidm.analysis._collection._shift import error_trend, shift, split

TRAIN, TEST = np.arange(6), np.arange(6, 10)


def test_the_distance_and_the_p_value_match_a_count_of_all_splits():
    x = np.random.RandomState(0).randn(10) + (np.arange(10) >= 6)
    found = shift(cdist(x[:, None], x[:, None]), TRAIN, TEST, permutations=1500)
    assert found.distance == pytest.approx(wasserstein_distance(x[TRAIN], x[TEST]))
    parts = map(list, combinations(range(10), 4))
    every = np.array([wasserstein_distance(x[part], np.delete(x, part)) for part in parts])
    exact = (every >= found.distance - 1e-12).mean()
    assert found.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 1500))
    assert np.abs(found.random[:, None] - every).min(axis=1).max() < 1e-12
    assert found.gaps == pytest.approx([min(abs(x[i] - x[j]) for j in TRAIN) for i in TEST])
    usual = [min(abs(x[i] - x[j]) for j in TRAIN if j != i) for i in TRAIN]
    assert found.usual_gaps == pytest.approx(usual)


def test_identical_graphs_and_a_single_pair_show_no_shift():
    same = shift(np.zeros((10, 10)), TRAIN, TEST, 19)
    assert (same.p_value, len(same.leaks), len(same.outliers)) == (1, 4, 0)
    pair = shift(1 - np.eye(2), np.array([0]), np.array([1]), 19)
    assert (pair.p_value, len(pair.leaks), len(pair.outliers)) == (1, 0, 0)


def test_a_split_by_size_tests_the_largest():
    graphs = [mdidm.Graph(np.zeros((n, n))) for n in (5, 1, 4, 2, 3)]
    assert [part.tolist() for part in split(graphs, "size", 0.4)] == [[1, 3, 4], [0, 2]]


def test_mutag_is_shifted_by_size_and_not_at_random(real_data):
    graphs = mdidm.load_collection(real_data / "tu" / "MUTAG.zip")
    matrix = without_noise(mdidm.pairwise(graphs), graphs)
    assert shift(matrix, *split(graphs, "size", 0.2)).p_value <= 0.05
    p = [shift(matrix, *split(graphs, "random", 0.2, s), 19, s).p_value for s in range(200)]
    for level in (0.05, 0.5):
        low, high = binom.interval(0.999, 200, level)
        assert low <= np.count_nonzero(np.array(p) <= level) <= high


def test_error_bands_keep_equal_distances_together():
    gaps, errors = np.array([0, 0, 0, 0, 0, 1, 2, 3.0]), np.array([0, 0, 0, 0, 1, 0, 1, 1.0])
    trend = error_trend(gaps, errors)
    assert (trend.graphs.tolist(), trend.error.tolist()) == ([5, 1, 2], [0.2, 0, 1])
    assert trend.correlation == pytest.approx(spearmanr(gaps, errors).statistic)
    assert np.isnan(error_trend(gaps, 0 * errors).correlation)


def test_errors_of_classes_and_of_amounts():
    words, amounts = np.array(["a", "b", "01"]), np.array([0.5, 2.0])
    assert prediction_errors(words, ["a", "a", "01"], words).tolist() == [0, 1, 0]
    assert prediction_errors(amounts, ["1", "1e0"], amounts).tolist() == [0.5, 1]
    with pytest.raises(mdidm.InputError, match="not a finite number"):
        prediction_errors(amounts, ["1", "nan"], amounts)
    with pytest.raises(mdidm.InputError, match="'0' is none of the labels: -1, 1"):
        prediction_errors(np.array([-1, 1]), ["0", "1"], np.array([-1, 1]))


@pytest.mark.parametrize("data", [b"1\n2\n3\n", b"a\nb\na\n", b"1\n", b"\xff\n\xfe"])
def test_predictions_that_do_not_fit_two_graphs(data):
    with pytest.raises(mdidm.InputError):
        read_predictions(data, 2)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (None, "no labels"),
        ([0.5, 1], "amounts"),
        ([1, np.nan], "missing"),
        (["a", None], "missing"),
    ],
)
def test_labels_that_are_no_classes(labels, cause):
    with pytest.raises(mdidm.InputError, match=cause):
        classes_of(labels and np.array(labels))
