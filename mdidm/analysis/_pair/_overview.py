"""A comparison reduced to what a figure shows: ordered, and summarised where it is large."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure, node_labels
from mdidm._distances import BLANK, Comparison, Metric, is_zero
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._results import Result, data_frame
from mdidm._text import number
from mdidm._types import Floats, Ints
from mdidm.analysis._pair._figures import heatmap_grid, plan_figure

#: A matrix with more rows or columns than this is shown as averages over runs of nodes.
MAX_CELLS = 100
#: The plan of a graph with more nodes than this is shown between about so many groups of nodes.
_MAX_BARS = 40
_GROUPS = 8


@dataclass(frozen=True, eq=False)
class OrderedNodes:
    """One graph's nodes in the order of the heatmaps.

    Attributes
    ----------
    nodes : ndarray of int
        The blank, -1, is last.
    bin_names : list of str
        The name of each row or column. Past 100 nodes, it is the rank of a run's first node.
    """

    nodes: Ints
    bin_names: list[str]

    @classmethod
    def of(cls, graph: Graph, nodes: Ints) -> "OrderedNodes":
        """Name these nodes of a graph, or their runs."""
        if len(nodes) <= MAX_CELLS:
            return cls(nodes, node_labels(graph, nodes))
        first = np.unique(charts.bin_of(len(nodes), MAX_CELLS), return_index=True)[1]
        return cls(nodes, list(map(str, first)))


def drawing_order(comparison: Comparison) -> list[Ints]:
    """Return the order of the comparison's rows, and of its columns, with the blank last."""
    orders = charts.node_orders(comparison.graphs)
    ranks = [np.append(np.argsort(order), len(order)) for order in orders]
    return [np.argsort(ranks[0][comparison.rows]), np.argsort(ranks[1][comparison.columns])]


def node_heatmap(
    values: Floats, rows: OrderedNodes, columns: OrderedNodes, **options: Any
) -> Figure:
    """Return a heatmap between the nodes of A and those of B."""
    titles = [
        f"nodes of {name}, by rank" if len(side.nodes) > MAX_CELLS else f"node of {name}"
        for name, side in (("A", rows), ("B", columns))
    ]
    return charts.heatmap(values, rows.bin_names, columns.bin_names, *titles, height=250, **options)


@dataclass(frozen=True, eq=False)
class Overview(Result):
    """A comparison, small enough to keep and to draw.

    Attributes
    ----------
    distance, metric, graphs, notes
        As in the comparison.
    rows, columns : OrderedNodes
        The nodes of the first and of the second graph.
    layers : tuple of ndarray
        D_0 … D_depth in that order of nodes; past 100 nodes, averaged over runs of them.
    moves : ndarray of shape (moves, 2)
        The two nodes of each entry of the plan, costliest first; -1 is the blank.
    mass, paid : ndarray of shape (moves,)
        Each move's mass, and its mass × cost, which adds up to the distance.
    is_zero : bool
        Whether the distance is at most rounding noise.
    """

    distance: float
    metric: Metric
    graphs: tuple[Graph, Graph]
    notes: tuple[str, ...]
    rows: OrderedNodes
    columns: OrderedNodes
    layers: tuple[Floats, ...]
    moves: Ints
    mass: Floats
    paid: Floats
    is_zero: bool

    def shares(self, side: int) -> Floats:
        """Return each node's fraction of the distance, in the first (0) or second (1) graph."""
        n = self.graphs[side].n_nodes
        if self.is_zero:
            return np.zeros(n)
        return np.bincount(self.moves[:, side] + 1, self.paid, n + 1)[1:] / self.distance

    @property
    def summary(self) -> str:
        """The match that adds most to the distance, in the words of the view's status line."""
        if self.is_zero:
            return "Every node finds a match that looks the same to this distance."
        (mine,), (theirs,) = map(node_labels, self.graphs, self.moves[:1].T)
        percentage = float(f"{100 * self.paid[0] / self.distance:.2g}")
        part = f"{number(percentage)}% of the distance"
        if BLANK in self.moves[0]:
            node = f"{theirs} of B" if self.moves[0, 0] == BLANK else f"{mine} of A"
            return f"Node {node} has no match in the other graph. It makes up {part}."
        return (
            f"Node {mine} of A and its match, node {theirs} of B, differ most. They make up "
            f"{part}. Nodes are matched by their neighbourhoods, not by their numbers."
        )

    def to_frame(self) -> Any:
        """Return the plan as a DataFrame, with a row for each move."""
        mine, theirs = map(node_labels, self.graphs, self.moves.T)
        table = {"node of A": mine, "node of B": theirs, "mass": self.mass}
        return data_frame(table | {"cost": self.paid / self.mass, "mass × cost": self.paid})


