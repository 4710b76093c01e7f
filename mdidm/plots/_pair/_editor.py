"""The drawing of one graph that is being edited: nothing moves, and what changed stands out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from mdidm._charts import (
    GREY,
    REMOVED,
    Figure,
    Trace,
    change_marks,
    drawing,
    edge_pairs,
    layout,
    node_size,
    placed,
    plain,
    rings,
    summary,
)
from mdidm._graphs import Graph
from mdidm._perturbations import Changes
from mdidm._text import count, number
from mdidm._types import Floats, Ints

_MAX_HANDLES, _MAX_NAMES = 400, 24


@dataclass(frozen=True, eq=False)
class Edited:
    """A graph before and after its edits, the positions of the nodes of each, and the changes."""

    graphs: tuple[Graph, Graph]
    layouts: tuple[Floats, Floats]
    changes: Changes


def packed_layout(graph: Graph) -> Floats:
    """Each connected piece in a square of its own, so that strays do not squeeze the main one."""
    pieces, piece = csgraph.connected_components(graph.adjacency, directed=False)
    if pieces == 1:
        return layout(graph)
    sizes, matrix, points = np.bincount(piece), graph.adjacency, np.zeros((graph.n_nodes, 2))
    sides = np.sqrt(sizes)
    tallest = max(sides.max(), 0.85 * np.sqrt(graph.n_nodes))
    left = top = width = 0.0
    for each in np.argsort(-sizes, kind="stable"):  # down each column, then to the right
        nodes, side = np.flatnonzero(piece == each), sides[each]
        if top + side > tallest:
            left, top, width = left + width, 0.0, 0.0
        own = layout(Graph(matrix[nodes][:, nodes])) if len(nodes) > 1 else np.zeros((1, 2))
        points[nodes] = [left + side / 2, -top - side / 2] + own * (side - 0.5) / 2
        top, width = top + side, max(width, side)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    points /= np.maximum(np.abs(points).max(axis=0), 0.7 * np.abs(points).max())
    return points


def _reach(points: Floats) -> float:
    return max(0.6, float(np.abs(points[:, 1]).max()))


def carried_along(start: Floats, edits: Sequence[tuple[Ints, int]]) -> Floats:
    """Positions after some edits, each given by its nodes' origins and a node to stay close to.

    A new node takes a free place near that node, and then never moves.
    """
    across, down = np.meshgrid(np.linspace(-1.1, 1.1, 45), np.linspace(-1.08, 1.08, 31))
    places, points = np.column_stack([across.ravel(), _reach(start) * down.ravel()]), start
    for origin, near in edits:
        before, points = points, points[origin]
        if (origin < 0).any():
            room = cdist(places, np.vstack([start, before])).min(axis=1)
            way = np.linalg.norm(places - before[near], axis=1)
            points[origin < 0] = places[np.argmax(np.minimum(room, 0.3) - 0.25 * way)]
    return points


def _names(graph: Graph, points: Floats) -> list[Trace]:
    """Names that are too long to stand inside their nodes."""
    if graph.n_nodes > _MAX_NAMES or max(map(len, graph.node_names)) <= 2:
        return []
    return [
        rings(points, node_size(graph), "rgba(0,0,0,0)", mode="markers+text")
        | {"text": [plain(name, 14) for name in graph.node_names], "textposition": "top center"}
        | {"textfont": {"size": 12}, "cliponaxis": False, "showlegend": False}
    ]


def _handles(graph: Graph, points: Floats) -> list[Trace]:
    """A line reports no clicks, so each edge gets a cross to click."""
    pairs, names = edge_pairs(graph), graph.node_names
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    if not 0 < len(pairs) <= _MAX_HANDLES:
        return []
    along = 0.6 if graph.directed else 0.5  # parts an edge from its reverse
    at = (1 - along) * points[pairs[:, 0]] + along * points[pairs[:, 1]]
    return [
        rings(at, 7, REMOVED, hoverinfo="text", showlegend=False)
        | {"marker": {"symbol": "x", "size": 7, "color": GREY}}
        | {"hovertext": [f"edge {plain(names[i])} to {plain(names[j])}" for i, j in pairs]}
        | {"customdata": [[0, *pair] for pair in pairs.tolist()]}
        | {"unselected": {"marker": {"opacity": 1}}}
    ]


def editor(
    edited: Edited, selected: Sequence[int] = (), *, handles: bool = False, height: int = 300
) -> Figure:
    """A node's `customdata` is [0, node]. With `handles`, an edge's is [0, source, target]."""
    graph, (before, after) = edited.graphs[1], edited.layouts
    (points,), (first, second) = placed([after]), placed([np.ones(2)] * 2)
    overlaid = before, after - (second - first) / first  # the second panel on top of the first
    extra = change_marks(edited.changes, edited.graphs, overlaid) + _names(graph, points)
    if handles:
        extra += _handles(graph, points)
    if selected:
        size = node_size(graph) + 13
        extra.append(rings(points[list(selected)], size, "#009E73", name="selected"))
    chart = drawing([graph], [after], extra=extra, height=height)
    chart.layout.yaxis.range = [-1.2 * _reach(before), 1.2 * _reach(before)]
    # A fixed margin, or the drawing would shrink as the legend grows.
    chart.layout.margin.b = 52
    return chart


def pieces_sentence(graph: Graph) -> str:
    pieces, piece = csgraph.connected_components(graph.adjacency, directed=False)
    kind = f"{summary(graph)}, {'directed' if graph.directed else 'undirected'}"
    if pieces == 1:
        return f"{kind}, in one piece."
    share = number(100 * np.bincount(piece).max() / graph.n_nodes, digits=3)
    return f"{kind}, in {count(pieces, 'piece')}; the largest has {share}% of the nodes."
