"""Lesson: mean-DIDM by hand."""

from itertools import product
from typing import NamedTuple

from mdidm._charts import Figure, colour
from mdidm._distances import Comparison, MeanDIDM, TransportPart, compare, explain
from mdidm._lessons._figures import Panel, Sketch, canvas, move, only_lit
from mdidm._lessons._lesson import (
    Challenge,
    Chart,
    Control,
    CostTable,
    Formula,
    Lesson,
    Slide,
    Term,
    added,
    decimal,
    fraction,
    slider,
)

LAYERS = range(1, 4)
_POINTS = [(-1, -0.15), (0, 0.15), (1, -0.15)]
A = Sketch("Path 0–1–0", _POINTS, [(0, 1), (1, 2)], {"feature": (0, 1, 0)})
B = Sketch("Path 0–0–1", _POINTS, [(0, 1), (1, 2)], {"feature": (0, 0, 1)})


class Match(NamedTuple):
    """This mass of node `i` of A goes to node `j` of B, at this cost."""

    kind: str  # "neighbours", or "final" in the matching of all nodes
    i: int
    j: int
    mass: float
    cost: float

    @property
    def part(self) -> str:
        return f"{self.kind} {self.i} {self.j}"

    @property
    def term(self) -> Term:
        text = f"{fraction(self.mass)} × {decimal(self.cost)}"
        return Term(text, f"A {self.i} to B {self.j}", self.part)


def worked(layer: int, i: int, j: int) -> tuple[Comparison, list[Match], list[Match]]:
    """Return the comparison at a depth, the matching of two nodes' neighbours, and that of all."""
    result = compare(A.graph, B.graph, MeanDIDM(layer))
    moved = explain(A.graph, B.graph, MeanDIDM(layer), layer, i, j).parts[-1]
    assert isinstance(moved, TransportPart)
    moves = zip(moved.rows, moved.columns, moved.mass, moved.costs, strict=True)
    plan = result.plan.todok().items()
    final = [Match("final", u, v, mass, result.costs[-1][u, v]) for (u, v), mass in plan]
    return result, [Match("neighbours", *each) for each in moves], final


def _paths(i: int, j: int, matches: list[Match]) -> Figure:
    a = Panel(A, y=1.3, size=30)
    b = Panel(B, size=30)
    for panel in (a, b):
        panel.fills = [colour(int(value)) for value in panel.sketch.graph.features[:, 0]]
    below = [a.edges(), b.edges()]
    above = [only_lit(t, "own", "new") for t in (a.nodes(i), a.ring(i), b.nodes(j), b.ring(j))]
    for match in matches:
        line = move(a.points[match.i], b.points[match.j], match.mass, match.part, match.kind)
        below += line if match.kind == "neighbours" else [each | {"opacity": 0} for each in line]
        above += [only_lit(t, match.part, match.kind) for t in (a.nodes(match.i), b.nodes(match.j))]
    names = [a.heading("<b>A</b>", -1.45, 0), b.heading("<b>B</b>", -1.45, 0)]
    return canvas([*below, a.nodes(), b.nodes(), a.ring(i), b.ring(j), *above], names, 240)


def _table(result: Comparison, cell: tuple[int, int], matches: list[Match]) -> CostTable:
    """Return the costs at which `matches` were made, on the scale of the last layer's."""
    depth = result.metric.depth
    is_new = matches[0].kind == "final"
    layer = depth if is_new else depth - 1
    parts = {(each.i, each.j): [each.part, each.kind] for each in matches}
    parts.setdefault(cell, []).append("new" if is_new else "own")
    caption = f"**D_{{{layer}}}**: the costs {'after' if is_new else 'before'} layer {depth}"
    rows, columns = ([f"{side} {node}" for node in range(3)] for side in "AB")
    top = result.costs[-1].max()
    return CostTable(caption, rows, columns, result.costs[layer], top, parts, [cell])


def _answer() -> str:
    result, neighbours, _ = worked(2, 1, 1)
    return (
        f"**D_{{2}}[1,1] = {decimal(result.costs[2][1, 1])}**: the old cost of "
        f"{decimal(result.costs[1][1, 1])}, plus {' + '.join(m.term.text for m in neighbours)} "
        "for the neighbours. Costs never fall. A and B have the same features, so only a layer "
        "reveals that they differ."
    )


def _slide(layer: int, cell: str) -> Slide:
    i, j = map(int, cell.split("-"))
    result, neighbours, final = worked(layer, i, j)
    own, value = (decimal(costs[i, j]) for costs in result.costs[-2:])
    distance = decimal(result.distance)
    caption = "Blue is feature 0, orange 1. Lines match the ringed nodes' neighbours."
    chart = Chart(_paths(i, j, neighbours + final), caption, 1.6)
    old = added([Term(own, "old cost", "own"), *(each.term for each in neighbours)])
    new = Term(f"D_{{{layer}}}[{i},{j}]", "new cost", "new")
    whole = Term("mean-DIDM", "matching all nodes", "final")
    formulas: list[Formula] = [
        [new, "=", *old, "=", Term(f"**{value}**", "", "new")],
        [whole, "=", *added([m.term for m in final]), "=", Term(f"**{distance}**", "", "final")],
    ]
    steps = {
        "own": f"node {i} of A and node {j} of B start from their old cost, {own}.",
        "neighbours": "match their neighbours as cheaply as the old costs allow.",
        "new": f"the sum is their new cost, {value}. All pairs do the same.",
        "final": f"matching all nodes at the new costs gives mean-DIDM, {distance}.",
    }
    return Slide(
        f"In layer {layer}, the cost between node {i} of A and node {j} of B goes from {own} to "
        f"**{value}**. The difference is the cost of matching their neighbours.",
        [[chart, _table(result, (i, j), neighbours), _table(result, (i, j), final)]],
        formulas,
        _answer(),
        (A.recipe, B.recipe),
        [MeanDIDM(layer)],
        cell=(layer, i, j),
        small_print="Node 2 of A has the same costs as node 0, its mirror image.",
        steps=[(part, f"Layer {layer}: {text}") for part, text in steps.items()],
    )


_CELLS = {f"{i}-{j}": f"{i},{j}" for i, j in product(range(2), range(3))}
LESSON = Lesson(
    "layer-by-layer",
    "Building mean-DIDM layer by layer",
    "The table D_{0} holds the difference in features between each node of A and each node of B. "
    "Each layer adds the cost of the cheapest **matching** of their neighbours: lesson 1's plan, "
    "with the old table as its distances.",
    "The picture works out one cell. With D_{1} and a pencil, what is D_{2}[1,1]?",
    [slider("layer", "Layer", LAYERS, 1), Control("cell", "Node of A, node of B", _CELLS, "1-1")],
    _slide,
    sweep="layer",
    challenge=Challenge(
        "Bring mean-DIDM to 0 in **two edits**, and watch the tables of costs follow each one.",
        (A.recipe, B.recipe),
        zero=[MeanDIDM()],
        edits=2,
        moral="Every node now has a match at cost 0, with the same feature and the same mix of "
        "neighbours.",
        solution="In B, give node 1 the feature 1 and node 2 the feature 0.",
    ),
)
