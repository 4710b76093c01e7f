"""Figures of one comparison: its layers, its plan, its growth with depth and its scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import (
    GREY,
    Figure,
    axis,
    bands,
    distance_colour,
    escape,
    figure,
    heatmap,
    translucent,
)
from mdidm._distances import Comparison
from mdidm._params import Param
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis import Growth, OrderedNodes, Overview, Yardstick, overview


def node_maps(
    tables: Sequence[tuple[str, Floats, float | None]],
    rows: OrderedNodes,
    columns: OrderedNodes,
    across: int,
) -> Figure:
    """A grid of heatmaps between two graphs' nodes, each as (title, values, top of scale)."""
    row_title, column_title = (
        f"nodes of {name}, by rank" if side.binned else f"node of {name}"
        for name, side in zip("AB", (rows, columns), strict=True)
    )
    across = min(across, len(tables))
    down, traces, frame, titles = -(-len(tables) // across), [], {}, []
    for k, (title, values, top) in enumerate(tables):
        names = rows.bin_names, columns.bin_names, row_title * (not k % across), column_title
        alone = heatmap(values, *names, limits=None if top is None else (0, top), height=250)
        cells, axes = alone.data[0].to_plotly_json(), alone.layout.to_plotly_json()
        n = str(k + 1) if k else ""
        x = [(k % across + share) / across for share in (0.04, 0.74)]
        y = [1 - (k // across + share) / down for share in (0.82, 0.1)]
        bar = {"x": x[1], "y": y[0], "yanchor": "bottom", "len": y[1] - y[0], "ypad": 0}
        traces.append(cells | {"xaxis": f"x{n}", "yaxis": f"y{n}"})
        traces[-1]["colorbar"] |= bar
        frame[f"xaxis{n}"] = axes["xaxis"] | {"domain": x, "anchor": f"y{n}"}
        frame[f"yaxis{n}"] = axes["yaxis"] | {"domain": y, "anchor": f"x{n}"}
        titles.append(
            {"text": title, "x": x[0], "y": y[1], "xref": "paper", "yref": "paper"}
            | {"xanchor": "left", "yanchor": "bottom", "showarrow": False, "font": {"size": 15}}
        )
    return figure(traces, height=300 * down, annotations=titles, dragmode=False, **frame)


def _overview(result: Comparison | Overview) -> Overview:
    return result if isinstance(result, Overview) else overview(result)


def costs(
    comparison: Comparison | Overview, layer: int | None = None, *, increment: bool = False
) -> Figure:
    """The cost matrix of every layer, or of one, each on a scale of its own.

    With `increment`, what each layer adds to the one before. Nodes are sorted as by
    `analysis.overview`, and past 100 of them a cell is the average over runs of nodes.

    Examples
    --------
    >>> comparison = compare(generate("cycle"), generate("star"), depth=2)
    >>> len(plots.costs(comparison).data)
    3
    """
    view, tables = _overview(comparison), []
    layers = Param("layer", "Layer", 0, 0, view.metric.depth)
    for t in range(view.metric.depth + 1) if layer is None else [layers.check(layer)]:
        name = f"D<sub>{t}</sub>" + (f" − D<sub>{t - 1}</sub>" if increment and t else "")
        values = view.increment(t) if increment else view.layers[t]
        tables.append((f"{view.metric.title}: {name}", values, None))
    return node_maps(tables, view.rows, view.columns, 3)


def plan(comparison: Comparison | Overview, *, height: int = 420) -> Figure:
    """The transport plan: a band is as wide as its mass, and darker the more a unit of it costs.

    Past 40 nodes, a bar stands for a group of similar nodes.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> figure = plots.plan(compare(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=0))
    >>> figure.data[-1].hovertext
    ('0 → 0: 0.5 × 0 = 0', '1 → 1: 0.5 × 1 = 0.5')
    """
    view = _overview(comparison)
    i, j, mass, paid = view.flows()
    paid, hue = paid * (not view.is_zero), distance_colour(view.metric.name)
    shape, cost = bands(i, j, mass), paid / mass
    opacities = (0.15 + 0.75 * cost / (cost.max() or 1)).round(3)
    traces = [shape.outline(k, 0, 1, translucent(hue, each)) for k, each in enumerate(opacities)]
    names = view.rows.group_names, view.columns.group_names
    for side, position in enumerate(("middle left", "middle right")):
        middles = shape.middles(side)
        traces.append(
            {"type": "scatter", "mode": "text", "x": [1.02 * side - 0.01] * len(middles)}
            | {"y": middles.tolist(), "text": [escape(n, 24) for n in names[side][: len(middles)]]}
            | {"textposition": position, "textfont": {"size": 11}, "hoverinfo": "skip"}
        )
    hovers = [
        f"{escape(names[0][u])} → {escape(names[1][v])}: "
        f"{number(m)} × {number(c)} = {number(m * c)}"
        for u, v, m, c in zip(i, j, mass, cost, strict=True)
    ]
    bar = {"title": {"text": "cost of a unit of mass", "side": "right"}, "thickness": 8}
    scale = {"colorscale": [[0, translucent(hue, 0.15)], [1, translucent(hue, 0.9)]], "cmin": 0}
    dots = {"color": cost.tolist(), "cmax": cost.max() or 1, "size": 0.1, "colorbar": bar} | scale
    traces.append(
        {"type": "scatter", "mode": "markers", "x": [0.5] * len(mass), "marker": dots}
        | {"y": (shape.along(0.5) + shape.thickness / 2).tolist()}
        | {"hovertext": hovers, "hoverinfo": "text"}
    )
    sides: dict[str, Any] = {"tickvals": [0, 1], "ticktext": ["A", "B"], "showgrid": False}
    x, y = axis("", range=[-0.3, 1.3], **sides), {"visible": False, "range": [1.01, -0.01]}
    return figure(traces, x, y, height=height, title=f"{view.metric.title}: the plan")


def growth(result: Growth, *, height: int = 240) -> Figure:
    """A distance against the depth.

    Examples
    --------
    >>> figure = plots.growth(analysis.growth(generate("cycle"), generate("star"), depth=3))
    >>> list(figure.data[0].x)
    [0, 1, 2, 3]
    """
    values, hue = result.values, distance_colour(result.metric.name)
    trace = {
        "type": "scatter",
        "x": list(range(len(values))),
        "y": values.tolist(),
        "mode": "lines+markers",
        "line": {"color": hue, "width": 3},
        "marker": {"color": hue, "size": 8},
        "hovertemplate": "depth %{x}: %{y:.6g}<extra></extra>",
    }
    y = axis(result.metric.title, rangemode="tozero" if values.any() else "nonnegative")
    return figure([trace], axis("depth", dtick=1), y, height=height)


def yardstick(result: Yardstick, distance: float | None = None, *, height: int = 240) -> Figure:
    """A histogram of the reference distances, with a line at `distance`.

    Examples
    --------
    >>> graphs = [generate("block-model", seed=seed) for seed in range(5)]
    >>> sum(plots.yardstick(analysis.yardstick(graphs), 0.5).data[0].y)
    10
    """
    top = max(result.distances.max(), distance or 0) or 1
    counts, edges = np.histogram(result.distances, 24, (0, top))
    middles = ((edges[1:] + edges[:-1]) / 2).tolist()
    bars = {"type": "bar", "x": middles, "y": counts.tolist(), "marker": {"color": GREY}}
    line = {"color": distance_colour(result.metric.name), "width": 3}
    mark = {"type": "line", "x0": distance, "x1": distance, "y0": 0, "y1": 1, "yref": "paper"}
    shapes = [] if distance is None else [mark | {"line": line}]
    x = f"{result.metric.title} between {result.between}"
    return figure([bars], x, "pairs", height=height, shapes=shapes, bargap=0.08)
