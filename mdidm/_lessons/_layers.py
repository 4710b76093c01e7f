"""Lesson: mean-DIDM by hand."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from mdidm._charts import Figure, colour
from mdidm._distances import Comparison, MeanDIDM, TransportPart, compare, explain
from mdidm._lessons._figures import Panel, Sketch, canvas, only_lit, transfer
from mdidm._lessons._lesson import (
    Cell,
    Challenge,
    Chart,
    Control,
    Lesson,
    Scene,
    Step,
    Table,
    Term,
    slider,
)
from mdidm._lessons._words import added, decimal, fraction

LAYERS = range(1, 4)
_CELLS = {f"{i}-{j}": (i, j) for i, j in product(range(2), range(3))}


def _path(*features: int) -> Sketch:
    name = "Path " + "–".join(map(str, features))
    return Sketch(
        name, [(-1, -0.15), (0, 0.15), (1, -0.15)], [(0, 1), (1, 2)], {"feature": features}
    )


A = _path(0, 1, 0)
B = _path(0, 0, 1)


class Match(NamedTuple):
    """A part of a matching: this mass of node `i` of A goes to node `j` of B, at this cost."""

    i: int
    j: int
    mass: float
    cost: float

    @property
    def product(self) -> str:
        return f"{fraction(self.mass)} × {decimal(self.cost)}"


@dataclass(frozen=True, eq=False)
class Worked:
    """One cell of the last layer's costs, and the distance that this layer gives."""

    layer: int
    i: int
    j: int
    comparison: Comparison
    own: float
    neighbours: list[Match]
    final: list[Match]

    @property
    def value(self) -> float:
        return float(self.comparison.costs[-1][self.i, self.j])


def worked(layer: int, i: int, j: int) -> Worked:
    metric = MeanDIDM(layer)
    comparison = compare(A.graph, B.graph, metric)
    own, moved = explain(A.graph, B.graph, metric, layer, i, j).parts
    assert isinstance(moved, TransportPart)
    neighbours = list(map(Match, moved.rows, moved.columns, moved.mass, moved.costs))
    plan = comparison.plan.tocoo()
    outer = zip(plan.row, plan.col, plan.data, strict=True)
    final = [Match(u, v, mass, comparison.costs[-1][u, v]) for u, v, mass in outer]
    return Worked(layer, i, j, comparison, own.value, neighbours, final)


def _part(kind: str, match: Match) -> str:
    return f"{kind} {match.i} {match.j}"


def _paths(found: Worked) -> Figure:
    a, b = (
        Panel(each, (0, y), 30, [colour(int(value)) for value in each.graph.features[:, 0]])
        for each, y in ((A, 1.3), (B, 0))
    )
    traces = [a.edges(), b.edges()]
    for match in found.neighbours:
        parts = [_part("neighbours", match), "neighbours"]
        traces += transfer(
            a.points[match.i], b.points[match.j], match.mass, fraction(match.mass), parts
        )
    for match in found.final:
        parts = [_part("final", match), "final"]
        line = transfer(
            a.points[match.i], b.points[match.j], match.mass, fraction(match.mass), parts
        )
        traces += [trace | {"opacity": 0} for trace in line]
    traces += [a.nodes(), b.nodes(), a.ring(found.i), b.ring(found.j)]
    for panel, node in ((a, found.i), (b, found.j)):
        traces += [only_lit(mark, "own", "new") for mark in (panel.nodes([node]), panel.ring(node))]
    for kind, matches in (("neighbours", found.neighbours), ("final", found.final)):
        for match in matches:
            ends = a.nodes([match.i]), b.nodes([match.j])
            traces += [only_lit(end, _part(kind, match), kind) for end in ends]
    names = [
        panel.heading(f"<b>{side}</b>", 0) | {"x": -1.45} for side, panel in (("A", a), ("B", b))
    ]
    return canvas(traces, names, 240)


