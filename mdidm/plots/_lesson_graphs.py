"""The lessons' pairs of graphs, side by side."""

from collections.abc import Sequence

import numpy as np

from mdidm._types import Floats
from mdidm.graphs._changes import changes
from mdidm.graphs._graph import Graph
from mdidm.plots._drawing import change_marks, drawing, summary
from mdidm.plots._layout import inherited, layout
from mdidm.plots._theme import Figure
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
