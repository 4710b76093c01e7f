"""Distances between chosen nodes."""

from typing import Any

import numpy as np

from mdidm._distances import _recursion
from mdidm._distances._metric import Metric
from mdidm._distances._registry import resolve
from mdidm._distances._sides import ColourRefinement
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph
from mdidm._limits import require_memory
from mdidm._transport import ProgressMeter
from mdidm._types import Floats, Ints, Progress


def _chosen(refinement: ColourRefinement, graph: int, wanted: Any, what: str) -> Ints:
    """Return the batch's nodes for the numbers or the mask that a caller gave."""
    n = refinement.batch.graphs[graph].n_nodes
    numbers = np.arange(n) if wanted is None else np.asarray(wanted)
    if numbers.dtype == bool and numbers.shape == (n,):
        numbers = np.flatnonzero(numbers)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise InputError(f"{what} must be a list of node numbers, or a mask of all {n:,} nodes.")
    if (outside := numbers[(numbers < 0) | (numbers >= n)]).size:
        raise InputError(f"{what} names node {outside[0]}, but the nodes are 0 to {n - 1}.")
    own = refinement.batch.nodes_of(graph)
    place = np.full(n, -1)
    place[refinement.batch.index[own]] = own
    nodes = place[numbers.astype(np.int64)]
    if (dropped := numbers[nodes < 0]).size:
        raise InputError(
            f'isolated="drop" removes node {dropped[0]}, so it has no distances. Leave it out of '
            f"{what}."
        )
    return nodes


def node_distances(
    g: Graph,
    h: Graph,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    rows: Any = None,
    columns: Any = None,
    progress: Progress | None = None,
) -> Floats:
    """Compute the last layer's costs, D_depth, from some nodes of `g` to some nodes of `h`.

    The result is a part of `compare(g, h).costs[-1]`, without the blank. Only the nodes within
    `depth` steps of those chosen enter the work, and no transport between the graphs is solved.

    Parameters
    ----------
    g, h : Graph, NetworkX graph, PyG Data or RDKit molecule
        The two graphs.
    metric : str or settings object, default "mean-didm"
        "mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl", or settings like `TMD(depth=3)`.
    depth : int, optional
        The number of message-passing layers. By default 2, or that of the settings object.
    rows, columns : array of int or of bool, optional
        Nodes of `g` and of `h` in any order, or a mask such as PyG's `test_mask`. By default all.
    progress : callable, optional
        Called with the fraction of the work done. An exception from it stops the work.

    Returns
    -------
    costs : ndarray of shape (chosen rows, chosen columns)

    Examples
    --------
    On a path with features 0, 0 and 1, the first node differs from the last by its own feature,
    and the middle one also by half of its neighbours.

    >>> path = Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [0, 0, 1])
    >>> node_distances(path, path, depth=1, rows=[0, 1], columns=[2]).tolist()
    [[1.0], [1.5]]
    """
    metric = resolve(metric, depth)
    graphs = [as_graph(g)] if g is h else [as_graph(g), as_graph(h)]
    refinement = ColourRefinement(graphs, metric)
    top = metric.depth
    mine = _chosen(refinement, 0, rows, "rows")
    theirs = _chosen(refinement, len(graphs) - 1, columns, "columns")
    if not (len(mine) and len(theirs)):
        return np.zeros((len(mine), len(theirs)))
    row_axes = refinement.axes(mine, top)
    column_axes = row_axes if np.array_equal(mine, theirs) else refinement.axes(theirs, top)
    effort = _recursion.layers_effort(refinement.recurrence, row_axes, column_axes)
    needed = effort.memory + 8.0 * len(mine) * len(theirs)
    require_memory(needed, "This table of node distances", "Choose fewer rows or columns.")
    meter = ProgressMeter(effort.work, progress)
    table = _recursion.last_table(refinement.recurrence, row_axes, column_axes, meter)
    meter.finish()
    at = (
        refinement.positions(row_axes, top, mine),
        refinement.positions(column_axes, top, theirs),
    )
    return table[np.ix_(*at)]
