"""The lessons' pairs of graphs, side by side."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    distance_colour,
    drawing,
    edge_lines,
    edge_pairs,
    figure,
    inherited,
    placed,
    rings,
    summary,
    translucent,
)
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, build, from_recipe
from mdidm._types import Floats


def _titles(graphs: Sequence[Graph]) -> list[str]:
    return [f"<b>{side}</b>  {summary(graph)}" for side, graph in zip("AB", graphs, strict=True)]


def _circle(nodes: int) -> Floats:
    angle = 2 * np.pi * np.arange(nodes) / nodes
    return np.column_stack([np.sin(angle), np.cos(angle)])


def enlarged(a: Recipe, b: Recipe, ringed: int) -> Figure:
    """A triangle with a tail, before and after the steps that `b` has beyond `a`."""
    g, built = from_recipe(a), build(b)
    graphs, first = (
        (g, built.graph),
        np.array([[-0.8, -0.3], [-0.4, 0.7], [0.1, -0.1], [0.8, -0.7]]),
    )
    origin = built.origin_after(len(a["steps"]))
    layouts = first, inherited(first, origin, built.graph)
    marks = [rings(points[[ringed]], 36, GREY, showlegend=False) for points in placed(layouts)]
    pairs = edge_pairs(built.graph)
    marks += edge_lines(placed(layouts)[1], pairs[(origin[pairs] < 0).any(axis=1)], ACCENT, 1.6)
    return drawing(graphs, layouts, titles=_titles(graphs), extra=marks, height=280, legend=False)


def lonely_node(a: Recipe, b: Recipe) -> Figure:
    """A ring with its last node in the middle, before and after that gets an edge."""
    graphs = g, h = from_recipe(a), from_recipe(b)
    layouts = [np.vstack([_circle(g.n_nodes - 1) * [1, 0.5], [0, 0]])] * 2
    edge = h.adjacency[[-1]]
    weight, ends = edge.data[0], np.array([[g.n_nodes - 1, edge.indices[0]]])
    name, width = f"new edge of weight {weight:g}", 6 * weight**0.3
    new = edge_lines(placed(layouts)[1], ends, ACCENT, width, name=name)
    return drawing(graphs, layouts, titles=["<b>A</b>", "<b>B</b>"], extra=new, height=340)


def _circles(graph: Graph) -> Floats:
    """Each component on a circle of its own, one above the other."""
    parts, part_of = connected_components(graph.adjacency)
    points = np.empty((graph.n_nodes, 2))
    for part in range(parts):
        centre = [0, (parts - 1 - 2 * part) * 0.32]
        points[part_of == part] = _circle((part_of == part).sum()) * [0.9, 0.5 / parts] + centre
    return points


def rings_of(g: Graph, h: Graph) -> Figure:
    """Two graphs that consist of cycles or are complete."""
    layouts, titles = [_circles(g), _circles(h)], _titles([g, h])
    return drawing([g, h], layouts, titles=titles, height=300, legend=False)


def pixels(drawn: Recipe, graphon: Recipe, height: int) -> Figure:
    """Both adjacency matrices as unit squares, on one scale from 0 to 1."""
    shade, traces, headings = distance_colour("mean-didm"), [], []
    for left, recipe, title in ((0.0, drawn, "graph"), (1.1, graphon, "graphon")):
        matrix = from_recipe(recipe).adjacency.toarray()
        edges = np.linspace(0, 1, len(matrix) + 1)
        cells = {"z": matrix.astype(np.float32), "x": left + edges, "y": 1 - edges}
        scale = {"zmin": 0, "zmax": 1, "colorscale": [[0, translucent(shade, 0.08)], [1, shade]]}
        traces.append({"type": "heatmap", "showscale": False, "hoverinfo": "skip"} | cells | scale)
        headings.append(
            {"text": title, "x": left + 0.5, "y": 1, "yanchor": "bottom", "showarrow": False}
        )
    # As notes, the chances take the page's text colour; a heatmap's own vanish on a dark page.
    headings += [
        {"text": f"{chance:g}", "x": 1.35 + j / 2, "y": 0.75 - i / 2, "showarrow": False}
        for (i, j), chance in np.ndenumerate(matrix)
    ]
    up = {"visible": False, "scaleanchor": "x"}
    return figure(traces, None, up, height=height, annotations=headings, dragmode=False)
