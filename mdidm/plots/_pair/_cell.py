"""One cell of a cost matrix, drawn."""

import numpy as np

from mdidm._charts import (
    FAINT,
    GREY,
    SCALE,
    Colouring,
    Figure,
    Trace,
    axis,
    bands,
    colour,
    colour_by_features,
    escape,
    figure,
    node_labels,
    segments,
    shades,
    text_colour_on,
)
from mdidm._distances import ColourPart, EuclideanPart, TransportPart
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._text import number
from mdidm._types import Floats, Ints
from mdidm.analysis import CostBreakdown

#: The most moves drawn for one cell, and the most that get a label.
_MOST_MOVES, _LABELLED = 60, 14
_SIDES = (0.2, 0.8)


def _dots(
    graph: Graph, side: int, nodes: Ints, x: float, y: Floats, colouring: Colouring, size: float
) -> list[Trace]:
    """Nodes in the colours of the drawing; the blank and unmatched mass are hollow."""
    real, labels = nodes >= 0, [escape(label, 12) for label in node_labels(graph, nodes)]
    beside = "top center" if x in (0, 1) else "middle right" if side else "middle left"
    traces = []
    for chosen in (real, ~real):
        texts = [label for label, wanted in zip(labels, chosen, strict=True) if wanted]
        if not texts:
            continue
        hollow = {"symbol": "circle-open", "color": GREY, "line": {"width": 2}}
        marker = colouring.marker(side, nodes[real]) if chosen is real else hollow
        fits = size >= 18 and chosen is real and max(map(len, texts)) <= 2
        inks = list(map(text_colour_on, colouring.fills(side, nodes[real])))
        traces.append(
            {"type": "scatter", "x": [x] * len(texts), "y": y[chosen].tolist(), "text": texts}
            | {"mode": "markers+text" if size >= 10 else "markers", "hoverinfo": "skip"}
            | {"marker": marker | {"size": size, "opacity": 1}, "cliponaxis": False}
            | {"textposition": "middle center" if fits else beside}
            | ({"textfont": {"color": inks}} if fits else {})
        )
    return traces


def _flow(cell: CostBreakdown, moved: TransportPart, height: int) -> Figure:
    """Two nodes, and the plan between their neighbours. A band's `customdata` is its ends."""
    graphs, scale, colouring = cell.graphs, cell.scale, colour_by_features(cell.graphs)
    if not len(moved.costs):
        return figure([], height=40)
    shown = np.argsort(-moved.plan.mass * (moved.costs + 1e-300), kind="stable")[:_MOST_MOVES]
    mass, costs = moved.plan.mass[shown], moved.costs[shown]
    (rows, i), (columns, j) = (
        np.unique(end[shown], return_inverse=True) for end in (moved.plan.row, moved.plan.column)
    )
    nodes = moved.rows[rows], moved.columns[columns]
    rank = np.where(nodes[0] < 0, np.inf, colouring.values[0][np.maximum(nodes[0], 0)])
    shape = bands(i, j, mass, untangle_from=rank)
    top_cost = float(costs.max()) if costs.max() > 1e-9 * scale else 1.0
    edged = {"line": {"width": 0.7, "color": "rgba(255,255,255,0.6)"}, "opacity": 0.85}
    fills = enumerate(shades(costs / top_cost))
    traces = [shape.outline(move, *_SIDES, fill) | edged for move, fill in fills]

    for side, (graph, centre) in enumerate(zip(graphs, (cell.row, cell.column), strict=True)):
        y, x = shape.middles(side), _SIDES[side] + (0.028 if side else -0.028)
        hub = np.tile([float(side), 0.5], (len(y), 1))
        traces.append(segments(hub, np.column_stack([np.full(len(y), x), y]), FAINT, 1.5))
        size = float(np.clip(0.8 * (height - 70) / len(y), 4, 24))
        traces += _dots(graph, side, nodes[side], x, y, colouring, size)
        traces += _dots(graph, side, np.array([centre]), side, np.array([0.5]), colouring, 36)

    ends = np.column_stack([nodes[0][i], nodes[1][j]])
    names = zip(node_labels(graphs[0], ends[:, 0]), node_labels(graphs[1], ends[:, 1]), strict=True)
    sums = [f"{number(m, 0, 3)} × {number(c, scale, 3)}" for m, c in zip(mass, costs, strict=True)]
    # Labels alternate between two columns, so that those of thin bands do not collide.
    s = 0.5 + (len(mass) > 5) * np.where(np.argsort(np.argsort(shape.start)) % 2, 0.2, -0.2)
    across = _SIDES[0] + s * (_SIDES[1] - _SIDES[0])
    y = shape.along(s) + shape.thickness / 2
    bar = {"title": {"text": "cost of a unit of mass", "side": "right"}, "thickness": 8}
    hidden = {"color": costs.tolist(), "colorscale": SCALE, "cmin": 0, "cmax": top_cost, "size": 1}
    traces.append(
        {"type": "scatter", "mode": "markers", "x": across.tolist(), "y": y.tolist()}
        | {"marker": hidden | {"showscale": True, "colorbar": bar}, "hoverinfo": "text"}
        | {"customdata": ends.tolist()}
        | {
            "hovertext": [
                f"{escape(u)} → {escape(v)}: {text} = {number(m * c, scale)}"
                for (u, v), text, m, c in zip(names, sums, mass, costs, strict=True)
            ]
        }
    )
    tag = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.92)", "borderpad": 1}
    notes = [
        tag | {"x": at_x, "y": at_y, "text": text, "font": {"color": "#1B2430", "size": 12}}
        for at_x, at_y, text in zip(across, y, sums, strict=True)
        if len(mass) <= _LABELLED
    ]
    some = f", the {_MOST_MOVES} costliest" if len(moved.costs) > _MOST_MOVES else ""
    headings = {0: "<b>i</b> in A", 0.5: f"mass × cost{some}", 1: "<b>j</b> in B"}
    notes += [
        {"x": at, "y": 1, "yref": "paper", "yanchor": "bottom", "text": text, "showarrow": False}
        for at, text in headings.items()
    ]
    return figure(
        traces,
        {"visible": False, "range": [-0.07, 1.07], "fixedrange": True},
        {"visible": False, "range": [1.02, -0.02], "fixedrange": True},
        height=height,
        annotations=notes,
        margin={"l": 0, "r": 0, "t": 26, "b": 0},
        hoverdistance=160,
        dragmode=False,
    )


