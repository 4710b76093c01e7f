"""The distance between two graphs, alone or with its costs and plan."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, overload

import numpy as np
from scipy import sparse

from mdidm._distances import _recursion
from mdidm._distances._metric import Metric
from mdidm._distances._registry import resolve
from mdidm._distances._sides import ColourRefinement
from mdidm._distances._zeros import feature_notes
from mdidm._graphs import Graph, as_graph
from mdidm._limits import require_memory
from mdidm._transport import PADDED, Plan, ProgressMeter, TransportRule, dense_problem, solve_plan
from mdidm._types import Floats, Ints, Progress, Sparse

#: Each row's node number (-1 for the blank) and class, the real nodes' masses, and the class of
#: each atom of the plan.
End: TypeAlias = tuple[Ints, Ints, Floats, Ints]


def _atoms_and_masses(end: End, padding: float) -> tuple[list[int], list[float]]:
    _, classes, masses, atoms = end
    atom = np.searchsorted(atoms, classes[: len(masses)])
    # The blank comes after the real nodes, as the filler comes after the real atoms.
    return [*atom.tolist(), len(atoms)], [*masses.tolist(), max(padding, 0.0)]


def node_plan(plan: Plan, rule: TransportRule, rows: End, columns: End) -> Sparse:
    """Spread a plan between node classes over the nodes, as a sparse (rows, columns) array.

    Nodes of one class are interchangeable, so any spreading is optimal. A node is paired with the
    node of the same number where possible: for a graph and its perturbed copy, the plan then shows
    only the moves that matter.
    """
    row_total = float(rows[2].sum())
    column_total = float(columns[2].sum())
    padding = round(column_total - row_total)  # 0 unless nodes are counted
    row_atom, row_left = _atoms_and_masses(rows, padding)
    column_atom, column_left = _atoms_and_masses(columns, -padding)
    divisor = max(row_total, column_total) if rule.average else 1.0
    cells = zip(plan.row.tolist(), plan.column.tolist(), strict=True)
    flow = dict(zip(cells, (plan.mass * divisor).tolist(), strict=True))
    dust = 1e-15 * max(row_total, column_total)
    entries: dict[tuple[int, int], float] = defaultdict(float)

    def ship(i: int, j: int) -> None:
        cell = row_atom[i], column_atom[j]
        amount = min(row_left[i], column_left[j], flow.get(cell, 0.0))
        if amount > dust:
            entries[i, j] += amount
            row_left[i] -= amount
            column_left[j] -= amount
            flow[cell] -= amount

    _, mine, theirs = np.intersect1d(rows[0], columns[0], return_indices=True)
    for i, j in zip(mine.tolist(), theirs.tolist(), strict=True):
        ship(i, j)
    senders = _members(row_atom, row_left)
    receivers = _members(column_atom, column_left)
    for a, b in flow:
        while flow[a, b] > dust and senders[a] and receivers[b]:
            ship(senders[a][-1], receivers[b][-1])
            if row_left[senders[a][-1]] <= dust:
                senders[a].pop()
            if column_left[receivers[b][-1]] <= dust:
                receivers[b].pop()
    ordered = sorted(entries)
    at = np.array(ordered).T
    masses = np.array([entries[cell] for cell in ordered]) / divisor
    if rule.kind == PADDED:  # a matching: remove the solver's rounding from its ones
        masses = np.rint(masses * divisor) / divisor
    starts = at[0][masses > 0].searchsorted(np.arange(len(rows[0]) + 1))
    parts = masses[masses > 0], at[1][masses > 0], starts
    return sparse.csr_array(parts, shape=(len(rows[0]), len(columns[0])))


def _members(atoms: list[int], left: list[float]) -> dict[int, list[int]]:
    """Return for each atom a stack of its nodes with mass left, the first on top."""
    members = defaultdict(list)
    for node in reversed(range(len(atoms))):
        if left[node] > 0:
            members[atoms[node]].append(node)
    return members


class Costs(Sequence[Floats]):
    """D_0 … D_depth. A layer is stored by node class, and expanded each time it is read."""

    def __init__(self, layers: Sequence[tuple[Floats, Ints, Ints]]) -> None:
        #: For each layer: the table between classes, and each node's row and column in it.
        self.by_class = tuple(layers)

    def __len__(self) -> int:
        return len(self.by_class)

    @overload
    def __getitem__(self, t: int) -> Floats: ...
    @overload
    def __getitem__(self, t: slice) -> "Costs": ...
    def __getitem__(self, t: int | slice) -> "Floats | Costs":
        if isinstance(t, slice):
            return Costs(self.by_class[t])
        table, rows, columns = self.by_class[t]
        require_memory(8.0 * len(rows) * len(columns), "This cost matrix", "Use smaller graphs.")
        return table[np.ix_(rows, columns)]

    def __repr__(self) -> str:
        return f"Costs(layers={len(self)})"


@dataclass(frozen=True, eq=False)
class Comparison:
    """A distance and the reasons for it. `(plan * costs[-1]).sum()` is the distance.

    Attributes
    ----------
    distance : float
    metric : the settings used
    costs : `costs[t]` is D_t, with the first graph's nodes as rows
    plan : an optimal plan for the last transport, as a sparse array
    rows, columns : the node of each row and column; -1 is the blank
    notes : what this distance cannot see in these two graphs, and features that only one has
    graphs : the two graphs
    """

    distance: float
    metric: Metric
    costs: Costs = field(repr=False)
    plan: Sparse = field(repr=False)
    rows: Ints = field(repr=False)
    columns: Ints = field(repr=False)
    notes: tuple[str, ...]
    graphs: tuple[Graph, Graph] = field(repr=False)


class Pair:
    """Two graphs, ready to be compared: the smallest collection."""

    def __init__(self, g: Graph, h: Graph, metric: Metric) -> None:
        self.metric = metric
        self.refinement = ColourRefinement([as_graph(g), as_graph(h)], metric)
        self.recurrence = self.refinement.recurrence
        self.rows, self.columns = (self.refinement.side(np.array([graph])) for graph in (0, 1))
        self.effort = _recursion.effort(self.recurrence, self.rows, self.columns)

    def distance(self, progress: Progress | None = None) -> float:
        self.effort.require_memory()
        meter = ProgressMeter(self.effort.work, progress)
        value = _recursion.distances(self.recurrence, self.rows, self.columns, meter)[0, 0]
        meter.finish()
        return float(value)

    def costs(self, meter: ProgressMeter) -> Costs:
        self.effort.require_memory(keep_tables=True)
        refinement = self.refinement
        rows = self.rows.axes
        columns = self.columns.axes
        return Costs(
            [
                (
                    table,
                    refinement.positions(rows, t, refinement.nodes(0)),
                    refinement.positions(columns, t, refinement.nodes(1)),
                )
                for t, table in enumerate(_recursion.tables(self.recurrence, rows, columns, meter))
            ]
        )

    def compare(self, progress: Progress | None = None) -> Comparison:
        meter = ProgressMeter(self.effort.work, progress)
        costs = self.costs(meter)
        refinement = self.refinement
        rule = _recursion.placed(self.recurrence.final, self.rows.axes[-1], self.columns.axes[-1])
        table, row_classes, column_classes = costs.by_class[-1]
        problem = dense_problem(table, rule, self.rows.graphs, 0, self.columns.graphs, 0)
        by_class = solve_plan(problem, meter)
        rows, columns = (refinement.batch.index[refinement.nodes(graph)] for graph in (0, 1))
        plan = node_plan(
            by_class,
            rule,
            (rows, row_classes, refinement.final_masses(0), self.rows.graphs.atom),
            (columns, column_classes, refinement.final_masses(1), self.columns.graphs.atom),
        )
        meter.finish()
        g, h = refinement.batch.graphs
        notes = (*feature_notes([g, h]), *self.metric.caveats([g, h]))
        return Comparison(by_class.value, self.metric, costs, plan, rows, columns, notes, (g, h))


def distance(
    g: Graph,
    h: Graph,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
) -> float:
    """Compute the exact distance between two graphs.

    Parameters
    ----------
    g, h : Graph, NetworkX graph, PyG Data or RDKit molecule
        The two graphs.
    metric : str or settings object, default "mean-didm"
        "mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl", or settings like `TMD(depth=3)`.
    depth : int, optional
        The number of message-passing layers. By default 2, or that of the settings object.
    progress : callable, optional
        Called with the fraction of the work done. An exception from it stops the work.

    Returns
    -------
    distance : float

    Examples
    --------
    Two joined nodes with features 0 and 1, against two with features 0 and 0: half of the mass
    pays 1 for its own feature, and the other half pays 1 for its neighbour's.

    >>> edge = [[0, 1], [1, 0]]
    >>> distance(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=1)
    1.0
    """
    return Pair(g, h, resolve(metric, depth)).distance(progress)


def compare(
    g: Graph,
    h: Graph,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
) -> Comparison:
    """Compute the distance between two graphs, with the costs and the plan behind it.

    Parameters
    ----------
    g, h : Graph, NetworkX graph, PyG Data or RDKit molecule
        The two graphs.
    metric : str or settings object, default "mean-didm"
        "mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl", or settings like `TMD(depth=3)`.
    depth : int, optional
        The number of message-passing layers. By default 2, or that of the settings object.
    progress : callable, optional
        Called with the fraction of the work done. An exception from it stops the work.

    Returns
    -------
    comparison : Comparison
        The distance, every layer's costs between the nodes, and an optimal transport plan.
    """
    return Pair(g, h, resolve(metric, depth)).compare(progress)
