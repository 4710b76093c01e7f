"""Lesson: computation trees and WL colours."""

from collections.abc import Sequence
from dataclasses import dataclass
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
from mdidm._distances import WLHistogram, compare
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import count
from mdidm._types import Floats, Ints
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import BESIDE, labelled

ROUNDS = range(5)


@dataclass(frozen=True)
class Tree:
    """All that reaches `node` in `rounds` rounds."""

    node: int
    rounds: int
    children: tuple["Tree", ...]


@dataclass(frozen=True, eq=False)
class Refinement:
    recipe: Recipe
    graph: Graph
    colours: list[Ints]  # by round, then by node

    def neighbours(self, node: int) -> list[int]:
        return [int(other) for other in self.graph.adjacency[[node]].indices]

    def tree(self, node: int, rounds: int) -> Tree:
        """Branches are sorted by colour, so that trees of one shape are drawn alike."""
        if not rounds:
            return Tree(node, 0, ())
        heard = sorted(self.neighbours(node), key=self.colours[rounds - 1].__getitem__)
        return Tree(node, rounds, tuple(self.tree(other, rounds - 1) for other in heard))

    def parting(self, i: int, j: int) -> int | None:
        """The first round in which two nodes' colours differ."""
        return next((t for t, each in enumerate(self.colours) if each[i] != each[j]), None)


def _recoloured(before: Ints, costs: Floats) -> Ints:
    """Nodes at cost 0 share a colour. When a colour splits, its largest part keeps it."""
    classes = np.unique(costs == 0, axis=0)
    colours, taken = before.copy(), set()
    for members in sorted(classes, key=lambda each: (-each.sum(), each.argmax())):
        old = int(before[members][0])
        colours[members] = colours.max() + 1 if old in taken else old
        taken.add(old)
    return colours


def refinement() -> Refinement:
    path = generated("path", nodes=7, features="constant")
    recipe = with_step(path, "add-edge", source=4, target=6)
    graph = from_recipe(recipe)
    colours = [np.zeros(graph.n_nodes, np.int64)]
    for costs in compare(graph, graph, WLHistogram(ROUNDS[-1])).costs[1:]:
        colours.append(_recoloured(colours[-1], costs))
    return Refinement(recipe, graph, colours)


def letter(index: int) -> str:
    """The name of a colour, for readers who cannot tell the colours apart."""
    return ascii_lowercase[index]


def coloured(found: Refinement, rounds: int, ringed: Sequence[int]) -> Figure:
    colours = found.colours[rounds]
    names = tuple(f"colour {letter(k)}" for k in range(colours.max() + 1))
    layouts = [layout(found.graph) * [1, 2]]
    marks = rings(placed(layouts)[0][list(ringed)], 36, GREY, showlegend=False)
    colouring = Colouring([colours.astype(float)], categories=names)
    return drawing([found.graph], layouts, colouring=colouring, extra=[marks], height=200)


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


_PAIRS = {"3-5": (3, 5), "1-2": (1, 2), "5-6": (5, 6)}


def _swatch(found: Refinement, t: int, node: int) -> str:
    index = int(found.colours[t][node])
    return rf"\textcolor{{{colour(index)}}}{{\mathbf{{{letter(index)}}}_{t}}}"


def _rule(found: Refinement, t: int, node: int) -> str:
    """The node's colour, and the colours of the round before that it stands for."""
    now = _swatch(found, t, node)
    if not t:
        return rf"c_0({node}) = {now}"
    heard = ", ".join(sorted(_swatch(found, t - 1, other) for other in found.neighbours(node)))
    own, others = labelled(_swatch(found, t - 1, node), "own"), labelled(rf"\{{{heard}\}}", "heard")
    return rf"c_{t}({node}) = \big({own},\ {others}\big) = {now}"


def _scene(rounds: int, nodes: str) -> Scene:
    found, (i, j) = refinement(), _PAIRS[nodes]
    colours = found.colours[rounds]
    verdict = "the same shape, so the nodes share a colour"
    if colours[i] != colours[j]:
        verdict = "different shapes, so the nodes get different colours"
    return Scene(
        [
            [Picture(coloured(found, rounds, (i, j)))],
            [
                Picture(
                    trees(found, rounds, (i, j)),
                    f"After {count(rounds, 'round')} the graph has "
                    f"{count(len(set(colours)), 'colour')}. A node's tree is all that has reached "
                    f"it. These two have {verdict}. A lower node wears the colour it had when it "
                    "spoke.",
                )
            ],
        ],
        [BESIDE.join(f"{{{_rule(found, rounds, node)}}}" for node in (i, j))],
        f"**Nodes 3 and 5 part in round {found.parting(3, 5)}; nodes 5 and 6 never do**, since "
        "they are mirror images. Two nodes share a colour exactly when their trees have the same "
        "shape. This is the Weisfeiler–Leman (WL) test. A message-passing network sees only these "
        "trees, so it gives nodes of one colour the same state.",
        (found.recipe, found.recipe),
        [WLHistogram(rounds)],
        cell=(rounds, i, j),
    )


LESSON = Lesson(
    "computation-trees",
    "How a node sees its graph",
    "All nodes start alike, and none knows its number. In each round, every node hears its "
    "neighbours' colours. Nodes that heard different things get different colours.",
    "How many rounds until nodes 3 and 5 differ? And nodes 5 and 6?",
    (
        Slider("rounds", "Rounds", ROUNDS, 2),
        Buttons("nodes", "Nodes", {key: f"{i} and {j}" for key, (i, j) in _PAIRS.items()}, "3-5"),
    ),
    _scene,
)
