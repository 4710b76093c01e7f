"""Exact transport: whole tables of small problems in the kernel, and large problems with POT."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdidm._errors import SolverError
from mdidm._transport import _kernels, _lane_simplex, _pool, _simplex
from mdidm._transport._pool import Chunk, Meter
from mdidm._transport._problem import Dense, Measures, Rule, written_out
from mdidm._types import Floats, Ints

#: Above this many cells, POT's network simplex takes over.
KERNEL_CELLS = 600_000
#: Bytes for each cell of a problem that POT solves, with its copy of the costs and its plan.
POT_BYTES = 48

#: First row, end of rows, first column, end of columns.
Block = tuple[int, int, int, int]


class Plan(NamedTuple):
    """The positive entries of an optimal plan, and its cost."""

    row: Ints
    column: Ints
    mass: Floats
    value: float


def _problem_work(n: Ints, m: Ints) -> Floats:
    """Estimated microseconds for an n × m problem, fitted to timings of the kernel and of POT."""
    cells, atoms = 1.0 * n * m, n + m
    kernel = 0.04 + atoms * (0.015 + 0.0009 * atoms) + cells * (0.002 + 0.0001 * atoms)
    kernel = np.where(atoms <= _lane_simplex.MAX_NODES, 0.06 + 0.005 * cells, kernel)
    fits = (cells <= KERNEL_CELLS) & (atoms <= _simplex.MAX_ATOMS)
    return np.where(fits, kernel, 500 + 2 * atoms + 0.4 * cells)


def work_by_row(row_sizes: Ints, column_sizes: Ints, symmetric: bool) -> Floats:
    """Estimated microseconds for each row of a table between measures of these sizes."""
    counts = np.bincount(column_sizes)
    sizes = np.flatnonzero(counts)
    each = _problem_work(row_sizes[:, None], sizes)
    later = counts[sizes] - (np.cumsum(column_sizes[:, None] == sizes, axis=0) if symmetric else 0)
    return np.asarray((each * later).sum(axis=1))


def table_work(rows: Measures, columns: Measures, symmetric: bool) -> float:
    """Estimated microseconds of one core for `solve_table`."""
    return float(work_by_row(rows.sizes, columns.sizes, symmetric).sum())


def _blocks(work: Floats, columns: int, symmetric: bool) -> Iterator[tuple[float, Block]]:
    """Cut a table into blocks of about a chunk: several light rows, or part of a heavy one."""
    size = _pool.chunk_size(float(work.sum()))
    heavy = work > size
    cuts = np.flatnonzero((np.diff(np.cumsum(work) // size) > 0) | heavy[:-1] | heavy[1:]) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(work)]):
        share = float(work[start:stop].sum())
        first = start + 1 if symmetric else 0
        width = columns - first
        parts = max(1, min(width, int(share / size)))
        for part in range(parts):
            span = first + width * part // parts, first + width * (part + 1) // parts
            yield share / parts, (start, stop, *span)


def solve_table(
    table: Floats, rule: Rule, rows: Measures, columns: Measures, symmetric: bool, meter: Meter
) -> Floats:
    """The transport cost between every measure of `rows` and every measure of `columns`.

    `table` holds finite, non-negative costs. `symmetric` promises that both sides are the same
    and that `table` is symmetric with a zero diagonal; only half is then solved.
    """
    out = np.zeros((len(rows.total), len(columns.total)))
    largest = int(rows.sizes.max()), int(columns.sizes.max())
    if not rows.tags.shape[1]:
        rule = rule._replace(tag_cost=0.0)
    job = _kernels.Table(table, rule, rows, columns, symmetric, out)

    def solve(block: Block) -> None:
        scratch = _kernels.scratch_for(*largest, KERNEL_CELLS)
        if not _kernels.solve_block(job, block, scratch):
            return
        for p in range(*block[:2]):
            first = max(block[2], p + 1) if symmetric else block[2]
            for q in (first + np.flatnonzero(~(out[p, first : block[3]] >= 0))).tolist():
                _require_solved(out[p, q])
                out[p, q] = _plan_by_pot(written_out(table, rule, rows, p, columns, q)).value
                if symmetric:
                    out[q, p] = out[p, q]

    work = work_by_row(rows.sizes, columns.sizes, symmetric)
    chunks: Iterator[Chunk] = (
        (share, partial(solve, block)) for share, block in _blocks(work, out.shape[1], symmetric)
    )
    _pool.run(chunks, float(work.sum()), meter)
    return out


def solve_plan(problem: Dense, meter: Meter | None = None) -> Plan:
    """An optimal plan for one problem."""
    n, m = problem.cost.shape
    if not np.isfinite(problem.cost).all():
        raise SolverError("A transport problem has costs that are not finite.")
    if not problem.cost.size:
        return Plan(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), 0.0)
    rows = Measures.of(np.array([n]), np.arange(n), problem.row_mass)
    columns = Measures.of(np.array([m]), np.arange(m), problem.column_mass)
    found: list[Plan] = []

    def solve() -> None:
        out, scratch = np.zeros((1, 1)), _kernels.scratch_for(n, m, KERNEL_CELLS)
        cost = np.require(problem.cost, np.float64, ["C", "W"])
        job = _kernels.Table(cost, Rule(), rows, columns, False, out)
        _kernels.solve_block(job, (0, 1, 0, 1), scratch)
        _require_solved(out[0, 0])
        if out[0, 0] == _kernels.TOO_LARGE:
            found.append(_plan_by_pot(problem))
            return
        basis = scratch.nodes[:, : n + m - 1]
        basis = basis[:, basis[_simplex.FLOW] > 0]
        mass = basis[_simplex.FLOW] / (_simplex.UNITS / max(rows.total[0], columns.total[0]))
        found.append(Plan(basis[_simplex.SINK] - m, basis[_simplex.SOURCE], mass, float(out[0, 0])))

    work = table_work(rows, columns, False)
    _pool.run([(work, solve)], work, meter or Meter(work, None))
    return found[0]


def _require_solved(value: float) -> None:
    if np.isnan(value):
        raise SolverError("The transportation simplex did not reach an optimal plan.")


def _plan_by_pot(problem: Dense) -> Plan:
    import ot  # slow to import, and rarely needed

    cost, a, b = problem
    # POT's tolerances are absolute, so it gets a problem of unit scale. A power of two scales
    # exactly, and in place: this matrix can be the largest array in the process.
    unit = 2.0 ** np.frexp(cost.max())[1]
    cost /= unit
    try:
        plan, log = ot.emd(a / a.sum(), b / b.sum(), cost, _pot_pivots(cost), log=True)
    finally:
        cost *= unit
    if log["result_code"] != 1:
        raise SolverError(f"POT did not reach an optimal plan: {log['warning']}")
    row, column = np.nonzero(plan)
    mass = plan[row, column] * a.sum()
    return Plan(row, column, mass, float(mass @ cost[row, column]))


def _pot_pivots(cost: Floats) -> int:
    return 100_000 + 100 * cost.size
