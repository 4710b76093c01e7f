"""Lesson: computation trees and Weisfeiler–Leman colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from string import ascii_lowercase

import numpy as np

from mdidm._charts import FAINT, Figure, colour, edge_lines, figure, text_colour_on
from mdidm._distances import WLHistogram, compare
from mdidm._lessons._figures import Panel, Sketch, canvas, circle, cycle_edges, dots, only_lit
from mdidm._lessons._lesson import Challenge, Chart, Control, Formula, Lesson, Scene, Term, slider
from mdidm._text import count
from mdidm._types import Floats, Ints

LAYERS = range(5)
KITE = Sketch(
    "Path that ends in a triangle",
    [*((x, 0) for x in (-1.4, -0.83, -0.26, 0.31, 0.88)), (1.4, 0.3), (1.4, -0.3)],
    [*pairwise(range(7)), (4, 6)],
)
_PAIRS = {"3-5": (3, 5), "1-2": (1, 2), "5-6": (5, 6)}


@dataclass(frozen=True)
class Tree:
    """All that reaches `node` in `layers` layers."""

    node: int
    layers: int
    children: tuple["Tree", ...]


def _recoloured(before: Ints, costs: Floats) -> Ints:
    """Give nodes at cost 0 one colour. When a colour splits, its largest part keeps it."""
    classes = np.unique(costs == 0, axis=0)
    after = before.copy()
    taken = set()
    for members in sorted(classes, key=lambda each: (-each.sum(), each.argmax())):
        old = int(before[members][0])
        after[members] = after.max() + 1 if old in taken else old
        taken.add(old)
    return after


@cache
def colours() -> list[Ints]:
    """Return the colours by layer, and then by node."""
    found = [np.zeros(KITE.graph.n_nodes, np.int64)]
    for costs in compare(KITE.graph, KITE.graph, WLHistogram(LAYERS[-1])).costs[1:]:
        found.append(_recoloured(found[-1], costs))
    return found


def tree(node: int, layers: int) -> Tree:
    """Return a node's tree. Branches are sorted by colour, so that equal trees are drawn alike."""
    if not layers:
        return Tree(node, 0, ())
    others = sorted(KITE.neighbours(node), key=colours()[layers - 1].__getitem__)
    return Tree(node, layers, tuple(tree(other, layers - 1) for other in others))


def parting(i: int, j: int) -> int | None:
    """Return the first layer in which two nodes' colours differ."""
    return next((t for t, each in enumerate(colours()) if each[i] != each[j]), None)


def _letter(layer: int, node: int) -> str:
    """Return the name of a colour, for readers who cannot tell the colours apart."""
    return ascii_lowercase[colours()[layer][node]]


def _name(layer: int, node: int) -> str:
    return f"{_letter(layer, node)}_{{{layer}}}"


def _graph(layers: int, ringed: Sequence[int]) -> Figure:
    now, before = (
        Panel(KITE, fills=[colour(k) for k in colours()[t]]) for t in (layers, max(layers - 1, 0))
    )
    letters = [f"{_letter(layers, node)}<sub>{layers}</sub>" for node in range(len(now.points))]
    unseen = {"size": now.size + 10, "color": "rgba(0,0,0,0)"}
    places = [*["top center"] * 5, "middle right", "middle right"]
    traces = [now.edges(), now.nodes(), now.ring(*ringed)]
    traces.append(dots(now.points, unseen, letters, textposition=places))
    for node in ringed:
        traces += before.star(node, f"neighbours {node}")
        traces += before.star(node, f"own {node}", [])
        traces += now.star(node, f"colour {node}", [])
    return canvas(traces, height=120)


def _leaves(root: Tree) -> int:
    return sum(map(_leaves, root.children)) or 1


def _spread(
    root: Tree, left: float, right: float, parent: int, out: list[tuple[Tree, float, int]]
) -> None:
    """List each subtree with its place across, and its parent's position in the list."""
    here = len(out)
    out.append((root, (left + right) / 2, parent))
    cuts = np.cumsum([0, *map(_leaves, root.children)]) / _leaves(root) * (right - left) + left
    for k, child in enumerate(root.children):
        _spread(child, cuts[k], cuts[k + 1], here, out)


