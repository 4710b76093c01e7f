import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist

from mdidm._transport import _splits, split_distances


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("first", [1, 37, 100, 160])
@pytest.mark.parametrize("kind", ["normal", "heavy tails", "ties", "identical"])
def test_few_routes_give_the_dense_optimum(kind, first, unit, monkeypatch):
    monkeypatch.setattr(_splits, "_DENSE_CELLS", 0)
    rng = np.random.RandomState(first)
    points = {
        "normal": rng.randn(200, 4),
        "heavy tails": rng.standard_cauchy((200, 2)),
        "ties": rng.randint(3, size=(200, 2)),
        "identical": np.zeros((200, 1)),
    }[kind]
    matrix = cdist(points, points)
    orders = [np.argsort(points[:, 0]), rng.permutation(200), rng.permutation(200)]
    expected = [ot.emd2([], [], matrix[np.ix_(order[:first], order[first:])]) for order in orders]
    found = split_distances(unit * matrix, first, iter(orders), len(orders), None)
    assert found / unit == pytest.approx(expected, rel=1e-9)
