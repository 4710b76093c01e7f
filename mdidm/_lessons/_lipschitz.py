"""Lesson: each kind of model follows the distance that fits it, and has a bound in it."""

from functools import cache

import numpy as np

from mdidm import analysis
from mdidm._charts import ACCENT, GREY, axis, curve, distance_colour, figure, rings, segments
from mdidm._distances import Metric
from mdidm._lessons._aggregation import AGGREGATIONS, FITTING
from mdidm._lessons._figures import discs, only_lit, tagged
from mdidm._lessons._lesson import Chart, Control, Formula, Lesson, Slide, Term, decimal, slider

DRAWS = range(8)
#: From half the reference graph's size to twice it. At one size, a sum ÷ n is a scaled sum.
_SIZES = range(10, 41, 2)


@cache
def measured(draw: int) -> analysis.Demonstration:
    return analysis.demonstration(draw, FITTING.values(), sizes=_SIZES)


def correlation(draw: int, aggregation: str, metric: Metric) -> float:
    found = measured(draw)
    return float(found.table[[*found.gaps].index(aggregation), found.metrics.index(metric)])


def bound(draw: int, aggregation: str) -> tuple[float, int]:
    """Return the Lipschitz constant in the fitting distance, and the graph closest to its bound."""
    found = measured(draw)
    constant = found.slopes[aggregation]
    assert constant is not None
    ratios = found.gaps[aggregation] / found.distances[FITTING[aggregation].name]
    return constant, int(ratios.argmax())


def _chart(draw: int, aggregation: str, metric: Metric) -> Chart:
    """Draw on logarithmic axes, since the bound lies far above what random models reach."""
    found = measured(draw)
    fitting = FITTING[aggregation]
    constant, closest = bound(draw, aggregation)
    points = np.column_stack([found.distances[metric.name], found.gaps[aggregation]])
    left, bottom = points.min(axis=0) / [1.2, 1.5]
    span = np.array([left, 1.2 * points[:, 0].max()])
    top = 1.5 * constant * found.distances[fitting.name].max()
    traces = [discs(points, distance_colour(metric.name), 8)]
    if metric == fitting:
        x, y = dot = points[closest]
        ends = {"difference": [left, y], "distance": [x, bottom], "bound": [x, constant * x]}
        line = curve(span, constant * span, GREY, dash="dash", name="proven bound")
        traces.append(tagged(line, "constant", "bound"))
        traces += [only_lit(segments(dot, end, ACCENT, 2), part) for part, end in ends.items()]
        traces.append(only_lit(discs(dot, distance_colour(metric.name), 8), *ends))
        traces.append(tagged(rings(points[[closest]], 18, ACCENT), *ends))
    ticks = {"dtick": "D2", "minorloglabels": "complete", "tickangle": 0}
    ticks["tickformat"] = "~s" if span[1] > 1000 else "~g"
    across = axis(metric.title, type="log", range=np.log10(span).tolist(), **ticks)
    heights = np.log10([bottom, top]).tolist()
    up = axis("output difference", type="log", range=heights, dtick=1, tickformat="~g")
    legend = {"x": 0, "y": 1, "bgcolor": "rgba(0,0,0,0)"}
    every = [correlation(each, aggregation, metric) for each in DRAWS]
    return Chart(
        figure(traces, across, up, height=280, legend=legend),
        f"Rank correlation **{every[draw]:.2f}**. In all {len(DRAWS)} draws it is between "
        f"{min(every):.2f} and {max(every):.2f}.",
        leads=metric == fitting,
    )


def _slide(network: str, draw: int) -> Slide:
    found = measured(draw)
    fitting = FITTING[network]
    constant, closest = bound(draw, network)
    distance = found.distances[fitting.name][closest]
    difference = found.gaps[network][closest]
    best = max(FITTING.values(), key=lambda metric: correlation(draw, network, metric))
    formula: Formula = [
        "At the ringed dot:",
        Term(decimal(difference), "output difference", "difference"),
        "≤",
        Term(decimal(constant), "L, from the weights", "constant"),
        "×",
        Term(decimal(distance), fitting.title, "distance"),
        "=",
        Term(f"**{decimal(constant * distance)}**", "proven bound", "bound"),
    ]
    return Slide(
        f"The outputs of {AGGREGATIONS[network].lower()} models follow **{best.title}** best: its "
        "dots are closest to one rising line.",
        [[_chart(draw, network, metric) for metric in FITTING.values()]],
        [formula],
        "**Sums follow TMD, sums ÷ n follow DIDM, and no dot can cross the line.** For the "
        "distance that fits a model there is a proof, the **Lipschitz bound**: output difference "
        "≤ L × distance.",
        (found.recipes[0], found.recipes[closest + 1]),
        [fitting, *(metric for metric in FITTING.values() if metric != fitting)],
        small_print="The output difference is the root mean square over ten models with random "
        "weights. The ringed dot is the closest to the bound: its output difference ÷ distance is "
        f"{difference / distance:.2g}, which is an observation and no bound.",
    )


LESSON = Lesson(
    "right-ruler",
    "The right distance for the model",
    f"Each dot is a random graph of {_SIZES[0]} to {_SIZES[-1]} nodes. Across: how far it is from "
    "one reference graph, by mean-DIDM, DIDM and the tree mover's distance (TMD). Up: how much a "
    "model's outputs for the two graphs differ.",
    "Mean models line up with mean-DIDM. Which distance will the two sums follow? Can a dot cross "
    "the dashed line?",
    [
        Control("network", "Combine neighbours by", AGGREGATIONS, "mean"),
        slider("draw", "Random draw of graphs and models", DRAWS, 0),
    ],
    _slide,
)