def _tree_figure(layers: int, node: int) -> Figure:
    spots: list[tuple[Tree, float, int]] = []
    _spread(tree(node, layers), 0, 1, -1, spots)
    points = np.array([(x, each.layers) for each, x, _ in spots])
    branches = np.array([(up, k) for k, (_, _, up) in enumerate(spots) if up >= 0])

    def nodes(chosen: Sequence[int]) -> dict[str, object]:
        some = [spots[k][0] for k in chosen]
        fills = [colour(colours()[each.layers][each.node]) for each in some]
        marker = {"color": fills, "size": [28 - 3.6 * (layers - each.layers) for each in some]}
        font = {"color": [text_colour_on(fill) for fill in fills], "size": 12}
        return dots(points[list(chosen)], marker, [each.node for each in some], textfont=font)

    children = [k for k, (_, _, up) in enumerate(spots) if up == 0]
    traces = [
        *edge_lines(points, branches, FAINT, 1.6),
        nodes(range(len(spots))),
        only_lit(nodes([0]), f"colour {node}"),
        only_lit(nodes(children), f"neighbours {node}"),
    ]
    across = {"visible": False, "range": [-0.03, 1.03]}
    up = {"visible": False, "range": [-0.3, layers + 0.45]}
    return figure(traces, across, up, height=165)


def _rule(layer: int, node: int) -> Formula:
    """Return a node's colour, and the colours of the layer before that it stands for."""
    now = Term(f"**{_name(layer, node)}**", f"colour of node {node}", f"colour {node}")
    if not layer:
        return [now]
    others = ", ".join(sorted(_name(layer - 1, other) for other in KITE.neighbours(node)))
    own = Term(_name(layer - 1, node), "its old colour", f"own {node}")
    return [own, "and", Term(f"{{{others}}}", "its neighbours'", f"neighbours {node}"), "→", now]


def _scene(rounds: int, nodes: str) -> Scene:
    i, j = _PAIRS[nodes]
    verdict = "**trees of the same shape**, so they share a colour"
    if colours()[rounds][i] != colours()[rounds][j]:
        verdict = "**trees of different shapes**, so they get different colours"
    return Scene(
        f"After {count(rounds, 'layer')}, nodes {i} and {j} have {verdict}.",
        [
            [Chart(_graph(rounds, (i, j)))],
            [Chart(_tree_figure(rounds, node), f"The tree of node {node}") for node in (i, j)],
        ],
        [_rule(rounds, node) for node in (i, j)],
        f"**Nodes 3 and 5 differ after {parting(3, 5)} layers; nodes 5 and 6 never do**, since "
        "they are mirror images. This colouring is the Weisfeiler–Leman test. A model sees only "
        "these trees, so it gives nodes of one colour the same state.",
        (KITE.recipe, KITE.recipe),
        [WLHistogram(rounds)],
        cell=(rounds, i, j),
        small_print="A letter names a colour, and its subscript the layer. Each level of a tree "
        "has the colours of one layer earlier than the level above it.",
    )


_CHALLENGE = Challenge(
    "Make **one edit** to B, so that every node of A and B has a tree of the same shape. The WL "
    "histogram distance is then 0.",
    (
        Sketch("Hexagon", circle(6), cycle_edges(6)).recipe,
        Sketch("Path", circle(5), list(pairwise(range(5)))).recipe,
    ),
    zero=[WLHistogram()],
    positive=[],
    edits=1,
    moral="In a cycle of any length, every node has the same tree. From inside, no node can tell "
    "how long its cycle is.",
    solution="Join nodes 0 and 4 of B.",
)

LESSON = Lesson(
    "computation-trees",
    "How a node sees its graph",
    "All nodes start alike, and none knows its number. In each **layer**, nodes whose neighbours' "
    "colours differ get different colours. A node's **tree** lists its neighbours, then theirs, "
    "and so on.",
    "After how many layers do nodes 3 and 5 differ? And nodes 5 and 6?",
    (
        slider("rounds", "Layers", LAYERS, 2),
        Control("nodes", "Nodes", {key: f"{i} and {j}" for key, (i, j) in _PAIRS.items()}, "3-5"),
    ),
    _scene,
    sweep="rounds",
    challenge=_CHALLENGE,
)
