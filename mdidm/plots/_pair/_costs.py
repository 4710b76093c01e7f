"""Figures of one comparison: its layers, its plan and its growth with depth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import (
    CLICKABLE,
    Figure,
    axis,
    bin_of,
    distance_colour,
    figure,
    heatmap,
    translucent,
)
from mdidm._distances import BLANK, UNMATCHED, Metric, metric_info
from mdidm._graphs import Graph
from mdidm._types import Floats, Ints
from mdidm.analysis._pair._overview import MOST, Overview


def node_labels(graph: Graph, nodes: Sequence[int] | Ints) -> list[str]:
    special, names = {BLANK: "blank", UNMATCHED: "unmatched"}, graph.node_names
    return [special.get(int(node)) or names[node] for node in nodes]


def is_clickable(view: Overview) -> bool:
    return not view.binned and len(view.rows) * len(view.columns) <= CLICKABLE


def _matrix(values: Floats, view: Overview, g: Graph, h: Graph, **more: Any) -> Figure:
    if view.binned:
        ranks = (
            np.unique(bin_of(len(n), MOST), return_index=True)[1] for n in (view.rows, view.columns)
        )
        rows, columns = (list(map(str, first)) for first in ranks)
        return heatmap(values, rows, columns, "nodes of A, by rank", "nodes of B, by rank", **more)
    rows, columns = node_labels(g, view.rows), node_labels(h, view.columns)
    return heatmap(values, rows, columns, "node of A", "node of B", clickable=True, **more)


def layer_map(
    view: Overview,
    g: Graph,
    h: Graph,
    t: int,
    *,
    increment: bool = False,
    marked: tuple[int, int] | None = None,
    height: int = 280,
) -> Figure:
    """D_t, or what layer t adds. `marked` is a pair of nodes."""
    values = view.increment(t) if increment else view.layers[t]
    values = np.where(np.abs(values) < 1e-12 * view.layers[t].max(), 0, values)
    at = None
    if marked is not None:
        i, j = (
            int(bin_of(len(order), MOST)[np.argmax(order == node)])
            for order, node in zip((view.rows, view.columns), marked, strict=True)
        )
        at = i, j
    name = f"D<sub>{t}</sub>" + (f" − D<sub>{t - 1}</sub>" if increment and t else "")
    title = f"{view.metric.title}: {name}"
    return _matrix(values, view, g, h, title=title, marked=at, height=height)


def plan_map(view: Overview, g: Graph, h: Graph, height: int = 340) -> Figure:
    colour = distance_colour(view.metric.name)
    scale = [[0, translucent(colour, 0.06)], [1, colour]]
    return _matrix(view.binned_plan(), view, g, h, title="Mass moved", scale=scale, height=height)


def growth_curve(metric: Metric, values: Floats) -> Figure:
    about, depths = metric_info(metric), list(range(len(values)))
    colour = distance_colour(about.name)
    trace = {
        "type": "scatter",
        "x": depths,
        "y": values.tolist(),
        "mode": "lines+markers",
        "line": {"color": colour, "width": 3},
        "marker": {"color": colour, "size": [14 if d == metric.depth else 7 for d in depths]},
        "hovertemplate": "depth %{x}: %{y:.6g}<extra></extra>",
    }
    y = axis(about.title, rangemode="tozero" if values.any() else "nonnegative")
    return figure([trace], axis("depth", dtick=1), y, height=240)
