"""The compiled entry points: write out each problem of a table, and hand it to a simplex.

Small problems wait in one queue for each shape, until there are enough to fill the lanes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mdidm._transport import _lane_simplex, _simplex
from mdidm._transport._jit import Pointer, address, called, inlined, kernel
from mdidm._transport._lane_simplex import MAX_NODES
from mdidm._transport._lanes import LANES, aligned, as_lanes, groups
from mdidm._transport._simplex import MAX_ATOMS, UNITS
from mdidm._types import Floats, Ints

BALANCED = 0
PARTIAL = 1
PADDED = 2

#: Marks a problem that is larger than the scratch space.
TOO_LARGE = -1.0
NO_TREES = np.zeros((1, 1), np.int16)


class TableJob(NamedTuple):
    """Measure `p` of the rows gives a problem's sinks, and `q` of the columns its sources."""

    table: Floats
    rule: Any
    rows: Any
    columns: Any
    symmetric: bool
    out: Floats  # starts as zeros
    pairs: Ints = np.zeros((0, 2), np.int64)  # if given, `out` is one row, of these p and q only
    trees: Any = NO_TREES  # if given, each entry's optimal basis, or zeros until there is one


class Scratch(NamedTuple):
    nodes: Ints  # after a table of one problem, its optimal basis
    real: Floats
    cost: Ints
    halves: Any
    queues: Ints  # by sources and sinks: a count, then each problem's p, q and place in `out`
    lane_bases: Ints
    lane_real: Floats  # one entry for the problems' own numbers, then their costs


@inlined
def _to_units(
    mass: Pointer, count: int, per_mass: float, units: Pointer, at: int, step: int
) -> int:
    total = 0
    for k in range(count):
        unit = max(1, int(mass[k] * per_mass + 0.5))
        units[(at + k) * step] = unit
        total += unit
    return total


@inlined
def tag_gap(tags: Floats, atom: int, other_tags: Floats, other_atom: int) -> float:
    width = tags.shape[1]
    x = address(tags, atom * width)
    y = address(other_tags, other_atom * width)
    squares = 0.0
    for k in range(width):
        squares += (x[k] - y[k]) ** 2
    return math.sqrt(squares)


@inlined
def _shape(job: TableJob, p: int, q: int) -> tuple[int, int, float, float]:
    """Return the sources, the sinks (with any filler), the heavier total and the excess supply."""
    row = address(job.rows.start, p)
    column = address(job.columns.start, q)
    demand = address(job.rows.total, p)[0]
    supply = address(job.columns.total, q)[0]
    excess = 0.0 if job.rule.kind == BALANCED else supply - demand
    n = column[1] - column[0] + (excess < 0)
    m = row[1] - row[0] + (excess > 0)
    return n, m, max(supply, demand), excess


@inlined
def _write_out(
    job: TableJob, p: int, q: int, real: Pointer, row: int, left: Pointer, step: int
) -> float:
    """Write the costs, in rows of length `row`, and the masses, each `step` apart.

    Returns the integer units in a mass of 1.
    """
    table = job.table
    rule = job.rule
    rows = job.rows
    columns = job.columns
    n, m, heavier, excess = _shape(job, p, q)
    sources = n - (excess < 0)
    sinks = m - (excess > 0)
    first_row = address(rows.start, p)[0]
    first_column = address(columns.start, q)[0]
    row_atom = address(rows.atom, first_row)
    column_atom = address(columns.atom, first_column)
    fill = rule.scale if rule.kind == PADDED else 0.0
    for j in range(sinks):
        line = address(table, row_atom[j] * table.shape[1])
        for i in range(sources):
            real[(i * row + j) * step] = rule.scale * line[column_atom[i]]
        if excess < 0:
            real[(sources * row + j) * step] = fill * line[rule.blank_column]
    if excess > 0:
        line = address(table, rule.blank_row * table.shape[1])
        for i in range(sources):
            real[(i * row + sinks) * step] = fill * line[column_atom[i]]
    if rule.tag_cost:
        for i in range(sources):
            for j in range(sinks):
                gap = tag_gap(rows.tags, first_row + j, columns.tags, first_column + i)
                real[(i * row + j) * step] += rule.tag_cost * gap

    per_mass = UNITS / heavier
    left[(n - 1) * step] = left[(n + m - 1) * step] = 1
    spare = _to_units(address(columns.mass, first_column), sources, per_mass, left, 0, step)
    spare -= _to_units(address(rows.mass, first_row), sinks, per_mass, left, n, step)
    spare += (excess < 0) - (excess > 0)
    # The last atom of the lighter side, its filler if it has one, also takes the rounding.
    left[(n - 1) * step] += max(-spare, 0)
    left[(n + m - 1) * step] += max(spare, 0)
    return per_mass


