"""A comparison reduced to what a figure shows: ordered, and summarised where it is large."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._charts import averaged, bin_of, colour_by_features, node_labels, node_orders
from mdidm._distances import BLANK, Comparison, Costs, Metric, feature_scale
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints

#: A matrix with more rows or columns than this is shown as averages over runs of nodes.
MOST = 100
#: The plan of a graph with more nodes than this is shown between groups of nodes.
_SINGLE, _GROUPS = 40, 8


@dataclass(frozen=True, eq=False)
class OrderedNodes:
    """One graph's nodes along an axis of the heatmaps, and along a side of the plan.

    Attributes
    ----------
    nodes : in drawing order; the blank, -1, is last
    bins, bin_names : the row or column of the heatmaps for each of `nodes`, and their names
    groups, group_names : the bar of the plan for each of `nodes`, and their names
    """

    nodes: Ints
    bins: Ints
    bin_names: list[str]
    groups: Ints
    group_names: list[str]

    @property
    def binned(self) -> bool:
        """Whether a row or column of the heatmaps is the average over several nodes."""
        return len(self.nodes) > len(self.bin_names)

    @property
    def grouped(self) -> bool:
        """Whether a bar of the plan stands for several nodes."""
        return len(self.nodes) > len(self.group_names)

    def places(self, nodes: Any) -> Ints:
        """Where these nodes are in the order."""
        order = np.argsort(self.nodes)
        return np.asarray(order[np.searchsorted(self.nodes, nodes, sorter=order)])


def ordered_nodes(graph: Graph, nodes: Ints) -> OrderedNodes:
    """Bins are equal runs of `nodes`. So are groups, but none spans two of a few categories."""
    n, bins = len(nodes), bin_of(len(nodes), MOST)
    names = node_labels(graph, nodes)
    bin_names = names if n <= MOST else list(map(str, np.unique(bins, return_index=True)[1]))
    if n <= _SINGLE:
        return OrderedNodes(nodes, bins, bin_names, bins, names)
    colouring = colour_by_features([graph])
    few = 1 < len(colouring.listed()) <= _GROUPS
    kinds = colouring.values[0][nodes].astype(int) if few else np.full(n, -1)
    keys = np.column_stack([nodes == BLANK, kinds, bin_of(n, _GROUPS)])
    _, first, groups, sizes = np.unique(keys, True, True, True, axis=0)
    group_names = [
        names[k]
        if size == 1
        else f"{size:,} × {colouring.categories[kinds[k]] if kinds[k] >= 0 else 'node'}"
        for k, size in zip(first.tolist(), sizes.tolist(), strict=True)
    ]
    return OrderedNodes(nodes, bins, bin_names, groups.ravel(), group_names)


@dataclass(frozen=True, eq=False)
class Overview:
    """A comparison, small enough to keep and to draw. See `analysis.overview`.

    Attributes
    ----------
    graphs, metric, distance, notes : as in the comparison
    rows, columns : the order of the first and the second graph's nodes
    layers : D_0 … D_depth in that order; past 100 nodes, averaged over runs of nodes
    moves : the plan's entries as rows of (node, node), costliest first; -1 is the blank
    mass, paid : for each move, its mass and its mass × cost, which adds up to the distance
    is_zero : whether the distance is at most rounding noise
    """

    distance: float
    metric: Metric
    graphs: tuple[Graph, Graph] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    rows: OrderedNodes = field(repr=False)
    columns: OrderedNodes = field(repr=False)
    layers: tuple[Floats, ...] = field(repr=False)
    moves: Ints = field(repr=False)
    mass: Floats = field(repr=False)
    paid: Floats = field(repr=False)
    is_zero: bool = field(repr=False)

    def increment(self, layer: int) -> Floats:
        """What a layer adds to the one before."""
        added = self.layers[layer] - self.layers[layer - 1] if layer else self.layers[0]
        return np.where(np.abs(added) < 1e-12 * self.layers[layer].max(), 0, added)

    def shares(self, side: int) -> Floats:
        """The share of the distance that each node of the first (0) or second (1) graph pays."""
        paid = np.bincount(self.moves[:, side] + 1, self.paid, self.graphs[side].n_nodes + 1)[1:]
        return np.asarray(paid * 0.0 if self.is_zero else paid / self.distance)

    def flows(self) -> tuple[Ints, Ints, Floats, Floats]:
        """The plan between groups: a group of `rows`, one of `columns`, the mass, what it pays."""
        sides = zip((self.rows, self.columns), self.moves.T, strict=True)
        ends = np.column_stack([side.groups[side.places(nodes)] for side, nodes in sides])
        ends, flow = np.unique(ends, axis=0, return_inverse=True)
        mass, paid = (np.bincount(flow.ravel(), each) for each in (self.mass, self.paid))
        return ends[:, 0], ends[:, 1], mass.astype(np.float64), paid.astype(np.float64)

    @property
    def summary(self) -> str:
        """Which moves make the distance."""
        if self.is_zero:
            return "Every node finds a match that looks the same to this distance."
        (mine,), (theirs,) = map(node_labels, self.graphs, self.moves[:1].T)
        percentage = float(f"{100 * self.paid[0] / self.distance:.2g}")
        part = f"{number(percentage)}% of the distance"
        if BLANK in self.moves[0]:
            node = f"{theirs} of B" if self.moves[0, 0] == BLANK else f"{mine} of A"
            return f"Node {node} has no match in the other graph. It makes up {part}."
        pair = f"Node {mine} of A and its match, node {theirs} of B,"
        return (
            f"{pair} differ most. They make up {part}. "
            "Nodes are matched by their neighbourhoods, not by their numbers."
        )

    def to_frame(self) -> Any:
        """The plan as a pandas DataFrame, with a row for each move."""
        import pandas as pd

        mine, theirs = map(node_labels, self.graphs, self.moves.T)
        table = {"node of A": mine, "node of B": theirs, "mass": self.mass}
        return pd.DataFrame(table | {"cost": self.paid / self.mass, "mass × cost": self.paid})


def drawing_order(comparison: Comparison) -> list[Ints]:
    """The comparison's rows, and its columns, in the order of the figures, with the blank last."""
    both = zip(node_orders(comparison.graphs), (comparison.rows, comparison.columns), strict=True)
    return [np.argsort(np.append(np.argsort(order), len(order))[nodes]) for order, nodes in both]