def _table(found: Worked, layer: int) -> Table:
    """Return the costs before or after the worked layer, on the scale of the later ones."""
    costs = found.comparison.costs
    is_new = layer == found.layer
    kind, matches = ("final", found.final) if is_new else ("neighbours", found.neighbours)
    parts = {(each.i, each.j): [_part(kind, each), kind] for each in matches}
    chosen = found.i, found.j
    parts.setdefault(chosen, []).append("new" if is_new else "own")

    def cell(i: int, j: int) -> Cell:
        cost = costs[layer][i, j]
        return Cell(decimal(cost), cost / costs[-1].max(), parts.get((i, j), []), (i, j) == chosen)

    return Table(
        f"**D_{{{layer}}}**: the costs {'after' if is_new else 'before'} layer {found.layer}",
        [f"B {node}" for node in range(3)],
        [f"A {node}" for node in range(3)],
        [[cell(i, j) for j in range(3)] for i in range(3)],
    )


def _answer() -> str:
    asked = worked(2, 1, 1)
    neighbours = " + ".join(match.product for match in asked.neighbours)
    return (
        f"**D_{{2}}[1,1] = {decimal(asked.value)}**: the old cost of {decimal(asked.own)}, plus "
        f"{neighbours} for the neighbours. Costs never fall. A and B have the same features, so "
        "only a layer reveals that they differ."
    )


def _terms(kind: str, matches: list[Match]) -> list[Term | str]:
    return added([Term(m.product, f"A {m.i} to B {m.j}", _part(kind, m)) for m in matches])


def _scene(layer: int, cell: str) -> Scene:
    i, j = _CELLS[cell]
    found = worked(layer, i, j)
    own, value, distance = map(decimal, (found.own, found.value, found.comparison.distance))
    return Scene(
        f"In layer {layer}, the cost between node {i} of A and node {j} of B goes from {own} to "
        f"**{value}**. The difference is the cost of matching their neighbours.",
        [
            [
                Chart(
                    _paths(found),
                    "Blue is feature 0, orange 1. Lines match the ringed nodes' neighbours.",
                    1.6,
                ),
                _table(found, layer - 1),
                _table(found, layer),
            ]
        ],
        [
            [
                Term(f"D_{{{layer}}}[{i},{j}]", "new cost", "new"),
                "=",
                Term(own, "old cost", "own"),
                "+",
                *_terms("neighbours", found.neighbours),
                "=",
                Term(f"**{value}**", "", "new"),
            ],
            [
                Term("mean-DIDM", "matching all nodes", "final"),
                "=",
                *_terms("final", found.final),
                "=",
                Term(f"**{distance}**", "", "final"),
            ],
        ],
        _answer(),
        (A.recipe, B.recipe),
        [MeanDIDM(layer)],
        cell=(layer, i, j),
        small_print="Node 2 of A has the same costs as node 0, its mirror image.",
        steps=[
            Step(
                "own",
                f"Layer {layer}: node {i} of A and node {j} of B start from their old cost, {own}.",
            ),
            Step(
                "neighbours",
                f"Layer {layer}: match their neighbours as cheaply as the old costs allow.",
            ),
            Step(
                "new",
                f"Layer {layer}: the sum is their new cost, {value}. All pairs do the same.",
            ),
            Step(
                "final",
                f"Layer {layer}: matching all nodes at the new costs gives mean-DIDM, {distance}.",
            ),
        ],
    )


_CHALLENGE = Challenge(
    "Bring mean-DIDM to 0 in **two edits**, and watch the tables of costs follow each one.",
    (A.recipe, B.recipe),
    zero=[MeanDIDM()],
    positive=[],
    edits=2,
    moral="Every node now has a match at cost 0, with the same feature and the same mix of "
    "neighbours.",
    solution="In B, give node 1 the feature 1 and node 2 the feature 0.",
)

LESSON = Lesson(
    "layer-by-layer",
    "Building mean-DIDM layer by layer",
    "The table D_{0} holds the difference in features between each node of A and each node of B. "
    "Each layer adds the cost of the cheapest **matching** of their neighbours: lesson 1's plan, "
    "with the old table as its distances.",
    "The picture works out one cell. With D_{1} and a pencil, what is D_{2}[1,1]?",
    (
        slider("layer", "Layer", LAYERS, 1),
        Control(
            "cell",
            "Node of A, node of B",
            {key: f"{i},{j}" for key, (i, j) in _CELLS.items()},
            "1-1",
        ),
    ),
    _scene,
    sweep="layer",
    challenge=_CHALLENGE,
)
