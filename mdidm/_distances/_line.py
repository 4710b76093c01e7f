"""With a single feature, a transport of the first layer is the area between two step functions."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._distances._metric import Euclid, Move, Term
from mdidm._distances._sides import Axis
from mdidm._transport import Measures, Meter, Rule, by_rows, table_work
from mdidm._types import Floats

#: Estimated microseconds for one step of one pair, and the most steps of all laws together.
_STEP, _MOST_STEPS = 0.001, 2_000_000
#: Less work than this is left to the simplex.
_WORTHWHILE = 20_000


def _areas(measures: Measures, places: Floats, grid: Floats) -> Floats:
    """For each law and each gap of the grid: the mass to its left, times its width."""
    masses = np.zeros((len(measures.total), len(grid)))
    owner = np.repeat(np.arange(len(masses)), measures.sizes)
    np.add.at(masses, (owner, grid.searchsorted(places[measures.atom])), measures.mass)
    left = masses.cumsum(axis=1)
    # Exactly 1 past the last atom, or a far outlier elsewhere would magnify the rounding.
    return np.asarray(left[:, :-1] / left[:, -1:] * np.diff(grid))


def _solve(
    x: Floats, y: Floats, _: Floats, __: Rule, p: Measures, q: Measures, square: bool, meter: Meter
) -> Floats:
    grid = np.union1d(x, y)
    mine, theirs = _areas(p, x, grid), _areas(q, y, grid)
    out, work = np.empty((len(mine), len(theirs))), _STEP * len(mine) * theirs.size

    def fill(start: int, stop: int) -> None:
        out[start:stop] = cdist(mine[start:stop], theirs, "cityblock")

    by_rows(len(mine), work, fill, Meter(work, meter.part(table_work(p, q, square))))
    return out


def line_solvers(
    layers: Sequence[Sequence[Term]], rows: Sequence[Axis], columns: Sequence[Axis]
) -> dict[tuple[int, Term], "partial[Floats]"]:
    """A solver for each term of layer 1 for which the closed form holds, and is quicker."""
    x, y = rows[0].vectors, columns[0].vectors
    solvers: dict[tuple[int, Term], partial[Floats]] = {}
    if x is None or y is None or x.shape[1] != 1 or len(layers) < 2 or layers[0] != (Euclid(),):
        return solvers
    for term in layers[1]:
        if isinstance(term, Move) and term.rule == Rule():
            p, q = rows[1].measures[term.laws], columns[1].measures[term.laws]
            n, m, steps = len(p.total), len(q.total), len(x) + len(y)
            if (
                table_work(p, q, rows is columns) > max(_WORTHWHILE, 4 * _STEP * n * m * steps)
                and (n + m) * steps <= _MOST_STEPS
                and np.abs(np.append(p.total, q.total) - 1).max() < 1e-13
            ):
                solvers[1, term] = partial(_solve, x[:, 0], y[:, 0])
    return solvers
