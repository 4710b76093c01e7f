"""The exact Wasserstein distance between the two parts of many splits of one set of points.

An optimal plan between two random parts moves nearly all its mass to close points. So a large
problem is solved on those routes alone, by POT's sparse network simplex. Its potentials then show
which other routes would lower the cost, and those join until none is left (column generation).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._transport import _pool
from mdidm._transport._exact import emd, plan_by_pot, solve_plan, work_by_row
from mdidm._transport._pool import ProgressMeter
from mdidm._transport._problem import DenseProblem
from mdidm._types import Floats, Ints, Progress, split_progress

#: Up to this many cells, the dense solver is quicker.
_DENSE_CELLS = 250_000
#: The routes that a point of the larger part starts with. A round adds at most twice that.
_ROUTES = 8
#: Parts that lie far apart need more rounds than this, and are left to the dense solver.
_MOST_ROUNDS = 6
#: A route lowers the cost if it saves more than this share of the largest distance.
_TOLERANCE = 1e-11
_ROWS_AT_ONCE = 32


def split_work(n: int, m: int) -> float:
    """Return the estimated microseconds of one core for a split into parts of these sizes."""
    if n * m <= _DENSE_CELLS:
        return float(work_by_row(np.array([n]), np.array([m]), False)[0])
    return 20.0 * (n + m) + 0.025 * n * m


def _uniform(matrix: Floats, first: Ints, second: Ints) -> DenseProblem:
    n = len(first)
    m = len(second)
    return DenseProblem(matrix[np.ix_(first, second)], np.full(n, 1 / n), np.full(m, 1 / m))


def _close_pairs(matrix: Floats, k: int) -> NDArray[np.bool_]:
    """Mark each point's k nearest, both ways.

    A remote point has to be served too, so distances to it count from its own k-th nearest.
    """
    remoteness = np.array([np.partition(row, k)[k] for row in matrix])
    close = np.zeros(matrix.shape, bool)
    for point, row in enumerate(matrix):
        # Rolling keeps all the points from picking the same few among equal distances.
        nearest = np.argpartition(np.roll(row - remoteness, -point), k)[: k + 1]
        close[point, (nearest + point) % len(row)] = True
    return close | close.T


def _cheap_routes(
    matrix: Floats, rows: Ints, row_potentials: Floats, potentials: Floats
) -> tuple[Ints, Ints]:
    """Return the routes that cost less than their ends' potentials: places in `rows`, points."""
    cells = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        block = matrix[rows[part]]
        block -= potentials
        cells.append(start * len(matrix) + np.flatnonzero(block < row_potentials[part, None]))
    return np.divmod(np.concatenate(cells), len(matrix))


def _by_few_routes(
    matrix: Floats, close: NDArray[np.bool_], unit: float, first: Ints, second: Ints
) -> float:
    """Solve one split. POT's tolerances are absolute, so it gets the costs divided by `unit`."""
    rows, columns = sorted((first, second), key=len)
    m = len(rows)
    n = len(columns)
    column_of = np.full(len(matrix), -1)
    column_of[columns] = every = np.arange(n)
    routes = close[rows] & (column_of >= 0)
    # Filling the rows in turn is a plan, so with its routes there always is one.
    routes[every * m // n, columns] = True
    routes[((every + 1) * m - 1) // n, columns] = True
    for _ in range(_MOST_ROUNDS):
        row, point = np.divmod(np.flatnonzero(routes), len(matrix))
        costs = matrix[rows[row], point]
        problem = sparse.coo_array((costs / unit, (row, column_of[point])), (m, n))
        _, log = emd(np.full(m, 1 / m), np.full(n, 1 / n), problem, 100 * len(row))
        u = unit * log["u"]
        v = np.where(column_of >= 0, unit * log["v"][column_of], -np.inf)
        # Routes that nearly save something join too, which spares rounds.
        margin = max(np.median(costs - u[row] - v[point]), 0)
        row, point = _cheap_routes(matrix, rows, u + margin, v)
        saving = u[row] + v[point] - matrix[rows[row], point]
        if saving.max(initial=0) <= _TOLERANCE * unit:
            return float(unit * log["cost"])
        added = min(len(saving), 2 * _ROUTES * len(matrix))
        best = np.argpartition(saving, -added)[-added:]
        routes[row[best], point[best]] = True
    return plan_by_pot(_uniform(matrix, first, second)).value


def split_distances(
    matrix: Floats, first: int, orders: Iterator[Ints], splits: int, progress: Progress | None
) -> Floats:
    """Return the Wasserstein distance between the two parts of each split, shape (splits,).

    `matrix` holds the distances among all the points. Each of `orders` lists them for one split,
    and the `first` so many form one part.
    """
    second = len(matrix) - first
    distances = np.zeros(splits)
    work = split_work(first, second)
    if first * second <= _DENSE_CELLS:
        for k, step in enumerate(split_progress(progress, [1] * splits)):
            problem = _uniform(matrix, *np.split(next(orders), [first]))
            distances[k] = solve_plan(problem, ProgressMeter(work, step)).value
        return distances
    close = _close_pairs(matrix, min(_ROUTES * len(matrix) // min(first, second), len(matrix) - 1))
    unit = float(matrix.max()) or 1.0

    def solve(split: tuple[int, Ints]) -> None:
        k, order = split
        distances[k] = _by_few_routes(matrix, close, unit, order[:first], order[first:])

    chunks = ((work, (k, next(orders))) for k in range(splits))
    _pool.run(solve, chunks, work * splits, ProgressMeter(work * splits, progress))
    return distances
