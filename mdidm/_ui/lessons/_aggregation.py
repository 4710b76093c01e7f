"""Lesson: the same weights under a mean and under a sum."""

from mdidm._text import NOISE, number
from mdidm._ui.lessons import _figures_graphs as _lesson_graphs
from mdidm._ui.lessons import _figures_networks as _lesson_networks
from mdidm._ui.lessons import _numbers_aggregation as _aggregation
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import BESIDE, decimal, fraction, labelled

_PAIRS = {"c4-k4": "C4, K4", "c3-c6": "C3, C6", "c6-triangles": "C6, two triangles"}
_AGGREGATIONS = {"mean": "Mean", "normalized-sum": "Sum ÷ n", "sum": "Sum"}
_DIVISORS = {"mean": r"\tfrac{1}{\text{degree}}", "normalized-sum": r"\tfrac{1}{n}", "sum": ""}


def _scene(pair: str, aggregation: str) -> Scene:
    found = _aggregation.verdict(pair, aggregation)
    (g, h), title = found.graphs, found.metric.title
    a, b = map(fraction, found.messages)
    heard = labelled(rf"{_DIVISORS[aggregation]} \textstyle\sum_u h_u", "message m")
    pooled = "averages" if found.model.readout == "mean" else "adds up"
    verdict = "tells them apart" if found.gap > NOISE else "cannot tell them apart"
    return Scene(
        [
            [
                Picture(
                    _lesson_graphs.rings_of(g, h),
                    f"After two rounds the network {pooled} the states of {g.n_nodes} nodes in A "
                    f"and {h.n_nodes} in B.",
                ),
                Picture(
                    _lesson_networks.output_bars(found.outputs),
                    f"The outputs are {number(found.gap, 1)} apart: the network {verdict}.",
                ),
            ]
        ],
        [
            rf"h_i \leftarrow \sigma\big(h_i W_s + {heard} W_n + b\big){BESIDE}"
            rf"{{\text{{round 1: }} m = {a} \text{{ in A}},\ {b} \text{{ in B}}}}",
            rf"\|f(A) - f(B)\| = \mathbf{{{decimal(found.gap)}}}{BESIDE}"
            rf"\text{{its own distance, {title}}} = \mathbf{{{decimal(found.distance)}}}",
        ],
        "**A mean separates none of the pairs. Both sums separate the first two.** The mean of "
        "equal things is that thing. A sum sees the degree in K4. In C3 and C6 the degrees agree, "
        "but dividing by n, or adding up the nodes, reveals the size. C6 and two triangles have "
        "the same computation trees, so **no** weights can separate them.",
        found.recipes,
        [found.metric],
    )


LESSON = Lesson(
    "sum-or-mean",
    "Sum or mean?",
    "Every node starts with the feature 1. One network, with fixed random weights, reads both "
    "graphs. Only its way of combining neighbours, and then nodes, changes.",
    "The mean cannot tell the square C4 from the complete graph K4. Which of the three pairs can "
    "a sum tell apart?",
    (
        Buttons("pair", "Graphs", _PAIRS, "c4-k4"),
        Buttons("aggregation", "Aggregation", _AGGREGATIONS, "mean"),
    ),
    _scene,
)
