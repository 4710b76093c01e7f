"""One cell of a cost matrix, as the sum that gives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure, node_labels
from mdidm._distances import (
    Metric,
    Part,
    PreviousPart,
    TransportPart,
    VectorPart,
    compare,
    explain,
    feature_scale,
    resolve,
)
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graphs
from mdidm._params import Param
from mdidm._results import Result, data_frame
from mdidm._text import number
from mdidm._types import Progress
from mdidm.analysis._pair._figures import plan_figure
from mdidm.analysis._pair._overview import overview

#: The most moves, and the most coordinates, that a figure shows.
_MAX_MOVES = 60
_MAX_COORDINATES = 16


def _meaning(part: Part) -> str:
    if isinstance(part, PreviousPart):
        return f"their cost at layer {part.layer}"
    if isinstance(part, VectorPart):
        return f"their {part.kind}"
    if part.relation is None:
        return "matching their neighbours"
    return f"matching their neighbours in the relation {part.relation or 'unlabelled'}"


@dataclass(frozen=True, eq=False)
class CostBreakdown(Result):
    """The cost of matching two nodes at one layer, with the terms that add up to it.

    Attributes
    ----------
    layer, row, column : int
        The layer, the node of the first graph and that of the second.
    value : float
        D_layer[row, column].
    parts : tuple
        For each term, the earlier cost, the transport or the two vectors behind it.
    """

    layer: int
    row: int
    column: int
    value: float
    parts: tuple[Part, ...]
    graphs: tuple[Graph, Graph]
    metric: Metric

    @property
    def terms(self) -> tuple[float, ...]:
        """The numbers that add up to `value`."""
        return tuple(float(part.value) for part in self.parts)

    @property
    def summary(self) -> str:
        """The sum in words."""
        scale = feature_scale(self.graphs)
        (mine,), (theirs,) = map(node_labels, self.graphs, ([self.row], [self.column]))
        terms = " + ".join(f"{number(p.value, scale)} for {_meaning(p)}" for p in self.parts)
        return (
            f"Matching node {mine} of A with node {theirs} of B costs {number(self.value, scale)} "
            f"at layer {self.layer}: {terms}."
        )

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each move between the two neighbourhoods."""
        moved = [part for part in self.parts if isinstance(part, TransportPart)]
        relations = [part.relation for part in moved for _ in part.mass]
        mass = np.array([each for part in moved for each in part.mass])
        costs = np.array([each for part in moved for each in part.costs])
        g, h = self.graphs
        table = {
            "relation": None if set(relations) <= {None} else relations,
            "neighbour of i": [name for part in moved for name in node_labels(g, part.rows)],
            "neighbour of j": [name for part in moved for name in node_labels(h, part.columns)],
        }
        return data_frame(table | {"mass": mass, "cost": costs, "mass × cost": mass * costs})


def take_apart(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    layer: int | None = None,
    row: int | None = None,
    column: int | None = None,
    *,
    progress: Progress | None = None,
) -> CostBreakdown:
    """Split the cost of matching two nodes into the terms that add up to it.

    Parameters
    ----------
    g, h, metric, progress
        As for `mdidm.distance`.
    layer : int, optional
        By default the last one.
    row, column : int, optional
        A node of `g` and one of `h`, where -1 is the blank. By default the costliest match.

    Returns
    -------
    breakdown : CostBreakdown

    Examples
    --------
    The two nodes' features agree, and their neighbours' are 1 apart.

    >>> g, h = (Graph([[0, 1], [1, 0]], features) for features in ([0, 1], [0, 0]))
    >>> analysis.take_apart(g, h, layer=1, row=0, column=0).terms
    (0.0, 1.0)
    """
    metric = resolve(metric)
    g, h = as_graphs([g, h])
    if (row is None) != (column is None):
        raise InputError("Give both a row and a column, or neither.")
    if row is None or column is None:
        row, column = map(int, overview(compare(g, h, metric, progress=progress)).moves[0])
    layer = metric.depth if layer is None else layer
    value, parts = explain(g, h, metric, layer, row, column, progress)
    return CostBreakdown(layer, row, column, value, parts, (g, h), metric)


def _plot_transport(result: CostBreakdown, part: TransportPart, height: int) -> Figure:
    shown = np.lexsort((-part.mass, -part.mass * part.costs))[:_MAX_MOVES]
    rows, left = np.unique(part.rows[shown], return_inverse=True)
    columns, right = np.unique(part.columns[shown], return_inverse=True)
    names = list(map(node_labels, result.graphs, (rows, columns)))
    title = "The neighbours in A, and their matches in B"
    if len(part.mass) > _MAX_MOVES:
        title += f" (the {_MAX_MOVES} costliest)"
    hue = charts.distance_colour(result.metric.name)
    moves = np.column_stack([left, right]), part.mass[shown], part.costs[shown]
    return plan_figure(names, *moves, hue, title=title, height=height)


def _plot_vectors(part: VectorPart, height: int) -> Figure:
    differences = np.abs(part.vectors[0] - part.vectors[1])
    shown = np.sort(np.argsort(-differences, kind="stable")[:_MAX_COORDINATES])
    traces = [
        charts.bars(range(len(shown)), vector[shown], charts.colour(6 + side), name=name)
        for side, (name, vector) in enumerate(zip(("In A", "In B"), part.vectors, strict=True))
    ]
    x = charts.named_axis(part.kind, [charts.escape(part.names[k], 34) for k in shown])
    return charts.figure(traces, x, "value", height=height)


def plot_cell(result: CostBreakdown, part: int = 0, *, height: int = 360) -> Figure:
    """Draw what a cost is made of: the plan between two neighbourhoods, or two vectors.

    With separate relations, `part` says which of them to draw. Of long vectors, the coordinates
    that differ most are shown.

    Examples
    --------
    >>> plots.cell(analysis.take_apart(generate("cycle"), generate("star"))).data[-1].type
    'sankey'
    """
    parts = [each for each in result.parts if not isinstance(each, PreviousPart)]
    shown = parts[Param("part", "Part", 0, 0, len(parts) - 1).check(part)]
    if isinstance(shown, TransportPart):
        return _plot_transport(result, shown, height)
    return _plot_vectors(shown, height)