def _vector_bars(vectors: EuclideanPart, height: int) -> Figure:
    """The two vectors side by side; of long ones, the coordinates that differ most."""
    shown = np.sort(np.argsort(-np.abs(vectors.mine - vectors.theirs), kind="stable")[:16])
    places = list(range(len(shown)))
    traces = [
        {"type": "bar", "name": name, "x": places, "y": values[shown].tolist()}
        | {"marker": {"color": shade}, "texttemplate": "%{y:.3~g}", "hoverinfo": "y"}
        | {"textposition": "outside", "cliponaxis": False}
        for name, values, shade in (
            ("i in A", vectors.mine, colour(6)),
            ("j in B", vectors.theirs, colour(7)),
        )
    ]
    ticks = [escape(vectors.names[k], 34).replace(" (round", "<br>(round") for k in shown]
    return figure(traces, axis("feature", tickvals=places, ticktext=ticks), "value", height=height)


def _colour_rows(colours: ColourPart, layer: int, height: int) -> Figure:
    """For each node: its earlier colour, its neighbours' colours, and the colour that they make."""
    heard = [each[:12] for each in colours.heard]
    last = max(map(len, heard)) + 3
    palette = {c: colour(k) for k, c in enumerate(sorted({*colours.before, *heard[0], *heard[1]}))}
    traces = []
    for side in (0, 1):
        earlier = [colours.before[side], *heard[side]]
        new = colour(len(palette) + (side if colours.value else 0))
        traces.append(
            {"type": "scatter", "mode": "markers+text", "hoverinfo": "skip"}
            | {"x": [0, *range(2, len(earlier) + 1), last], "y": [side] * (len(earlier) + 1)}
            | {"text": [*map(str, earlier), str(colours.now[side])], "textfont": {"color": "white"}}
            | {
                "marker": {
                    "color": [*map(palette.get, earlier), new],
                    "size": [36, *[26] * len(heard[side]), 36],
                    "symbol": ["circle"] * len(earlier) + ["square"],
                    "opacity": 1,
                }
            }
        )
    more = " (the first 12)" if max(map(len, colours.heard)) > 12 else ""
    titles = [
        f"own colour<br>in round {layer - 1}",
        f"neighbours{more}",
        f"new colour<br>in round {layer}",
    ]
    x = axis("", tickvals=[0, last / 2, last], ticktext=titles, side="top", showgrid=False)
    y = axis("", tickvals=[0, 1], ticktext=["i in A", "j in B"], range=[1.6, -0.6], showgrid=False)
    return figure(traces, x, y, height=height, dragmode=False)


def cell(result: CostBreakdown, part: int = 0, *, height: int = 360) -> Figure:
    """What a cost is made of: the plan between two neighbourhoods, two vectors, or WL's colours.

    A band is as wide as its mass and coloured by its cost. With separate relations, `part` says
    which of them to draw.

    Examples
    --------
    >>> figure = plots.cell(analysis.take_apart(generate("cycle"), generate("star")))
    >>> figure.layout.annotations[-2].text
    'mass × cost'
    """
    shown = result.pictured[Param("part", "Part", 0, 0, len(result.pictured) - 1).check(part)]
    if isinstance(shown, TransportPart):
        return _flow(result, shown, height)
    if isinstance(shown, EuclideanPart):
        return _vector_bars(shown, height)
    return _colour_rows(shown, result.layer, height)
