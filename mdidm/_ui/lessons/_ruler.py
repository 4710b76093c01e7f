"""Lesson: the central demonstration, and the Lipschitz bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import analysis
from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    axis,
    distance_colour,
    figure,
    rings,
)
from mdidm._distances import DIDM, TMD, MeanDIDM, Metric
from mdidm._text import number
from mdidm._types import Floats
from mdidm._ui._work import Job
from mdidm._ui.lessons._figures import line
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled

DRAWS = range(8)
#: By aggregation, the distance that fits it.
RULERS: dict[str, Metric] = {"mean": MeanDIDM(), "normalized-sum": DIDM(), "sum": TMD()}


@dataclass(frozen=True, eq=False)
class Draw:
    """A reference graph against each of the others. Networks and rulers go by aggregation."""

    whole: analysis.Demonstration

    def points(self, network: str, ruler: str) -> tuple[Floats, Floats]:
        return self.whole.distances[RULERS[ruler].name], self.whole.gaps[network]

    def slope(self, network: str) -> float:
        """Proven: gap ≤ slope × the fitting distance."""
        return self.whole.slopes[network] or 0.0

    def spearman(self, network: str, ruler: str) -> float:
        return float(self.whole.table[[*self.whole.gaps].index(network), [*RULERS].index(ruler)])

    def steepest(self, network: str) -> int:
        """The pair with the largest gap for its distance."""
        distances, gaps = self.points(network, network)
        return int(np.argmax(gaps / distances))


def measured(draw: int) -> Draw:
    return Draw(analysis.demonstration(draw, RULERS.values()))


def gap_against_distance(draw: Draw, network: str, ruler: str) -> Figure:
    """On logarithmic axes, since the proven line lies far above what random networks reach."""
    about, (x, y) = RULERS[ruler], draw.points(network, ruler)
    shade, slope = distance_colour(about.name), draw.slope(network)
    dots = {"mode": "markers", "marker": {"color": shade, "size": 8}, "showlegend": False}
    traces = [line("", x, y, shade) | dots]
    if ruler == network:
        ends, steepest = np.array([x.min(), x.max()]), [draw.steepest(network)]
        traces.append(line("proven bound", ends, slope * ends, GREY, "dash"))
        traces.append(rings(np.column_stack([x, y])[steepest], 18, ACCENT, showlegend=False))
    span = np.log10([y.min() / 1.5, 1.5 * slope * draw.points(network, network)[0].max()]).tolist()
    return figure(
        traces,
        axis(about.title, type="log", dtick="D2", tickformat="~g", minorloglabels="complete"),
        axis("gap", type="log", range=span, dtick=1, tickformat="~g"),
        height=320,
        legend={"x": 0, "y": 1, "bgcolor": "rgba(0,0,0,0)"},
        dragmode=False,
    )


_NETWORKS = {"mean": "Mean", "normalized-sum": "Sum ÷ n", "sum": "Sum"}


def _groundwork(network: str, draw: int) -> list[Job[Any]]:
    return [Job(measured, each) for each in DRAWS]


def _panel(done: Sequence[Draw], draw: int, network: str, ruler: str) -> Picture:
    every = [each.spearman(network, ruler) for each in done]
    return Picture(
        gap_against_distance(done[draw], network, ruler),
        f"Rank correlation {every[draw]:.2f}; over all {len(done)} draws, {min(every):.2f} to "
        f"{max(every):.2f}.",
    )


def _scene(network: str, draw: int, done: Sequence[Draw]) -> Scene:
    found, recipes = done[draw], done[draw].whole.recipes
    k, slope = found.steepest(network), found.slope(network)
    distance, gap = (each[k] for each in found.points(network, network))
    ruler = labelled(decimal(distance), RULERS[network].title)
    return Scene(
        [[_panel(done, draw, network, each) for each in RULERS]],
        [
            rf"\text{{At the ringed dot: }}\ {labelled(decimal(gap), 'gap')} \;\le\; "
            rf"{labelled(decimal(slope), 'L')} \cdot {ruler} = {decimal(slope * distance)}"
        ],
        "**Sums follow TMD, and no dot can cross the line.** Means follow mean-DIDM, and sums ÷ n "
        "follow DIDM. Another ruler may do as well or better on some graphs, as TMD does for sum "
        "÷ n when all have one size. But the network's own ruler comes with a proof: the "
        "**Lipschitz bound**, gap ≤ L × distance.",
        (recipes[0], recipes[k + 1]),
        [RULERS[network], *(metric for name, metric in RULERS.items() if name != network)],
        small_print="The gap is the root mean square of the ten networks' gaps. A rank correlation "
        "of 1 means that the ruler puts the graphs in the same order as the networks do. L is "
        "proven from the weights. The largest gap ÷ distance among these dots is "
        f"{number(gap / distance, digits=2)}: an observation, not a bound.",
    )


LESSON = Lesson(
    "right-ruler",
    "The right ruler for the network",
    "Each dot is a random graph. Across: its distance from a reference "
    "graph, by three rulers. Up: the **gap** between the two graphs' outputs, over ten random "
    "networks.",
    "Mean networks line up with mean-DIDM. Which ruler will sum networks follow? Can a dot ever "
    "cross the dashed line?",
    (
        Buttons("network", "Aggregation", _NETWORKS, "mean"),
        Slider("draw", "Draw of graphs and networks", DRAWS, 0),
    ),
    _scene,
    _groundwork,
)
