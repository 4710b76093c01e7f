"""Lesson: one edge at a lonely node."""

from mdidm._charts import GREY, distance_colour
from mdidm._text import number
from mdidm._ui.lessons import _figures_curves as _lesson_curves
from mdidm._ui.lessons import _figures_graphs as _lesson_graphs
from mdidm._ui.lessons import _numbers_floor as _floor
from mdidm._ui.lessons._figures_curves import Curve
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled
from mdidm._ui.lessons._numbers_floor import FRIEND, LONELY, REMEDIES, WEIGHTS

_TITLES = {"none": "None", "lazy": "Lazy", "teleport": "Teleport", "floor": "Floor"}
_LAZY, _TELEPORT = REMEDIES["lazy"].lazy, REMEDIES["teleport"].teleport
_FLOOR = REMEDIES["floor"].degree_floor
_MEANINGS = {
    "none": f"Alone, node {LONELY} listens to itself.",
    "lazy": f"Lazy: every node gives {_LAZY:.0%} of its attention to itself.",
    "teleport": f"Teleport: every node spreads {_TELEPORT:.0%} of its attention over all nodes.",
    "floor": f"Floor: degree ÷ n counts as at least {_FLOOR:g}. Spare attention goes to a blank.",
}


def _share(remedy: str, weight: float, nodes: int) -> str:
    """The right-hand side of the neighbour law, for the lonely node's one edge."""
    edge = rf"{weight:g} / {nodes}"
    if remedy == "floor":
        return rf"\frac{{{edge}}}{{\max({edge},\ {_FLOOR:g})}}"
    plain = rf"\frac{{{edge}}}{{{edge}}}"
    return {
        "none": plain,
        "lazy": rf"(1 - {_LAZY:g}) \cdot {plain}",
        "teleport": rf"(1 - {_TELEPORT:g}) \cdot {plain} + \frac{{{_TELEPORT:g}}}{{{nodes}}}",
    }[remedy]


def _scene(weight: float, remedy: str) -> Scene:
    found = _floor.faint_edge(weight, remedy)
    curves = [
        Curve(f"edge at lonely node {LONELY}", found.lonely, distance_colour("mean-didm")),
        Curve("the same edge inside the ring", found.inside, GREY, dash="dot"),
    ]
    chart = _lesson_curves.trail(
        WEIGHTS, curves, "weight of the new edge", "mean-DIDM", log=True, limits=(1e-4, 3)
    )
    text = (
        f"At weight {weight:g} the edge moves the graph by {number(found.lonely[-1])}; inside "
        f"the ring it would be {number(found.inside[-1])}."
    )
    share = labelled(rf"p_{LONELY}({FRIEND})", f"attention of {LONELY} to {FRIEND}")
    rule = r"\frac{\text{weight} / n}{\text{degree} / n} = " if remedy == "none" else ""
    return Scene(
        [
            [
                Picture(_lesson_graphs.lonely_node(*found.recipes), _MEANINGS[remedy]),
                Picture(chart, text),
            ]
        ],
        [
            rf"{share} = {rule}{_share(remedy, weight, found.nodes)}"
            rf" = \mathbf{{{decimal(found.attention)}}}"
        ],
        "**Not without a remedy.** A mean divides by the degree, so a node's only edge gets all "
        "of its attention, however faint. The theory therefore assumes a floor under the degrees. "
        "Laziness and teleporting shrink the jump, but only dividing by at least the **floor** "
        "lets it fade with the edge. A network must average in the same way to keep its bound.",
        found.recipes,
        [REMEDIES[remedy]],
        cell=(1, LONELY, LONELY),
    )


LESSON = Lesson(
    "degree-floor",
    "When the degree floor gives way",
    f"Node {LONELY} has no neighbours until B gives it one edge. A node shares its attention "
    "among its edges by weight: each weight is divided by their sum, the degree.",
    "Make the new edge a thousand times fainter. Does the distance from A to B fade with it?",
    (
        Buttons("weight", "Weight of the new edge", {w: f"{w:g}" for w in WEIGHTS}, WEIGHTS[0]),
        Buttons("remedy", "Remedy", _TITLES, "none"),
    ),
    _scene,
)
