"""Lesson: computation trees and Weisfeiler–Leman colours."""

from functools import cache
from itertools import pairwise
from string import ascii_lowercase

import numpy as np

from mdidm._charts import FAINT, Figure, Trace, colour, figure, segments, text_colour_on
from mdidm._distances import WLHistogram, compare
from mdidm._lessons._figures import Panel, Sketch, canvas, circle, cycle_edges, discs, only_lit
from mdidm._lessons._lesson import Challenge, Chart, Control, Formula, Lesson, Slide, Term, slider
from mdidm._text import count
from mdidm._types import Ints

LAYERS = range(5)
KITE = Sketch(
    "Path that ends in a triangle",
    [*((x, 0) for x in (-1.4, -0.83, -0.26, 0.31, 0.88)), (1.4, 0.3), (1.4, -0.3)],
    [*pairwise(range(7)), (4, 6)],
)


@cache
def colours() -> list[Ints]:
    """Return the nodes' colours in each layer. When a colour splits, its largest part keeps it."""
    found = [np.zeros(KITE.graph.n_nodes, np.int64)]
    for costs in compare(KITE.graph, KITE.graph, WLHistogram(LAYERS[-1])).costs[1:]:
        after = found[-1].copy()
        taken = set()
        for members in sorted(np.unique(costs == 0, axis=0), key=lambda m: (-m.sum(), m.argmax())):
            old = after[members][0]
            after[members] = after.max() + 1 if old in taken else old
            taken.add(old)
        found.append(after)
    return found


def walks(node: int, layers: int) -> list[tuple[int, ...]]:
    """Return the leaves of a node's tree from left to right, each as the walk from the root.

    Branches are sorted by colour, so that equal trees are drawn alike.
    """
    if not layers:
        return [(node,)]
    others = sorted(KITE.neighbours(node), key=colours()[layers - 1].__getitem__)
    return [(node, *rest) for other in others for rest in walks(other, layers - 1)]


def first_difference(i: int, j: int) -> int | None:
    """Return the first layer in which two nodes' colours differ."""
    return next((t for t, each in enumerate(colours()) if each[i] != each[j]), None)


def _letter(layer: int, node: int) -> str:
    """Return the name of a colour, for readers who cannot tell the colours apart."""
    return ascii_lowercase[colours()[layer][node]]


def _graph(layer: int, ringed: tuple[int, int]) -> Figure:
    now = Panel(KITE)
    now.fills = [colour(k) for k in colours()[layer]]
    before = Panel(KITE)
    before.fills = [colour(k) for k in colours()[max(layer - 1, 0)]]
    letters = [f"{_letter(layer, node)}<sub>{layer}</sub>" for node in range(7)]
    places = ["top center"] * 5 + ["middle right"] * 2
    traces = [now.edges(), now.nodes(), now.ring(*ringed)]
    traces.append(discs(now.points, "rgba(0,0,0,0)", now.size + 10, letters, textposition=places))
    for node in ringed:
        traces += before.star(node, f"neighbours {node}")
        traces += before.star(node, f"own {node}", [])
        traces += now.star(node, f"colour {node}", [])
    return canvas(traces, [], 120)


def _tree(layers: int, root: int) -> Figure:
    """Draw a node's tree. Each of its nodes is a walk, and stands centred above its leaves."""
    leaves = walks(root, layers)
    below: dict[tuple[int, ...], list[float]] = {}
    for place, leaf in enumerate(leaves):
        for hops in range(layers + 1):
            below.setdefault(leaf[: hops + 1], []).append((place + 0.5) / len(leaves))
    points = {walk: (np.mean(xs), layers + 1 - len(walk)) for walk, xs in below.items()}

    def level(hops: int) -> Trace:
        own = [walk for walk in points if len(walk) == hops + 1]
        nodes = [walk[-1] for walk in own]
        fills = [colour(colours()[layers - hops][node]) for node in nodes]
        font = {"color": [*map(text_colour_on, fills)], "size": 12}
        return discs([points[walk] for walk in own], fills, 28 - 3.6 * hops, nodes, textfont=font)

    children = [walk for walk in points if len(walk) > 1]
    parents = [points[walk[:-1]] for walk in children]
    traces = [segments(parents, [points[walk] for walk in children], FAINT, 1.6)]
    traces += [level(hops) for hops in range(layers + 1)]
    traces += [only_lit(level(0), f"colour {root}"), only_lit(level(1), f"neighbours {root}")]
    x = {"visible": False, "range": [-0.03, 1.03]}
    y = {"visible": False, "range": [-0.3, layers + 0.45]}
    return figure(traces, x, y, height=165)


def _rule(layer: int, node: int) -> Formula:
    """Return a node's colour, and the colours of the layer before that it stands for."""
    now = Term(
        f"**{_letter(layer, node)}_{{{layer}}}**", f"colour of node {node}", f"colour {node}"
    )
    if not layer:
        return [now]
    old = [f"{_letter(layer - 1, each)}_{{{layer - 1}}}" for each in range(7)]
    others = ", ".join(sorted(old[other] for other in KITE.neighbours(node)))
    own = Term(old[node], "its old colour", f"own {node}")
    return [own, "and", Term(f"{{{others}}}", "its neighbours'", f"neighbours {node}"), "→", now]


def _slide(rounds: int, nodes: str) -> Slide:
    i, j = map(int, nodes.split("-"))
    verdict = "**trees of the same shape**, so they share a colour"
    if colours()[rounds][i] != colours()[rounds][j]:
        verdict = "**trees of different shapes**, so they get different colours"
    trees = [Chart(_tree(rounds, node), f"The tree of node {node}") for node in (i, j)]
    return Slide(
        f"After {count(rounds, 'layer')}, nodes {i} and {j} have {verdict}.",
        [[Chart(_graph(rounds, (i, j)))], trees],
        [_rule(rounds, i), _rule(rounds, j)],
        f"**Nodes 3 and 5 differ after {first_difference(3, 5)} layers; nodes 5 and 6 never do**, "
        "since they are mirror images. This colouring is the Weisfeiler–Leman test. A model sees "
        "only these trees, so it gives nodes of one colour the same state.",
        (KITE.recipe, KITE.recipe),
        [WLHistogram(rounds)],
        cell=(rounds, i, j),
        small_print="A letter names a colour, and its subscript the layer. Each level of a tree "
        "has the colours of one layer earlier than the level above it.",
    )


_PAIRS = {"3-5": "3 and 5", "1-2": "1 and 2", "5-6": "5 and 6"}
_HEXAGON = Sketch("Hexagon", circle(6), cycle_edges(6))
_PATH = Sketch("Path", circle(5), list(pairwise(range(5))))
LESSON = Lesson(
    "computation-trees",
    "How a node sees its graph",
    "All nodes start alike, and none knows its number. In each **layer**, nodes whose neighbours' "
    "colours differ get different colours. A node's **tree** lists its neighbours, then theirs, "
    "and so on.",
    "After how many layers do nodes 3 and 5 differ? And nodes 5 and 6?",
    [slider("rounds", "Layers", LAYERS, 2), Control("nodes", "Nodes", _PAIRS, "3-5")],
    _slide,
    sweep="rounds",
    challenge=Challenge(
        "Make **one edit** to B, so that every node of A and B has a tree of the same shape. The "
        "WL histogram distance is then 0.",
        (_HEXAGON.recipe, _PATH.recipe),
        zero=[WLHistogram()],
        edits=1,
        moral="In a cycle of any length, every node has the same tree. From inside, no node can "
        "tell how long its cycle is.",
        solution="Join nodes 0 and 4 of B.",
    ),
)