@inlined
def _record(job: TableJob, p: int, q: int, at: int, moving: float) -> bool:
    """Store the distance that follows from the cost of moving. Returns whether that failed."""
    _, _, heavier, excess = _shape(job, p, q)
    value = moving + job.rule.penalty * abs(excess)
    if job.rule.average:
        value /= heavier
    address(job.out, 0)[at] = value
    if job.symmetric:
        address(job.out, q * job.out.shape[1])[p] = value
    return not value >= 0


@inlined
def _queue(queues: Ints, n: int, m: int) -> Pointer:
    return address(queues, (n * queues.shape[1] + m) * queues.shape[2])


@called
def _solve_queue(job: TableJob, n: int, m: int, queue: Pointer, bases: Ints, real: Floats) -> int:
    """Solve and remove the waiting problems of shape n × m, and return how many failed."""
    count = queue[0]
    queue[0] = 0
    numbers = address(real, 0)
    for k in range(LANES):
        at = 1 + 3 * min(k, count - 1)  # spare lanes repeat the last problem
        costs = address(real, LANES + k)
        left = address(bases, k)
        numbers[k] = _write_out(job, queue[at], queue[at + 1], costs, m, left, LANES)
    as_lanes(numbers)[0] = _lane_simplex.solve(
        n, m, as_lanes(address(real, LANES)), _lane_simplex.bases_in(bases), as_lanes(numbers)[0]
    )
    failed = 0
    for k in range(count):
        failed += _record(job, queue[1 + 3 * k], queue[2 + 3 * k], queue[3 + 3 * k], numbers[k])
    return failed


@kernel
def solve_block(job: TableJob, block: tuple[int, int, int, int], s: Scratch) -> int:
    """Fill a block of `job.out`, and return how many of its problems are too large or failed."""
    basis = _simplex.basis_in(s.nodes)
    real = address(s.real, 0)
    cost = address(s.cost, 0)
    coarse = _simplex.coarse_in(s.halves, basis.width)
    unsolved = 0
    keeps = job.trees.size > 1
    for row in range(block[0], block[1]):
        for column in range(max(block[2], row + 1) if job.symmetric else block[2], block[3]):
            p = row
            q = column
            at = row * job.out.shape[1] + column
            if len(job.pairs):
                p = address(job.pairs, 2 * at)[0]
                q = address(job.pairs, 2 * at)[1]
            n, m, heavier, _ = _shape(job, p, q)
            if heavier < 1e-280:  # nothing to move
                continue
            if n * groups(m) * LANES > len(s.real) or n + m > MAX_ATOMS:
                job.out[row, column] = TOO_LARGE
                unsolved += 1
            elif n + m > MAX_NODES or job.out.size == 1:
                per_mass = _write_out(job, p, q, real, groups(m) * LANES, basis.left, 1)
                tree = address(job.trees, at * job.trees.shape[1] if keeps else 0)
                moving = _simplex.solve(n, m, real, cost, coarse, basis, per_mass, tree)
                unsolved += _record(job, p, q, at, moving)
                if keeps:
                    _simplex.keep_tree(n + m, basis, tree)
            else:
                queue = _queue(s.queues, n, m)
                queue[1 + 3 * queue[0]] = p
                queue[2 + 3 * queue[0]] = q
                queue[3 + 3 * queue[0]] = at
                queue[0] += 1
                if queue[0] == LANES:
                    unsolved += _solve_queue(job, n, m, queue, s.lane_bases, s.lane_real)
    for n in range(s.queues.shape[0]):
        for m in range(s.queues.shape[1]):
            queue = _queue(s.queues, n, m)
            if queue[0]:
                unsolved += _solve_queue(job, n, m, queue, s.lane_bases, s.lane_real)
    return unsolved


@kernel
def expand(
    out: Floats, table: Floats, rows: Ints, columns: Ints, weight: float, start: int, stop: int
) -> None:
    for i in range(start, stop):
        target = address(out, i * out.shape[1])
        line = address(table, rows[i] * table.shape[1])
        for j in range(len(columns)):
            target[j] += weight * line[columns[j]]


def scratch_for(sinks: int, sources: int, cells: int) -> Scratch:
    """Allocate room for problems of up to these numbers of atoms, fillers aside, and of cells."""
    words = min(sinks + sources + 1, MAX_ATOMS) // 64 + 1
    entries = min((sinks // LANES + 1) * (sources + 1), cells // LANES)
    shapes = min(sources + 2, MAX_NODES), min(sinks + 2, MAX_NODES)
    nodes = aligned((_simplex.PATHS + words) * words * 64 // LANES)
    return Scratch(
        nodes.view(np.int64).reshape(-1, words * 64),
        aligned(entries),
        aligned(entries).view(np.int64),
        aligned(entries // 2 + 1 + 8 * words).view(np.int32),
        np.zeros((*shapes, 1 + 3 * LANES), np.int64),
        aligned(_lane_simplex.ENTRIES).view(np.int64),
        aligned(1 + _lane_simplex.MAX_CELLS),
    )
