"""The one layered recursion: a table of costs between node classes for each layer.

Passing the same object as rows and as columns says that the tables are symmetric.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._distances._metric import DiscreteCost, EuclideanCost, PreviousCost, Term, TransportCost
from mdidm._distances._shortcuts import line_solvers, restarted, tree_memory
from mdidm._distances._sides import Axis, Recurrence, TableSide
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._transport import (
    POT_BYTES,
    Measures,
    ProgressMeter,
    TransportRule,
    add_expanded,
    by_rows,
    solve_table,
    table_work,
)
from mdidm._types import Floats, Ints

Axes: TypeAlias = Sequence[Axis]
Solver: TypeAlias = Callable[
    [Floats, TransportRule, Measures, Measures, bool, ProgressMeter], Floats
]

#: Estimated microseconds for one cell of a table, and for one coordinate of a Euclidean cell.
_CELL = 0.003
_COORDINATE = 0.0005


def placed(rule: TransportRule, rows: Axis, columns: Axis) -> TransportRule:
    """Return `rule` with the blank's row and column in a table with these axes."""
    return rule._replace(blank_row=rows.blank, blank_column=columns.blank)


def ancestors(axes: Axes, t: int, layer: int) -> Ints:
    """Return where each class of layer `t` sits on the axis of an earlier layer."""
    position = np.arange(len(axes[t].classes))
    for step in range(t, layer, -1):
        position = axes[step].parent[position]
    return position


def _fill_work(term: Term, rows: Axis, columns: Axis) -> float:
    width = (
        rows.vectors.shape[1] if isinstance(term, EuclideanCost) and rows.vectors is not None else 0
    )
    return len(rows.classes) * len(columns.classes) * (_CELL + _COORDINATE * width)


def _add_term(
    out: Floats,
    term: Term,
    t: int,
    rows: Axes,
    columns: Axes,
    earlier: dict[int, Floats],
    meter: ProgressMeter,
    solver: Solver,
) -> None:
    mine = rows[t]
    theirs = columns[t]
    if isinstance(term, PreviousCost):
        table = earlier[term.layer]
        at = ancestors(rows, t, term.layer), ancestors(columns, t, term.layer)
    elif isinstance(term, TransportCost):
        rule = placed(term.rule, rows[t - 1], columns[t - 1])
        laws = mine.measures[term.index], theirs.measures[term.index]
        table = solver(earlier[t - 1], rule, *laws, rows is columns, meter)
        at = mine.measure_index[term.index], theirs.measure_index[term.index]

    def fill(start: int, stop: int) -> None:
        if isinstance(term, DiscreteCost):
            out[..., start:stop, :] += mine.classes[start:stop, None] != theirs.classes
        elif isinstance(term, EuclideanCost):
            assert mine.vectors is not None
            out[..., start:stop, :] += cdist(mine.vectors[start:stop], theirs.vectors)
        else:
            for plane in np.ndindex(out.shape[:-2]):
                add_expanded(out[plane], table[plane], *at, float(term.weight), start, stop)

    by_rows(len(mine.classes), _fill_work(term, mine, theirs), fill, meter)


def require_no_overflow(costs: Floats, t: int) -> None:
    if not costs.max() < 1e250:
        raise InputError(f"The costs overflow at layer {t}. Scale the weights or features down.")


def tables(
    recurrence: Recurrence,
    rows: Axes,
    columns: Axes,
    meter: ProgressMeter,
    solver: Solver = solve_table,
    planes: tuple[int, ...] = (),
) -> Iterator[Floats]:
    """Yield D_0, D_1, … as far as the axes go, keeping only what later layers need.

    `planes` are leading axes of every table, for a solver that carries several, such as bounds.
    """
    layers = recurrence.layers[: len(rows)]
    earlier: dict[int, Floats] = {}
    special: Mapping[tuple[int, Term], Solver] = {}
    if solver is solve_table:
        rows, columns, restarts = restarted(layers, rows, columns)
        special = {**restarts, **line_solvers(layers, rows, columns)}
    for t, terms in enumerate(layers):
        out = np.zeros((*planes, len(rows[t].classes), len(columns[t].classes)))
        for term in terms:
            _add_term(out, term, t, rows, columns, earlier, meter, special.get((t, term), solver))
        require_no_overflow(out, t)
        later = (term for terms in layers[t + 1 :] for term in terms)
        needed = {t} | {term.layer for term in later if isinstance(term, PreviousCost)}
        earlier = {layer: kept for layer, kept in (earlier | {t: out}).items() if layer in needed}
        yield out


def last_table(recurrence: Recurrence, rows: Axes, columns: Axes, meter: ProgressMeter) -> Floats:
    """Return D_depth, shape (row classes, column classes)."""
    return deque(tables(recurrence, rows, columns, meter), maxlen=1)[0]


def distances(
    recurrence: Recurrence, rows: TableSide, columns: TableSide, meter: ProgressMeter
) -> Floats:
    """Return the distances between the two sides, shape (row graphs, column graphs)."""
    last = last_table(recurrence, rows.axes, columns.axes, meter)
    rule = placed(recurrence.final, rows.axes[-1], columns.axes[-1])
    return solve_table(last, rule, rows.graphs, columns.graphs, rows is columns, meter)


@dataclass(frozen=True)
class Effort:
    """What a run will take, known before any table is allocated."""

    work: float  # estimated microseconds of one core
    problems: int  # transport problems between neighbourhoods
    memory: float  # peak bytes
    tables: float  # bytes of all layers' tables together

    def require_memory(self, keep_tables: bool = False) -> None:
        needed = self.memory + (self.tables if keep_tables else 0)
        advice = "Use smaller graphs, a lower depth, or features with fewer distinct values."
        require_memory(needed, "This comparison", advice)


def _pot_bytes(rows: Measures, columns: Measures) -> float:
    return POT_BYTES * float(rows.sizes.max()) * float(columns.sizes.max())


def layers_effort(recurrence: Recurrence, rows: Axes, columns: Axes) -> Effort:
    """Estimate the work and memory of `tables`."""
    work = 0.0
    problems = 0
    solver = 0.0
    sizes = []
    for terms, mine, theirs in zip(recurrence.layers, rows, columns, strict=False):
        sizes.append(8.0 * len(mine.classes) * len(theirs.classes))
        for term in terms:
            work += _fill_work(term, mine, theirs)
            if isinstance(term, TransportCost):
                p = mine.measures[term.index]
                q = theirs.measures[term.index]
                work += table_work(p, q, rows is columns)
                n = len(p.total)
                m = len(q.total)
                problems += n * (n - 1) // 2 if rows is columns else n * m
                solver = max(solver, _pot_bytes(p, q))
    solver += max(tree_memory(recurrence.layers, rows, columns, t) for t in range(len(sizes)))
    # A layer holds the first table, the one before, its transports and its own.
    return Effort(work, problems, sizes[0] + 3 * max(sizes) + solver, sum(sizes))


def effort(recurrence: Recurrence, rows: TableSide, columns: TableSide) -> Effort:
    """Estimate the work and memory of `distances`."""
    layers = layers_effort(recurrence, rows.axes, columns.axes)
    last = 8.0 * len(rows.axes[-1].classes) * len(columns.axes[-1].classes)
    return Effort(
        layers.work + table_work(rows.graphs, columns.graphs, rows is columns),
        layers.problems,
        max(layers.memory, last + _pot_bytes(rows.graphs, columns.graphs)),
        layers.tables,
    )
