"""Two faster ways to a layer's transport costs, for dense graphs.

With a single feature, a transport of the first layer is the area between two step functions.

Once no class splits any more, each layer has the distributions of the one before, at other costs.
If it only adds to the costs, the last optimal bases are a feasible and nearly optimal start.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._distances._metric import EuclideanCost, PreviousCost, Term, TransportCost
from mdidm._distances._sides import Axes, Axis
from mdidm._transport import (
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    by_rows,
    solve_table,
    table_work,
    tree_bytes,
    trees_for,
)
from mdidm._types import Floats

#: The terms that add up to D_0, D_1 and so on.
Layers: TypeAlias = Sequence[list[Term]]
Solver: TypeAlias = Callable[[TransportTable, ProgressMeter], Floats]

#: Estimated microseconds for one step of one pair, and the most steps of all distributions.
_STEP = 0.001
_MOST_STEPS = 2_000_000
#: Less work than this is left to the simplex.
_WORTHWHILE = 20_000


def _areas(measures: Measures, places: Floats, grid: Floats) -> Floats:
    """Return, for each distribution and each gap of the grid, its CDF times the gap's width."""
    masses = np.zeros((len(measures.total), len(grid)))
    owner = np.repeat(np.arange(len(masses)), measures.sizes)
    np.add.at(masses, (owner, grid.searchsorted(places[measures.atom])), measures.mass)
    left = masses.cumsum(axis=1)
    # Exactly 1 past the last atom, or a far outlier elsewhere would magnify the rounding.
    return np.asarray(left[:, :-1] / left[:, -1:] * np.diff(grid))


def _solve_on_line(x: Floats, y: Floats, table: TransportTable, meter: ProgressMeter) -> Floats:
    """Solve a table whose row atoms lie at the points `x`, and whose column atoms at `y`."""
    grid = np.union1d(x, y)
    mine = _areas(table.rows, x, grid)
    theirs = _areas(table.columns, y, grid)
    out = np.empty(table.shape)
    work = _STEP * len(mine) * theirs.size

    def fill(start: int, stop: int) -> None:
        out[start:stop] = cdist(mine[start:stop], theirs, "cityblock")

    progress = meter.part(table_work(table.rows, table.columns, table.symmetric))
    by_rows(len(mine), work, fill, ProgressMeter(work, progress))
    return out


def line_solvers(layers: Layers, rows: Axes, columns: Axes) -> dict[tuple[int, Term], Solver]:
    """Return a solver for each term of layer 1 for which the closed form holds, and is quicker."""
    x = rows[0].vectors
    y = columns[0].vectors
    solvers: dict[tuple[int, Term], Solver] = {}
    if x.shape[1] != 1 or len(layers) < 2 or layers[0] != [EuclideanCost()]:
        return solvers
    steps = len(x) + len(y)
    for term in layers[1]:
        if isinstance(term, TransportCost) and term.rule == TransportRule():
            p = rows[1].measures[term.index]
            q = columns[1].measures[term.index]
            n = len(p.total)
            m = len(q.total)
            if (
                table_work(p, q, rows is columns) > max(_WORTHWHILE, 4 * _STEP * n * m * steps)
                and (n + m) * steps <= _MOST_STEPS
                and np.abs(np.append(p.total, q.total) - 1).max() < 1e-13
            ):
                solvers[1, term] = partial(_solve_on_line, x[:, 0], y[:, 0])
    return solvers


def can_restart(terms: Sequence[Term], t: int) -> bool:
    """Return whether a layer with these terms adds transports to the one before."""
    return PreviousCost(t - 1) in terms and any(isinstance(term, TransportCost) for term in terms)


def _splits_no_class(axes: Axes, t: int) -> bool:
    return np.array_equal(np.sort(axes[t].parent), np.arange(len(axes[t - 1].classes)))


def _in_earlier_order(axis: Axis, before: Axis) -> Axis:
    """Return the same distributions, with their atoms in the order of a layer earlier."""
    child = np.argsort(before.parent)
    measures = tuple(each._replace(atom=child[each.atom]) for each in before.measures)
    index = tuple(each[axis.parent] for each in before.measure_index)
    return axis._replace(measure_index=index, measures=measures)


def tree_memory(layers: Layers, rows: Axes, columns: Axes, t: int) -> int:
    """Return the bytes of the bases from which layer `t` starts, or 0 if it starts afresh."""
    if t < 2 or not can_restart(layers[t], t):
        return 0
    pairs = zip(rows[t - 1].measures, columns[t - 1].measures, strict=True)
    size = sum(tree_bytes(p.sizes, q.sizes) for p, q in pairs)
    stable = (_splits_no_class(axes, s) for axes in (rows, columns) for s in (t - 1, t))
    return size if size and all(stable) else 0


def restarted(
    layers: Layers, rows: Axes, columns: Axes
) -> tuple[Axes, Axes, dict[tuple[int, Term], Solver]]:
    """Return reordered axes, and a solver for each layer and term that keeps or uses bases."""
    mine = list(rows)
    theirs = mine if rows is columns else list(columns)
    solvers: dict[tuple[int, Term], Solver] = {}
    for t in filter(partial(tree_memory, layers, rows, columns), range(len(layers))):
        mine[t] = _in_earlier_order(rows[t], mine[t - 1])
        theirs[t] = _in_earlier_order(columns[t], theirs[t - 1])
        for term in (term for term in layers[t] if isinstance(term, TransportCost)):
            if (t - 1, term) not in solvers:
                trees = trees_for(mine[t].measures[term.index], theirs[t].measures[term.index])
                solvers[t - 1, term] = partial(solve_table, trees=trees)
            solvers[t, term] = solvers[t - 1, term]
    return mine, theirs, solvers
