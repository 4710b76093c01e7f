"""Lesson: from graphs to graphons."""

from collections.abc import Sequence

from mdidm._charts import GREY, distance_colour
from mdidm._text import count, number
from mdidm._ui.lessons import _figures_curves as _lesson_curves
from mdidm._ui.lessons import _figures_graphs as _lesson_graphs
from mdidm._ui.lessons import _numbers_graphons as _graphons
from mdidm._ui.lessons._figures_curves import Curve
from mdidm._ui.lessons._lesson import Buttons, Job, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled
from mdidm._ui.lessons._numbers_graphons import CLASSES, FAILURE, MODELS, RADII, SIZES, Sample
from mdidm.analysis._collection._covers import CAVEATS

_HEIGHT = 270


def _groundwork(nodes: int, radius: float) -> list[Job]:
    return [Job(f"Graphs of {n} nodes", _graphons.sample, n) for n in SIZES if n <= nodes]


def _trail(curves: Sequence[Curve], title: str, top: float, text: str) -> Picture:
    limits = 0, 1.1 * top
    figure = _lesson_curves.trail(SIZES, curves, "nodes", title, limits=limits, height=_HEIGHT)
    return Picture(figure, text)


def _scene(nodes: int, radius: float, done: Sequence[Sample]) -> Scene:
    shade, last = distance_colour("mean-didm"), done[-1]
    gaps = [float(each.to_model.mean()) for each in done]
    balls = [each.cover.size(radius) for each in done]
    pictures = [
        Picture(
            _lesson_graphs.pixels(*last.first, _HEIGHT),
            "One graph's edges, and the chances in its graphon.",
            1.3,
        ),
        _trail(
            [Curve(f"mean of {MODELS} graphs", gaps, shade)],
            "mean-DIDM to the graphon",
            gaps[0],
            f"On average a graph is {number(gaps[-1], digits=3)} from its graphon.",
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
            rf" = \mathbf{{{decimal(last.illustration(radius))}}}"
        ],
        "**No, fewer.** A large graph lies close to its graphon, so the balls need only cover the "
        "graphons, however many graphs there are. A network answers alike inside a ball, so a few "
        "examples in each ball speak for the rest. That is where generalisation comes from.",
        last.first,
        [_graphons.METRIC],
        small_print=f"For {CLASSES} classes, Lipschitz constant 1 and {1 - FAILURE:.0%} "
        f"confidence. {' '.join(CAVEATS)}",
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
