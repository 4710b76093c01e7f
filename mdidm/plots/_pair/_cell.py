"""Figures and formulas for one cell of a cost matrix."""

from collections.abc import Sequence

import numpy as np
from plotly.colors import sample_colorscale

from mdidm._charts import (
    FAINT,
    GREY,
    SCALE,
    Colouring,
    Figure,
    Trace,
    axis,
    colour,
    figure,
    lines,
    plain,
)
from mdidm._distances import Carried, Cell, Colours, Moved, Part, Vectors
from mdidm._graphs import Graph
from mdidm._text import number
from mdidm._transport import PADDED, PARTIAL
from mdidm._types import Floats, Ints
from mdidm.plots._pair._costs import node_labels

#: The most moves drawn for one cell, and the most that get a label.
MOST_MOVES, _LABELLED = 60, 14
_SIDES = (0.2, 0.8)


def _tex(value: float, scale: float) -> str:
    text = number(value, scale).replace(",", "{,}")
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else text


def _term(part: Part, t: int, scale: float) -> str:
    if isinstance(part, Carried):
        value, meaning = _tex(part.cost, scale), rf"\text{{own cost }} D_{{{part.layer}}}[i,j]"
    elif isinstance(part, Moved):
        symbol = {PARTIAL: "U", PADDED: "M"}.get(part.rule.kind, "W")
        value = _tex(part.plan.value, scale)
        meaning = rf"\text{{neighbours }} {symbol}(\,\cdot\,;\, D_{{{t - 1}}})"
    elif isinstance(part, Vectors):
        what = "smoothed features" if t else "features"
        value, meaning = _tex(part.value, scale), rf"\text{{distance between the {what}}}"
    else:
        what = ("colours " if t else "features ") + ("differ" if part.value else "agree")
        value, meaning = _tex(part.value, 0), rf"\text{{{what}}}"
    weight = getattr(part, "weight", 1)
    factor = "" if weight == 1 else rf"{_tex(weight, 0)} \times "
    return rf"{factor}\underbrace{{{value}}}_{{\textstyle {meaning}}}"


def equation(cell: Cell, scale: float) -> str:
    """The cell's sum with its numbers in place, as LaTeX. It holds no user's text."""
    terms = r" \;+\; ".join(_term(part, cell.layer, scale) for part in cell.parts)
    return rf"D_{{{cell.layer}}}[i,j] \;=\; \mathbf{{{_tex(cell.value, scale)}}} \;=\; {terms}"


def _stacked(mass: Floats, rank: Floats, total: float) -> tuple[Floats, float]:
    """The top of each bar in a column from 0 to 1, and the height of a unit of mass."""
    order, unit = np.argsort(rank, kind="stable"), 0.72 / total
    gap = (1 - unit * mass.sum()) / len(mass)
    top = np.empty(len(mass))
    top[order] = np.cumsum(unit * mass[order] + gap) - unit * mass[order] - gap / 2
    return top, unit


def _offsets(end: Ints, other_top: Floats, height: Floats) -> Floats:
    """How far below its bar's top each band starts, so that bands do not cross at a bar."""
    used, offset = np.zeros(end.max() + 1), np.empty(len(end))
    for k in np.argsort(other_top, kind="stable"):
        offset[k] = used[end[k]]
        used[end[k]] += height[k]
    return offset


def _band(left: float, right: float, height: float, fill: str) -> Trace:
    s = np.linspace(0, 1, 12)
    x = _SIDES[0] + s * (_SIDES[1] - _SIDES[0])
    y = left + (right - left) * s * s * (3 - 2 * s)
    return {
        "type": "scatter",
        "x": [*x.round(4), *x[::-1].round(4)],
        "y": [*y.round(4), *(y + height)[::-1].round(4)],
        "mode": "lines",
        "line": {"width": 0.7, "color": "rgba(255,255,255,0.6)"},
        "fill": "toself",
        "fillcolor": fill,
        "opacity": 0.85,
        "hoverinfo": "skip",
    }


def _dots(
    graph: Graph, side: int, nodes: Ints, x: float, y: Floats, colouring: Colouring, size: float
) -> list[Trace]:
    """Nodes in the colours of the drawing; the blank and unmatched mass are hollow."""
    real, labels = nodes >= 0, [plain(label, 12) for label in node_labels(graph, nodes)]
    inside = bool(colouring.categories) and size >= 18
    beside = "top center" if x in (0, 1) else "middle right" if side else "middle left"
    traces = []
    for chosen in (real, ~real):
        texts = [label for label, wanted in zip(labels, chosen, strict=True) if wanted]
        if not texts:
            continue
        hollow = {"symbol": "circle-open", "color": GREY, "line": {"width": 2}}
        marker = colouring.marker(side, nodes[real]) if chosen is real else hollow
        fits = inside and chosen is real and max(map(len, texts)) <= 2
        traces.append(
            {"type": "scatter", "x": [x] * len(texts), "y": y[chosen].tolist(), "text": texts}
            | {"mode": "markers+text" if size >= 10 else "markers", "hoverinfo": "skip"}
            | {"marker": marker | {"size": size, "opacity": 1}, "cliponaxis": False}
            | {"textposition": "middle center" if fits else beside}
            | ({"textfont": {"color": "white"}} if fits else {})
        )
    return traces


