import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mdidm import SolverError
from mdidm._transport import (
    BALANCED,
    PADDED,
    PARTIAL,
    DenseProblem,
    Measures,
    TransportRule,
    TransportTable,
    _exact,
    _pool,
)
from mdidm._transport._lanes import LANES
from mdidm._transport._pool import ProgressMeter
from tests.reference import matching, unbalanced, wasserstein


def masses(rng, n, kind):
    weights = {"equal": np.ones(n), "any": rng.rand(n), "wild": 10 ** rng.uniform(-18, 0, n)}[kind]
    return weights / weights.sum()


@pytest.mark.parametrize("kind", ["equal", "any", "wild"])
@pytest.mark.parametrize(
    "shape",
    [
        (1, 1),
        (1, 9),
        (9, 1),
        (4, 4),
        (32, 33),
        (33, 33),
        (64, 65),
        (3, 300),
        (300, 3),
        (1, 700),
        (25, 25),
        (150, 150),
    ],
)
def test_plans_are_feasible_and_optimal(shape, kind):
    rng = np.random.RandomState(0)
    for cost in (rng.rand(*shape), rng.randint(0, 3, shape) * 1e-9, np.zeros(shape)):
        a, b = masses(rng, shape[0], kind), masses(rng, shape[1], kind)
        plan = _exact.solve_plan(DenseProblem(cost, a, b))
        assert plan.value == pytest.approx(wasserstein(a, b, cost), rel=0, abs=1e-12 * cost.max())
        assert plan.value == pytest.approx(plan.mass @ cost[plan.row, plan.column], rel=1e-12)
        np.testing.assert_allclose(np.bincount(plan.row, plan.mass, len(a)), a, atol=1e-12)
        np.testing.assert_allclose(np.bincount(plan.column, plan.mass, len(b)), b, atol=1e-12)


@pytest.mark.parametrize("kernel_cells", [_exact.KERNEL_CELLS, 6], ids=["kernel", "pot"])
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("kind", [BALANCED, PARTIAL, PADDED])
def test_tables_equal_one_plain_solve_per_cell(monkeypatch, kind, symmetric, kernel_cells):
    monkeypatch.setattr(_exact, "KERNEL_CELLS", kernel_cells)
    monkeypatch.setattr(_pool, "CHUNK", 0.7)  # cuts rows into parts
    rng = np.random.RandomState(1)
    points = rng.randint(0, 4, (8, 2))
    table = cdist(points, points)
    weights = rng.randint(0, 3, (12, 8)) * (rng.rand(12, 8) < 0.6) * 1.0
    weights[:, -1] = weights[0] = 0
    if kind == BALANCED:
        weights[:, 0] += 1
        weights /= weights.sum(axis=1, keepdims=True)
    measures = Measures.of((weights > 0).sum(axis=1), weights.nonzero()[1], weights[weights > 0])
    plain = {
        BALANCED: lambda p, q: wasserstein(p, q, table),
        PARTIAL: lambda p, q: unbalanced(p, q, table, 0.5),
        PADDED: lambda *pair: matching(
            *(np.repeat(np.arange(8), each.astype(int)) for each in pair), table, False
        ),
    }[kind]
    rule = TransportRule(kind, penalty=0.5 * (kind == PARTIAL), blank_row=7, blank_column=7)
    found = _exact.solve_table(
        TransportTable(table, rule, measures, measures, symmetric), ProgressMeter()
    )
    expected = [[plain(p, q) for q in weights] for p in weights]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def measures_of(rng, sizes, kind):
    atoms = [rng.choice(40, size, replace=False) for size in sizes]
    weights = [masses(rng, size, kind) for size in sizes]
    measures = Measures.of(np.array(sizes), np.concatenate(atoms), np.concatenate(weights))
    return measures, list(zip(atoms, weights, strict=True))


@pytest.mark.parametrize("kind", ["equal", "any", "wild"])
@pytest.mark.parametrize("costs", ["any", "ties", "scales"])
def test_full_and_part_filled_lanes_of_every_shape_are_optimal(kind, costs):
    rng = np.random.RandomState(2)
    table = {
        "any": rng.rand(40, 40),
        "ties": rng.randint(0, 3, (40, 40)) * 1e6,
        "scales": 10 ** rng.uniform(-9, 0, (40, 40)),
    }[costs]
    rows, mine = measures_of(rng, [1, 2, 15, 16, 30, 31, 32, *[5] * 9], kind)
    columns, theirs = measures_of(rng, rng.permutation([*range(1, 33), *[4, 16] * LANES]), kind)
    found = _exact.solve_table(
        TransportTable(table, TransportRule(), rows, columns, False), ProgressMeter()
    )
    expected = [[wasserstein(a, b, table[np.ix_(i, j)]) for j, b in theirs] for i, a in mine]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 * table.max())


def test_a_value_does_not_depend_on_the_problems_in_the_other_lanes():
    rng = np.random.RandomState(3)
    table, (laws, _) = rng.rand(40, 40), measures_of(rng, [6] * 21, "any")
    order = rng.permutation(21)
    plain, shuffled = (
        _exact.solve_table(
            TransportTable(table, TransportRule(), laws, columns, False), ProgressMeter()
        )
        for columns in (laws, laws.take(order))
    )
    assert (plain[:, order] == shuffled).all()


def test_a_solver_that_gives_up_raises(monkeypatch):
    monkeypatch.setattr(_exact, "KERNEL_CELLS", 1)
    monkeypatch.setattr(_exact, "_pot_pivots", lambda cost: 2)
    uniform = np.full(20, 0.05)
    with pytest.raises(SolverError, match="POT"), pytest.warns(UserWarning):
        _exact.solve_plan(DenseProblem(np.random.RandomState(0).rand(20, 20), uniform, uniform))


def test_costs_that_are_not_finite_raise():
    with pytest.raises(SolverError, match="not finite"):
        _exact.solve_plan(DenseProblem(np.array([[np.nan]]), np.ones(1), np.ones(1)))
