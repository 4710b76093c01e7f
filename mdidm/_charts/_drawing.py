"""Graphs as dots and lines, and molecules as skeletal formulas, alone or side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._charts._colouring import Colouring, colour_by_features
from mdidm._charts._layout import STRETCH, layout
from mdidm._charts._molecule import Skeleton, skeleton
from mdidm._charts._theme import (
    ACCENT,
    FAINT,
    GREY,
    REMOVED,
    Figure,
    Trace,
    escape,
    figure,
    text_colour_on,
)
from mdidm._charts._traces import dots, note, rings, segments, texts
from mdidm._distances import BLANK, UNMATCHED
from mdidm._graphs import Graph
from mdidm._perturbations import Changes, edge_pairs
from mdidm._text import count, number
from mdidm._types import Floats, Ints

#: More edges than this are drawn as an even sample.
MAX_LINES = 1500
_PANEL_WIDTH = 3.7


def thinned(rows: Ints) -> Ints:
    """Return an even sample of at most `MAX_LINES` rows."""
    if len(rows) <= MAX_LINES:
        return rows
    return rows.take(np.linspace(0, len(rows) - 1, MAX_LINES).astype(int), axis=0)


def edge_lines(points: Floats, pairs: Ints, colour: str, width: float, **more: Any) -> list[Trace]:
    """Return these edges as one trace, or as none if there is no edge."""
    if not len(pairs):
        return []
    start, end = points[thinned(pairs).T]
    return [segments(start, end, colour, width, **more)]


def node_size(graph: Graph) -> float:
    """Return a node's diameter in pixels."""
    return float(np.clip(88 / np.sqrt(graph.n_nodes), 3.5, 26))


def node_labels(graph: Graph, nodes: Any) -> list[str]:
    """Return the nodes' names, and words for the blank and for unmatched mass."""
    special = {BLANK: "blank", UNMATCHED: "unmatched"}
    return [special.get(int(node)) or graph.node_names[node] for node in nodes]


def panel_positions(layouts: Sequence[Floats]) -> list[Floats]:
    """Return each graph's positions in the coordinates of `drawing`, for traces of one's own."""
    return [points * [STRETCH, 1] + [k * _PANEL_WIDTH, 0] for k, points in enumerate(layouts)]


def size_text(graph: Graph) -> str:
    """Return a graph's size, for the title of its drawing."""
    sampled = f" ({MAX_LINES:,} drawn)" if len(edge_pairs(graph)) > MAX_LINES else ""
    return f"{count(graph.n_nodes, 'node')}, {count(graph.n_edges, 'edge')}{sampled}"


def _edges(graph: Graph, points: Floats, dashes: Mapping[str, str]) -> list[Trace]:
    """Return the lines, arrows and loops. A line's width grows with the root of its weight."""
    pairs = thinned(edge_pairs(graph))
    if not len(pairs):
        return []
    width = 1.4 if len(pairs) < 200 else 1.0 if len(pairs) < 500 else 0.6
    weights = graph.adjacency[pairs[:, 0], pairs[:, 1]]
    doublings = np.round(np.log2(weights) - np.log2(np.median(graph.adjacency.data)))
    thickness = 2 ** (doublings.clip(-2, 3) / 2)
    traces = []
    if dashes and graph.relation_names:
        for name, matrix in graph.relations.items():
            own = np.column_stack(matrix.nonzero())
            own = own[graph.directed | (own[:, 0] <= own[:, 1])]
            traces += edge_lines(points, own, GREY, width, dash=dashes[name])
    else:
        for factor in np.unique(thickness).tolist():
            traces += edge_lines(points, pairs[thickness == factor], FAINT, width * factor)
    loops = pairs[:, 0] == pairs[:, 1]
    if graph.directed and not loops.all() and (graph.n_nodes <= 200 or len(pairs) <= 500):
        # A head stands past the middle, clear of the nodes, and turns with its line.
        start, end = points[pairs[~loops].T]
        sizes = [0, 10 if len(pairs) < 300 else 7, 0] * len(start)
        head: Trace = {"symbol": "arrow", "angleref": "previous", "color": GREY, "size": sizes}
        head |= {"opacity": 1, "line": {"width": 0}}
        tip = start + 0.62 * (end - start)
        traces.append(segments(start, tip, GREY, 0, mode="markers", marker=head))
    if loops.any():
        at = points[pairs[loops, 0]] + [0, 0.004 * node_size(graph)]
        widths = (1.4 * thickness[loops]).tolist()
        traces.append(rings(at, node_size(graph), GREY, marker_line_width=widths))
    return traces


