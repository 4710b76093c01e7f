"""Exact transport: whole tables of small problems in the kernel, and large problems with POT."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mdidm._errors import SolverError
from mdidm._transport import _kernels, _lane_simplex, _pool, _simplex
from mdidm._transport._kernels import NO_TREES
from mdidm._transport._pool import Block, ProgressMeter
from mdidm._transport._problem import DenseProblem, Measures, TransportRule, TransportTable
from mdidm._transport._warming import await_kernels, is_warming
from mdidm._types import Floats, Ints, Progress

#: Above this many cells, POT's network simplex takes over.
KERNEL_CELLS = 600_000
#: Bytes for each cell of a problem that POT solves, with its copy of the costs and its plan.
POT_BYTES = 48
_MOST_TREE_BYTES = 200e6
#: While the kernels compile, POT solves tables of up to this many problems.
_WHILE_WARMING = 4000
#: Estimated microseconds for a problem that is solved in lanes, and for each of its cells:
#: between what they take with AVX-512 and with AVX2.
_IN_LANES = 0.05
_LANE_CELL = 0.01


class Plan(NamedTuple):
    """The positive entries of an optimal plan, and its cost."""

    row: Ints
    column: Ints
    mass: Floats
    value: float


_NO_PLAN = Plan(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), 0.0)


def _fitted_work(n: Ints, m: Ints) -> Floats:
    """Estimate the microseconds for an n × m problem, from timings of the kernel and of POT."""
    cells = 1.0 * n * m
    atoms = n + m
    kernel = 0.06 * atoms + cells * (0.006 + 0.00003 * atoms)
    kernel = np.where(atoms <= _lane_simplex.MAX_NODES, _IN_LANES + _LANE_CELL * cells, kernel)
    fits = (cells <= KERNEL_CELLS) & (atoms <= _simplex.MAX_ATOMS)
    return np.where(fits, kernel, 500 + 2 * atoms + 0.4 * cells)


_SMALL_WORK = _fitted_work(*np.indices((128, 128)))


def _problem_work(n: Ints, m: Ints) -> Floats:
    """Return `_fitted_work`, from a table where it can, since computing it slows small pairs."""
    small = max(n.max(initial=0), m.max(initial=0)) < len(_SMALL_WORK)
    return _SMALL_WORK[n, m] if small else _fitted_work(n, m)


def work_by_row(row_sizes: Ints, column_sizes: Ints, symmetric: bool) -> Floats:
    """Estimate the microseconds for each row of a table between measures of these sizes."""
    counts = np.bincount(column_sizes)
    sizes = np.flatnonzero(counts)
    each = _problem_work(row_sizes[:, None], sizes)
    later = counts[sizes] - (np.cumsum(column_sizes[:, None] == sizes, axis=0) if symmetric else 0)
    return np.asarray((each * later).sum(axis=1))


def table_work(rows: Measures, columns: Measures, symmetric: bool) -> float:
    """Estimate the microseconds of one core for `solve_table`."""
    return float(work_by_row(rows.sizes, columns.sizes, symmetric).sum())


def tree_bytes(rows: Ints, columns: Ints) -> int:
    """Return the bytes of `trees_for` for these sizes, or 0 where keeping bases does not pay."""
    nodes = int(rows.max() + columns.max()) + 1
    size = 2 * len(rows) * len(columns) * nodes
    if nodes <= _lane_simplex.MAX_NODES or size > _MOST_TREE_BYTES:
        return 0
    return size if rows.mean() + columns.mean() > _lane_simplex.MAX_NODES else 0


def trees_for(rows: Measures, columns: Measures) -> Any:
    """Allocate room for a table's optimal bases, from which the next with these masses starts."""
    room = np.zeros(tree_bytes(rows.sizes, columns.sizes) // 2, np.int16)
    return room.reshape(len(rows.total) * len(columns.total), -1) if len(room) else NO_TREES


def solve_table(table: TransportTable, meter: ProgressMeter, trees: Any = NO_TREES) -> Floats:
    """Return the optimal cost of each problem, shape `table.shape`. See `trees_for` for `trees`."""
    out = np.zeros(table.shape)
    work = work_by_row(table.rows.sizes, table.columns.sizes, table.symmetric)
    blocks = _pool.blocks(work, out.shape[1], table.symmetric)
    _solve_blocks(_kernels.TableJob(*table, out, trees=trees), blocks, float(work.sum()), meter)
    return out


def solve_pairs(
    table: TransportTable, p: Ints, q: Ints, progress: Progress | None = None
) -> Floats:
    """Return `solve_table(table)[p, q]`, solving only those entries."""
    costs, rule, rows, columns, _ = table
    if rows.sizes.max() + columns.sizes.max() < _lane_simplex.MAX_NODES:
        order: Any = slice(None)  # the kernel's own queues sort these few shapes
        each = float(_fitted_work(rows.sizes.mean(), columns.sizes.mean()))
        step = max(1, int(_pool.chunk_size(each * len(p)) / each))
        cuts = [*range(0, len(p), step), len(p)]
        ends = each * np.array(cuts)
    else:
        n = rows.sizes[p]
        m = columns.sizes[q]
        # Problems of one shape side by side fill the lanes.
        shapes = (np.minimum(n, 255) << 8 | np.minimum(m, 255)).astype(np.uint16)
        order = np.argsort(shapes, kind="stable")
        ends = np.cumsum(np.append(0, _problem_work(n, m)[order]))
        chunks = ends[:-1] // _pool.chunk_size(ends[-1])
        cuts = [*np.flatnonzero(np.diff(chunks, prepend=-1)).tolist(), len(order)]
        ends = ends[cuts]
    blocks = zip(np.diff(ends), ((0, 1, a, b) for a, b in pairwise(cuts)), strict=True)
    out = np.zeros((1, len(p)))
    values = np.empty(len(p))
    job = _kernels.TableJob(costs, rule, rows, columns, False, out, np.column_stack((p, q))[order])
    _solve_blocks(job, blocks, ends[-1], ProgressMeter(ends[-1], progress))
    values[order] = out[0]
    return values


def _solve_blocks(
    job: _kernels.TableJob, blocks: Iterable[tuple[float, Block]], work: float, meter: ProgressMeter
) -> None:
    """Fill `job.out` by the kernel, and by POT where a problem is too large or no kernel ready."""
    costs, rule, rows, columns, symmetric, out, pairs, _ = job
    table = TransportTable(costs, rule, rows, columns)
    if not rows.tags.shape[1]:
        job = job._replace(rule=rule._replace(tag_cost=0.0))
    largest = int(rows.sizes.max()), int(columns.sizes.max())
    by_pot = is_warming() and out.size <= _WHILE_WARMING
    if not by_pot:
        await_kernels(meter)

    def solve(block: Block) -> None:
        if not by_pot:
            scratch = _kernels.scratch_for(*largest, KERNEL_CELLS)
            if _kernels.solve_block(job, block, scratch) == 0:
                return
        for row in range(*block[:2]):
            first = max(block[2], row + 1) if symmetric else block[2]
            left = first + np.flatnonzero(by_pot | ~(out[row, first : block[3]] >= 0))
            for column in left.tolist():
                _require_solved(out[row, column])
                p, q = pairs[column] if len(pairs) else (row, column)
                out[row, column] = plan_by_pot(table.dense(p, q)).value
                if symmetric:
                    out[column, row] = out[row, column]

    _pool.run(solve, blocks, work, meter)


def solve_plan(problem: DenseProblem, meter: ProgressMeter | None = None) -> Plan:
    """Return an optimal plan for one problem."""
    if not np.isfinite(problem.cost).all():
        raise SolverError("A transport problem has costs that are not finite.")
    if not problem.cost.size:
        return _NO_PLAN
    found: list[Plan] = []

    def solve(problem: DenseProblem) -> None:
        by_kernel = None if is_warming() else _plan_by_kernel(problem)
        found.append(by_kernel or plan_by_pot(problem))

    work = float(_problem_work(*np.array(problem.cost.shape)))
    _pool.run(solve, [(work, problem)], work, meter or ProgressMeter())
    return found[0]


def _plan_by_kernel(problem: DenseProblem) -> Plan | None:
    """Return the compiled solver's optimal plan, or None if the problem is too large."""
    n, m = problem.cost.shape
    rows = Measures.of(np.array([n]), np.arange(n), problem.row_mass)
    columns = Measures.of(np.array([m]), np.arange(m), problem.column_mass)
    out = np.zeros((1, 1))
    scratch = _kernels.scratch_for(n, m, KERNEL_CELLS)
    cost = np.require(problem.cost, np.float64, ["C", "W"])
    job = _kernels.TableJob(cost, TransportRule(), rows, columns, False, out)
    _kernels.solve_block(job, (0, 1, 0, 1), scratch)
    _require_solved(out[0, 0])
    if out[0, 0] == _kernels.TOO_LARGE:
        return None
    basis = scratch.nodes[:, : n + m - 1]
    basis = basis[:, basis[_simplex.FLOW] > 0]
    mass = basis[_simplex.FLOW] / (_simplex.UNITS / max(rows.total[0], columns.total[0]))
    return Plan(basis[_simplex.SINK], basis[_simplex.SOURCE] - n, mass, float(out[0, 0]))


def add_expanded(
    out: Floats, table: Floats, rows: Ints, columns: Ints, weight: float, start: int, stop: int
) -> None:
    """Add weight · table[rows[i], columns[j]] to out[i, j], for rows `start` to `stop`."""
    if is_warming():
        out[start:stop] += weight * table[np.ix_(rows[start:stop], columns)]
    else:
        _kernels.expand(out, table, rows, columns, weight, start, stop)


def load_kernels() -> None:
    """Load or compile the exact solver now."""
    cost = np.zeros((1, 1))
    first = np.zeros(1, np.int64)
    _plan_by_kernel(DenseProblem(cost, np.ones(1), np.ones(1)))
    add_expanded(cost, cost, first, first, 1.0, 0, 1)


def _require_solved(value: float) -> None:
    if np.isnan(value):
        raise SolverError("The transportation simplex did not reach an optimal plan.")


def emd(a: Floats, b: Floats, cost: Any, max_pivots: int) -> tuple[Any, dict[str, Any]]:
    """Return the plan and the log of POT's network simplex. Raise unless the plan is optimal."""
    import ot  # slow to import, and rarely needed

    plan, log = ot.emd(a, b, cost, max_pivots, log=True)
    if log["result_code"] != 1:
        raise SolverError(f"POT did not reach an optimal plan: {log['warning']}")
    return plan, log


def plan_by_pot(problem: DenseProblem) -> Plan:
    """Return an optimal plan from POT's network simplex."""
    cost, a, b = problem
    if not cost.size:
        return _NO_PLAN
    # POT's tolerances are absolute, so it gets a problem of unit scale. A power of two scales
    # exactly, and in place: this matrix can be the largest array in the process.
    unit = 2.0 ** np.frexp(cost.max())[1]
    cost /= unit
    try:
        plan, _ = emd(a / a.sum(), b / b.sum(), cost, _pot_pivots(cost))
    finally:
        cost *= unit
    row, column = np.nonzero(plan)
    mass = plan[row, column] * a.sum()
    return Plan(row, column, mass, float(mass @ cost[row, column]))


def _pot_pivots(cost: Floats) -> int:
    return 100_000 + 100 * cost.size
