"""Lesson: from graphs to graphons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import analysis
from mdidm._charts import (
    GREY,
    Figure,
    distance_colour,
    figure,
    translucent,
)
from mdidm._distances import MeanDIDM, distance, pairwise
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._text import count, number
from mdidm._types import Floats, Progress, part_of
from mdidm._ui._work import Job
from mdidm._ui.lessons._figures import Curve, trail
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled

#: One round keeps all the pairs of a sample within a class's patience.
METRIC = MeanDIDM(depth=1)
SIZES = (8, 16, 32, 64, 128)
RADII = (0.05, 0.1, 0.2)
MODELS = 60
#: Of the imagined task in the generalisation bound.
CLASSES, FAILURE = 2, 0.05


@dataclass(frozen=True, eq=False)
class Sample:
    """One graph from each model, all with the same number of nodes."""

    first: tuple[Recipe, Recipe]  # the first graph, and its model as a graphon
    to_model: Floats
    cover: analysis.Cover


def recipes(nodes: int) -> list[tuple[Recipe, Recipe]]:
    """Each graph with its graphon. Every size has the same models, with p and q in [0.1, 0.9]."""
    chances = np.random.RandomState(0).uniform(0.1, 0.9, (MODELS, 2)).round(2)
    chances[0] = 0.6, 0.15  # the one that is pictured has blocks that can be seen
    return [
        (
            generated("block-model", k, nodes=nodes, p=p, q=q),
            generated("step-graphon", p=p, q=q),
        )
        for k, (p, q) in enumerate(chances.tolist())
    ]


def sample(nodes: int, progress: Progress | None = None) -> Sample:
    pairs = recipes(nodes)
    graphs, to_model = [], []
    for k, (drawn, model) in enumerate(pairs):
        graphs.append(from_recipe(drawn))
        to_model.append(distance(graphs[-1], from_recipe(model), METRIC))
        if progress:
            progress(k / MODELS / 2)
    matrix = pairwise(graphs, metric=METRIC, progress=part_of(progress, 0.5, 1))
    return Sample(
        pairs[0], np.array(to_model), analysis.cover(matrix, classes=CLASSES, failure=FAILURE)
    )


def pixels(drawn: Recipe, graphon: Recipe, height: int) -> Figure:
    """Both adjacency matrices as unit squares, on one scale from 0 to 1."""
    shade, traces, headings = distance_colour("mean-didm"), [], []
    for left, recipe, title in ((0.0, drawn, "graph"), (1.1, graphon, "graphon")):
        matrix = from_recipe(recipe).adjacency.toarray()
        edges = np.linspace(0, 1, len(matrix) + 1)
        cells = {"z": matrix.astype(np.float32), "x": left + edges, "y": 1 - edges}
        scale = {"zmin": 0, "zmax": 1, "colorscale": [[0, translucent(shade, 0.08)], [1, shade]]}
        traces.append({"type": "heatmap", "showscale": False, "hoverinfo": "skip"} | cells | scale)
        headings.append(
            {"text": title, "x": left + 0.5, "y": 1, "yanchor": "bottom", "showarrow": False}
        )
    # As notes, the chances take the page's text colour; a heatmap's own vanish on a dark page.
    headings += [
        {"text": f"{chance:g}", "x": 1.35 + j / 2, "y": 0.75 - i / 2, "showarrow": False}
        for (i, j), chance in np.ndenumerate(matrix)
    ]
    up = {"visible": False, "scaleanchor": "x"}
    return figure(traces, None, up, height=height, annotations=headings, dragmode=False)


_HEIGHT = 270


def _groundwork(nodes: int, radius: float) -> list[Job[Any]]:
    return [Job(sample, n) for n in SIZES if n <= nodes]


def _trail(curves: Sequence[Curve], title: str, top: float, text: str) -> Picture:
    limits = 0, 1.1 * top
    chart = trail(SIZES, curves, "nodes", title, limits=limits, height=_HEIGHT)
    return Picture(chart, text)


def _scene(nodes: int, radius: float, done: Sequence[Sample]) -> Scene:
    shade, last = distance_colour("mean-didm"), done[-1]
    gaps = [float(each.to_model.mean()) for each in done]
    balls = [each.cover.size(radius) for each in done]
    pictures = [
        Picture(
            pixels(*last.first, _HEIGHT),
            f"One graph, and the chances in its graphon. They are {number(last.to_model[0])} "
            "apart.",
            1.3,
        ),
        _trail(
            [Curve(f"mean of {MODELS} graphs", gaps, shade)],
            "mean-DIDM to the graphon",
            gaps[0],
            f"On average the {MODELS} graphs are {number(gaps[-1], digits=3)} from theirs.",
        ),
        _trail(
            [Curve("greedy estimate", balls, GREY)],
            f"balls κ of radius {radius:g}",
            MODELS,
            f"{count(balls[-1], 'ball')} hold all {MODELS} graphs.",
        ),
    ]
    spread = labelled(rf"2 \cdot {radius:g}", "inside a ball")
    luck = labelled(
        rf"\sqrt{{(2 \cdot \mathbf{{{balls[-1]}}} \cdot {CLASSES} \ln 2 + "
        rf"2 \ln {1 / FAILURE:g}) \,/\, {MODELS}}}",
        f"{MODELS} graphs must represent κ balls",
    )
    return Scene(
        [pictures],
        [
            rf"|\text{{test loss}} - \text{{training loss}}| \lesssim {spread} + {luck}"
            rf" = \mathbf{{{decimal(last.cover.bound(radius))}}}"
        ],
        "**No, fewer.** A large graph lies close to its graphon, so the balls need only cover the "
        "graphons, however many graphs there are. A network answers alike inside a ball, so a few "
        "examples in each ball speak for the rest. That is where generalisation comes from.",
        last.first,
        [METRIC],
        small_print=f"For {CLASSES} classes, Lipschitz constant 1 and {1 - FAILURE:.0%} "
        f"confidence. {' '.join(last.cover.CAVEATS)}",
    )


LESSON = Lesson(
    "graphons",
    "From graphs to graphons",
    f"A **graphon** gives the chance of an edge between any two kinds of node. We draw one graph "
    f"from each of {MODELS} two-block graphons, and cover the graphs with balls: all graphs within "
    "a radius of some centre, in mean-DIDM at depth 1.",
    "There are vastly more graphs on 128 nodes than on 16. Will it take more balls to cover ours?",
    (
        Buttons("nodes", "Nodes in each graph", {n: str(n) for n in SIZES}, 16),
        Buttons("radius", "Radius of a ball", {radius: f"{radius:g}" for radius in RADII}, 0.1),
    ),
    _scene,
    _groundwork,
)
