"""Lesson: each kind of model follows the distance that fits it, and has a bound in it."""

from functools import cache

import numpy as np

from mdidm import analysis
from mdidm._charts import ACCENT, GREY, Figure, axis, distance_colour, figure, rings, segments
from mdidm._distances import DIDM, TMD, MeanDIDM, Metric
from mdidm._lessons._aggregation import AGGREGATIONS
from mdidm._lessons._figures import HEIGHT, dots, line, only_lit, tagged
from mdidm._lessons._lesson import Chart, Control, Lesson, Scene, Term, slider
from mdidm._lessons._words import decimal
from mdidm._types import Floats

DRAWS = range(8)
#: From half the reference graph's size to twice it. At one size, a sum ÷ n is a scaled sum.
SIZES = range(10, 41, 2)
#: By aggregation, the distance that fits it.
FITTING: dict[str, Metric] = {"mean": MeanDIDM(), "normalized-sum": DIDM(), "sum": TMD()}


@cache
def measured(draw: int) -> analysis.Demonstration:
    return analysis.demonstration(draw, FITTING.values(), sizes=SIZES)


def points(draw: int, aggregation: str, metric: Metric) -> tuple[Floats, Floats]:
    """Return each graph's distance from the reference graph, and its output difference."""
    found = measured(draw)
    return found.distances[metric.name], found.gaps[aggregation]


def correlation(draw: int, aggregation: str, metric: Metric) -> float:
    found = measured(draw)
    return float(found.table[[*found.gaps].index(aggregation), found.metrics.index(metric)])


def constant(draw: int, aggregation: str) -> float:
    """Return the proven L with output difference ≤ L × the fitting distance."""
    slope = measured(draw).slopes[aggregation]
    assert slope is not None
    return slope


def steepest(draw: int, aggregation: str) -> int:
    """Return the graph with the largest output difference for its distance."""
    distances, differences = points(draw, aggregation, FITTING[aggregation])
    return int(np.argmax(differences / distances))


def _scatter(draw: int, aggregation: str, metric: Metric) -> Figure:
    """Return logarithmic axes, since the bound lies far above what random models reach."""
    x, y = points(draw, aggregation, metric)
    slope = constant(draw, aggregation)
    fitting = FITTING[aggregation]
    left = x.min() / 1.2
    right = x.max() * 1.2
    bottom = y.min() / 1.5
    top = 1.5 * slope * points(draw, aggregation, fitting)[0].max()
    traces = [dots(np.column_stack([x, y]), {"color": distance_colour(metric.name), "size": 8})]
    if metric == fitting:
        ends = np.array([left, right])
        dot = np.column_stack([x, y])[[steepest(draw, aggregation)]]
        across, up = dot[0]
        parts = ("difference", "distance", "bound")
        traces += [
            tagged(line("proven bound", ends, slope * ends, GREY, "dash"), "constant", "bound"),
            only_lit(segments(dot, np.array([[left, up]]), ACCENT, 2), "difference"),
            only_lit(segments(dot, np.array([[across, bottom]]), ACCENT, 2), "distance"),
            only_lit(segments(dot, np.array([[across, slope * across]]), ACCENT, 2), "bound"),
            only_lit(dots(dot, {"color": distance_colour(metric.name), "size": 8}), *parts),
            tagged(rings(dot, 18, ACCENT), *parts),
        ]
    log = {"type": "log", "tickformat": "~g"}
    ticks = log | {"dtick": "D2", "minorloglabels": "complete"}
    if right > 1000:
        ticks["tickformat"] = "~s"
    span = np.log10([left, right]).tolist()
    return figure(
        traces,
        axis(metric.title, range=span, tickangle=0, **ticks),
        axis("output difference", range=np.log10([bottom, top]).tolist(), dtick=1, **log),
        height=HEIGHT - 20,
        legend={"x": 0, "y": 1, "bgcolor": "rgba(0,0,0,0)"},
    )


def _chart(draw: int, aggregation: str, metric: Metric) -> Chart:
    every = [correlation(each, aggregation, metric) for each in DRAWS]
    return Chart(
        _scatter(draw, aggregation, metric),
        f"Rank correlation **{every[draw]:.2f}**. In all {len(DRAWS)} draws it is between "
        f"{min(every):.2f} and {max(every):.2f}.",
        leads=metric == FITTING[aggregation],
    )


def _scene(network: str, draw: int) -> Scene:
    fitting = FITTING[network]
    k = steepest(draw, network)
    slope = constant(draw, network)
    distance, difference = (each[k] for each in points(draw, network, fitting))
    best = max(FITTING.values(), key=lambda metric: correlation(draw, network, metric))
    recipes = measured(draw).recipes
    return Scene(
        f"The outputs of {AGGREGATIONS[network].lower()} models follow **{best.title}** best: its "
        "dots are closest to one rising line.",
        [[_chart(draw, network, metric) for metric in FITTING.values()]],
        [
            [
                "At the ringed dot:",
                Term(decimal(difference), "output difference", "difference"),
                "≤",
                Term(decimal(slope), "L, from the weights", "constant"),
                "×",
                Term(decimal(distance), fitting.title, "distance"),
                "=",
                Term(f"**{decimal(slope * distance)}**", "proven bound", "bound"),
            ]
        ],
        "**Sums follow TMD, sums ÷ n follow DIDM, and no dot can cross the line.** For the "
        "distance that fits a model there is a proof, the **Lipschitz bound**: output difference "
        "≤ L × distance.",
        (recipes[0], recipes[k + 1]),
        [fitting, *(metric for metric in FITTING.values() if metric != fitting)],
        small_print="The output difference is the root mean square over ten models with random "
        "weights. The ringed dot is the closest to the bound: its output difference ÷ distance is "
        f"{difference / distance:.2g}, which is an observation and no bound.",
    )


LESSON = Lesson(
    "right-ruler",
    "The right distance for the model",
    f"Each dot is a random graph of {SIZES[0]} to {SIZES[-1]} nodes. Across: how far it is from "
    "one reference graph, by mean-DIDM, DIDM and the tree mover's distance (TMD). Up: how much a "
    "model's outputs for the two graphs differ.",
    "Mean models line up with mean-DIDM. Which distance will the two sums follow? Can a dot cross "
    "the dashed line?",
    (
        Control("network", "Combine neighbours by", AGGREGATIONS, "mean"),
        slider("draw", "Random draw of graphs and models", DRAWS, 0),
    ),
    _scene,
)
