"""Once no class splits any more, each layer has the laws of the one before, at other costs.

Where a layer only adds to the costs, the last optimal bases are still feasible and nearly optimal.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from mdidm._distances._metric import Carry, Move, Term
from mdidm._distances._sides import Axis
from mdidm._transport import solve_table, tree_bytes, trees_for
from mdidm._types import Floats

Layers: TypeAlias = Sequence[Sequence[Term]]


def can_restart(terms: Sequence[Term], t: int) -> bool:
    """Whether a layer with these terms adds transports to the one before."""
    return Carry(t - 1) in terms and any(isinstance(term, Move) for term in terms)


def _renumbers(axes: Sequence[Axis], t: int) -> bool:
    return np.array_equal(np.sort(axes[t].parent), np.arange(len(axes[t - 1].classes)))


def _like(axis: Axis, before: Axis) -> Axis:
    """The same laws, with their atoms in the order that they had a layer earlier."""
    child = np.argsort(before.parent)
    measures = tuple(each._replace(atom=child[each.atom]) for each in before.measures)
    return replace(axis, law=tuple(law[axis.parent] for law in before.law), measures=measures)


def tree_memory(layers: Layers, rows: Sequence[Axis], columns: Sequence[Axis], t: int) -> int:
    """The bytes of the bases from which layer `t` starts, or 0 if it starts afresh."""
    if t < 2 or not can_restart(layers[t], t):
        return 0
    laws = zip(rows[t - 1].measures, columns[t - 1].measures, strict=True)
    size = sum(tree_bytes(p.sizes, q.sizes) for p, q in laws)
    return size and size * all(_renumbers(axes, s) for axes in (rows, columns) for s in (t - 1, t))


def restarted(
    layers: Layers, rows: Sequence[Axis], columns: Sequence[Axis]
) -> tuple[Sequence[Axis], Sequence[Axis], dict[tuple[int, Term], "partial[Floats]"]]:
    """Axes for the same tables, and a solver for each layer and term that keeps or uses bases."""
    mine = list(rows)
    theirs = mine if rows is columns else list(columns)
    solvers: dict[tuple[int, Term], partial[Floats]] = {}
    for t in filter(partial(tree_memory, layers, rows, columns), range(len(layers))):
        mine[t], theirs[t] = _like(mine[t], mine[t - 1]), _like(theirs[t], theirs[t - 1])
        for term in (term for term in layers[t] if isinstance(term, Move)):
            if (t - 1, term) not in solvers:
                trees = trees_for(mine[t].measures[term.laws], theirs[t].measures[term.laws])
                solvers[t - 1, term] = partial(solve_table, trees=trees)
            solvers[t, term] = solvers[t - 1, term]
    return mine, theirs, solvers