def flow(
    cell: Cell,
    moved: Moved,
    graphs: Sequence[Graph],
    colouring: Colouring,
    scale: float,
    height: int = 360,
) -> Figure:
    """Two nodes, their neighbours, and bands for the plan between those.

    A band is as wide as its mass and coloured by its cost. Its `customdata` is its two nodes.
    """
    shown = np.argsort(-moved.plan.mass * (moved.costs + 1e-300), kind="stable")[:MOST_MOVES]
    mass, costs = moved.plan.mass[shown], moved.costs[shown]
    (rows, i), (columns, j) = (
        np.unique(end[shown], return_inverse=True) for end in (moved.plan.row, moved.plan.column)
    )
    nodes = moved.rows[rows], moved.columns[columns]
    masses = [np.bincount(end, mass).astype(np.float64) for end in (i, j)]
    left = np.where(nodes[0] < 0, np.inf, colouring.values[0][np.maximum(nodes[0], 0)])
    for _ in range(3):  # barycentres untangle the bands
        tops, unit = _stacked(masses[0], left, mass.sum())
        right = np.bincount(j, mass * tops[i]) / masses[1]
        right_tops, _ = _stacked(masses[1], right, mass.sum())
        left = np.bincount(i, mass * right_tops[j]) / masses[0]
    thick, both = unit * mass, (tops, right_tops)
    start = tops[i] + _offsets(i, right_tops[j], thick)
    end = right_tops[j] + _offsets(j, tops[i], thick)
    top_cost = float(costs.max()) if costs.max() > 1e-9 * scale else 1.0
    fills = sample_colorscale(SCALE, np.clip(costs / top_cost, 0, 1).tolist())
    traces = [_band(*band) for band in zip(start, end, thick, fills, strict=True)]

    for side, (graph, centre) in enumerate(zip(graphs, (cell.row, cell.column), strict=True)):
        y, x = both[side] + unit * masses[side] / 2, _SIDES[side] + (0.028 if side else -0.028)
        hub = np.tile([float(side), 0.5], (len(y), 1))
        traces.append(lines(hub, np.column_stack([np.full(len(y), x), y]), FAINT, 1.5))
        size = float(np.clip(0.8 * (height - 70) / len(y), 4, 24))
        traces += _dots(graph, side, nodes[side], x, y, colouring, size)
        traces += _dots(graph, side, np.array([centre]), side, np.array([0.5]), colouring, 36)

    ends = np.column_stack([nodes[0][i], nodes[1][j]])
    names = zip(node_labels(graphs[0], ends[:, 0]), node_labels(graphs[1], ends[:, 1]), strict=True)
    sums = [f"{number(m, 0, 3)} × {number(c, scale, 3)}" for m, c in zip(mass, costs, strict=True)]
    # Labels alternate between two columns, so that those of thin bands do not collide.
    s = np.where(np.argsort(np.argsort(start)) % 2, 0.7, 0.3) if len(mass) > 5 else 0 * mass + 0.5
    across = _SIDES[0] + s * (_SIDES[1] - _SIDES[0])
    y = start + (end - start) * s * s * (3 - 2 * s) + thick / 2
    bar = {"title": {"text": "cost of a unit of mass", "side": "right"}, "thickness": 8}
    hidden = {"color": costs.tolist(), "colorscale": SCALE, "cmin": 0, "cmax": top_cost, "size": 1}
    traces.append(
        {"type": "scatter", "mode": "markers", "x": across.tolist(), "y": y.tolist()}
        | {"marker": hidden | {"showscale": True, "colorbar": bar}, "hoverinfo": "text"}
        | {"customdata": ends.tolist()}
        | {
            "hovertext": [
                f"{plain(u)} → {plain(v)}: {text} = {number(m * c, scale)}"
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
    headings = {0: "<b>i</b> in A", 0.5: "mass × cost", 1: "<b>j</b> in B"}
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


def vector_bars(vectors: Vectors, height: int = 360) -> Figure:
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
    ticks = [plain(vectors.names[k], 34).replace(" (round", "<br>(round") for k in shown]
    return figure(traces, axis("feature", tickvals=places, ticktext=ticks), "value", height=height)


def colour_rows(colours: Colours, layer: int, height: int = 360) -> Figure:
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
