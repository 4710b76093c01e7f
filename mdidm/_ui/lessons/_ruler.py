"""Lesson: the central demonstration, and the Lipschitz bound."""

from collections.abc import Sequence

from mdidm._text import number
from mdidm._ui.lessons import _figures_networks as _lesson_networks
from mdidm._ui.lessons import _numbers_ruler as _ruler
from mdidm._ui.lessons._lesson import Buttons, Job, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled
from mdidm._ui.lessons._numbers_ruler import DRAWS, RULERS, Draw
from mdidm.analysis._stability import _central

_NETWORKS = {name: title.capitalize() for name, (title, _) in _central.KINDS.items()}


def _groundwork(network: str, draw: int) -> list[Job]:
    return [Job(f"Draw {each}", _ruler.measured, each) for each in DRAWS]


def _panel(done: Sequence[Draw], draw: int, network: str, ruler: str) -> Picture:
    every = [each.spearman(network, ruler) for each in done]
    return Picture(
        _lesson_networks.gap_against_distance(done[draw], network, ruler),
        f"Rank correlation {every[draw]:.2f}; over all {len(done)} draws, {min(every):.2f} to "
        f"{max(every):.2f}.",
    )


def _scene(network: str, draw: int, done: Sequence[Draw]) -> Scene:
    found, recipes = done[draw], _central.recipes(draw)
    k, slope = found.steepest(network), found.slopes[network]
    gap, distance = found.gaps[network][k], found.distances[network][k]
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
    f"Each dot is one of {_central.OTHERS} random graphs. Across: its distance from a reference "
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