def overview(comparison: Comparison) -> Overview:
    """List the matches that make a distance, and put its costs in a readable order.

    Nodes are sorted by their features and their neighbours', the same way in every layer. Unlike
    the comparison, the result stays small however large the graphs are.

    Parameters
    ----------
    comparison : Comparison
        The result of `mdidm.compare`.

    Returns
    -------
    overview : Overview

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> found = analysis.overview(compare(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=0))
    >>> found.shares(0).tolist()
    [0.0, 1.0]
    """
    if not isinstance(comparison, Comparison):
        raise InputError(f"Give the result of mdidm.compare, not a {type(comparison).__name__}.")
    rows, columns = drawing_order(comparison)
    layers = []
    for table, row_class, column_class in comparison.costs.by_class:
        layers.append(charts.averaged(table, row_class[rows], column_class[columns], MAX_CELLS))
    plan = comparison.plan.tocoo()
    paid = plan.data * table[row_class[plan.row], column_class[plan.col]]
    order = np.argsort(-paid, kind="stable")
    return Overview(
        comparison.distance,
        comparison.metric,
        comparison.graphs,
        comparison.notes,
        OrderedNodes.of(comparison.graphs[0], comparison.rows[rows]),
        OrderedNodes.of(comparison.graphs[1], comparison.columns[columns]),
        tuple(layers),
        np.column_stack([comparison.rows[plan.row], comparison.columns[plan.col]])[order],
        plan.data[order],
        paid[order],
        is_zero(comparison.distance, comparison.graphs),
    )


def plot_costs(
    comparison: Comparison | Overview, layer: int | None = None, *, increment: bool = False
) -> Figure:
    """Draw the cost matrix of every layer, or of one `layer`, each on a scale of its own.

    With `increment`, draw what each layer adds to the one before. Nodes are sorted as by
    `analysis.overview`, and past 100 of them a cell is the average over runs of nodes.

    Examples
    --------
    >>> len(plots.costs(compare(generate("cycle"), generate("star"), depth=2)).data)
    3
    """
    view = comparison if isinstance(comparison, Overview) else overview(comparison)
    depth = view.metric.depth
    check = Param("layer", "Layer", 0, 0, depth).check
    panels = []
    for t in range(depth + 1) if layer is None else [check(layer)]:
        title = f"{view.metric.title}: D<sub>{t}</sub>"
        values = view.layers[t]
        if increment and t:
            title += f" − D<sub>{t - 1}</sub>"
            added = values - view.layers[t - 1]
            values = np.where(np.abs(added) < 1e-12 * values.max(), 0, added)
        panels.append((title, node_heatmap(values, view.rows, view.columns)))
    return heatmap_grid(panels, 3)


def _bars(graph: Graph, nodes: Ints) -> tuple[Ints, list[str]]:
    """Return the plan's bar for each node number, the blank's last, and the bars' names.

    Many nodes are grouped into runs, none of which spans two node types if those are few.
    """
    n = len(nodes)
    bar_of = np.zeros(graph.n_nodes + 1, np.int64)
    names = node_labels(graph, nodes)
    if n <= _MAX_BARS:
        bar_of[nodes] = np.arange(n)
        return bar_of, names
    colouring = charts.colour_by_features([graph])
    has_types = 1 < len(colouring.listed()) <= _GROUPS
    types = colouring.values[0][nodes].astype(int) if has_types else np.full(n, -1)
    keys = np.column_stack([nodes == BLANK, types, charts.bin_of(n, _GROUPS)])
    _, first, bars, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True, axis=0
    )
    bar_of[nodes] = bars.ravel()
    nouns = [colouring.categories[k] if k >= 0 else "node" for k in types[first]]
    groups = zip(first, sizes, nouns, strict=True)
    return bar_of, [names[k] if size == 1 else f"{size:,} × {noun}" for k, size, noun in groups]


def plot_plan(comparison: Comparison | Overview, *, height: int = 420) -> Figure:
    """Draw the transport plan: a band is as wide as its mass, and darker the more it costs.

    Past 40 nodes, a bar stands for a group of similar nodes.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> figure = plots.plan(compare(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=0))
    >>> figure.data[-1].link.customdata
    ('0.5 × 0 = 0', '0.5 × 1 = 0.5')
    """
    view = comparison if isinstance(comparison, Overview) else overview(comparison)
    left, left_names = _bars(view.graphs[0], view.rows.nodes)
    right, right_names = _bars(view.graphs[1], view.columns.nodes)
    ends = np.column_stack([left[view.moves[:, 0]], right[view.moves[:, 1]]])
    ends, band = np.unique(ends, axis=0, return_inverse=True)
    mass, paid = (np.bincount(band.ravel(), each).astype(float) for each in (view.mass, view.paid))
    costs = np.zeros(len(mass)) if view.is_zero else paid / mass
    hue = charts.distance_colour(view.metric.name)
    title = f"{view.metric.title}: the nodes of A, and their matches in B"
    return plan_figure(
        (left_names, right_names), ends, mass, costs, hue, title=title, height=height
    )
