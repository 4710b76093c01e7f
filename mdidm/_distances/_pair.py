"""The distance between two graphs, alone or with its costs and plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np

from mdidm._distances import _recursion
from mdidm._distances._metric import Metric
from mdidm._distances._node_plan import node_plan
from mdidm._distances._registry import resolve
from mdidm._distances._sides import Refined
from mdidm._distances._zeros import feature_notes
from mdidm._graphs import Graph, as_graph
from mdidm._limits import require_memory
from mdidm._transport import Meter, solve_plan, written_out
from mdidm._types import Floats, Ints, Progress, Sparse


class Costs(Sequence[Floats]):
    """D_0 … D_depth. A layer is stored by node class, and expanded each time it is read."""

    def __init__(self, layers: Sequence[tuple[Floats, Ints, Ints]]) -> None:
        self._layers = tuple(layers)

    def by_class(self, t: int) -> tuple[Floats, Ints, Ints]:
        """D_t as a table between node classes, and each node's row and column in it."""
        return self._layers[t]

    def __len__(self) -> int:
        return len(self._layers)

    @overload
    def __getitem__(self, t: int) -> Floats: ...
    @overload
    def __getitem__(self, t: slice) -> "Costs": ...
    def __getitem__(self, t: int | slice) -> "Floats | Costs":
        if isinstance(t, slice):
            return Costs(self._layers[t])
        table, rows, columns = self._layers[t]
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
    costs: Sequence[Floats] = field(repr=False)
    plan: Sparse = field(repr=False)
    rows: Ints = field(repr=False)
    columns: Ints = field(repr=False)
    notes: tuple[str, ...]
    graphs: tuple[Graph, Graph] = field(repr=False)


class Pair:
    """Two graphs, ready to be compared: the smallest collection."""

    def __init__(self, g: Graph, h: Graph, metric: Metric) -> None:
        self.metric = metric
        self.refined = Refined([as_graph(g), as_graph(h)], metric)
        self.program = self.refined.program
        self.rows, self.columns = (self.refined.side(np.array([graph])) for graph in (0, 1))
        self.effort = _recursion.effort(self.program, self.rows, self.columns)

    def distance(self, progress: Progress | None = None) -> float:
        self.effort.require_memory()
        meter = Meter(self.effort.work, progress)
        value = _recursion.distances(self.program, self.rows, self.columns, meter)[0, 0]
        meter.finish()
        return float(value)

    def costs(self, meter: Meter) -> Costs:
        self.effort.require_memory(keep_tables=True)
        refined, rows, columns = self.refined, self.rows.axes, self.columns.axes
        return Costs(
            [
                (
                    table,
                    refined.positions(rows[t], t, refined.nodes(0)),
                    refined.positions(columns[t], t, refined.nodes(1)),
                )
                for t, table in enumerate(_recursion.tables(self.program, rows, columns, meter))
            ]
        )

    def compare(self, progress: Progress | None = None) -> Comparison:
        meter = Meter(self.effort.work, progress)
        costs, refined = self.costs(meter), self.refined
        rule = _recursion.placed(self.program.final, self.rows.axes[-1], self.columns.axes[-1])
        table, row_classes, column_classes = costs.by_class(-1)
        problem = written_out(table, rule, self.rows.graphs, 0, self.columns.graphs, 0)
        by_class = solve_plan(problem, meter)
        rows, columns = (refined.batch.index[refined.nodes(graph)] for graph in (0, 1))
        plan = node_plan(
            by_class,
            rule,
            (rows, row_classes, refined.final_masses(0), self.rows.graphs.atom),
            (columns, column_classes, refined.final_masses(1), self.columns.graphs.atom),
        )
        meter.finish()
        g, h = refined.batch.graphs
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
    """The exact distance between two graphs.

    Parameters
    ----------
    metric : "mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl", or a settings object
    depth : the number of message-passing rounds; by default 2, or that of the settings object
    progress : called with the share of the work done. An exception from it stops the work.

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
    """The distance with every layer's costs and the final plan. Arguments as for `distance`."""
    return Pair(g, h, resolve(metric, depth)).compare(progress)
