"""A tile's last layer without its whole table, which is most of the work where classes are many.

A transport between two graphs mixes the transports between their nodes' laws. That mix is one plan
between the graphs' pooled laws, so the best such plan is a lower bound, and it needs only the costs
of the layer before. The last layer's costs are then computed for the pairs that the bound leaves.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._distances import _recursion
from mdidm._distances._metric import PreviousCost, Term, TransportCost
from mdidm._distances._sides import TableSide
from mdidm._distances._tiles import MatrixTile
from mdidm._transport import (
    BALANCED,
    PADDED,
    LowerBounds,
    Measures,
    ProgressMeter,
    TransportRule,
    kernel,
    solve_pairs,
)
from mdidm._types import Floats, Ints, Progress, part_of

#: The most cells that are solved at once.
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
        row_stop, column_stop = rows.start[p[pair] + 1], columns.start[q[pair] + 1]
        for a in range(rows.start[p[pair]], row_stop + padded):
            i = rows.atom[a] if a < row_stop else rule.blank_row
            for b in range(columns.start[q[pair]], column_stop + padded):
                j = columns.atom[b] if b < column_stop else rule.blank_column
                if not symmetric or i < j:
                    state[i, j] |= _WANTED
                elif j < i:
                    state[j, i] |= _WANTED


def _laws(term: TransportCost, side: TableSide) -> Measures:
    return side.axes[-1].measures[term.index]


def _can_pool_term(term: Term, tile: MatrixTile) -> bool:
    if not isinstance(term, TransportCost):
        return isinstance(term, PreviousCost)
    if tile.recurrence.final.kind == BALANCED:
        return not term.rule.average
    # The blanks that pad a graph must add nothing to its pooled law.
    axis = tile.row_side.axes[-1]
    is_silent = not _laws(term, tile.row_side).total[axis.measure_index[term.index][axis.blank]]
    return is_silent and term.rule.kind != BALANCED and not term.rule.average


def can_pool(tile: MatrixTile) -> bool:
    """Return whether each term of the last layer has a lower bound on an earlier layer."""
    if tile.recurrence.final not in (TransportRule(), TransportRule(PADDED)):
        return False
    return all(_can_pool_term(term, tile) for term in tile.recurrence.layers[-1])


def last_layer_work(tile: MatrixTile) -> float:
    """Return the estimated microseconds for the whole last layer, which must not be layer 0."""
    rows = tile.row_side.axes
    columns = tile.column_side.axes
    earlier = rows[:-1]
    before = _recursion.layers_effort(
        tile.recurrence, earlier, earlier if tile.diagonal else columns[:-1]
    )
    return _recursion.layers_effort(tile.recurrence, rows, columns).work - before.work


def _as_matrix(measures: Measures, width: int) -> sparse.csr_array:
    shape = len(measures.total), width
    return sparse.csr_array((measures.mass, measures.atom, measures.start), shape)


def _pooled(term: PreviousCost | TransportCost, side: TableSide) -> sparse.csr_array:
    """Return each graph's weighted masses on the classes of the layer that `term` reads."""
    axes = side.axes
    size = len(side.axes[-1].classes)
    if isinstance(term, PreviousCost):
        ancestors = _recursion.ancestors(axes, len(axes) - 1, term.layer)
        shape = size, len(axes[term.layer].classes)
        step = sparse.csr_array((np.ones(size), (np.arange(size), ancestors)), shape)
    else:
        step = _as_matrix(_laws(term, side), len(axes[-2].classes))[
            axes[-1].measure_index[term.index]
        ]
    return term.weight * (_as_matrix(side.graphs, size) @ step)


def _as_measures(masses: sparse.csr_array) -> Measures:
    masses.eliminate_zeros()
    return Measures.of(np.diff(masses.indptr), masses.indices, masses.data)


