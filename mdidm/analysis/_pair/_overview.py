"""A comparison reduced to what a page draws: ordered, and binned where it is large."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mdidm._charts import averaging, bin_of, node_orders
from mdidm._distances import Costs, Metric, compare, distance
from mdidm._graphs import Graph
from mdidm._limits import max_depth
from mdidm._types import Floats, Ints, Progress, Sparse, part_of

#: A matrix with more rows or columns than this is shown as averages over runs of nodes.
MOST = 100


@dataclass(frozen=True, eq=False)
class Overview:
    metric: Metric
    distance: float
    notes: tuple[str, ...]
    rows: Ints  # the nodes in drawing order; the blank, -1, is last
    columns: Ints
    layers: tuple[Floats, ...]  # D_t in that order, binned
    plan: Sparse  # in that order, node by node
    paid: Sparse  # plan × D_depth, which adds up to the distance

    @property
    def binned(self) -> bool:
        return max(len(self.rows), len(self.columns)) > MOST

    def increment(self, t: int) -> Floats:
        """What layer t adds to the layer before."""
        return self.layers[t] - self.layers[t - 1] if t else self.layers[0]

    def binned_plan(self) -> Floats:
        entries, out = self.plan.tocoo(), np.zeros(self.layers[0].shape)
        rows, columns = (bin_of(len(nodes), MOST) for nodes in (self.rows, self.columns))
        np.add.at(out, (rows[entries.row], columns[entries.col]), entries.data)
        return out

    def carried(self, side: int, nodes: int) -> Floats:
        """The part of the distance that each node of the first (0) or second graph pays."""
        order, out = (self.rows, self.columns)[side], np.zeros(nodes + 1)
        out[order] = self.paid.sum(axis=1 - side)
        return out[:-1]

    def moves(self) -> tuple[Ints, Ints, Floats, Floats]:
        """The plan's entries, costliest first: the two nodes, the mass and what it pays."""
        entries = self.plan.tocoo()
        paid = self.paid[entries.row, entries.col]
        order = np.argsort(-paid, kind="stable")
        row, column = self.rows[entries.row[order]], self.columns[entries.col[order]]
        return row, column, entries.data[order], paid[order]


def _places(nodes: Ints, order: Ints) -> Ints:
    """Positions in `nodes`, sorted as in `order`, with the blank last."""
    rank = np.append(np.argsort(order), len(order))
    return np.argsort(rank[nodes])


def overview(g: Graph, h: Graph, metric: Metric, progress: Progress | None = None) -> Overview:
    result = compare(g, h, metric, progress=progress)
    assert isinstance(result.costs, Costs)
    mine, theirs = node_orders([g, h])
    rows, columns = _places(result.rows, mine), _places(result.columns, theirs)
    layers = []
    for table, row_class, column_class in result.costs._layers:
        left = averaging(row_class[rows], table.shape[0], MOST)
        right = averaging(column_class[columns], table.shape[1], MOST)
        layers.append(left @ table @ right.T)
    entries = result.plan.tocoo()
    paid = entries.data * table[row_class[entries.row], column_class[entries.col]]
    at = np.argsort(rows)[entries.row], np.argsort(columns)[entries.col]
    return Overview(
        metric,
        result.distance,
        result.notes,
        result.rows[rows],
        result.columns[columns],
        tuple(layers),
        sparse.csr_array((entries.data, at), entries.shape),
        sparse.csr_array((paid, at), entries.shape),
    )


def depths(metric: Metric, at_least: int) -> list[Metric]:
    """The distance at depths 0, 1, …, up to its own or `at_least`, as far as its settings go."""
    listed = isinstance(getattr(metric, "weights", None), tuple)
    top = metric.depth if listed else min(max(metric.depth, at_least), max_depth())
    return [metric._at_depth(depth) for depth in range(top + 1)]


def growth(g: Graph, h: Graph, steps: list[Metric], progress: Progress | None = None) -> Floats:
    """Each depth is its own run, since TMD's Pascal weights change with the depth."""
    ends = np.cumsum([0, *(step.depth + 0.2 for step in steps)])
    ends /= ends[-1]
    parts = (part_of(progress, ends[k], ends[k + 1]) for k in range(len(steps)))
    return np.array([distance(g, h, m, progress=p) for m, p in zip(steps, parts, strict=True)])
