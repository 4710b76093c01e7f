from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom, spearmanr, wasserstein_distance

import mdidm
from mdidm.analysis import shift


def points(values, labels=None, **attributes):
    graphs = [mdidm.Graph([[0]], [value]) for value in values]
    return mdidm.Collection(graphs, labels, attributes=attributes)


def test_the_distance_and_the_p_value_match_a_count_of_all_splits():
    x = np.random.RandomState(0).randn(10) + (np.arange(10) >= 6)
    found = shift(points(x[:6]), points(x[6:]), depth=0, permutations=1500)
    assert found.distance == pytest.approx(wasserstein_distance(x[:6], x[6:]))
    parts = map(list, combinations(range(10), 4))
    every = np.array([wasserstein_distance(x[part], np.delete(x, part)) for part in parts])
    exact = (every >= found.distance - 1e-12).mean()
    assert found.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 1500))
    assert np.abs(found.random[:, None] - every).min(axis=1).max() < 1e-12
    assert found.gaps == pytest.approx([min(abs(a - x[:6])) for a in x[6:]])
    assert found.usual_gaps == pytest.approx([sorted(abs(a - x[:6]))[1] for a in x[:6]])


def test_a_sample_is_stated_and_leaks_and_outliers_still_come_from_all_the_graphs():
    graphs, shares = mdidm.example_collection(), []
    whole = shift(graphs, split="random", permutations=1, sample=None)
    found = shift(graphs, split="random", permutations=1, sample=20, progress=shares.append)
    assert (found.sampled, whole.sampled, whole.notes) == ((10, 10), (72, 18), ())
    assert "sample of 10 training and 10 test graphs" in found.notes[0]
    assert found.gaps == pytest.approx(whole.gaps)
    assert found.usual_gaps == pytest.approx(whole.usual_gaps)
    assert found.lookalikes.tolist() == whole.lookalikes.tolist() != []
    assert found.outliers.tolist() == whole.outliers.tolist()
    assert np.diff(shares).min() > -1e-12 and shares[-1] == pytest.approx(1)


def test_a_copy_is_found_behind_a_merely_indistinguishable_training_graph():
    train = [nx.cycle_graph(4), nx.cycle_graph(6), nx.path_graph(3)]
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    test = [nx.cycle_graph([0, 2, 4, 1, 3, 5]), triangles, triangles, nx.star_graph(9)]
    found = shift(train, test)
    assert (found.leaks.tolist(), found.lookalikes.tolist(), found.nearest[0]) == ([0], [1, 2], 0)
    assert found.to_dict()["copies"] == [{"test": 0, "train": 1, "test_row": 0, "train_row": 1}]
    assert found.to_frame()["remark"].tolist() == ["leak", "lookalike", "lookalike", "outlier"]


def test_identical_graphs_and_a_single_pair_show_no_shift():
    same = shift(points([1] * 6), points([1] * 4), permutations=19)
    assert (same.p_value, len(same.copies), len(same.outliers)) == (1, 4, 0)
    pair = shift(points([0]), points([1]), permutations=19)
    assert (pair.p_value, len(pair.leaks), len(pair.outliers)) == (1, 0, 0)
    assert shift(points(range(9)), points([99] * 9), permutations=5).verdict.startswith("Too few")


def test_a_split_by_size_tests_the_largest():
    graphs = [mdidm.Graph(np.zeros((n, n))) for n in (5, 1, 4, 2, 3)]
    found = shift(graphs, split="size", test_share=0.4)
    assert (found.train.tolist(), found.test.tolist()) == ([1, 3, 4], [0, 2])


def test_a_split_column_gives_the_two_sets():
    found = shift(points([5, 1, 2, 2, 7], split=["test", "train", "val", "train", None]), depth=0)
    assert (found.train.tolist(), found.test.tolist(), found.nearest.tolist()) == ([1, 3], [0], [3])
    assert (found.distance, found.notes) == (3.5, ("The split leaves 2 graphs out of both sets.",))
    assert "validation graphs" in shift(points([1, 2], split=["train", "val"])).notes[0]
    for graphs, cause in (
        (points([1, 2]), "no split"),
        (points([1, 2], split=["a", "b"]), "'a', 'b'"),
    ):
        with pytest.raises(mdidm.InputError, match=cause):
            shift(graphs)


def test_mutag_is_shifted_by_size(real_data):
    assert (
        shift(mdidm.load_collection(real_data / "tu" / "MUTAG.zip"), split="size").p_value <= 0.05
    )


@pytest.mark.parametrize("sample", [None, 12])
def test_random_splits_are_called_shifted_at_the_stated_rate(sample):
    graphs, settings = points(np.arange(30.0) ** 2), {"permutations": 19, "sample": sample}
    p = [shift(graphs, depth=0, split="random", seed=s, **settings).p_value for s in range(150)]
    for level in (0.05, 0.5):
        low, high = binom.interval(0.999, 150, level)
        assert low <= np.count_nonzero(np.array(p) <= level) <= high


def test_error_bands_keep_equal_distances_together_and_skip_missing_labels():
    gaps, errors = [0, 0, 0, 0, 0, 1, 2, 3], [0, 0, 0, 0, 1, 0, 1, 1]
    found = shift(points([0], [1]), points([*gaps, 9], [0] * 8 + [np.nan]), depth=0)
    error = found.with_predictions([*errors, 1]).error
    assert [(band["graphs"], band["mean"]) for band in error.bands] == [(5, 0.2), (1, 0), (2, 1)]
    assert (error.mean, error.correlation) == (3 / 8, pytest.approx(spearmanr(gaps, errors)[0]))
    assert found.with_predictions([0] * 9).to_dict()["error"]["spearman"] is None


def errors_of(labels, predictions):
    graphs = points(range(len(labels)), labels)
    return shift(graphs, graphs, permutations=1, predictions=predictions).error.errors.tolist()


def test_errors_of_classes_and_of_amounts():
    assert errors_of(["a", "b", "01"], ["a", "a", "01"]) == [0, 1, 0]
    assert errors_of([0.5, 2], b"\xef\xbb\xbfguess\r\n1\r\n1e0\r\n") == [0.5, 1]


def test_predictions_may_cover_the_whole_collection_or_its_test_graphs():
    found = shift(points(range(4), list("abab"), split=["train", "test"] * 2))
    for predictions in list("abaa"), list("ba"), b"guess\nb\na":
        assert found.with_predictions(predictions).error.errors.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("labels", "predictions", "cause"),
    [
        ([0.5, 2], ["1", "nan"], "not a finite number"),
        ([-1, 1], [0, 1], "'0' is none of the labels: -1, 1"),
        ([1, 2], b"1\n2\n3\n", "3 predictions for 2 graphs"),
        (["a", "b"], b"a\nb\na\n", "3 predictions for 2 graphs"),
        ([1, 2], b"", "empty"),
        ([1, 2], b"\xff\n\xfe", "none of the labels"),
        ([0, 1], np.eye(2), "table of scores"),
        ([None, None], [1, 2], "no labels"),
    ],
)
def test_predictions_that_do_not_fit(labels, predictions, cause):
    with pytest.raises(mdidm.InputError, match=cause):
        errors_of(labels, predictions)