def overview(comparison: Comparison) -> Overview:
    """Which nodes make a distance: the plan move by move, and the costs in a readable order.

    Nodes are sorted by their features and their neighbours', the same way in every layer. Unlike
    the comparison, the result stays small however large the graphs are.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> found = analysis.overview(compare(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=0))
    >>> found.summary[:53]
    'Node 1 of A and its match, node 1 of B, differ most. '
    >>> found.shares(0).tolist()
    [0.0, 1.0]
    """
    if not isinstance(comparison, Comparison) or not isinstance(comparison.costs, Costs):
        raise InputError(f"Give the result of mdidm.compare, not a {type(comparison).__name__}.")
    graphs, listed = comparison.graphs, (comparison.rows, comparison.columns)
    rows, columns = drawing_order(comparison)
    layers = []
    for t in range(len(comparison.costs)):
        table, row_class, column_class = comparison.costs.by_class(t)
        layers.append(averaged(table, row_class[rows], column_class[columns], MOST))
    plan = comparison.plan.tocoo()
    paid = plan.data * table[row_class[plan.row], column_class[plan.col]]
    order = np.argsort(-paid, kind="stable")
    return Overview(
        comparison.distance,
        comparison.metric,
        graphs,
        comparison.notes,
        ordered_nodes(graphs[0], listed[0][rows]),
        ordered_nodes(graphs[1], listed[1][columns]),
        tuple(layers),
        np.column_stack([listed[0][plan.row], listed[1][plan.col]])[order],
        plan.data[order],
        paid[order],
        comparison.distance <= NOISE * feature_scale(graphs),
    )
