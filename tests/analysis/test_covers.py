import math
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mdidm import InputError, analysis


def covering_number(matrix, epsilon):
    n = len(matrix)
    subsets = (list(some) for k in range(1, n + 1) for some in combinations(range(n), k))
    return next(len(some) for some in subsets if matrix[some].min(axis=0).max() <= epsilon)


@pytest.mark.parametrize("seed", range(5))
def test_the_net_covers_and_lies_between_two_true_covering_numbers(seed):
    points = np.random.RandomState(seed).randint(0, 4, (9, 2))
    matrix = cdist(points, points, "cityblock")
    cover = analysis.cover(matrix)
    for epsilon in (0, 0.5, 1, 2, 3, 6):
        size = cover.size(epsilon)
        assert matrix[cover.centres[:size]].min(axis=0).max() <= epsilon
        assert covering_number(matrix, epsilon) <= size <= covering_number(matrix, epsilon / 2)
    steps = cover.to_frame()
    assert steps["balls"].tolist() == [cover.size(radius) for radius in steps["radius"]]
    assert steps["bound"].tolist() == [cover.bound(radius) for radius in steps["radius"]]
    assert steps["balls"][0] == len(np.unique(points, axis=0))


def test_identical_graphs_need_one_ball():
    assert analysis.cover(np.zeros((3, 3))).size(0) == 1


def test_the_bound_is_its_formula():
    x = np.arange(500)[:, None] % 7
    cover = analysis.cover(cdist(x, x), classes=3, lipschitz=2, failure=0.01)
    expected = 0.4 + math.sqrt((2 * 7 * 3 * math.log(2) + 2 * math.log(100)) / 500)
    assert cover.bound(0.1) == pytest.approx(expected)


def test_the_bound_allows_for_a_predictor_that_memorises():
    # It errs exactly on the points that it has not seen, of 1,000 separate ones.
    gap = 1 - len(set(np.random.RandomState(0).randint(0, 1000, 1000))) / 1000
    naive = math.sqrt((math.log(2 * 1000) + math.log(20)) / 2000)
    assert naive < gap < analysis.cover(1 - np.eye(1000)).bound(0)


def test_bad_settings():
    with pytest.raises(InputError, match="failure must be"):
        analysis.cover([[0]], failure=0)
    with pytest.raises(InputError, match="radius"):
        analysis.cover([[0]]).size(-1)