def _hover_texts(graph: Graph) -> list[str]:
    """Return each node's name and, unless there are many nodes, its first non-zero features."""
    names = graph.feature_names or [f"x{k}" for k in range(graph.n_features)]
    hovers = []
    for name, row in zip(graph.node_names, graph.features, strict=True):
        lines = [f"node {name}"]
        for k in np.flatnonzero(row)[:5] if graph.n_nodes <= 300 else []:
            is_type = row[k] == 1 and "=" in names[k]
            lines.append(names[k] if is_type else f"{names[k]}: {number(row[k])}")
        hovers.append("<br>".join(map(escape, lines)))
    return hovers


def _names(graph: Graph, points: Floats, diameter: float) -> tuple[list[str], list[str]]:
    """Return each node's name, if there is room, and its place: inside the node or above it."""
    names = []
    places = []
    taken = np.zeros((0, 3))  # the x, y and half width of each name above a node
    letters_inside = int(diameter // 7) if diameter >= 13 else 0
    for name, (x, y) in zip(graph.node_names, points.tolist(), strict=True):
        is_inside = len(name) <= letters_inside
        half = 0.025 * min(len(name), 14)
        clash = (np.abs(taken[:, 0] - x) < taken[:, 2] + half) & (np.abs(taken[:, 1] - y) < 0.12)
        is_above = not (is_inside or name.isdigit() or graph.n_nodes > 100 or clash.any())
        if is_above:
            taken = np.vstack([taken, [x, y, half]])
        names.append(escape(name, 14) if is_inside or is_above else "")
        places.append("top center" if is_above else "middle center")
    return names, places


def _discs(
    graph: Graph, points: Floats, colouring: Colouring, panel: int, bar: bool, zoom: float
) -> Trace:
    size = zoom * node_size(graph) * np.clip(np.sqrt(graph.masses * graph.n_nodes), 0.5, 2)
    names, places = _names(graph, points, zoom * node_size(graph))
    on_fill = zip(colouring.fills(panel), places, strict=True)
    inks = [GREY if place == "top center" else text_colour_on(fill) for fill, place in on_fill]
    # A colour scale has ends that vanish on some page.
    rim = {"width": 0 if colouring.categories or graph.n_nodes > 300 else 1, "color": GREY}
    look = {"marker_line": rim, "textposition": places, "textfont": {"color": inks, "size": 11}}
    x, y = points.round(4).T
    fills = colouring.marker(panel, bar)
    return dots(x, y, fills, size.round(1).tolist(), text=names if zoom > 0.8 else [], **look)


def _atoms(graph: Graph, points: Floats, formula: Skeleton, zoom: float) -> Trace:
    font = {"color": formula.colours, "size": max(8, round(0.75 * zoom * node_size(graph)))}
    labels = [f"<b>{escape(label)}</b>" if label else "" for label in formula.labels]
    x, y = points.round(4).T
    return dots(x, y, "rgba(0,0,0,0)", 12, text=labels, textfont=font)


def _bonds(formula: Skeleton, zoom: float) -> list[Trace]:
    """Return the bonds and, except in a thumbnail, the atoms' numbers."""
    traces = []
    for is_dashed in sorted(set(formula.dashed)):
        start, end = formula.strokes[np.equal(formula.dashed, is_dashed)].swapaxes(0, 1)
        traces.append(segments(start, end, GREY, 1.8, "3px,3px" if is_dashed else "solid"))
    if zoom > 0.8:
        x, y = formula.number_points.round(4).T
        look = {"textfont": {"color": GREY, "size": 9}, "showlegend": False, "cliponaxis": False}
        traces.append(texts(x, y, [*map(escape, formula.numbers)], name="atom numbers", **look))
    return traces


def drawing(
    graphs: Sequence[Graph],
    layouts: Sequence[Floats] | None = None,
    *,
    titles: Sequence[str] = (),
    colouring: Colouring | None = None,
    extra: Sequence[Trace] = (),
    height: int = 300,
    legend: bool = True,
) -> Figure:
    """Draw graphs side by side. A node's `customdata` is [panel, node].

    `titles` are HTML, so users' text in them must pass through `escape`. `extra` traces go between
    the edges and the nodes; see `panel_positions`.
    """
    colouring = colouring or colour_by_features(graphs)
    positions = panel_positions(layouts or [layout(graph) for graph in graphs])
    zoom = min(1.0, height / 240) if len(graphs) == 1 else 1.0
    below = []
    above = []
    molecules = 0
    for panel, (graph, points) in enumerate(zip(graphs, positions, strict=True)):
        formula = skeleton(graph, edge_pairs(graph), points)
        molecules += formula is not None
        below += _bonds(formula, zoom) if formula else _edges(graph, points, colouring.dashes())
        if formula and colouring.of_features:
            nodes = _atoms(graph, points, formula, zoom)
        else:
            nodes = _discs(graph, points, colouring, panel, legend and not panel, zoom)
        nodes |= {"mode": "markers+text", "hovertext": _hover_texts(graph), "hoverinfo": "text"}
        nodes |= {"customdata": [[panel, k] for k in range(graph.n_nodes)], "cliponaxis": False}
        above.append(nodes)
    if legend and not (molecules == len(graphs) and colouring.of_features):
        above += colouring.legend()
    look = {"yref": "paper", "yanchor": "bottom", "font_size": 14}
    title_lines = max((text.count("<br>") + 1 for text in titles), default=0)
    top = 1.2 * max(0.6, *(np.abs(points[:, 1]).max() for points in positions))
    return figure(
        [*below, *extra, *above],
        {"visible": False, "range": [-_PANEL_WIDTH / 2, _PANEL_WIDTH * (len(graphs) - 0.5)]},
        {"visible": False, "range": [-top, top], "scaleanchor": "x" if molecules else None},
        height=height,
        annotations=[note(k * _PANEL_WIDTH, 1, text, **look) for k, text in enumerate(titles)],
        margin={"l": 0, "r": 0, "b": 0, "t": 4 + 20 * title_lines},
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top"},
    )


def change_marks(
    changes: Changes, graphs: Sequence[Graph], layouts: Sequence[Floats], only: int | None = None
) -> list[Trace]:
    """Mark what was removed on the first of two panels, and what is new on the second.

    With `only`, return the marks of that one panel, for a drawing of its own.
    """
    before, after = panel_positions(layouts)
    if only:
        (after,) = panel_positions(layouts[1:])
    width = 2.2 if len(changes.added_edges) + len(changes.removed_edges) < 80 else 0.9
    old = edge_lines(before, changes.removed_edges, REMOVED, width, dash="dot", name="removed")
    new = edge_lines(after, changes.added_edges, ACCENT, width, name="added")
    new += edge_lines(after, changes.changed_edges, ACCENT, 1.2, dash="dash", name="changed edge")
    for traces, points, graph, nodes, colour, name in (
        (old, before, graphs[0], changes.removed_nodes, REMOVED, "removed node"),
        (new, after, graphs[1], changes.added_nodes, ACCENT, "new node"),
        (new, after, graphs[1], changes.changed_nodes, FAINT, "changed features"),
    ):
        if len(nodes):
            traces.append(rings(points[thinned(nodes)], node_size(graph) + 6, colour, name=name))
    return old + new if only is None else (old, new)[only]
