import numpy as np
import pytest

from mdidm._transport import (
    BALANCED,
    PADDED,
    PARTIAL,
    LowerBounds,
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    solve_pairs,
    solve_table,
)

RULES = [
    TransportRule(BALANCED),
    TransportRule(BALANCED, scale=0.3),
    TransportRule(PARTIAL, penalty=0.4),
    TransportRule(PADDED, blank_row=3, blank_column=5),
    TransportRule(PADDED, scale=2.0, average=True),
]


def problems(rule):
    """The costs are no metric, and the sizes straddle a group of lanes."""
    rng, sides = np.random.RandomState(0), []
    for width in (40, 50):
        sizes = rng.permutation([1, 1, 2, 3, 5, 8, 15, 16, 17, 32, 33] * 2)
        masses = [rng.randint(1, 4, size) * 1.0 for size in sizes]
        masses = [mass / mass.sum() if rule.kind == BALANCED else mass for mass in masses]
        atoms = np.concatenate([rng.choice(width, size, replace=False) for size in sizes])
        sides.append(Measures.of(sizes, atoms, np.concatenate(masses)))
    return TransportTable(rng.rand(40, 50) ** 2, rule, *sides)


def plain_bound(cost, mine, theirs, paid):
    rest = cost - paid
    order = np.argsort(rest, axis=1, kind="stable")[:, [0, min(1, len(theirs) - 1)]]
    best, second = np.take_along_axis(rest, order, axis=1).T
    return paid @ theirs + mine @ best + np.maximum(mine - theirs[order[:, 0]], 0) @ (second - best)


@pytest.mark.parametrize("rule", RULES)
def test_no_bound_exceeds_the_transport(rule):
    exact = solve_table(problems(rule), ProgressMeter())
    bounds = LowerBounds(problems(rule))
    bounds.sketch()
    quick = bounds.values.copy()
    bounds.sharpen(np.full(22, np.inf), np.zeros(22))
    assert (quick <= bounds.values).all()
    assert (bounds.values <= exact).all()
    assert 0.2 * exact.sum() < quick.sum() < bounds.values.sum()


def test_the_bound_is_the_one_described():
    given = problems(TransportRule())
    bounds = LowerBounds(given)
    bounds.sharpen(np.zeros(22), np.full(22, np.inf))
    for p, q in np.ndindex(22, 22):
        cost, a, b = given.dense(p, q)
        both = plain_bound(cost, a, b, cost.min(0)), plain_bound(cost.T, b, a, cost.min(1))
        assert bounds.values[p, q] == pytest.approx(max(both), abs=1e-9)


@pytest.mark.parametrize("cells", [600_000, 200], ids=["kernel", "pot"])
@pytest.mark.parametrize("rule", RULES)
def test_chosen_pairs_equal_those_entries_of_the_table(rule, cells, monkeypatch):
    exact = solve_table(problems(rule), ProgressMeter())
    monkeypatch.setattr("mdidm._transport._exact.KERNEL_CELLS", cells)
    monkeypatch.setattr("mdidm._transport._pool.CHUNK", 50)
    for count in (0, 1, 90):
        pairs = tuple(np.random.RandomState(1).randint(0, 22, (2, count)))
        np.testing.assert_allclose(solve_pairs(problems(rule), *pairs), exact[pairs], atol=1e-12)
