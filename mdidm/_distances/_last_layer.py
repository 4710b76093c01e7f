"""A tile's last layer without its whole table, which is most of the work where classes are many.

A transport between two graphs mixes the transports between their nodes' distributions. That mix is
one plan between the graphs' pooled distributions, so the best such plan is a lower bound, and it
needs only the layer before. The last layer's costs are computed for the pairs that it leaves.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._distances._metric import PreviousCost, Term, TransportCost
from mdidm._distances._recursion import MatrixTile, require_no_overflow
from mdidm._transport import (
    BALANCED,
    PADDED,
    LowerBounds,
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    kernel,
    solve_pairs,
)
from mdidm._types import Floats, Ints, Progress, Sparse, part_of, split_progress

#: The most cells, or pairs of graphs, that are solved at once.
_AT_ONCE = 500_000
#: The states of a cell after 0. The bit of the first is set in the second.
_WANTED = 1
_KNOWN = 3


@kernel
def _mark(
    state: NDArray[np.uint8],
    rows: Measures,
    columns: Measures,
    rule: TransportRule,
    p: Ints,
    q: Ints,
    symmetric: bool,
) -> None:
    """Mark the cells that each pair's transport reads; of a symmetric table, the upper ones."""
    padded = rule.kind == PADDED
    for pair in range(len(p)):
        row_stop = rows.start[p[pair] + 1]
        column_stop = columns.start[q[pair] + 1]
        for a in range(rows.start[p[pair]], row_stop + padded):
            i = rows.atom[a] if a < row_stop else rule.blank_row
            for b in range(columns.start[q[pair]], column_stop + padded):
                j = columns.atom[b] if b < column_stop else rule.blank_column
                if not symmetric or i < j:
                    state[i, j] |= _WANTED
                elif j < i:
                    state[j, i] |= _WANTED


def batches(
    p: Ints, q: Ints, progress: Progress | None
) -> Iterator[tuple[Ints, Ints, Progress | None]]:
    """Yield the pairs (p, q) in batches of bounded memory, each with its part of the progress."""
    for start in range(0, len(p), _AT_ONCE):
        stop = min(start + _AT_ONCE, len(p))
        yield p[start:stop], q[start:stop], part_of(progress, start / len(p), stop / len(p))


def _can_pool_term(term: Term, tile: MatrixTile) -> bool:
    if not isinstance(term, TransportCost):
        return isinstance(term, PreviousCost)
    if tile.rule.kind == BALANCED:
        return not term.rule.average
    # The blanks that pad a graph must add nothing to its pooled distribution.
    axis = tile.recursion.rows[-1]
    blank_mass = axis.measures[term.index].total[axis.measure_index[term.index][axis.blank]]
    return not blank_mass and term.rule.kind != BALANCED and not term.rule.average


def can_pool(tile: MatrixTile) -> bool:
    """Return whether each term of the last layer has a lower bound on an earlier layer."""
    rule = tile.rule._replace(blank_row=0, blank_column=0)
    if rule not in (TransportRule(), TransportRule(PADDED)):
        return False
    return all(_can_pool_term(term, tile) for term in tile.recursion.layers[-1])


class LastLayer:
    """The costs of a tile's last layer. `table` holds those that `fill` was asked for."""

    def __init__(self, tile: MatrixTile, meter: ProgressMeter) -> None:
        self._tile = tile
        self._recursion = tile.recursion
        self._depth = tile.recursion.depth
        terms = tile.recursion.layers[-1]
        self._terms = [term for term in terms if isinstance(term, PreviousCost | TransportCost)]
        read = set(map(self._layer_of, self._terms))
        tables = tile.recursion.without_last_layer().tables(meter)
        self._earlier = {layer: table for layer, table in enumerate(tables) if layer in read}
        self.table = np.zeros(tile.recursion.shape(-1))
        self._state = np.zeros(self.table.shape, np.uint8)

    def _layer_of(self, term: PreviousCost | TransportCost) -> int:
        """Return the layer whose costs a term reads."""
        return term.layer if isinstance(term, PreviousCost) else self._depth - 1

    def _pooled(self, term: PreviousCost | TransportCost, side: int) -> Sparse:
        """Return the row (0) or column (1) graphs' masses on the classes that a term reads."""
        cells = self._recursion.cells(term, self._depth)[side]
        width = self._recursion.shape(self._layer_of(term))[side]
        if isinstance(term, PreviousCost):
            step = sparse.eye_array(width, format="csr")
        else:
            step = self._recursion.measures(term, self._depth)[side].matrix(width)
        return term.weight * (self._tile.masses[side].matrix(len(cells)) @ step[cells])

    def bounds(self) -> LowerBounds:
        """Return bounds on the distances. Terms with one layer and one rule share a transport."""
        groups: dict[tuple[int, TransportRule], list[PreviousCost | TransportCost]] = {}
        for term in self._terms:
            layer = self._layer_of(term)
            rule = self._tile.rule if isinstance(term, PreviousCost) else term.rule
            rule = self._recursion.placed(rule, layer)._replace(tag_cost=0.0)
            groups.setdefault((layer, rule), []).append(term)
        tables = []
        for (layer, rule), terms in groups.items():
            sides = []
            for side in (0, 1):
                masses: Sparse = sum(self._pooled(term, side) for term in terms)
                masses.eliminate_zeros()
                sides.append(Measures.of(np.diff(masses.indptr), masses.indices, masses.data))
            tables.append(TransportTable(self._earlier[layer], rule, sides[0], sides[1]))
        return LowerBounds(*tables)

    def _costs(self, i: Ints, j: Ints, progress: Progress | None) -> Floats:
        costs = np.zeros(len(i))
        steps = split_progress(progress, [1] * len(self._terms))
        for term, step in zip(self._terms, steps, strict=True):
            table = self._earlier[self._layer_of(term)]
            rows, columns = self._recursion.cells(term, self._depth)
            if isinstance(term, PreviousCost):
                costs += term.weight * table[rows[i], columns[j]]
            else:
                problems = self._recursion.transports(term, self._depth, table)
                costs += term.weight * solve_pairs(problems, rows[i], columns[j], step)
        require_no_overflow(costs, self._depth)
        return costs

    def fill(self, p: Ints, q: Ints, progress: Progress | None = None) -> None:
        """Compute the missing costs between the nodes of row graphs `p` and column graphs `q`."""
        _mark(self._state, *self._tile.masses, self._tile.rule, p, q, self._tile.diagonal)
        cells = np.flatnonzero(self._state.ravel() == _WANTED)
        self._state.ravel()[cells] = _KNOWN
        for i, j, step in batches(*np.divmod(cells, self._state.shape[1]), progress):
            self.table[i, j] = self._costs(i, j, step)
            if self._tile.diagonal:
                self.table[j, i] = self.table[i, j]
