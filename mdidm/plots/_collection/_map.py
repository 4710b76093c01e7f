"""A collection as a map, as small drawings, and as an ordered matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._charts import (
    ACCENT,
    FAINT,
    GREY,
    Colouring,
    Figure,
    Trace,
    averaging,
    axis,
    describe_nodes,
    edge_lines,
    edge_pairs,
    figure,
    heatmap,
    layout,
    node_size,
    plain,
    rings,
    translucent,
)
from mdidm._graphs import Graph
from mdidm._types import Floats, Ints
from mdidm.analysis._collection._labels import Classes, are_amounts, categories

#: A larger matrix is drawn as the means of blocks.
MOST_CELLS = 200


def by_column(title: str, values: NDArray[Any], amounts: bool | None = None) -> Colouring:
    """Colours for the graphs of a collection, from one value for each."""
    if are_amounts(values) if amounts is None else amounts:
        return Colouring([np.where(np.isfinite(values), values, np.nan)], title)
    found = categories(values)
    names = tuple(name or "(missing)" for name in found.names)
    return Colouring([found.of_graph.astype(float)], title, names)


def _sharing(points: Floats) -> list[Ints]:
    """The graphs at each point."""
    _, point_of = np.unique(points, axis=0, return_inverse=True)
    return np.split(np.argsort(point_of, kind="stable"), np.cumsum(np.bincount(point_of))[:-1])


def scatter_map(
    points: Floats,
    names: Sequence[str],
    colouring: Colouring,
    method: str,
    *,
    title: str = "",
    lit: Sequence[int] = (),
    ringed: int | None = None,
    height: int = 250,
) -> Figure:
    """Graphs that share a point and differ in colour are nested discs. `customdata` is the graph.

    `names` are plain text. If some graphs are `lit`, the others fade.
    """
    values, n = colouring.values[0], len(points)
    base = float(np.clip(95 / np.sqrt(n), 3.5, 8))
    size, hover = np.full(n, base), [""] * n
    for members in _sharing(points):
        size[members] += 0.55 * base * np.minimum(np.unique_inverse(values[members])[1], 3)
        more = [f"and {len(members) - 5:,} more"] if len(members) > 5 else []
        text = "<br>".join([*(plain(names[graph]) for graph in members[:5]), *more])
        for graph in members:
            hover[graph] = text
    known = np.isfinite(values)
    filled = np.where(known, values, values[known].min() if known.any() else 0)
    shades = Colouring([filled], colouring.title, colouring.categories)
    order = np.argsort(-size, kind="stable")
    bright = np.isin(np.arange(n), lit) if len(lit) else np.ones(n, bool)
    steady = {"marker": {"opacity": 1}}
    traces: list[Trace] = []
    for opacity, part in ((0.25, ~bright), (1.0, bright)):
        for has_value in (False, True):
            if len(some := order[(part & (known == has_value))[order]]):
                marker = shades.marker(0, some) if has_value else {"color": GREY}
                edge = {"line": {"width": 0.5, "color": FAINT}}
                traces.append(
                    {"type": "scatter", "mode": "markers", "opacity": opacity, "hoverinfo": "text"}
                    | {"x": points[some, 0].tolist(), "y": points[some, 1].tolist()}
                    | {
                        "marker": marker
                        | edge
                        | {"size": size[some].round(1).tolist(), "opacity": 1}
                    }
                    | {
                        "hovertext": [hover[graph] for graph in some],
                        "customdata": some[:, None].tolist(),
                    }
                    | {"selected": steady, "unselected": steady}
                )
    if ringed is not None:
        widest = size[(points == points[ringed]).all(axis=1)].max()
        traces.append(rings(points[[ringed]], widest + 10, ACCENT, unselected=steady))
    x, y = (axis(f"{method} {k}", showticklabels=False, showgrid=False) for k in (1, 2))
    return figure(
        traces,
        x,
        y | {"scaleanchor": "x"},
        height=height,
        title=title,
        margin={"l": 26, "r": 2, "t": 30, "b": 26},
        plot_bgcolor=translucent(GREY, 0.09),
    )


def thumbnail(graph: Graph, marker: dict[str, Any], height: int = 140) -> Figure:
    """One graph, small. `marker` colours its nodes."""
    points, pairs = layout(graph), edge_pairs(graph)
    nodes = {
        "type": "scatter",
        "mode": "markers",
        "x": points[:, 0].round(4).tolist(),
        "y": points[:, 1].round(4).tolist(),
        "marker": marker | {"size": max(3.0, node_size(graph) / 2)},
        "hovertext": describe_nodes(graph, range(graph.n_nodes)),
        "hoverinfo": "text",
    }
    edges = edge_lines(points, pairs, FAINT, 1.3 if len(pairs) < 80 else 0.6)
    hidden = {"visible": False, "fixedrange": True}
    return figure([*edges, nodes], hidden, hidden, height=height)


def ordered_matrix(matrix: Floats, order: Ints, classes: Classes | None, title: str) -> Figure:
    """With `classes`, which `order` must keep together, the axes name them."""
    n = len(order)
    mean = averaging(order, n, MOST_CELLS)
    values = mean @ (mean @ matrix).T
    places = [str(k * n // len(values)) for k in range(len(values))]
    along = "Graphs, by similarity" if classes is None else "Graphs, by label"
    drawn = heatmap(values, places, places, along, along, title=title, height=400)
    if classes is not None:
        sizes = np.bincount(classes.of_graph)
        centres = (np.cumsum(sizes) - sizes / 2) * len(values) / n - 0.5
        ticks = {"tickvals": centres.tolist(), "ticktext": [plain(c, 12) for c in classes.names]}
        drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)
    return drawn


def agreement(correlations: Floats, titles: Sequence[str]) -> Figure:
    drawn = heatmap(
        correlations.round(2),
        titles,
        titles,
        "Distance",
        "Distance",
        title="Rank correlation (Spearman)",
        limits=(-1 if (correlations < 0).any() else 0, 1),
        height=400,
    )
    ticks = {"tickvals": list(range(len(titles))), "ticktext": list(titles)}
    return drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)
