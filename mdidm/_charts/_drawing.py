"""Graphs as dots and lines, alone or side by side."""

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
from mdidm._distances import BLANK, UNMATCHED
from mdidm._graphs import Graph
from mdidm._perturbations import Changes
from mdidm._text import count, number
from mdidm._types import Floats, Ints

#: More edges than this are drawn as an even sample.
MAX_LINES = 1500
#: The distance from one panel to the next.
_PITCH = 3.7


def _thinned(rows: Any) -> Any:
    if len(rows) <= MAX_LINES:
        return rows
    return rows[np.linspace(0, len(rows) - 1, MAX_LINES).astype(int)]


def segments(start: Floats, end: Floats, colour: str, width: float, **more: Any) -> Trace:
    """Straight segments as one trace."""
    return _polylines(np.stack([start, end]), colour, width, **more)


def _polylines(corners: Floats, colour: str, width: float, **more: Any) -> Trace:
    """`corners[k, i]` is the k-th point of line i."""
    points = np.stack([*corners, np.full(corners[0].shape, np.nan)], axis=1).reshape(-1, 2)
    line = {"color": colour, "width": width, "dash": more.pop("dash", "solid")}
    x, y = points.astype(np.float32).T
    trace = {"type": "scatter", "x": x.copy(), "y": y.copy(), "mode": "lines", "line": line}
    return trace | {"hoverinfo": "skip"} | more


def edge_pairs(graph: Graph) -> Ints:
    """Rows of (source, target); an undirected edge comes once."""
    pairs = np.column_stack(graph.edges)
    return pairs if graph.directed else pairs[pairs[:, 0] <= pairs[:, 1]]


def edge_lines(points: Floats, pairs: Ints, colour: str, width: float, **more: Any) -> list[Trace]:
    """These edges as one trace, or as none if there is no edge."""
    if not len(pairs):
        return []
    start, end = points[_thinned(pairs).T]
    return [segments(start, end, colour, width, **more)]


def node_size(graph: Graph) -> float:
    """A node's diameter in pixels."""
    return float(np.clip(88 / np.sqrt(graph.n_nodes), 3.5, 26))


def edge_thickness(graph: Graph, pairs: Ints) -> Floats:
    """The root of each weight ÷ the median weight, in a few steps."""
    if not len(pairs):
        return np.ones(0)
    logs = np.log2(graph.adjacency[pairs[:, 0], pairs[:, 1]])
    doublings = np.round(logs - np.log2(np.median(graph.adjacency.data)))
    return np.asarray(2 ** (doublings.clip(-2, 3) / 2))


def _arrows(points: Floats, pairs: Ints) -> Trace:
    """Heads past the middle of each edge, where no node of its own can cover them."""
    start, end = points[pairs.T]
    size = 10 if len(pairs) < 300 else 7
    # A head turns with the line that leads to it, however the figure is stretched.
    heads = {"symbol": "arrow", "angleref": "previous", "color": GREY, "opacity": 1}
    marker = heads | {"size": [0, size, 0] * len(start), "line": {"width": 0}}
    return segments(start, start + 0.62 * (end - start), GREY, 0, mode="markers", marker=marker)


def _edges(graph: Graph, points: Floats, dashes: Mapping[str, str]) -> list[Trace]:
    pairs = _thinned(edge_pairs(graph))
    width = 1.4 if len(pairs) < 200 else 1.0 if len(pairs) < 500 else 0.6
    thickness = edge_thickness(graph, pairs)
    traces = [
        trace
        for step in np.unique(thickness).tolist()
        for trace in edge_lines(points, pairs[thickness == step], FAINT, width * step)
    ]
    if dashes and graph.relation_names:
        each = [(np.column_stack(m.nonzero()), dashes[name]) for name, m in graph.relations.items()]
        each = [(p if graph.directed else p[p[:, 0] <= p[:, 1]], dash) for p, dash in each]
        traces = [t for p, dash in each for t in edge_lines(points, p, GREY, width, dash=dash)]
    loops = pairs[:, 0] == pairs[:, 1]
    if graph.directed and not loops.all() and (graph.n_nodes <= 200 or len(pairs) <= 500):
        traces.append(_arrows(points, pairs[~loops]))
    if loops.any():
        at = points[pairs[loops, 0]] + [0, 0.004 * node_size(graph)]
        traces.append(rings(at, node_size(graph), GREY))
        traces[-1]["marker"]["line"]["width"] = (1.4 * thickness[loops]).tolist()
    return traces


