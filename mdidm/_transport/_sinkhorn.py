"""Sinkhorn over whole tables of balanced problems: certified bounds, or its own estimate."""

from dataclasses import dataclass

import numpy as np

from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._transport import _pool, _sinkhorn_kernels
from mdidm._transport._bounds import SLACK
from mdidm._transport._pool import Block, ProgressMeter
from mdidm._transport._problem import Measures, TransportTable
from mdidm._types import Floats

#: Single precision has nothing to gain from more iterations than this.
_USEFUL_ITERATIONS = 100_000
_PARAMS = Param("reg", "Regularisation", 0.05), Param("max_iter", "Iterations", 100, 1)


def widened(bounds: Floats, table: TransportTable) -> Floats:
    """Move lower and upper bounds, shape (2, ...), apart in place by more than any rounding."""
    costs, rule, rows, columns, _ = table
    tags = sum(np.abs(side.tags).sum(axis=1).max(initial=0) for side in (rows, columns))
    slack = SLACK * (rule.scale * costs.max() + rule.tag_cost * tags)
    np.maximum(bounds[0] - slack, 0, out=bounds[0])
    bounds[1] += slack
    return bounds


@dataclass(frozen=True)
class Sinkhorn:
    """`reg` is in the costs' own units, and `max_iter` is the most that one problem may take."""

    reg: float = 0.05
    max_iter: int = 100

    def __post_init__(self) -> None:
        for param in _PARAMS:
            object.__setattr__(self, param.name, param.check(getattr(self, param.name)))
        if self.reg <= 0:
            raise InputError(f"reg must be above 0, not {self.reg:g}. Try 0.05.")

    def work_by_row(self, rows: Measures, columns: Measures) -> Floats:
        """Estimate each row's work in the exact solver's units. Early convergence takes less."""
        iterations = min(self.max_iter, 8 + 0.3 * self.max_iter, _USEFUL_ITERATIONS)
        n, m = ((side.sizes + 7) // 8 * 8.0 for side in (rows, columns))
        lines = n * len(m) + m.sum()
        cells = n * m.sum() * np.minimum(0.8 + n / 400, 3)  # large problems outgrow the caches
        per_line = 0.045 + 0.003 * iterations
        return np.asarray(per_line * lines + (0.004 + 0.0002 * iterations) * cells)

    def bounds(self, table: TransportTable, meter: ProgressMeter, care: float = 1.0) -> Floats:
        """Return a lower and an upper bound for each problem, shape (2, rows, columns).

        `table.costs` has a lower and an upper plane too, and the bounds hold for any costs between.
        Spare iterations go on narrowing them, to a gap that `care` divides.
        """
        if np.array_equal(*table.costs):
            table = table._replace(costs=table.costs[:1])
        # Half of reg at 100 iterations, and a sixtieth of it at 1,000.
        gap = 500 * self.reg / min(self.max_iter, _USEFUL_ITERATIONS) ** 1.5 / care
        return widened(self._run(table, meter, gap, certify=True), table)

    def estimates(self, table: TransportTable, meter: ProgressMeter) -> Floats:
        """Return the costs of Sinkhorn's plans, which may lie on either side of the optimum."""
        one_plane = table._replace(costs=table.costs[None])
        return np.asarray(self._run(one_plane, meter, 0.0, certify=False)[0])

    def _run(
        self, table: TransportTable, meter: ProgressMeter, gap: float, certify: bool
    ) -> Floats:
        costs, rule, rows, columns, _ = table
        out = np.empty((2, *table.shape))
        largest = int(rows.sizes.max()), int(columns.sizes.max())
        settings = self.reg, min(self.max_iter, _USEFUL_ITERATIONS), gap, certify

        def solve(block: Block) -> None:
            scratch = _sinkhorn_kernels.scratch_for(*largest)
            _sinkhorn_kernels.bound_block(costs, rule, rows, columns, block, settings, out, scratch)

        work = self.work_by_row(rows, columns)
        _pool.run(solve, _pool.blocks(work, table.shape[1], False), float(work.sum()), meter)
        return out
