"""The lessons' pairs of graphs, side by side."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from mdidm._types import Floats
from mdidm.graphs._changes import changes
from mdidm.graphs._graph import Graph
from mdidm.plots._drawing import change_marks, drawing, summary
from mdidm.plots._layout import inherited, layout
from mdidm.plots._theme import Figure, distance_colour, figure, translucent
from mdidm.recipes._recipe import Recipe, build, from_recipe


def _titles(graphs: Sequence[Graph]) -> list[str]:
    return [f"<b>{side}</b>  {summary(graph)}" for side, graph in zip("AB", graphs, strict=True)]


def _circle(nodes: int) -> Floats:
    angle = 2 * np.pi * np.arange(nodes) / nodes
    return np.column_stack([np.sin(angle), np.cos(angle)])


def before_and_after(a: Recipe, b: Recipe, height: int) -> Figure:
    """`b` is `a` with more steps."""
    g, built = from_recipe(a), build(b)
    graphs, first = (g, built.graph), layout(g)
    layouts = first, inherited(first, built.origin_after(len(a["steps"])), built.graph)
    return drawing(graphs, layouts, titles=_titles(graphs), height=height)


def lonely_node(a: Recipe, b: Recipe) -> Figure:
    """A ring with its last node in the middle, before and after that gets an edge."""
    graphs = g, h = from_recipe(a), from_recipe(b)
    layouts = [np.vstack([_circle(g.n_nodes - 1) * [0.85, 0.6], [0, 0]])] * 2
    marks = change_marks(changes(g, h, np.arange(g.n_nodes)), graphs, layouts)
    return drawing(graphs, layouts, titles=["<b>A</b>", "<b>B</b>"], extra=marks, height=340)


def _circles(graph: Graph) -> Floats:
    """Each component on a circle of its own, one above the other."""
    parts, part_of = connected_components(graph.adjacency)
    points = np.empty((graph.n_nodes, 2))
    for part in range(parts):
        centre = [0, (parts - 1 - 2 * part) * 0.55]
        points[part_of == part] = _circle((part_of == part).sum()) * [0.8, 0.8 / parts] + centre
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
        numbers = {"texttemplate": "%{z:.2~f}"} if recipe is graphon else {}
        traces.append(
            {"type": "heatmap", "showscale": False, "hoverinfo": "skip"} | cells | scale | numbers
        )
        headings.append(
            {"text": title, "x": left + 0.5, "y": 1, "yanchor": "bottom", "showarrow": False}
        )
    up = {"visible": False, "scaleanchor": "x"}
    return figure(traces, None, up, height=height, annotations=headings, dragmode=False)
