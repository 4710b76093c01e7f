"""Lower bounds on whole tables of transport problems, at a small part of the price of solving.

Every atom of one measure pays its least cost, which is a feasible potential. Under what is left of
the costs, every atom of the other then ships as if it were alone: to its cheapest partner as much
as that holds, and the rest at its second cheapest price. No plan costs less, whatever the costs
are, so nothing here relies on a triangle inequality.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdidm._transport._exact import solve_pairs
from mdidm._transport._jit import Pointer, address, called, inlined, kernel
from mdidm._transport._kernels import BALANCED, PADDED
from mdidm._transport._lanes import LANES, aligned, as_lanes, lesser, numbered, spread, total, where
from mdidm._transport._pool import ProgressMeter, by_rows
from mdidm._transport._problem import Measures, TransportTable
from mdidm._types import Floats, Ints, Progress, split_progress

#: Bounds are widened by this times the largest cost. That covers their own rounding, and that of
#: the exact solvers, whose result must lie inside as well.
SLACK = 1e-10


class _Pass(NamedTuple):
    table: Floats  # scaled, with a last row and column for the filler
    rule: Any
    rows: Any
    columns: Any
    row_limit: Floats
    column_limit: Floats
    out: Floats
    steps: tuple[int, int]  # through `out`, for a row and for a column
    slack: float


@inlined
def _line(job: _Pass, p: int, a: int) -> Pointer:
    """Return the costs of atom `a` of row `p`. After its atoms comes the filler."""
    at = job.rows.start[p] + a
    row = job.rows.atom[at] if at < job.rows.start[p + 1] else len(job.table) - 1
    return address(job.table, row * job.table.shape[1])


@called
def _least_costs(job: _Pass, p: int, paid: Pointer) -> None:
    """Store in `paid`, for each column of the table, its least cost to an atom of row `p`."""
    width = job.table.shape[1]
    line = _line(job, p, 0)
    for c in range(width):
        paid[c] = line[c]
    for a in range(1, job.rows.start[p + 1] - job.rows.start[p] + (job.rule.kind != BALANCED)):
        line = _line(job, p, a)
        for c in range(width):
            paid[c] = line[c] if line[c] < paid[c] else paid[c]


@kernel
def first_bounds(job: _Pass, start: int, stop: int, room: Floats, spare: Floats) -> None:
    """Raise the bounds to what the columns' atoms pay, for a group of rows at a time."""
    width = job.table.shape[1]
    columns = job.columns
    paid = address(spare, 0)
    starts = address(columns.start, 0)
    atoms = address(columns.atom, 0)
    holds = address(columns.mass, 0)
    totals = address(room, 0)
    found = address(room, LANES)
    prices = address(room, 2 * LANES)
    for group in range(start, stop, LANES):
        count = min(LANES, stop - group)
        for lane in range(LANES):
            p = group + min(lane, count - 1)
            totals[lane] = job.rows.total[p]
            _least_costs(job, p, paid)
            for c in range(width):
                prices[c * LANES + lane] = paid[c]
        mine = as_lanes(totals)[0]
        for q in range(len(columns.total)):
            heavier = where(mine < columns.total[q], columns.total[q], mine)
            bound = heavier * -job.slack
            if job.rule.kind != BALANCED:
                bound += (heavier - columns.total[q]) * as_lanes(prices)[width - 1]
            for k in range(starts[q], starts[q + 1]):
                bound += as_lanes(prices)[atoms[k]] * holds[k]
            as_lanes(found)[0] = bound / heavier if job.rule.average else bound
            out = address(job.out, group * job.steps[0] + q * job.steps[1])
            for lane in range(count):
                known = out[lane * job.steps[0]]
                out[lane * job.steps[0]] = found[lane] if known < found[lane] else known


@kernel
def second_bounds(job: _Pass, start: int, stop: int, room: Floats, spare: Floats) -> None:
    """Raise those within their limits to the whole bound, for a group of atoms at a time."""
    width = job.table.shape[1]
    rows = job.rows
    columns = job.columns
    starts = address(columns.start, 0)
    atoms = address(columns.atom, 0)
    holds = address(columns.mass, 0)
    masses = address(room, 0)
    rest = address(room, LANES)
    padded = job.rule.kind != BALANCED
    paid = address(spare, 0)
    sums = address(spare, width)
    for p in range(start, stop):
        size = rows.start[p + 1] - rows.start[p]
        out = address(job.out, p * job.steps[0])
        _least_costs(job, p, paid)
        for group in range(0, size + padded, LANES):
            for lane in range(LANES):
                a = group + lane
                line = _line(job, p, group + lane)
                masses[lane] = rows.mass[rows.start[p] + a] if a < size else 0.0
                for c in range(width if a <= size else 0):
                    rest[c * LANES + lane] = line[c] - paid[c]
            for q in range(len(columns.total)):
                if out[q * job.steps[1]] > max(job.row_limit[p], job.column_limit[q]):
                    continue
                excess = columns.total[q] - rows.total[p] if padded else 0.0
                heavier = max(columns.total[q], rows.total[p])
                first = max(-excess, 0.0) * paid[width - 1] - job.slack * heavier
                best = as_lanes(rest)[width - 1] if excess < 0 else spread(math.inf)
                second = spread(math.inf)
                fits = spread(-excess)
                for k in range(starts[q], starts[q + 1]):
                    price = as_lanes(rest)[atoms[k]]
                    first += holds[k] * paid[atoms[k]]
                    fits = where(price < best, holds[k], fits)
                    second = lesser(second, where(best < price, price, best))
                    best = lesser(price, best)
                mass = where(numbered(group) == size, max(excess, 0.0), as_lanes(masses)[0])
                overflows = (fits < mass) & (second < math.inf)
                more = where(overflows, (mass - fits) * (second - best), 0.0)
                shipped = total(where(spread(0.0) < mass, mass * best + more, 0.0))
                sums[q] = (sums[q] if group else first) + shipped
                bound = sums[q] / heavier if job.rule.average else sums[q]
                out[q * job.steps[1]] = max(out[q * job.steps[1]], bound)


