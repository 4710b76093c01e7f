"""A certified range for mean-DIDM: the recursion, run on a lower and an upper table at once.

Transport is monotone in its costs, so bounds on one layer give bounds on the next.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mdidm._distances import _recursion
from mdidm._distances._mean_didm import MeanDIDM
from mdidm._distances._metric import Metric, TransportCost
from mdidm._distances._pair import Pair
from mdidm._distances._registry import resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._transport import (
    Measures,
    ProgressMeter,
    Sinkhorn,
    TransportRule,
    solve_table,
    table_work,
    widened,
)
from mdidm._types import Floats, Progress


class Bracket(NamedTuple):
    """lower ≤ the exact distance ≤ upper."""

    lower: float
    upper: float


def bracket_effort(pair: Pair, settings: Sinkhorn) -> _recursion.Effort:
    """Estimate the work and memory of `bracket_pair`, in the units of `pair.effort`."""
    exact = pair.effort
    last = table_work(pair.rows.graphs, pair.columns.graphs, False)
    work = exact.work + last  # the last transport is solved for each bound
    for terms, mine, theirs in zip(
        pair.recurrence.layers, pair.rows.axes, pair.columns.axes, strict=True
    ):
        for term in terms:
            if isinstance(term, TransportCost):
                p = mine.measures[term.index]
                q = theirs.measures[term.index]
                work += settings.work_by_row(p, q).sum() - table_work(p, q, False)
    return replace(exact, work=float(work), memory=2 * exact.memory, tables=2 * exact.tables)


def feature_spread(pair: Pair) -> float:
    """Return the typical distance of a node's features from their mean, or 1 if all are equal."""
    features = pair.refinement.batch.features[:-1]  # without the blank
    return float(np.sqrt((features - features[0]).var(axis=0).sum())) or 1.0


def quick_settings(pair: Pair) -> Sinkhorn:
    """Return settings for a first answer: few iterations, and a `reg` in the features' units."""
    return Sinkhorn(reg=0.04 * feature_spread(pair), max_iter=8)


def _last_table(
    pair: Pair, solve: Callable[..., Floats], meter: ProgressMeter, *planes: int
) -> Floats:
    """Return D_depth under one of the methods of `Sinkhorn`, which make no use of symmetry."""

    def solver(
        table: Floats, rule: TransportRule, p: Measures, q: Measures, _: bool, at: ProgressMeter
    ) -> Floats:
        return solve(table, rule, p, q, at)

    axes = pair.rows.axes, pair.columns.axes
    for table in _recursion.tables(pair.recurrence, *axes, meter, solver, planes):
        last = table
    return last


def _final(pair: Pair, table: Floats, meter: ProgressMeter) -> float:
    """Return the last transport's cost. There is only one, so it is solved exactly."""
    rule = pair.recurrence.final
    rows = pair.rows.graphs
    columns = pair.columns.graphs
    return float(solve_table(table, rule, rows, columns, False, meter)[0, 0])


def _meter(pair: Pair, settings: Sinkhorn, progress: Progress | None) -> ProgressMeter:
    needed = bracket_effort(pair, settings)
    needed.require_memory()
    return ProgressMeter(needed.work, progress)


def bracket_pair(pair: Pair, settings: Sinkhorn, progress: Progress | None = None) -> Bracket:
    """Return the bounds of `bracket` for a pair whose classes are already found."""
    meter = _meter(pair, settings, progress)
    care = 2.0 ** max(0, pair.metric.depth - 4)  # each layer doubles the gap of those before it
    tables = _last_table(pair, partial(settings.bounds, care=care), meter, 2)
    bounds = np.array([[_final(pair, table, meter)] for table in tables])
    bounds = widened(
        bounds, tables[1], pair.recurrence.final, pair.rows.graphs, pair.columns.graphs
    )
    meter.finish()
    return Bracket(*bounds[:, 0].tolist())


def estimate_pair(pair: Pair, settings: Sinkhorn, progress: Progress | None = None) -> float:
    """Return Sinkhorn's own estimate of the distance, which bounds nothing."""
    meter = _meter(pair, settings, progress)
    value = _final(pair, _last_table(pair, settings.estimates, meter), meter)
    meter.finish()
    return value


def bracket(
    g: Graph,
    h: Graph,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    reg: float = 0.05,
    max_iter: int = 100,
    progress: Progress | None = None,
) -> Bracket:
    """Compute a lower and an upper bound on mean-DIDM by Sinkhorn's algorithm.

    The exact distance lies between them at any `reg` and `max_iter`, which only trade time for
    width. It is quicker than `distance` only where nodes have many distinct neighbours.

    Parameters
    ----------
    g, h : Graph, NetworkX graph, PyG Data or RDKit molecule
        The two graphs.
    metric : "mean-didm" or MeanDIDM
    depth : int, optional
        The number of message-passing layers. By default 2, or that of the settings object.
    reg : float, default 0.05
        The entropic regularisation, in the units of the features.
    max_iter : int, default 100
        The most iterations for one transport. A higher value also tightens the tolerances.
    progress : callable, optional
        Called with the fraction of the work done. An exception from it stops the work.

    Returns
    -------
    lower, upper : float
        As a named tuple.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> lower, upper = bracket(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=1)
    >>> lower <= 1.0 <= upper
    True
    """
    metric = resolve(metric, depth)
    settings = Sinkhorn(reg, max_iter)
    if not isinstance(metric, MeanDIDM):
        raise InputError(f"bracket is for mean-DIDM only. Use mdidm.distance for {metric.title}.")
    return bracket_pair(Pair(g, h, metric), settings, progress)
