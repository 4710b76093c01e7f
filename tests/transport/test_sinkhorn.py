import numpy as np
import ot
import pytest

from mdidm._transport._pool import ProgressMeter
from mdidm._transport._problem import Measures, TransportRule, TransportTable
from mdidm._transport._sinkhorn import Sinkhorn
from tests.reference import wasserstein

ATOMS = 40
RULE = TransportRule(scale=1.5, tag_cost=0.3)


def measures(rng, skew=1):
    """Sizes on both sides of a whole vector. A large `skew` makes most masses tiny."""
    sizes = np.array([1, 2, 7, 8, 9, 33])
    masses = [rng.uniform(0.05, 1, size) ** skew for size in sizes]
    atoms = np.concatenate([rng.permutation(ATOMS)[:size] for size in sizes])
    tags = rng.randint(0, 2, (len(atoms), 2))
    return Measures.of(sizes, atoms, np.concatenate([m / m.sum() for m in masses]), tags)


def one_by_one(solve, table, rows, columns):
    def cell(p, q):
        cost, a, b = TransportTable(table, RULE, rows, columns).dense(p, q)
        return solve(a, b, cost)

    return np.array([[cell(p, q) for q in range(6)] for p in range(6)])


@pytest.mark.parametrize("skew", [1, 60])
@pytest.mark.parametrize("kind", ["smooth", "ties", "outliers", "constant"])
def test_bounds_hold_for_a_lower_and_an_upper_table(kind, skew):
    rng = np.random.RandomState(0)
    rows, columns, noise = measures(rng, skew), measures(rng, skew), rng.rand(ATOMS, ATOMS)
    low = {
        "smooth": noise,
        "ties": noise.round(),
        "outliers": noise * np.where(noise > 0.97, 1e9, 1),
        "constant": 0 * noise + 5,
    }[kind]
    tables = np.stack([low, low + 0.01 * rng.rand(ATOMS, ATOMS)])
    least, most = (one_by_one(wasserstein, table, rows, columns) for table in tables)
    for reg in (1e-12, 1e-3, 0.05, 1e6):
        for max_iter in (1, 2, 5, 30, 400):
            lower, upper = Sinkhorn(reg, max_iter).bounds(
                TransportTable(tables, RULE, rows, columns), ProgressMeter()
            )
            assert (lower <= least).all()
            assert (most <= upper).all()
            assert upper.max() <= (RULE.scale * tables.max() + RULE.tag_cost * 2**0.5) * 1.000001


@pytest.mark.parametrize("reg", [1.0, 0.1, 0.03])
def test_estimates_agree_with_the_textbook_algorithm(reg):
    def textbook(a, b, cost):
        return (ot.sinkhorn(a, b, cost, reg, numItermax=20_000, stopThr=1e-6) * cost).sum()

    rng = np.random.RandomState(1)
    rows, columns, table = measures(rng), measures(rng), rng.rand(ATOMS, ATOMS)
    found = Sinkhorn(reg, 20_000).estimates(
        TransportTable(table, RULE, rows, columns), ProgressMeter()
    )
    assert found == pytest.approx(one_by_one(textbook, table, rows, columns), rel=1e-3)
