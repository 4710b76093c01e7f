"""Two graphs: their distance, the costs and the plan behind it, and the costs of chosen nodes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

import numpy as np
from scipy import sparse

from mdidm._distances._metric import Metric
from mdidm._distances._recursion import MatrixTile, Recursion
from mdidm._distances._registry import resolve
from mdidm._distances._sides import ColourRefinement
from mdidm._distances._zeros import feature_notes
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph
from mdidm._limits import require_memory
from mdidm._transport import PADDED, Plan, ProgressMeter, TransportRule, solve_plan
from mdidm._types import Floats, Ints, Progress, Sparse


class _PlanSide(NamedTuple):
    """One graph's nodes in a plan between classes."""

    numbers: Ints  # in the graph, and then -1 if the distance has a blank
    atoms: list[int]  # of the plan, and then its filler, which stands for the blank
    masses: Floats  # of the real nodes


def _node_plan(plan: Plan, rule: TransportRule, rows: _PlanSide, columns: _PlanSide) -> Sparse:
    """Spread a plan between node classes over the nodes, as a sparse (rows, columns) array.

    Nodes of one class are interchangeable, so any spreading is optimal. A node is paired with the
    node of the same number where possible: for a graph and its perturbed copy, the plan then shows
    only the moves that matter.
    """
    total = float(max(rows.masses.sum(), columns.masses.sum()))
    padding = round(columns.masses.sum() - rows.masses.sum())  # 0 unless nodes are counted
    row_left = [*rows.masses.tolist(), max(padding, 0.0)]
    column_left = [*columns.masses.tolist(), max(-padding, 0.0)]
    divisor = total if rule.average else 1.0
    cells = zip(plan.row.tolist(), plan.column.tolist(), strict=True)
    flow = dict(zip(cells, (plan.mass * divisor).tolist(), strict=True))
    dust = 1e-15 * total
    entries: dict[tuple[int, int], float] = defaultdict(float)

    def ship(i: int, j: int) -> None:
        cell = rows.atoms[i], columns.atoms[j]
        amount = min(row_left[i], column_left[j], flow.get(cell, 0.0))
        if amount > dust:
            entries[i, j] += amount
            row_left[i] -= amount
            column_left[j] -= amount
            flow[cell] -= amount

    _, mine, theirs = np.intersect1d(rows.numbers, columns.numbers, return_indices=True)
    for i, j in zip(mine.tolist(), theirs.tolist(), strict=True):
        ship(i, j)
    senders = _members(rows.atoms, row_left)
    receivers = _members(columns.atoms, column_left)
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
    starts = at[0][masses > 0].searchsorted(np.arange(len(rows.numbers) + 1))
    parts = masses[masses > 0], at[1][masses > 0], starts
    return sparse.csr_array(parts, shape=(len(rows.numbers), len(columns.numbers)))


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
    metric : settings object
    costs : sequence of ndarray
        `costs[t]` is D_t, with the first graph's nodes as rows.
    plan : sparse array
        An optimal plan for the last transport.
    rows, columns : ndarray of int
        The node of each row and column; -1 is the blank.
    notes : tuple of str
        What this distance cannot see in these two graphs, and features that only one has.
    graphs : tuple of Graph
    """

    distance: float
    metric: Metric
    costs: Costs = field(repr=False)
    plan: Sparse = field(repr=False)
    rows: Ints = field(repr=False)
    columns: Ints = field(repr=False)
    notes: tuple[str, ...]
    graphs: tuple[Graph, Graph] = field(repr=False)


class Pair(MatrixTile):
    """Two graphs, ready to be compared: the smallest tile."""

    def __init__(self, g: Graph, h: Graph, metric: Metric) -> None:
        self.metric = metric
        self.graphs = as_graph(g), as_graph(h)
        self.refinement = ColourRefinement(self.graphs, metric)
        super().__init__(self.refinement, *(self.refinement.side(np.array([k])) for k in (0, 1)))

    def distance(self, progress: Progress | None = None) -> float:
        meter = ProgressMeter(self.effort.work, progress)
        value = self.solve(meter)[0, 0]
        meter.finish()
        return float(value)

    def _plan_side(self, graph: int, classes: Ints) -> _PlanSide:
        masses = self.refinement.final_masses(graph)
        plan_atoms = self.masses[graph].atom
        atoms = [*plan_atoms.searchsorted(classes[: len(masses)]).tolist(), len(plan_atoms)]
        return _PlanSide(self.refinement.batch.index[self.refinement.nodes(graph)], atoms, masses)

    def compare(self, progress: Progress | None = None) -> Comparison:
        self.effort.require_memory(keep_tables=True)
        meter = ProgressMeter(self.effort.work, progress)
        layers = []
        for t, table in enumerate(self.recursion.tables(meter)):
            mine = self.refinement.positions(self.recursion.rows, t, self.refinement.nodes(0))
            theirs = self.refinement.positions(self.recursion.columns, t, self.refinement.nodes(1))
            layers.append((table, mine, theirs))
        by_class = solve_plan(self.transports(table).dense(0, 0), meter)
        rows = self._plan_side(0, mine)
        columns = self._plan_side(1, theirs)
        plan = _node_plan(by_class, self.rule, rows, columns)
        meter.finish()
        nodes = rows.numbers, columns.numbers
        notes = (*feature_notes(self.graphs), *self.metric.caveats(self.graphs))
        costs = Costs(layers)
        return Comparison(by_class.value, self.metric, costs, plan, *nodes, notes, self.graphs)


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
    g, h, metric, depth, progress
        As for `distance`.

    Returns
    -------
    comparison : Comparison
        The distance, every layer's costs between the nodes, and an optimal transport plan.
    """
    return Pair(g, h, resolve(metric, depth)).compare(progress)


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
    g, h, metric, depth, progress
        As for `distance`.
    rows, columns : array of int or of bool, optional
        Nodes of `g` and of `h` in any order, or a mask such as PyG's `test_mask`. By default all.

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
    mine = _chosen(refinement, 0, rows, "rows")
    theirs = _chosen(refinement, len(graphs) - 1, columns, "columns")
    if not (len(mine) and len(theirs)):
        return np.zeros((len(mine), len(theirs)))
    row_axes = column_axes = refinement.axes(mine, metric.depth)
    if not np.array_equal(mine, theirs):
        column_axes = refinement.axes(theirs, metric.depth)
    recursion = Recursion(refinement.layers, row_axes, column_axes)
    needed = recursion.effort.memory + 8.0 * len(mine) * len(theirs)
    require_memory(needed, "This table of node distances", "Choose fewer rows or columns.")
    meter = ProgressMeter(recursion.effort.work, progress)
    table = recursion.last_table(meter)
    meter.finish()
    i = refinement.positions(row_axes, -1, mine)
    j = refinement.positions(column_axes, -1, theirs)
    return table[np.ix_(i, j)]
