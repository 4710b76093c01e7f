"""The one layered recursion: a table of costs between node classes for each layer."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._distances._metric import DiscreteCost, EuclideanCost, PreviousCost, Term, TransportCost
from mdidm._distances._shortcuts import Layers, Solver, line_solvers, restarted, tree_memory
from mdidm._distances._sides import Axes, ColourRefinement, TableSide
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._transport import (
    POT_BYTES,
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    add_expanded,
    by_rows,
    solve_table,
    table_work,
)
from mdidm._types import Floats, Ints

#: Estimated microseconds for one cell of a table, and for one coordinate of a Euclidean cell.
_CELL = 0.003
_COORDINATE = 0.0005


class Effort(NamedTuple):
    """What a run will take, known before any table is allocated."""

    work: float  # estimated microseconds of one core
    problems: int  # transport problems between neighbourhoods
    memory: float  # peak bytes
    tables: float  # bytes of all layers' tables together

    def require_memory(self, keep_tables: bool = False) -> None:
        needed = self.memory + (self.tables if keep_tables else 0)
        advice = "Use smaller graphs, a lower depth, or features with fewer distinct values."
        require_memory(needed, "This comparison", advice)


def ancestors(axes: Axes, t: int, layer: int) -> Ints:
    """Return where each class of layer `t` sits on the axis of an earlier layer."""
    position = np.arange(len(axes[t].classes))
    for step in range(t, layer, -1):
        position = axes[step].parent[position]
    return position


def require_no_overflow(costs: Floats, t: int) -> None:
    if not costs.max() < 1e250:
        raise InputError(f"The costs overflow at layer {t}. Scale the weights or features down.")


def _pot_bytes(rows: Measures, columns: Measures) -> float:
    return POT_BYTES * float(rows.sizes.max()) * float(columns.sizes.max())


@dataclass(frozen=True, eq=False)
class Recursion:
    """The costs D_0, D_1, … between two sets of node classes, as far as their axes go.

    Passing the same object as `rows` and as `columns` says that the tables are symmetric.
    """

    layers: Layers
    rows: Axes
    columns: Axes

    @property
    def depth(self) -> int:
        return len(self.rows) - 1

    def shape(self, t: int) -> tuple[int, int]:
        return len(self.rows[t].classes), len(self.columns[t].classes)

    def without_last_layer(self) -> "Recursion":
        rows = self.rows[:-1]
        columns = rows if self.rows is self.columns else self.columns[:-1]
        return Recursion(self.layers, rows, columns)

    def placed(self, rule: TransportRule, t: int) -> TransportRule:
        """Return `rule` with the blank's row and column in the table of layer `t`."""
        return rule._replace(blank_row=self.rows[t].blank, blank_column=self.columns[t].blank)

    def measures(self, term: TransportCost, t: int) -> tuple[Measures, Measures]:
        """Return the distinct distributions of the rows and of the columns for a term."""
        return self.rows[t].measures[term.index], self.columns[t].measures[term.index]

    def cells(self, term: PreviousCost | TransportCost, t: int) -> tuple[Ints, Ints]:
        """Return the row and the column of each class in the table that a term reads."""
        if isinstance(term, PreviousCost):
            return ancestors(self.rows, t, term.layer), ancestors(self.columns, t, term.layer)
        return self.rows[t].measure_index[term.index], self.columns[t].measure_index[term.index]

    def transports(self, term: TransportCost, t: int, costs: Floats) -> TransportTable:
        """Return the problems of a term of layer `t`, given the `costs` of the layer before."""
        rule = self.placed(term.rule, t - 1)
        return TransportTable(costs, rule, *self.measures(term, t), self.rows is self.columns)

    def _fill_work(self, term: Term, t: int) -> float:
        width = self.rows[t].vectors.shape[1] if isinstance(term, EuclideanCost) else 0
        n, m = self.shape(t)
        return n * m * (_CELL + _COORDINATE * width)

    def _add_term(
        self,
        out: Floats,
        term: Term,
        t: int,
        earlier: dict[int, Floats],
        meter: ProgressMeter,
        solver: Solver,
    ) -> None:
        """Add one term of layer `t` to `out`, shape (..., row classes, column classes)."""
        mine = self.rows[t]
        theirs = self.columns[t]
        if isinstance(term, PreviousCost):
            table = earlier[term.layer]
            cells = self.cells(term, t)
        elif isinstance(term, TransportCost):
            table = solver(self.transports(term, t, earlier[t - 1]), meter)
            cells = self.cells(term, t)

        def fill(start: int, stop: int) -> None:
            if isinstance(term, DiscreteCost):
                out[..., start:stop, :] += mine.classes[start:stop, None] != theirs.classes
            elif isinstance(term, EuclideanCost):
                out[..., start:stop, :] += cdist(mine.vectors[start:stop], theirs.vectors)
            else:
                for plane in np.ndindex(out.shape[:-2]):
                    add_expanded(out[plane], table[plane], *cells, float(term.weight), start, stop)

        by_rows(len(mine.classes), self._fill_work(term, t), fill, meter)

    def tables(
        self, meter: ProgressMeter, solver: Solver = solve_table, planes: tuple[int, ...] = ()
    ) -> Iterator[Floats]:
        """Yield D_0, D_1, …, keeping only what later layers need.

        `planes` are leading axes of every table, for a solver that carries several, such as bounds.
        """
        layers = self.layers[: len(self.rows)]
        ordered = self
        shortcuts: dict[tuple[int, Term], Solver] = {}
        if solver is solve_table:
            rows, columns, shortcuts = restarted(layers, self.rows, self.columns)
            shortcuts |= line_solvers(layers, rows, columns)
            ordered = Recursion(layers, rows, columns)
        earlier: dict[int, Floats] = {}
        for t, terms in enumerate(layers):
            out = np.zeros((*planes, *self.shape(t)))
            for term in terms:
                ordered._add_term(out, term, t, earlier, meter, shortcuts.get((t, term), solver))
            require_no_overflow(out, t)
            later = (term for terms in layers[t + 1 :] for term in terms)
            needed = {term.layer for term in later if isinstance(term, PreviousCost)}
            earlier = {layer: earlier[layer] for layer in needed & earlier.keys()} | {t: out}
            yield out

    def last_table(
        self, meter: ProgressMeter, solver: Solver = solve_table, planes: tuple[int, ...] = ()
    ) -> Floats:
        """Return the last of `tables`, shape (row classes, column classes)."""
        return deque(self.tables(meter, solver, planes), maxlen=1)[0]

    @cached_property
    def effort(self) -> Effort:
        """The estimated work and memory of `tables`."""
        symmetric = self.rows is self.columns
        work = 0.0
        problems = 0
        pot = 0.0
        trees = 0
        sizes = []
        for t in range(self.depth + 1):
            sizes.append(8.0 * math.prod(self.shape(t)))
            trees = max(trees, tree_memory(self.layers, self.rows, self.columns, t))
            for term in self.layers[t]:
                work += self._fill_work(term, t)
                if isinstance(term, TransportCost):
                    p, q = self.measures(term, t)
                    work += table_work(p, q, symmetric)
                    n = len(p.total)
                    problems += math.comb(n, 2) if symmetric else n * len(q.total)
                    pot = max(pot, _pot_bytes(p, q))
        # A layer holds the first table, the one before, its transports and its own.
        return Effort(work, problems, sizes[0] + 3 * max(sizes) + pot + trees, sum(sizes))