def rings(points: Floats, size: float, colour: str, **more: Any) -> Trace:
    """Hollow circles, `size` pixels across, to mark some nodes."""
    marker = {"symbol": "circle-open", "size": size, "color": colour, "line": {"width": 2}}
    trace = {"type": "scatter", "x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
    return trace | {"mode": "markers", "marker": marker, "hoverinfo": "skip"} | more


def node_labels(graph: Graph, nodes: Any) -> list[str]:
    """The nodes' names, and words for the blank and for unmatched mass."""
    special, names = {BLANK: "blank", UNMATCHED: "unmatched"}, graph.node_names
    return [special.get(int(node)) or names[node] for node in nodes]


def node_features(graph: Graph, nodes: Sequence[int] | Ints) -> list[list[str]]:
    """For each node its first non-zero features, in words. Of many nodes, none."""
    if len(nodes) > 300:
        return [[]] * len(nodes)
    names = graph.feature_names or [f"x{k}" for k in range(graph.n_features)]
    return [
        [
            names[k] + ("" if row[k] == 1 and "=" in names[k] else f": {number(row[k])}")
            for k in np.flatnonzero(row)[:5]
        ]
        for row in graph.features[np.asarray(nodes)]
    ]


def describe_nodes(graph: Graph, nodes: Sequence[int] | Ints) -> list[str]:
    """Hover texts: the name, and the first non-zero features."""
    both = zip(node_labels(graph, nodes), node_features(graph, nodes), strict=True)
    return ["<br>".join(map(escape, [f"node {name}", *parts])) for name, parts in both]


def _names(graph: Graph, points: Floats, room: float) -> tuple[list[str], list[str]]:
    """Each node's name, if there is room, and its place: inside the node or else above it."""
    texts, places, taken = [], [], np.zeros((0, 3))
    fit = int(room // 7) if room >= 13 else 0  # letters inside a node
    for name, (x, y) in zip(graph.node_names, points.tolist(), strict=True):
        inside, half = len(name) <= fit, 0.025 * min(len(name), 14)
        clash = (np.abs(taken[:, 0] - x) < taken[:, 2] + half) & (np.abs(taken[:, 1] - y) < 0.12)
        above = not (inside or name.isdigit() or graph.n_nodes > 100 or clash.any())
        taken = np.vstack([taken, [x, y, half]]) if above else taken
        texts.append(escape(name, 14) if inside or above else "")
        places.append("top center" if above else "middle center")
    return texts, places


def _nodes(graph: Graph, points: Floats, panel: int, **more: Any) -> Trace:
    return {
        "type": "scatter",
        "x": points[:, 0].round(4).tolist(),
        "y": points[:, 1].round(4).tolist(),
        "mode": "markers+text",
        "hovertext": describe_nodes(graph, range(graph.n_nodes)),
        "hoverinfo": "text",
        "customdata": [[panel, node] for node in range(graph.n_nodes)],
        "showlegend": False,
        "cliponaxis": False,
    } | more


def _discs(
    graph: Graph, points: Floats, colouring: Colouring, panel: int, bar: bool, zoom: float
) -> Trace:
    size = zoom * node_size(graph) * np.clip(np.sqrt(graph.masses * graph.n_nodes), 0.5, 2)
    # A scale has ends that vanish on some page.
    outline = {"width": 0 if colouring.categories or graph.n_nodes > 300 else 1, "color": GREY}
    texts, places = _names(graph, points, zoom * node_size(graph))
    texts = texts if zoom > 0.8 else []  # they would clutter a thumbnail
    on_fill = zip(colouring.fills(panel), places, strict=True)
    ink = [GREY if place == "top center" else text_colour_on(fill) for fill, place in on_fill]
    marker = {"size": size.round(1).tolist(), "opacity": 1, "line": outline}
    return _nodes(
        graph,
        points,
        panel,
        text=texts,
        textposition=places,
        textfont={"color": ink, "size": 11},
        marker=colouring.marker(panel, bar=bar) | marker,
        unselected={"marker": {"opacity": 1}},
    )


def _atoms(graph: Graph, points: Floats, formula: Skeleton, panel: int, zoom: float) -> Trace:
    font = {"color": formula.colours, "size": max(8, round(0.75 * zoom * node_size(graph)))}
    labels = [f"<b>{escape(label)}</b>" if label else "" for label in formula.labels]
    unseen = {"color": "rgba(0,0,0,0)", "size": 12}
    return _nodes(graph, points, panel, text=labels, textfont=font, marker=unseen)


def _atom_numbers(formula: Skeleton) -> Trace:
    x, y = formula.aside.round(4).T.tolist()
    numbers = {"text": list(map(escape, formula.numbers)), "textfont": {"color": GREY, "size": 9}}
    trace = {"type": "scatter", "x": x, "y": y, "mode": "text", "name": "atom numbers"}
    return trace | numbers | {"hoverinfo": "skip", "showlegend": False, "cliponaxis": False}


def _bonds(formula: Skeleton) -> list[Trace]:
    dashed = np.array(formula.dashed, dtype=bool)
    return [
        _polylines(formula.strokes[chosen].swapaxes(0, 1), GREY, 1.8, dash=dash)
        for chosen, dash in ((~dashed, "solid"), (dashed, "3px,3px"))
        if chosen.any()
    ]


def panel_positions(layouts: Sequence[Floats]) -> list[Floats]:
    """Each graph's positions in the coordinates of `drawing`, for traces of one's own."""
    return [points * [STRETCH, 1] + [panel * _PITCH, 0] for panel, points in enumerate(layouts)]


def size_text(graph: Graph) -> str:
    """A graph's size, for the title of its drawing."""
    sampled = f" ({MAX_LINES:,} drawn)" if len(edge_pairs(graph)) > MAX_LINES else ""
    return f"{count(graph.n_nodes, 'node')}, {count(graph.n_edges, 'edge')}{sampled}"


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
    """Graphs side by side, with heavier edges thicker. A node's `customdata` is [panel, node].

    `titles` are HTML, so users' text in them must pass through `escape`. `extra` traces go between
    the edges and the nodes; see `panel_positions`.
    """
    colouring = colouring or colour_by_features(graphs)
    spots = panel_positions(layouts or [layout(graph) for graph in graphs])
    below, above, zoom, molecules = [], [], min(1.0, height / 240) if len(graphs) == 1 else 1.0, 0
    for panel, (graph, points) in enumerate(zip(graphs, spots, strict=True)):
        formula = skeleton(graph, edge_pairs(graph), points)
        molecules += formula is not None
        below += _bonds(formula) if formula else _edges(graph, points, colouring.dashes())
        if formula and zoom > 0.8:  # they would clutter a thumbnail
            below.append(_atom_numbers(formula))
        if formula and colouring.of_features:
            above.append(_atoms(graph, points, formula, panel, zoom))
        else:
            above.append(_discs(graph, points, colouring, panel, legend and not panel, zoom))
    listed = legend and not (molecules == len(graphs) and colouring.of_features)
    headings = [
        {"text": text, "x": panel * _PITCH, "y": 1, "yref": "paper", "yanchor": "bottom"}
        | {"showarrow": False, "font": {"size": 14}}
        for panel, text in enumerate(titles)
    ]
    span = [-_PITCH / 2, _PITCH * (len(graphs) - 0.5)]
    reach = 1.2 * max(0.6, *(np.abs(points[:, 1]).max() for points in spots))
    return figure(
        [*below, *extra, *above, *(colouring.legend() if listed else [])],
        {"visible": False, "range": span},
        {"visible": False, "range": [-reach, reach], "scaleanchor": "x" if molecules else None},
        height=height,
        annotations=headings,
        margin={
            "l": 0,
            "r": 0,
            "b": 0,
            "t": 4 + 20 * max((t.count("<br>") + 1 for t in titles), default=0),
        },
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top"},
    )


def change_marks(
    changes: Changes, graphs: Sequence[Graph], layouts: Sequence[Floats], only: int | None = None
) -> list[Trace]:
    """What was removed, on the first of two panels, and what is new, on the second.

    With `only`, the marks of that one panel, for a drawing of its own.
    """
    before, after = (
        panel_positions(layouts)
        if only is None
        else (panel_positions([each])[0] for each in layouts)
    )
    altered = changes.changed_edges
    width = 2.2 if len(changes.added_edges) + len(changes.removed_edges) < 80 else 0.9
    old = edge_lines(before, changes.removed_edges, REMOVED, width, dash="dot", name="removed")
    new = edge_lines(after, changes.added_edges, ACCENT, width, name="added")
    new += edge_lines(after, altered, ACCENT, 1.2, dash="dash", name="changed edge")
    for traces, points, graph, nodes, colour, name in (
        (old, before, graphs[0], changes.removed_nodes, REMOVED, "removed node"),
        (new, after, graphs[1], changes.added_nodes, ACCENT, "new node"),
        (new, after, graphs[1], changes.changed_nodes, FAINT, "changed features"),
    ):
        if len(nodes):
            traces.append(rings(points[_thinned(nodes)], node_size(graph) + 6, colour, name=name))
    return old + new if only is None else (old, new)[only]
