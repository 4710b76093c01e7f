"""Exact and approximate optimal transport on plain arrays, and the pool of threads."""

from mdidm._transport._bounds import LowerBounds, bound_work
from mdidm._transport._exact import (
    POT_BYTES,
    Plan,
    add_expanded,
    solve_pairs,
    solve_plan,
    solve_table,
    table_work,
    tree_bytes,
    trees_for,
    work_by_row,
)
from mdidm._transport._jit import kernel
from mdidm._transport._kernels import BALANCED, PADDED, PARTIAL
from mdidm._transport._pool import ProgressMeter, by_rows
from mdidm._transport._problem import DenseProblem, Measures, TransportRule, TransportTable, ranges
from mdidm._transport._sinkhorn import Sinkhorn, widened
from mdidm._transport._splits import split_distances, split_work
from mdidm._transport._warming import is_compiled, is_warming, warm_up

__all__ = [
    "BALANCED",
    "PADDED",
    "PARTIAL",
    "POT_BYTES",
    "DenseProblem",
    "LowerBounds",
    "Measures",
    "Plan",
    "ProgressMeter",
    "Sinkhorn",
    "TransportRule",
    "TransportTable",
    "add_expanded",
    "bound_work",
    "by_rows",
    "is_compiled",
    "is_warming",
    "kernel",
    "ranges",
    "solve_pairs",
    "solve_plan",
    "solve_table",
    "split_distances",
    "split_work",
    "table_work",
    "tree_bytes",
    "trees_for",
    "warm_up",
    "widened",
    "work_by_row",
]
