"""Exact and approximate optimal transport on plain arrays, and the pool of threads."""

from mdidm._transport._exact import (
    POT_BYTES,
    Plan,
    solve_plan,
    solve_table,
    table_work,
    work_by_row,
)
from mdidm._transport._jit import kernel
from mdidm._transport._kernels import BALANCED, PADDED, PARTIAL, add_expanded, is_compiled
from mdidm._transport._pool import Meter, by_rows
from mdidm._transport._problem import Dense, Measures, Rule, ranges, written_out
from mdidm._transport._sinkhorn import Sinkhorn, load_sinkhorn, sinkhorn_is_compiled, widened

__all__ = [
    "BALANCED",
    "PADDED",
    "PARTIAL",
    "POT_BYTES",
    "Dense",
    "Measures",
    "Meter",
    "Plan",
    "Rule",
    "Sinkhorn",
    "add_expanded",
    "by_rows",
    "is_compiled",
    "kernel",
    "load_sinkhorn",
    "ranges",
    "sinkhorn_is_compiled",
    "solve_plan",
    "solve_table",
    "table_work",
    "widened",
    "work_by_row",
    "written_out",
]
