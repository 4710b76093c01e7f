"""Lesson: from graphs to graphons, and to the number of examples that a model needs."""

from dataclasses import dataclass
from functools import cache
from math import ceil, log
from typing import Any

import numpy as np

from mdidm import analysis
from mdidm._charts import GREY, Figure, axis, distance_colour, figure, note, trace, translucent
from mdidm._distances import MeanDIDM, distance, pairwise
from mdidm._lessons._figures import canvas, control_axis, curve_so_far
from mdidm._lessons._lesson import Chart, Control, Formula, Lesson, Slide, Term, decimal, slider
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._text import count
from mdidm._types import Floats

METRIC = MeanDIDM(depth=1)
SIZES = (8, 16, 32, 64, 128)
RADII = (0.05, 0.1, 0.2)
GRAPHONS = 60
#: Of the imagined task in the generalisation bound. `SLACK` is what its sampling term may add.
CLASSES = 2
FAILURE = 0.05
SLACK = 0.1
_BLUE = distance_colour("mean-didm")


@dataclass(frozen=True, eq=False)
class Sample:
    """One graph from each graphon, all with the same number of nodes."""

    first: tuple[Recipe, Recipe]  # the first graph and its graphon
    to_graphon: Floats
    cover: analysis.Cover
    to_new: Floats  # from each centre of a ball to each graph of a second sample

    def held(self, radius: float) -> float:
        """Return the fraction of the second sample that lies in the balls."""
        return float((self.to_new[: self.cover.size(radius)].min(axis=0) <= radius).mean())


def recipes(nodes: int, draw: int = 0) -> list[tuple[Recipe, Recipe]]:
    """Return each graph with its graphon. All sizes share the graphons, with p, q in [0.1, 0.9]."""
    chances = np.random.RandomState(draw).uniform(0.1, 0.9, (GRAPHONS, 2)).round(2)
    if not draw:
        chances[0] = 0.6, 0.15  # the one that is pictured has blocks that can be seen
    return [
        (generated("block-model", seed, nodes=nodes, p=p, q=q), generated("step-graphon", p=p, q=q))
        for seed, (p, q) in enumerate(chances.tolist(), draw * GRAPHONS)
    ]


@cache
def sample(nodes: int) -> Sample:
    pairs = recipes(nodes)
    graphs = [from_recipe(drawn) for drawn, _ in pairs]
    to_graphon = [
        distance(graph, from_recipe(graphon), METRIC)
        for graph, (_, graphon) in zip(graphs, pairs, strict=True)
    ]
    cover = analysis.cover(pairwise(graphs, metric=METRIC), classes=CLASSES, failure=FAILURE)
    centres = [graphs[k] for k in cover.centres[: cover.size(min(RADII))]]
    new = [from_recipe(drawn) for drawn, _ in recipes(nodes, draw=1)]
    return Sample(pairs[0], np.array(to_graphon), cover, pairwise(centres, new, metric=METRIC))


#: The numerator of the bound's sampling term is this much for each ball, and this much once.
_PER_BALL = 2 * CLASSES * log(2)
_CONFIDENCE = 2 * log(1 / FAILURE)


def examples_needed(balls: int) -> int:
    """Return the least sample size at which the sampling term of `Cover.bound` is `SLACK`."""
    return ceil((_PER_BALL * balls + _CONFIDENCE) / SLACK**2)


def _matrices(drawn: Recipe, graphon: Recipe) -> Figure:
    """Draw both adjacency matrices as unit squares, on one scale from 0 to 1."""
    scale = {"zmin": 0, "zmax": 1, "colorscale": [[0, translucent(_BLUE, 0.08)], [1, _BLUE]]}
    look = scale | {"type": "heatmap", "showscale": False, "hoverinfo": "skip"}
    traces = []
    notes = []
    for left, recipe, title in ((0.0, drawn, "graph"), (1.1, graphon, "its graphon")):
        matrix = from_recipe(recipe).adjacency.toarray()
        edges = np.linspace(0, 1, len(matrix) + 1)
        traces.append(trace(left + edges, 1 - edges, z=matrix.astype(np.float32), **look))
        notes.append(note(left + 0.5, 1, title, yanchor="bottom"))
    # As notes, the chances take the page's text colour; a heatmap's own vanish on a dark page.
    notes += [note(1.35 + j / 2, 0.75 - i / 2, f"{p:g}") for (i, j), p in np.ndenumerate(matrix)]
    return canvas(traces, notes, 260)


def _by_size(values: list[Any], title: str, top: float, colour: str, part: str) -> Figure:
    y = axis(title, range=[0, 1.1 * top])
    return figure(curve_so_far(values, colour, part), control_axis("nodes", SIZES), y, height=260)


def _slide(nodes: int, radius: float) -> Slide:
    samples = [sample(size) for size in SIZES if size <= nodes]
    last = samples[-1]
    distances = [float(each.to_graphon.mean()) for each in samples]
    balls = [each.cover.size(radius) for each in samples]
    apart = f"A filled square is an edge. These two are {decimal(last.to_graphon[0])} apart."
    average = f"On average a graph is {decimal(distances[-1])} from its graphon."
    held = f"The same balls hold {last.held(radius):.0%} of {GRAPHONS} new graphs."
    approach = _by_size(distances, "distance to the graphon", distances[0], _BLUE, "distance")
    pictures = [
        Chart(_matrices(*last.first), apart, 1.2),
        Chart(approach, average),
        Chart(_by_size(balls, "balls needed", GRAPHONS, GREY, "balls"), held, leads=True),
    ]
    formula: Formula = (
        "A model needs: (",
        Term(f"**{balls[-1]}**", "balls", "balls"),
        "×",
        Term(decimal(_PER_BALL), f"for {CLASSES} classes"),
        "+",
        Term(decimal(_CONFIDENCE), f"{1 - FAILURE:.0%} confidence"),
        ") ÷",
        Term(f"{SLACK:g}²", "sampling error"),
        "≈",
        Term(f"**{round(examples_needed(balls[-1]), -2):,}**", "training graphs", "balls"),
    )
    return Slide(
        f"It takes **{count(balls[-1], 'ball')}** of radius {radius:g} to hold {GRAPHONS} random "
        f"graphs of {nodes} nodes. The graphs in one ball look alike to a model.",
        [pictures],
        [formula],
        "**No, fewer.** A large graph lies close to its graphon, so the balls need only cover the "
        "graphons. A model answers alike inside a ball, so the training graphs that it needs grow "
        "with the balls, not with the number of possible graphs.",
        last.first,
        [METRIC],
        small_print="With that many training graphs, test and training loss differ by at most "
        f"2 × radius + sampling error = **{2 * radius + SLACK:g}**, for a loss between 0 and 1 "
        "that changes no faster than mean-DIDM. This is an illustration and no guarantee: the "
        "theorem needs balls that hold every possible graph. Where ours hold few of the new "
        "graphs, it takes many more.",
    )


LESSON = Lesson(
    "graphons",
    "From graphs to graphons",
    "A **graphon** gives the chance of an edge between any two types of node. We draw one graph "
    f"from each of {GRAPHONS} graphons. A **ball** is all graphs within a radius of one of them, "
    "by mean-DIDM with one layer.",
    "There are vastly more graphs on 128 nodes than on 16. Will it take more balls to hold ours?",
    [
        slider("nodes", "Nodes in each graph", SIZES, 16),
        Control("radius", "Radius of a ball", {radius: f"{radius:g}" for radius in RADII}, 0.1),
    ],
    _slide,
    sweep="nodes",
)