class LastLayer:
    """The costs of a tile's last layer. `table` holds those that `fill` was asked for."""

    def __init__(self, tile: MatrixTile, meter: ProgressMeter) -> None:
        self._tile = tile
        self._rows = tile.row_side
        self._columns = tile.column_side
        self._depth = len(tile.recurrence.layers) - 1
        self._terms = [
            term
            for term in tile.recurrence.layers[-1]
            if isinstance(term, PreviousCost | TransportCost)
        ]
        rows = self._rows.axes[:-1]
        columns = rows if tile.diagonal else self._columns.axes[:-1]
        read = set(map(self._layer_of, self._terms))
        tables = _recursion.tables(tile.recurrence, rows, columns, meter)
        self._earlier = {layer: table for layer, table in enumerate(tables) if layer in read}
        self.table = np.zeros(
            (len(self._rows.axes[-1].classes), len(self._columns.axes[-1].classes))
        )
        self._state = np.zeros(self.table.shape, np.uint8)

    def _layer_of(self, term: PreviousCost | TransportCost) -> int:
        return term.layer if isinstance(term, PreviousCost) else self._depth - 1

    def _rule_of(self, term: PreviousCost | TransportCost) -> TransportRule:
        layer = self._layer_of(term)
        rule = self._tile.recurrence.final if isinstance(term, PreviousCost) else term.rule
        return _recursion.placed(rule, self._rows.axes[layer], self._columns.axes[layer])

    def bounds(self) -> list[LowerBounds]:
        """Return bounds whose sum lies below the distances. Terms of one kind share a bound."""
        kinds: dict[tuple[int, TransportRule], list[PreviousCost | TransportCost]] = {}
        for term in self._terms:
            rule = self._rule_of(term)._replace(tag_cost=0.0)
            kinds.setdefault((self._layer_of(term), rule), []).append(term)
        found = []
        for (layer, rule), terms in kinds.items():
            rows, columns = (
                _as_measures(sum(_pooled(term, side) for term in terms))
                for side in (self._rows, self._columns)
            )
            found.append(LowerBounds(self._earlier[layer], rule, rows, columns))
        return found

    def _missing(self, p: Ints, q: Ints) -> tuple[Ints, Ints]:
        """Return the cells that these pairs of graphs need, and that were not asked for before."""
        rows = self._rows.graphs
        columns = self._columns.graphs
        rule = _recursion.placed(
            self._tile.recurrence.final, self._rows.axes[-1], self._columns.axes[-1]
        )
        _mark(self._state, rows, columns, rule, p, q, self._tile.diagonal)
        cells = np.flatnonzero(self._state.ravel() == _WANTED)
        self._state.ravel()[cells] = _KNOWN
        return np.divmod(cells, self._state.shape[1])

    def _costs(self, i: Ints, j: Ints, progress: Progress | None) -> Floats:
        rows = self._rows.axes
        columns = self._columns.axes
        costs = np.zeros(len(i))
        for k, term in enumerate(self._terms):
            table = self._earlier[self._layer_of(term)]
            if isinstance(term, PreviousCost):
                mine = _recursion.ancestors(rows, self._depth, term.layer)
                theirs = _recursion.ancestors(columns, self._depth, term.layer)
                costs += term.weight * table[mine[i], theirs[j]]
            else:
                laws = _laws(term, self._rows), _laws(term, self._columns)
                pairs = (
                    rows[-1].measure_index[term.index][i],
                    columns[-1].measure_index[term.index][j],
                )
                part = part_of(progress, k / len(self._terms), (k + 1) / len(self._terms))
                costs += term.weight * solve_pairs(table, self._rule_of(term), *laws, pairs, part)
        _recursion.require_no_overflow(costs, self._depth)
        return costs

    def fill(self, p: Ints, q: Ints, progress: Progress | None = None) -> None:
        """Compute the costs between the nodes of each row graph `p` and its column graph `q`."""
        rows, columns = self._missing(p, q)
        for first in range(0, len(rows), _AT_ONCE):
            i = rows[first : first + _AT_ONCE]
            j = columns[first : first + _AT_ONCE]
            part = part_of(progress, first / len(rows), (first + len(i)) / len(rows))
            self.table[i, j] = self._costs(i, j, part)
            if self._tile.diagonal:
                self.table[j, i] = self.table[i, j]
