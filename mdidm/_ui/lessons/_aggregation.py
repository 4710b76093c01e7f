"""Lesson: the same weights under a mean and under a sum."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from mdidm._charts import (
    Figure,
    axis,
    colour,
    drawing,
    figure,
)
from mdidm._distances import Metric, distance
from mdidm._graphs import Graph
from mdidm._models import MPNN, READOUT_OF, first_messages
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import NOISE, number
from mdidm._types import Floats
from mdidm._ui.lessons._figures import circle, pair_titles
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import BESIDE, decimal, fraction, labelled


@dataclass(frozen=True, eq=False)
class Verdict:
    recipes: tuple[Recipe, Recipe]
    graphs: tuple[Graph, Graph]
    model: MPNN
    messages: list[float]  # what each node of a graph receives in the first round
    outputs: Floats  # a row for each graph
    metric: Metric  # the distance that fits the aggregation
    distance: float

    @property
    def gap(self) -> float:
        return float(np.linalg.norm(self.outputs[0] - self.outputs[1]))


def _cycle(nodes: int) -> Recipe:
    return generated("cycle", nodes=nodes, features="constant")


PAIRS = {
    "c4-k4": (_cycle(4), generated("complete", nodes=4, features="constant")),
    "c3-c6": (_cycle(3), _cycle(6)),
    "c6-triangles": (_cycle(6), with_step(_cycle(3), "copies", count=2)),
}


def verdict(pair: str, aggregation: str, seed: int = 0) -> Verdict:
    g, h = map(from_recipe, PAIRS[pair])
    model = MPNN.random([g, h], seed=seed).switch(aggregation, READOUT_OF[aggregation])
    messages, outputs = (
        [first_messages(model, each)[0, 0] for each in (g, h)],
        np.array([model(g), model(h)]),
    )
    metric = MPNN.random(1, aggregation).metric
    return Verdict(PAIRS[pair], (g, h), model, messages, outputs, metric, distance(g, h, metric))


def _circles(graph: Graph) -> Floats:
    """Each component on a circle of its own, one above the other."""
    parts, part_of = connected_components(graph.adjacency)
    points = np.empty((graph.n_nodes, 2))
    for part in range(parts):
        centre = [0, (parts - 1 - 2 * part) * 0.32]
        points[part_of == part] = circle((part_of == part).sum()) * [0.9, 0.5 / parts] + centre
    return points


def rings_of(g: Graph, h: Graph) -> Figure:
    """Two graphs that consist of cycles or are complete."""
    layouts, titles = [_circles(g), _circles(h)], pair_titles([g, h])
    return drawing([g, h], layouts, titles=titles, height=300, legend=False)


def output_bars(outputs: Floats) -> Figure:
    """Two output vectors, coordinate by coordinate."""
    bars = [
        {"type": "bar", "name": f"f({side})", "y": row.tolist(), "marker": {"color": colour(k)}}
        | {"x0": 1, "hovertemplate": "%{y:.4g}<extra></extra>"}
        for k, (side, row) in enumerate(zip("AB", outputs, strict=True), 6)
    ]
    return figure(bars, axis("coordinate of the output", dtick=1), "value", dragmode=False)


_PAIR_TITLES = {"c4-k4": "C4, K4", "c3-c6": "C3, C6", "c6-triangles": "C6, two triangles"}
_AGGREGATIONS = {"mean": "Mean", "normalized-sum": "Sum ÷ n", "sum": "Sum"}
_DIVISORS = {"mean": r"\tfrac{1}{\text{degree}}", "normalized-sum": r"\tfrac{1}{n}", "sum": ""}


def _scene(pair: str, aggregation: str) -> Scene:
    found = verdict(pair, aggregation)
    (g, h), title = found.graphs, found.metric.title
    a, b = map(fraction, found.messages)
    heard = labelled(rf"{_DIVISORS[aggregation]} \textstyle\sum_u h_u", "message m")
    pooled = "averages" if found.model.readout == "mean" else "adds up"
    outcome = "tells them apart" if found.gap > NOISE else "cannot tell them apart"
    return Scene(
        [
            [
                Picture(
                    rings_of(g, h),
                    f"After two rounds the network {pooled} the states of {g.n_nodes} nodes in A "
                    f"and {h.n_nodes} in B.",
                ),
                Picture(
                    output_bars(found.outputs),
                    f"The outputs are {number(found.gap, 1)} apart: the network {outcome}.",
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
        Buttons("pair", "Graphs", _PAIR_TITLES, "c4-k4"),
        Buttons("aggregation", "Aggregation", _AGGREGATIONS, "mean"),
    ),
    _scene,
)
