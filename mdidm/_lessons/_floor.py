"""Lesson: the first edge of an isolated node."""

from dataclasses import dataclass

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, distance_colour
from mdidm._distances import MeanDIDM, TransportPart, distance, explain
from mdidm._lessons._figures import (
    BLUE,
    ORANGE,
    Curve,
    Sketch,
    canvas,
    circle,
    cycle_edges,
    only_lit,
    side_by_side,
    tagged,
    trail,
)
from mdidm._lessons._lesson import Chart, Control, Formula, Lesson, Scene, Term
from mdidm._lessons._words import decimal

WEIGHTS = (1.0, 0.1, 0.01, 0.001)
_LAZY = 0.5
_TELEPORT = 0.5
#: Below the ring's degree ÷ n of 2/7, so that it touches only the isolated node.
_FLOOR = 0.25
REMEDIES = {
    "none": MeanDIDM(),
    "lazy": MeanDIDM(lazy=_LAZY),
    "teleport": MeanDIDM(teleport=_TELEPORT),
    "floor": MeanDIDM(degree_floor=_FLOOR),
}
ISOLATED = 6
PARTNER = 1
NODES = 7
#: A node of the ring to which `PARTNER` brings a colour that none of its neighbours has.
_INSIDER = 3

_POINTS = np.vstack([circle(ISOLATED), [0, 0]])
_TYPES = {"type": [BLUE, ORANGE] * 3 + [BLUE]}
BASE = Sketch("Ring and an isolated node", _POINTS, cycle_edges(ISOLATED), _TYPES)


def joined(node: int, weight: float) -> Sketch:
    edges = [*BASE.edges, (node, PARTNER, weight)]
    return Sketch(f"With an edge of weight {weight:g}", _POINTS, edges, _TYPES)


@dataclass(frozen=True, eq=False)
class FaintEdge:
    """`isolated` and `inside` are the distances that a new edge makes, down to the last weight."""

    isolated: list[float]
    inside: list[float]
    fraction: float  # of `PARTNER` in the isolated node's mean


def faint_edge(weight: float, remedy: str) -> FaintEdge:
    metric = REMEDIES[remedy]
    g = BASE.graph
    isolated, inside = (
        [distance(g, joined(node, each).graph, metric) for each in WEIGHTS if each >= weight]
        for node in (ISOLATED, _INSIDER)
    )
    moved = explain(g, joined(ISOLATED, weight).graph, metric, 1, ISOLATED, ISOLATED).parts[-1]
    assert isinstance(moved, TransportPart)
    return FaintEdge(isolated, inside, float(moved.mass[moved.columns == PARTNER].sum()))


def _graphs(weight: float) -> Figure:
    a, b = side_by_side(BASE, joined(ISOLATED, weight), apart=2.4)
    ring = cycle_edges(ISOLATED)
    new = [(ISOLATED, PARTNER)]
    traces = [
        a.edges(),
        b.edges(ring),
        tagged(b.edges(new, ACCENT, 6 * weight**0.3), "edge"),
        only_lit(b.edges([(_INSIDER, PARTNER)], GREY, 6 * weight**0.3), "inside"),
        a.nodes(),
        tagged(b.nodes(), "nodes"),
        only_lit(b.nodes(new[0]), "edge"),
        only_lit(b.nodes([_INSIDER, PARTNER]), "inside"),
        *b.star(ISOLATED, "itself", []),
    ]
    return canvas(traces, [a.heading("<b>A</b>", 1.4), b.heading("<b>B</b>", 1.4)])


_TITLES = {"none": "None", "lazy": "Lazy", "teleport": "Teleport", "floor": "Floor"}
_MEANINGS = {
    "none": f"In A, node {ISOLATED} has no neighbour, so its mean is its own state.",
    "lazy": f"**Lazy**: {_LAZY:.0%} of every node's mean is its own state.",
    "teleport": f"**Teleport**: {_TELEPORT:.0%} of every node's mean is the average of all nodes.",
    "floor": f"**Floor**: a mean divides by at least {_FLOOR:g} × the number of nodes, however "
    "small the degree is.",
}


def _fraction(remedy: str, weight: float) -> Formula:
    """Return how much of the isolated node's mean comes through its one edge."""
    edge = Term(f"{weight:g}", "weight", "edge")
    degree = Term(f"{weight:g}", "degree", "edge")
    nodes = Term(str(NODES), "nodes", "nodes")
    forms: dict[str, Formula] = {
        "none": [edge, "÷", degree],
        "lazy": [Term(f"(1 − {_LAZY:g})", "not its own", "itself"), "×", edge, "÷", degree],
        "teleport": [f"(1 − {_TELEPORT:g}) ×", edge, "÷", degree, f"+ {_TELEPORT:g} ÷", nodes],
        "floor": [edge, "÷ max(", degree, ",", Term(f"{_FLOOR:g}", "floor"), "×", nodes, ")"],
    }
    return forms[remedy]


def _scene(weight: float, remedy: str) -> Scene:
    found = faint_edge(weight, remedy)
    curves = [
        Curve(f"edge at node {ISOLATED}", found.isolated, distance_colour("mean-didm"), "edge"),
        Curve("edge inside the ring", found.inside, GREY, "inside", dash="dot"),
    ]
    chart = trail(
        WEIGHTS, curves, "weight of the new edge", "mean-DIDM", log=True, limits=(1e-4, 3)
    )
    result = Term(f"**{decimal(found.fraction)}**", f"node {PARTNER}'s part in its mean", "edge")
    return Scene(
        f"An edge of weight {weight:g} at the isolated node makes a distance of "
        f"**{decimal(found.isolated[-1])}**. Inside the ring it would make "
        f"{decimal(found.inside[-1])}.",
        [
            [
                Chart(_graphs(weight), _MEANINGS[remedy]),
                Chart(chart, f"The edge inside the ring joins nodes {PARTNER} and {_INSIDER}."),
            ]
        ],
        [[f"Node {ISOLATED} of B:", *_fraction(remedy, weight), "=", result]],
        "**Not without a remedy.** A mean divides by the degree, so a node's only edge counts in "
        "full, however faint. Lazy and Teleport shrink the jump, but only the **floor** lets it "
        "fade. A model must average in the same way to keep its bound.",
        (BASE.recipe, joined(ISOLATED, weight).recipe),
        [REMEDIES[remedy]],
        cell=(1, ISOLATED, ISOLATED),
    )


LESSON = Lesson(
    "degree-floor",
    "An isolated node's first edge",
    f"Node {ISOLATED} has no neighbours until B gives it one edge. A node takes the mean of its "
    "neighbours by weight: each edge's weight is divided by their sum, the **degree**.",
    "Make the new edge a thousand times fainter. Does the distance from A to B fade with it?",
    (
        Control("weight", "Weight of the new edge", {w: f"{w:g}" for w in WEIGHTS}, WEIGHTS[0]),
        Control("remedy", "Remedy", _TITLES, "none"),
    ),
    _scene,
    sweep="weight",
)