def bound_work(rows: Measures, columns: Measures) -> float:
    """Estimate the microseconds of one core for both steps of `LowerBounds`."""
    atoms = float(len(rows.atom)) * len(columns.atom)
    return 0.05 * len(rows.total) * len(columns.total) + 0.0001 * atoms


def _passes(table: TransportTable, out: Floats) -> tuple[_Pass, _Pass]:
    """Return the kernels' arguments for the table as it is, and for its transpose."""
    costs, rule, rows, columns, _ = table
    filled = np.full(np.add(costs.shape, 1), rule.penalty, np.float64)
    np.multiply(costs, rule.scale, out=filled[:-1, :-1])
    if rule.kind == PADDED:
        filled[-1, :-1] += filled[rule.blank_row, :-1]
        filled[:-1, -1] += filled[:-1, rule.blank_column]
    if rule.kind != BALANCED:
        np.minimum(filled[:-1, :-1], filled[:-1, -1:] + filled[-1:, :-1], out=filled[:-1, :-1])
    slack = SLACK * float(filled.max())
    unset = np.zeros(0)
    return (
        _Pass(filled, rule, rows, columns, unset, unset, out, (out.shape[1], 1), slack),
        _Pass(filled.T.copy(), rule, columns, rows, unset, unset, out, (1, out.shape[1]), slack),
    )


def _run(step: Any, passes: tuple[_Pass, _Pass], progress: Progress | None) -> None:
    work = bound_work(passes[0].rows, passes[0].columns) / 4
    meter = ProgressMeter(2 * work, progress)

    def task(job: _Pass, start: int, stop: int) -> None:
        width = job.table.shape[1]
        span = (start * LANES, min(stop * LANES, len(job.rows.total)))
        room = aligned(2 + width)
        room[:] = 0  # unused lanes are computed too, and stray bits can be slow numbers
        step(job, *span, room, np.empty(width + len(job.columns.total)))

    for job in passes:
        by_rows(-(-len(job.rows.total) // LANES), work, partial(task, job), meter)


class LowerBounds:
    """`values` lies below the sum of `solve_table` over these tables, and each step raises it.

    It also lies below the cost of any plans in which both measures leave mass to a filler.
    """

    def __init__(self, *tables: TransportTable) -> None:
        self._parts = [_passes(table, np.zeros(table.shape)) for table in tables]
        self.values = self._parts[0][0].out if len(tables) == 1 else np.zeros(tables[0].shape)

    def _each(self, progress: Progress | None) -> Any:
        return zip(self._parts, split_progress(progress, [1] * len(self._parts)), strict=True)

    def _add_up(self) -> None:
        if len(self._parts) > 1:
            np.maximum(self.values, sum(job.out for job, _ in self._parts), out=self.values)

    def sketch(self, progress: Progress | None = None) -> None:
        """Compute the quick bound for every entry."""
        for passes, step in self._each(progress):
            _run(first_bounds, passes, step)
        self._add_up()

    def sharpen(self, rows: Floats, columns: Floats, progress: Progress | None = None) -> None:
        """Compute the full bound within a row's or column's limit, and infinity beyond both."""
        for (across, down), step in self._each(progress):
            across.out[(self.values > rows[:, None]) & (self.values > columns)] = np.inf
            across = across._replace(row_limit=rows, column_limit=columns)
            down = down._replace(row_limit=columns, column_limit=rows)
            _run(second_bounds, (across, down), step)
            self._add_up()

    def optimum(self, p: Ints, q: Ints, progress: Progress | None = None) -> Floats:
        """Return the best bound for the entries (p, q), by solving them."""
        bounds = np.zeros(len(p))
        for (job, _), step in self._each(progress):
            rule = job.rule._replace(scale=1.0, tag_cost=0.0)
            costs = np.ascontiguousarray(job.table[:-1, :-1])
            values = solve_pairs(TransportTable(costs, rule, job.rows, job.columns), p, q, step)
            heavier = 1.0 if rule.average else np.maximum(job.rows.total[p], job.columns.total[q])
            bounds += np.maximum(values - job.slack * heavier, 0.0)
        return bounds
