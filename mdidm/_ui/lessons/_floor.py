"""Lesson: one edge at a lonely node."""

from dataclasses import dataclass

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    distance_colour,
    drawing,
    edge_lines,
    placed,
)
from mdidm._distances import MeanDIDM, Moved, distance, explain
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import number
from mdidm._ui.lessons._figures import Curve, circle, trail
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled

WEIGHTS = (1.0, 0.1, 0.01, 0.001)
#: The floor lies below the ring's normalised degree of 2/7, so it touches only the lonely node.
REMEDIES = {
    "none": MeanDIDM(),
    "lazy": MeanDIDM(lazy=0.5),
    "teleport": MeanDIDM(teleport=0.5),
    "floor": MeanDIDM(degree_floor=0.25),
}
LONELY, FRIEND = 6, 1
#: A node of the ring to which `FRIEND` brings a colour that it does not hear yet.
_INSIDER = 3


@dataclass(frozen=True, eq=False)
class FaintEdge:
    """`lonely` and `inside` are the distances that one new edge makes, down to the last weight."""

    recipes: tuple[Recipe, Recipe]
    nodes: int
    lonely: list[float]
    inside: list[float]
    attention: float  # the mass of `FRIEND` in the lonely node's law


def faint_edge(weight: float, remedy: str) -> FaintEdge:
    metric = REMEDIES[remedy]
    base = with_step(generated("cycle", nodes=LONELY), "add-node", like=0)
    g = from_recipe(base)

    def joined(node: int, weight: float) -> Recipe:
        return with_step(base, "add-edge", source=node, target=FRIEND, weight=weight)

    lonely, inside = (
        [distance(g, from_recipe(joined(node, w)), metric) for w in WEIGHTS if w >= weight]
        for node in (LONELY, _INSIDER)
    )
    recipe = joined(LONELY, weight)
    moved = explain(g, from_recipe(recipe), metric, 1, LONELY, LONELY).parts[-1]
    assert isinstance(moved, Moved)
    attention = float(moved.column_mass[moved.columns == FRIEND].sum())
    return FaintEdge((base, recipe), g.n_nodes, lonely, inside, attention)


def lonely_node(a: Recipe, b: Recipe) -> Figure:
    """A ring with its last node in the middle, before and after that gets an edge."""
    graphs = g, h = from_recipe(a), from_recipe(b)
    layouts = [np.vstack([circle(g.n_nodes - 1) * [1, 0.5], [0, 0]])] * 2
    edge = h.adjacency[[-1]]
    weight, ends = edge.data[0], np.array([[g.n_nodes - 1, edge.indices[0]]])
    name, width = f"new edge of weight {weight:g}", 6 * weight**0.3
    new = edge_lines(placed(layouts)[1], ends, ACCENT, width, name=name)
    return drawing(graphs, layouts, titles=["<b>A</b>", "<b>B</b>"], extra=new, height=340)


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
    found = faint_edge(weight, remedy)
    curves = [
        Curve(f"edge at lonely node {LONELY}", found.lonely, distance_colour("mean-didm")),
        Curve("the same edge inside the ring", found.inside, GREY, dash="dot"),
    ]
    chart = trail(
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
                Picture(lonely_node(*found.recipes), _MEANINGS[remedy]),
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
