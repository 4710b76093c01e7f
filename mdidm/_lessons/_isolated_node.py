"""Lesson: the first edge of an isolated node."""

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, axis, distance_colour, figure
from mdidm._distances import MeanDIDM, TransportPart, distance, explain
from mdidm._lessons import _figures
from mdidm._lessons._figures import BLUE, ORANGE, Panel, Sketch, curve_so_far, only_lit, tagged
from mdidm._lessons._lesson import Chart, Control, Formula, Lesson, Slide, Term, decimal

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
#: A node of the ring to which `PARTNER` brings a colour that none of its neighbours has.
IN_RING = 3
_MEANINGS = {
    "none": f"In A, node {ISOLATED} has no neighbour, so its mean is its own state.",
    "lazy": f"**Lazy**: {_LAZY:.0%} of every node's mean is its own state.",
    "teleport": f"**Teleport**: {_TELEPORT:.0%} of every node's mean is the average of all nodes.",
    "floor": f"**Floor**: a mean divides by at least {_FLOOR:g} × the number of nodes, however "
    "small the degree is.",
}

_POINTS = np.vstack([_figures.circle(ISOLATED), [0, 0]])
_TYPES = {"type": [BLUE, ORANGE] * 3 + [BLUE]}
BASE = Sketch("Ring and an isolated node", _POINTS, _figures.cycle_edges(ISOLATED), _TYPES)


def joined(node: int, weight: float) -> Sketch:
    """Return the graph with an edge from a node to `PARTNER`."""
    edges = [*BASE.edges, (node, PARTNER, weight)]
    return Sketch(f"With an edge of weight {weight:g}", _POINTS, edges, _TYPES)


def distances(node: int, remedy: str, faintest: float = 0) -> list[float]:
    """Return the distance that a new edge at a node makes, for each weight down to `faintest`."""
    graphs = [joined(node, weight).graph for weight in WEIGHTS if weight >= faintest]
    return [distance(BASE.graph, graph, REMEDIES[remedy]) for graph in graphs]


def partner_mass(weight: float, remedy: str) -> float:
    """Return the fraction of the isolated node's mean that comes from `PARTNER`."""
    graph = joined(ISOLATED, weight).graph
    moved = explain(BASE.graph, graph, REMEDIES[remedy], 1, ISOLATED, ISOLATED).parts[-1]
    assert isinstance(moved, TransportPart)
    return float(moved.mass[moved.columns == PARTNER].sum())


def _graphs(weight: float) -> Figure:
    a = Panel(BASE)
    b = Panel(BASE, x=2.4)
    traces = [
        a.edges(),
        b.edges(),
        tagged(b.edges([ISOLATED, PARTNER], ACCENT, 6 * weight**0.3), "edge"),
        only_lit(b.edges([IN_RING, PARTNER], GREY, 6 * weight**0.3), "inside"),
        a.nodes(),
        tagged(b.nodes(), "nodes"),
        only_lit(b.nodes(ISOLATED, PARTNER), "edge"),
        only_lit(b.nodes(IN_RING, PARTNER), "inside"),
        *b.star(ISOLATED, "itself", []),
    ]
    headings = [a.heading("<b>A</b>", up=1.4), b.heading("<b>B</b>", up=1.4)]
    return _figures.canvas(traces, headings, 300)


def _formula(weight: float, remedy: str) -> Formula:
    """Return `partner_mass`, worked out."""
    edge = Term(f"{weight:g}", "weight", "edge")
    degree = Term(f"{weight:g}", "degree", "edge")
    nodes = Term(str(len(_POINTS)), "nodes", "nodes")
    forms: dict[str, Formula] = {
        "none": [edge, "÷", degree],
        "lazy": [Term(f"(1 − {_LAZY:g})", "not its own", "itself"), "×", edge, "÷", degree],
        "teleport": [f"(1 − {_TELEPORT:g}) ×", edge, "÷", degree, f"+ {_TELEPORT:g} ÷", nodes],
        "floor": [edge, "÷ max(", degree, ",", Term(f"{_FLOOR:g}", "floor"), "×", nodes, ")"],
    }
    mass = decimal(partner_mass(weight, remedy))
    result = Term(f"**{mass}**", f"node {PARTNER}'s part in its mean", "edge")
    return [f"Node {ISOLATED} of B:", *forms[remedy], "=", result]


def _slide(weight: float, remedy: str) -> Slide:
    isolated = distances(ISOLATED, remedy, weight)
    inside = distances(IN_RING, remedy, weight)
    blue = distance_colour("mean-didm")
    traces = curve_so_far(isolated, blue, "edge", name=f"edge at node {ISOLATED}")
    traces += curve_so_far(inside, GREY, "inside", name="edge inside the ring", dash="dot")
    x = _figures.control_axis("weight of the new edge", WEIGHTS)
    y = axis("mean-DIDM", type="log", range=[-4, np.log10(3)], dtick=1, tickformat="~g")
    caption = f"The edge inside the ring joins nodes {PARTNER} and {IN_RING}."
    return Slide(
        f"An edge of weight {weight:g} at the isolated node makes a distance of "
        f"**{decimal(isolated[-1])}**. Inside the ring it would make {decimal(inside[-1])}.",
        [[Chart(_graphs(weight), _MEANINGS[remedy]), Chart(figure(traces, x, y), caption)]],
        [_formula(weight, remedy)],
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
    [
        Control("weight", "Weight of the new edge", {w: f"{w:g}" for w in WEIGHTS}, WEIGHTS[0]),
        Control("remedy", "Remedy", {name: name.title() for name in REMEDIES}, "none"),
    ],
    _slide,
    sweep="weight",
)
