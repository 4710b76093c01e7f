"""Two faster ways to a layer's transport costs, for dense graphs.

With a single feature, a transport of the first layer is the area between two step functions.

Once no class splits any more, each layer has the distributions of the one before, at other costs.
If it only adds to the costs, the last optimal bases are a feasible and nearly optimal start.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._distances._metric import EuclideanCost, PreviousCost, Term, TransportCost
from mdidm._distances._sides import Axis
from mdidm._transport import (
    Measures,
    ProgressMeter,
    TransportRule,
    by_rows,
    solve_table,
    table_work,
    tree_bytes,
    trees_for,
)
from mdidm._types import Floats

#: Estimated microseconds for one step of one pair, and the most steps of all laws together.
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


def _solve_on_line(
    x: Floats,
    y: Floats,
    _: Floats,
    __: TransportRule,
    p: Measures,
    q: Measures,
    square: bool,
    meter: ProgressMeter,
) -> Floats:
    grid = np.union1d(x, y)
    mine = _areas(p, x, grid)
    theirs = _areas(q, y, grid)
    out = np.empty((len(mine), len(theirs)))
    work = _STEP * len(mine) * theirs.size

    def fill(start: int, stop: int) -> None:
        out[start:stop] = cdist(mine[start:stop], theirs, "cityblock")

    by_rows(len(mine), work, fill, ProgressMeter(work, meter.part(table_work(p, q, square))))
    return out


def line_solvers(
    layers: Sequence[Sequence[Term]], rows: Sequence[Axis], columns: Sequence[Axis]
) -> dict[tuple[int, Term], "partial[Floats]"]:
    """Return a solver for each term of layer 1 for which the closed form holds, and is quicker."""
    x = rows[0].vectors
    y = columns[0].vectors
    solvers: dict[tuple[int, Term], partial[Floats]] = {}
    if (
        x is None
        or y is None
        or x.shape[1] != 1
        or len(layers) < 2
        or layers[0] != (EuclideanCost(),)
    ):
        return solvers
    for term in layers[1]:
        if isinstance(term, TransportCost) and term.rule == TransportRule():
            p = rows[1].measures[term.index]
            q = columns[1].measures[term.index]
            n = len(p.total)
            m = len(q.total)
            steps = len(x) + len(y)
            if (
                table_work(p, q, rows is columns) > max(_WORTHWHILE, 4 * _STEP * n * m * steps)
                and (n + m) * steps <= _MOST_STEPS
                and np.abs(np.append(p.total, q.total) - 1).max() < 1e-13
            ):
                solvers[1, term] = partial(_solve_on_line, x[:, 0], y[:, 0])
    return solvers


Layers: TypeAlias = Sequence[Sequence[Term]]


def can_restart(terms: Sequence[Term], t: int) -> bool:
    """Return whether a layer with these terms adds transports to the one before."""
    return PreviousCost(t - 1) in terms and any(isinstance(term, TransportCost) for term in terms)


def _renumbers(axes: Sequence[Axis], t: int) -> bool:
    return np.array_equal(np.sort(axes[t].parent), np.arange(len(axes[t - 1].classes)))


def _like(axis: Axis, before: Axis) -> Axis:
    """Return the same laws, with their atoms in the order that they had a layer earlier."""
    child = np.argsort(before.parent)
    measures = tuple(each._replace(atom=child[each.atom]) for each in before.measures)
    return replace(
        axis,
        measure_index=tuple(law[axis.parent] for law in before.measure_index),
        measures=measures,
    )


def tree_memory(layers: Layers, rows: Sequence[Axis], columns: Sequence[Axis], t: int) -> int:
    """Return the bytes of the bases from which layer `t` starts, or 0 if it starts afresh."""
    if t < 2 or not can_restart(layers[t], t):
        return 0
    laws = zip(rows[t - 1].measures, columns[t - 1].measures, strict=True)
    size = sum(tree_bytes(p.sizes, q.sizes) for p, q in laws)
    return size and size * all(_renumbers(axes, s) for axes in (rows, columns) for s in (t - 1, t))


def restarted(
    layers: Layers, rows: Sequence[Axis], columns: Sequence[Axis]
) -> tuple[Sequence[Axis], Sequence[Axis], dict[tuple[int, Term], "partial[Floats]"]]:
    """Return reordered axes, and a solver for each layer and term that keeps or uses bases."""
    mine = list(rows)
    theirs = mine if rows is columns else list(columns)
    solvers: dict[tuple[int, Term], partial[Floats]] = {}
    for t in filter(partial(tree_memory, layers, rows, columns), range(len(layers))):
        mine[t], theirs[t] = _like(mine[t], mine[t - 1]), _like(theirs[t], theirs[t - 1])
        for term in (term for term in layers[t] if isinstance(term, TransportCost)):
            if (t - 1, term) not in solvers:
                trees = trees_for(mine[t].measures[term.index], theirs[t].measures[term.index])
                solvers[t - 1, term] = partial(solve_table, trees=trees)
            solvers[t, term] = solvers[t - 1, term]
    return mine, theirs, solvers
