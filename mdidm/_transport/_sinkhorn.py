"""Sinkhorn over whole tables of balanced problems: certified bounds, or its own estimate."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._transport import _exact, _pool, _sinkhorn_kernels
from mdidm._transport._bounds import SLACK
from mdidm._transport._kernels import BALANCED
from mdidm._transport._pool import ProgressMeter
from mdidm._transport._problem import Measures, TransportRule
from mdidm._types import Floats

#: Single precision has nothing to gain from more iterations than this.
_USEFUL_ITERATIONS = 100_000

_Laws = tuple[Measures, Measures]

_REG = Param("reg", "Regularisation", 0.05)
_MAX_ITER = Param("max_iter", "Iterations", 100, 1)


def widened(
    bounds: Floats, table: Floats, rule: TransportRule, rows: Measures, columns: Measures
) -> Floats:
    """Move a lower and an upper plane apart, in place, by more than any rounding error."""
    tags = sum(np.abs(laws.tags).sum(axis=1).max(initial=0) for laws in (rows, columns))
    slack = SLACK * (rule.scale * table.max() + rule.tag_cost * tags)
    np.maximum(bounds[0] - slack, 0, out=bounds[0])
    bounds[1] += slack
    return bounds


@dataclass(frozen=True)
class Sinkhorn:
    """`reg` is in the costs' own units, and `max_iter` is the most that one problem may take."""

    reg: float = 0.05
    max_iter: int = 100

    def __post_init__(self) -> None:
        for param in (_REG, _MAX_ITER):
            object.__setattr__(self, param.name, param.check(getattr(self, param.name)))
        if self.reg <= 0:
            raise InputError(f"reg must be above 0, not {self.reg:g}. Try 0.05.")

    def work_by_row(self, rows: Measures, columns: Measures) -> Floats:
        """Estimate each row's work in the exact solver's units. Early convergence takes less."""
        usual = min(self.max_iter, 8 + 0.3 * self.max_iter, _USEFUL_ITERATIONS)  # iterations
        n, m = ((laws.sizes + 7) // 8 * 8.0 for laws in (rows, columns))
        lines = n * len(m) + m.sum()
        cells = n * m.sum() * np.minimum(0.8 + n / 400, 3)  # large problems outgrow the caches
        return np.asarray((0.045 + 0.003 * usual) * lines + (0.004 + 0.0002 * usual) * cells)

    def bounds(
        self,
        tables: Floats,
        rule: TransportRule,
        rows: Measures,
        columns: Measures,
        meter: ProgressMeter,
        care: float = 1.0,
    ) -> Floats:
        """Return a lower and an upper plane for the transport costs between all pairs of measures.

        `tables` has a lower and an upper plane of costs. The bounds hold for any costs between.
        Spare iterations go on narrowing them, to a gap that `care` divides.
        """
        if np.array_equal(*tables):
            tables = tables[:1]
        # Half of reg at 100 iterations, and a sixtieth of it at 1,000.
        close = 500 * self.reg / min(self.max_iter, _USEFUL_ITERATIONS) ** 1.5 / care
        found = self._run(tables, rule, (rows, columns), meter, close)
        return widened(found, tables[-1], rule, rows, columns)

    def estimates(
        self,
        table: Floats,
        rule: TransportRule,
        rows: Measures,
        columns: Measures,
        meter: ProgressMeter,
    ) -> Floats:
        """Return the cost of Sinkhorn's plan, which may lie on either side of the optimum."""
        return np.asarray(self._run(table[None], rule, (rows, columns), meter, None)[0])

    def _run(
        self,
        tables: Floats,
        rule: TransportRule,
        laws: _Laws,
        meter: ProgressMeter,
        close: float | None,
    ) -> Floats:
        """Run the kernel on every pair. Without a gap that counts as `close`, certify nothing."""
        rows, columns = laws
        assert rule.kind == BALANCED
        out = np.empty((2, len(rows.total), len(columns.total)))
        largest = int(rows.sizes.max()), int(columns.sizes.max())
        settings = self.reg, min(self.max_iter, _USEFUL_ITERATIONS), close or 0.0, close is not None

        def solve(block: _exact.Block) -> None:
            scratch = _sinkhorn_kernels.scratch_for(*largest)
            _sinkhorn_kernels.bound_block(
                tables, rule, rows, columns, block, settings, out, scratch
            )

        work = self.work_by_row(rows, columns)
        blocks = _exact._blocks(work, len(columns.total), False)
        _pool.run(((share, partial(solve, at)) for share, at in blocks), float(work.sum()), meter)
        return out


def load_sinkhorn() -> None:
    """Load or compile the kernel now, so that a timing does not include it."""
    point = Measures.of(np.ones(1, np.int64), np.zeros(1, np.int64), np.ones(1))
    Sinkhorn().estimates(np.zeros((1, 1)), TransportRule(), point, point, ProgressMeter(0, None))
