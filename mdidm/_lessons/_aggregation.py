"""Lesson: the same weights under a mean and under a sum."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mdidm._charts import Figure, axis, colour, figure
from mdidm._distances import DIDM, TMD, Metric, distance
from mdidm._lessons._figures import (
    HEIGHT,
    Sketch,
    canvas,
    circle,
    cycle_edges,
    side_by_side,
    tagged,
)
from mdidm._lessons._lesson import Challenge, Chart, Control, Formula, Lesson, Scene, Term
from mdidm._lessons._words import decimal, fraction
from mdidm._models import MPNN, READOUT_OF, first_messages
from mdidm._text import NOISE
from mdidm._types import Floats

AGGREGATIONS = {"mean": "Mean", "normalized-sum": "Sum ÷ n", "sum": "Sum"}

_TRIANGLE = Sketch("Triangle", circle(3), cycle_edges(3))
_HEXAGON = Sketch("Hexagon", circle(6), cycle_edges(6))
_CORNERS = 0.8 * np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
_SQUARE = Sketch("Square", _CORNERS, cycle_edges(4))
_TWO_TRIANGLES = Sketch(
    "Two triangles",
    np.vstack([0.5 * circle(3) + [0, 0.5], -0.5 * circle(3) - [0, 0.5]]) * [1.7, 1],
    cycle_edges(3) + cycle_edges(3, first=3),
)
PAIRS = {
    "c4-k4": (
        _SQUARE,
        Sketch("Square with diagonals", _CORNERS, list(combinations(range(4), 2))),
    ),
    "c3-c6": (_TRIANGLE, _HEXAGON),
    "c6-triangles": (_HEXAGON, _TWO_TRIANGLES),
}
_PAIR_TITLES = {
    "c4-k4": "Squares",
    "c3-c6": "Triangle, hexagon",
    "c6-triangles": "Hexagon, two triangles",
}


@dataclass(frozen=True, eq=False)
class Verdict:
    model: MPNN
    messages: list[float]  # what each node of a graph receives in the first layer
    outputs: Floats  # a row for each graph
    metric: Metric  # the distance that fits the aggregation
    distance: float

    @property
    def difference(self) -> float:
        return float(np.linalg.norm(self.outputs[0] - self.outputs[1]))


def verdict(pair: str, aggregation: str, seed: int = 0) -> Verdict:
    g, h = (sketch.graph for sketch in PAIRS[pair])
    model = MPNN.random([g, h], seed=seed).switch(aggregation, READOUT_OF[aggregation])
    messages = [first_messages(model, each)[0, 0] for each in (g, h)]
    metric = MPNN.random(1, aggregation).metric
    return Verdict(model, messages, np.array([model(g), model(h)]), metric, distance(g, h, metric))


def _graphs(pair: str) -> Figure:
    traces = []
    headings = []
    for side, panel in zip("AB", side_by_side(*PAIRS[pair], apart=2.6), strict=True):
        traces += [panel.edges(), tagged(panel.nodes(), f"nodes {side}"), panel.ring(0)]
        traces += panel.star(0, f"neighbours {side}")
        headings.append(panel.heading(f"<b>{side}</b> {panel.sketch.name.lower()}", 1.45))
    return canvas(traces, headings, HEIGHT - 20)


def _bars(outputs: Floats) -> Figure:
    bars = [
        tagged({"type": "bar", "name": side, "x0": 1, "y": row.tolist()}, "outputs")
        | {"marker": {"color": colour(k)}}
        for k, (side, row) in enumerate(zip("AB", outputs, strict=True), 6)
    ]
    return figure(bars, axis("entry of the output", dtick=1), "value", height=HEIGHT - 20)


def _message(sketch: Sketch, side: str, aggregation: str, message: float) -> Formula:
    """Return what node 0 receives in the first layer."""
    degree = len(sketch.neighbours(0))
    part = f"neighbours {side}"
    total = Term(f"({' + '.join(['1'] * degree)})", f"neighbours in {side}", part)
    divisors: dict[str, Formula] = {
        "mean": ["÷", Term(str(degree), "degree", part)],
        "normalized-sum": ["÷", Term(str(len(sketch.points)), "nodes", f"nodes {side}")],
        "sum": [],
    }
    return [total, *divisors[aggregation], "=", Term(f"**{fraction(message)}**", "received", part)]


def _scene(pair: str, aggregation: str) -> Scene:
    found = verdict(pair, aggregation)
    a, b = PAIRS[pair]
    pooled = "averages" if found.model.readout == "mean" else "adds up"
    outcome = "**different outputs**: it tells them apart"
    if found.difference <= NOISE:
        outcome = "**the same output**: it cannot tell them apart"
    return Scene(
        f"The {AGGREGATIONS[aggregation].lower()} model gives A and B {outcome}.",
        [
            [
                Chart(
                    _graphs(pair), "Below: what the ringed nodes receive in the first layer.", 1.2
                ),
                Chart(
                    _bars(found.outputs),
                    f"After two layers the model {pooled} the states of {len(a.points)} nodes in "
                    f"A and {len(b.points)} in B.",
                ),
            ]
        ],
        [
            _message(a, "A", aggregation, found.messages[0]),
            _message(b, "B", aggregation, found.messages[1]),
            [
                Term(f"**{decimal(found.difference)}**", "output difference", "outputs"),
                Term(f"**{decimal(found.distance)}**", found.metric.title),
            ],
        ],
        "**A mean separates no pair. Both sums separate the first two.** The mean of ones is 1. "
        "A sum sees the squares' degrees, and the hexagon's size. The hexagon and two triangles "
        "have the same trees (lesson 2), so no weights can separate them.",
        (a.recipe, b.recipe),
        [found.metric],
    )


_CHALLENGE = Challenge(
    "In **two edits**, make a graph that a sum tells from the square (TMD above 0), but a sum ÷ n "
    "does not (DIDM at 0).",
    (_SQUARE.recipe, _SQUARE.recipe),
    zero=[DIDM()],
    positive=[TMD()],
    edits=2,
    moral="In both graphs every node is joined to half of all nodes, and that fraction is all that "
    "a sum ÷ n sees.",
    solution="Delete nodes 2 and 3 of B, which leaves one edge.",
)

LESSON = Lesson(
    "sum-or-mean",
    "Sum or mean?",
    "Every node starts with the feature 1. One **model**, a graph neural network with fixed random "
    "weights, reads both graphs. Only its way of combining neighbours changes; n is the number of "
    "nodes.",
    "A mean cannot tell the two squares apart. Which of the three pairs can a sum tell apart?",
    (
        Control("pair", "Graphs", _PAIR_TITLES, "c4-k4"),
        Control("aggregation", "Combine neighbours by", AGGREGATIONS, "mean"),
    ),
    _scene,
    challenge=_CHALLENGE,
)
