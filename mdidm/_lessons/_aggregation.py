"""Lesson: the same weights under a mean and under a sum."""

from itertools import combinations

import numpy as np

from mdidm._charts import Figure, axis, bars, colour, figure
from mdidm._distances import DIDM, TMD, MeanDIDM, Metric, distance
from mdidm._lessons._figures import Panel, Sketch, canvas, circle, cycle_edges, tagged
from mdidm._lessons._lesson import (
    Challenge,
    Chart,
    Control,
    Formula,
    Lesson,
    Slide,
    Term,
    decimal,
    fraction,
)
from mdidm._models import MPNN, READOUT_OF, first_messages
from mdidm._text import NOISE
from mdidm._types import Floats

AGGREGATIONS = {"mean": "Mean", "normalized-sum": "Sum ÷ n", "sum": "Sum"}
#: By aggregation, the distance that fits it.
FITTING: dict[str, Metric] = {"mean": MeanDIDM(), "normalized-sum": DIDM(), "sum": TMD()}

_CORNERS = 0.8 * np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
_SQUARE = Sketch("Square", _CORNERS, cycle_edges(4))
_HEXAGON = Sketch("Hexagon", circle(6), cycle_edges(6))
_TWO_TRIANGLES = Sketch(
    "Two triangles",
    np.vstack([0.5 * circle(3) + [0, 0.5], -0.5 * circle(3) - [0, 0.5]]) * [1.7, 1],
    cycle_edges(3) + cycle_edges(3, first=3),
)
PAIRS = {
    "c4-k4": (_SQUARE, Sketch("Square with diagonals", _CORNERS, [*combinations(range(4), 2)])),
    "c3-c6": (Sketch("Triangle", circle(3), cycle_edges(3)), _HEXAGON),
    "c6-triangles": (_HEXAGON, _TWO_TRIANGLES),
}


def model_with(aggregation: str, seed: int = 0) -> MPNN:
    """Return a random model whose weights do not depend on its aggregation."""
    return MPNN.random([_SQUARE.graph], seed=seed).switch(aggregation, READOUT_OF[aggregation])


def _graphs(a: Sketch, b: Sketch) -> Figure:
    traces = []
    headings = []
    for side, panel in ("A", Panel(a)), ("B", Panel(b, x=2.6)):
        traces += [panel.edges(), tagged(panel.nodes(), f"nodes {side}"), panel.ring(0)]
        traces += panel.star(0, f"neighbours {side}")
        headings.append(panel.heading(f"<b>{side}</b> {panel.sketch.name.lower()}", up=1.45))
    return canvas(traces, headings, 280)


def _output_bars(outputs: Floats) -> Figure:
    entries = range(1, outputs.shape[1] + 1)
    traces = [bars(entries, outputs[k], colour(6 + k), name="AB"[k]) for k in (0, 1)]
    x = axis("entry of the output", dtick=1)
    return figure([tagged(each, "outputs") for each in traces], x, "value", height=280)


def _message(sketch: Sketch, side: str, aggregation: str) -> Formula:
    """Return what node 0 receives in the first layer."""
    message = first_messages(model_with(aggregation), sketch.graph)[0, 0]
    degree = len(sketch.neighbours(0))
    part = f"neighbours {side}"
    total = Term(f"({' + '.join(['1'] * degree)})", f"neighbours in {side}", part)
    divisors: dict[str, Formula] = {
        "mean": ["÷", Term(str(degree), "degree", part)],
        "normalized-sum": ["÷", Term(str(len(sketch.points)), "nodes", f"nodes {side}")],
        "sum": [],
    }
    return [total, *divisors[aggregation], "=", Term(f"**{fraction(message)}**", "received", part)]


def _slide(pair: str, aggregation: str) -> Slide:
    a, b = PAIRS[pair]
    model = model_with(aggregation)
    metric = FITTING[aggregation]
    outputs = model.outputs([a.graph, b.graph])
    difference = float(np.linalg.norm(outputs[0] - outputs[1]))
    outcome = "**different outputs**: it tells them apart"
    if difference <= NOISE:
        outcome = "**the same output**: it cannot tell them apart"
    caption = (
        f"After two layers the model {'averages' if model.readout == 'mean' else 'adds up'} the "
        f"states of {len(a.points)} nodes in A and {len(b.points)} in B."
    )
    graphs = Chart(_graphs(a, b), "Below: what the ringed nodes receive in the first layer.", 1.2)
    results = [
        Term(f"**{decimal(difference)}**", "output difference", "outputs"),
        Term(f"**{decimal(distance(a.graph, b.graph, metric))}**", metric.title),
    ]
    return Slide(
        f"The {AGGREGATIONS[aggregation].lower()} model gives A and B {outcome}.",
        [[graphs, Chart(_output_bars(outputs), caption)]],
        [_message(a, "A", aggregation), _message(b, "B", aggregation), results],
        "**A mean separates no pair. Both sums separate the first two.** The mean of ones is 1. "
        "A sum sees the squares' degrees, and the hexagon's size. The hexagon and two triangles "
        "have the same trees (lesson 2), so no weights can separate them.",
        (a.recipe, b.recipe),
        [metric],
    )


_TITLES = {
    "c4-k4": "Squares",
    "c3-c6": "Triangle, hexagon",
    "c6-triangles": "Hexagon, two triangles",
}
LESSON = Lesson(
    "sum-or-mean",
    "Sum or mean?",
    "Every node starts with the feature 1. One **model**, a graph neural network with fixed random "
    "weights, reads both graphs. Only its way of combining neighbours changes; n is the number of "
    "nodes.",
    "A mean cannot tell the two squares apart. Which of the three pairs can a sum tell apart?",
    [
        Control("pair", "Graphs", _TITLES, "c4-k4"),
        Control("aggregation", "Combine neighbours by", AGGREGATIONS, "mean"),
    ],
    _slide,
    challenge=Challenge(
        "In **two edits**, make a graph that a sum tells from the square (TMD above 0), but a "
        "sum ÷ n does not (DIDM at 0).",
        (_SQUARE.recipe, _SQUARE.recipe),
        zero=[DIDM()],
        positive=[TMD()],
        edits=2,
        moral="In both graphs every node is joined to half of all nodes, and that fraction is all "
        "that a sum ÷ n sees.",
        solution="Delete nodes 2 and 3 of B, which leaves one edge.",
    ),
)
