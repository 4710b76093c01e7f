"""Lesson: separation and universality."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, axis, curve, distance_colour, dots, figure, segments
from mdidm._distances import MeanDIDM
from mdidm._lessons._figures import control_axis, curve_so_far, only_lit, tagged
from mdidm._lessons._lesson import Chart, Control, Formula, Lesson, Slide, Term, decimal, slider
from mdidm._models import MPNN, Separation, separate
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats

WIDTHS = (1, 2, 4, 8, 16, 32)
REWIRED = (generated("block-model"), with_step(generated("block-model"), "rewire", share=0.3))
_FRACTIONS = np.linspace(0, 1, 41)
#: By task, the x of the graphs that a model is trained on and of those that it is tried on.
TRAINED_ON = {"wave": _FRACTIONS, "count": np.arange(1.0, 7)}
TRIED_ON = TRAINED_ON | {"wave": (_FRACTIONS[1:] + _FRACTIONS[:-1]) / 2}

_ANSWER = (
    "**The curve, yes. The count, never.** A wide enough mean model can approach any function "
    "that changes continuously with mean-DIDM: that is **universality**. Copies are at distance 0, "
    "so all get one answer. Graphs at any other distance can be told apart: **separation**."
)
_ONE_RUN = "Each width is one training run, which can get stuck, so a wider model may do worse."


def graph_at(task: str, x: float) -> Recipe:
    """Return x copies of a path, or a graph in which a fraction x of neighbours differ in type."""
    if task == "count":
        return with_step(generated("path", nodes=3), "copies", count=int(x))
    return generated("step-graphon", p=1 - x, q=x)


def target(task: str, x: Floats) -> Floats:
    """Return what a model should answer for the graphs at x."""
    return x if task == "count" else np.sin(4 * np.pi * x)


@cache
def answers(task: str, width: int, seed: int = 0) -> Floats:
    """Train a model, and return its answers for the graphs at `TRIED_ON`."""
    graphs = [from_recipe(graph_at(task, x)) for x in TRAINED_ON[task]]
    wanted = target(task, TRAINED_ON[task])
    model = MPNN.random(graphs, width=width, seed=seed)
    model = model.fit(graphs, wanted, regression=True, epochs=500, held_out=0, seed=seed).model
    return model.outputs([from_recipe(graph_at(task, x)) for x in TRIED_ON[task]])[:, 0]


def error(task: str, width: int, seed: int = 0) -> float:
    """Return the root mean square error, divided by that of the best constant answer."""
    wanted = target(task, TRIED_ON[task])
    return float(np.sqrt(np.mean((answers(task, width, seed) - wanted) ** 2)) / wanted.std())


@cache
def separation(width: int) -> Separation:
    g, h = map(from_recipe, REWIRED)
    return separate(g, h, width=width, starts=1)


def _by_width(values: Sequence[float], title: str) -> Figure:
    x = control_axis("width of the model", WIDTHS)
    return figure(curve_so_far(values, ACCENT, "result"), x, axis(title, range=[0, 1.1]))


def _fitting(task: str, widths: Sequence[int]) -> Slide:
    """Return the slide on how well models of these widths fit a task's target."""
    x = TRIED_ON[task]
    wanted = target(task, x)
    given = answers(task, widths[-1])
    errors = [error(task, width) for width in widths]
    start = np.column_stack([x, wanted])
    average = np.full(len(x), wanted.mean())
    traces = [
        tagged(curve(x, wanted, GREY, name="target"), "miss", "spread"),
        tagged(dots(x, given, ACCENT, name="the model's answer", hoverinfo="skip"), "miss"),
        only_lit(segments(start, np.column_stack([x, given]), ACCENT, 2), "miss"),
        only_lit(segments(start, np.column_stack([x, average]), GREY, 2), "spread"),
    ]
    if task == "count":
        finding = (
            f"At width {widths[-1]}, the model answers **{decimal(given[0])}** for one copy of a "
            f"graph, and **{decimal(given[-1])}** for {x[-1]:g} copies."
        )
        fit = figure(traces, "copies of one small graph", "number of copies")
        caption = "The model was trained on these very graphs."
    else:
        finding = (
            f"At width {widths[-1]}, the model fits the curve with an error of "
            f"**{decimal(errors[-1])}**, where 0 is perfect and 1 is no better than a constant."
        )
        fit = figure(traces, "fraction s of neighbours of the other type", "sin(4πs)")
        caption = "Each dot is a graph with two node types, which the model has not seen before."
    by_width = Chart(_by_width(errors, "error"), "The error at each width so far.")
    miss = Term(decimal(errors[-1] * wanted.std()), "the model's typical miss", "miss")
    spread = Term(decimal(wanted.std()), "the best constant's", "spread")
    formula: Formula = [
        miss,
        "÷",
        spread,
        "=",
        Term(f"**{decimal(errors[-1])}**", "error", "result"),
    ]
    pair = (graph_at(task, x[0]), graph_at(task, x[-1]))
    note = f"A typical miss is the root mean square of the misses. {_ONE_RUN}"
    rows = [[Chart(fit, caption, 1.4), by_width]]
    return Slide(finding, rows, [formula], _ANSWER, pair, [MeanDIDM()], small_print=note)


def _separating(widths: Sequence[int]) -> Slide:
    """Return the slide on how far models of these widths push two graphs' outputs apart."""
    last = separation(widths[-1])
    reached = [separation(width).gap / last.distance for width in widths]
    ends = [0, len(last.curve)]
    bound = curve(ends, [last.distance] * 2, distance_colour("mean-didm"), name="mean-DIDM")
    traces = [
        tagged(bound, "distance"),
        tagged(curve(range(len(last.curve)), last.curve, ACCENT, name="trained"), "trained"),
        curve(ends, [last.random_gaps.max()] * 2, GREY, dash="dot", name="best random"),
    ]
    training = figure(traces, "training step", axis("output difference", rangemode="tozero"))
    by_width = Chart(
        _by_width(reached, "output difference ÷ mean-DIDM"),
        f"The best of {len(last.random_gaps)} random models reaches "
        f"{last.random_gaps.max() / last.distance:.0%}.",
    )
    gap = Term(decimal(last.gap), "output difference", "trained")
    distance = Term(decimal(last.distance), "mean-DIDM of A and B", "distance")
    return Slide(
        f"At width {widths[-1]}, training pushes the outputs for two graphs apart, to "
        f"**{reached[-1]:.0%}** of their distance.",
        [
            [
                Chart(training, "A is a random graph, and B is A with some edges moved.", 1.4),
                by_width,
            ]
        ],
        [[gap, "÷", distance, "=", Term(f"**{decimal(reached[-1])}**", "never above 1", "result")]],
        _ANSWER,
        REWIRED,
        [MeanDIDM()],
        small_print="No weight matrix may stretch a vector here, so the output difference cannot "
        f"exceed the distance. {_ONE_RUN}",
    )


def _slide(task: str, width: int) -> Slide:
    widths = [each for each in WIDTHS if each <= width]
    return _separating(widths) if task == "separate" else _fitting(task, widths)


_TASKS = {"wave": "Fit a sine curve", "count": "Count copies", "separate": "Tell two apart"}
LESSON = Lesson(
    "what-networks-learn",
    "What a model can learn",
    "A model that averages its neighbours is trained on three tasks. Its **width** is how many "
    "numbers each node holds.",
    "Make it wider. Will it learn to fit the sine curve? To count the copies of a graph? To tell "
    "two different graphs apart?",
    [Control("task", "Task", _TASKS, "wave"), slider("width", "Width", WIDTHS, 2)],
    _slide,
    sweep="width",
)