class MatrixTile:
    """The distances between two sets of graphs. It can be sent to another process.

    On the diagonal of a square matrix, the two sides are one object.
    """

    def __init__(self, refinement: ColourRefinement, mine: TableSide, theirs: TableSide) -> None:
        self.rows = mine.graphs
        self.columns = theirs.graphs
        self.diagonal = mine is theirs
        self.recursion = Recursion(refinement.layers, mine.axes, theirs.axes)
        self.rule = self.recursion.placed(refinement.final_rule, -1)
        self.masses = mine.masses, theirs.masses
        #: The estimated microseconds for the transports between the graphs.
        self.final_work = table_work(*self.masses, self.diagonal)
        layers = self.recursion.effort
        final_memory = 8.0 * math.prod(self.recursion.shape(-1)) + _pot_bytes(*self.masses)
        self.effort = layers._replace(
            work=layers.work + self.final_work, memory=max(layers.memory, final_memory)
        )

    def transports(self, costs: Floats) -> TransportTable:
        """Return the problems between the graphs, given the `costs` of the last layer."""
        return TransportTable(costs, self.rule, *self.masses, self.diagonal)

    def solve(self, meter: ProgressMeter) -> Floats:
        """Return the distances, shape (rows, columns)."""
        self.effort.require_memory()
        return solve_table(self.transports(self.recursion.last_table(meter)), meter)
