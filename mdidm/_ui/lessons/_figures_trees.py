"""A graph in its WL colours, and the computation trees of two of its nodes."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from mdidm._charts import (
    FAINT,
    GREY,
    Colouring,
    Figure,
    colour,
    drawing,
    edge_lines,
    figure,
    layout,
    placed,
    rings,
)
from mdidm._ui.lessons._numbers_trees import Refinement, Tree


def letter(index: int) -> str:
    """The name of a colour, for readers who cannot tell the colours apart."""
    return ascii_lowercase[index]


def coloured(found: Refinement, rounds: int, ringed: Sequence[int]) -> Figure:
    colours = found.colours[rounds]
    names = tuple(f"colour {letter(k)}" for k in range(colours.max() + 1))
    layouts = [layout(found.graph) * [1, 2]]
    marks = rings(placed(layouts)[0][list(ringed)], 36, GREY, showlegend=False)
    colouring = Colouring([colours.astype(float)], categories=names)
    return drawing([found.graph], layouts, colouring=colouring, extra=[marks], height=160)


def _spread(
    tree: Tree, left: float, right: float, parent: int, out: list[tuple[Tree, float, int]]
) -> None:
    """Lists each subtree with its place across and its parent's position in the list."""
    here = len(out)
    out.append((tree, (left + right) / 2, parent))
    cuts = np.cumsum([0, *map(_leaves, tree.children)]) / _leaves(tree) * (right - left) + left
    for k, child in enumerate(tree.children):
        _spread(child, cuts[k], cuts[k + 1], here, out)


def _leaves(tree: Tree) -> int:
    return sum(map(_leaves, tree.children)) or 1


def trees(found: Refinement, rounds: int, nodes: Sequence[int]) -> Figure:
    spots: list[tuple[Tree, float, int]] = []
    for panel, node in enumerate(nodes):
        _spread(found.tree(node, rounds), panel + 0.03, panel + 0.97, -1, spots)
    points = np.array([(x, tree.rounds) for tree, x, _ in spots])
    branches = np.array([(up, k) for k, (_, _, up) in enumerate(spots) if up >= 0])
    marker = {
        "color": [colour(found.colours[tree.rounds][tree.node]) for tree, _, _ in spots],
        "size": [30 - 4.2 * (rounds - tree.rounds) for tree, _, _ in spots],
        "opacity": 1,
        "line": {"width": 0},
    }
    dots = (
        {"type": "scatter", "mode": "markers+text", "marker": marker, "hoverinfo": "skip"}
        | {"x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
        | {"text": [tree.node for tree, _, _ in spots], "textfont": {"color": "white", "size": 12}}
    )
    headings = [
        {"text": f"The tree of <b>node {node}</b>"}
        | {"x": panel + 0.5, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
        for panel, node in enumerate(nodes)
    ]
    return figure(
        [*edge_lines(points, branches, FAINT, 1.6), dots],
        {"visible": False, "range": [0, len(nodes)]},
        {"visible": False, "range": [-0.3, rounds + 0.45]},
        height=240,
        annotations=headings,
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        dragmode=False,
    )
