"""Lesson: optimal transport on five points."""

import numpy as np

from mdidm._charts import Figure, axis, colour, dots, figure
from mdidm._distances import MeanDIDM, compare
from mdidm._lessons._figures import Sketch, discs, move, tagged
from mdidm._lessons._lesson import (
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
from mdidm._text import NOISE
from mdidm._types import Floats

POSITIONS = range(9)
_METRIC = MeanDIDM(depth=0)


def _points(name: str, places: list[tuple[int, int]]) -> Sketch:
    """Return a graph without edges whose features are its nodes' coordinates."""
    x, y = np.transpose(places).tolist()
    return Sketch(name, np.subtract(places, [4, 2]) / 3, [], {"x": x, "y": y})


PILES = _points("Three piles", [(0, 0), (3, 2), (6, 2)])


def holes(position: int) -> Sketch:
    return _points("Two holes", [(position, 4), (8, 0)])


def _by_cost(costs: Floats) -> list[tuple[int, int]]:
    return sorted(((i, j) for i, j in np.ndindex(costs.shape)), key=costs.__getitem__)


def plans(position: int) -> tuple[Floats, dict[str, Floats]]:
    """Return the costs, and the "greedy" and the "cheapest" plan, each of shape (piles, holes)."""
    result = compare(PILES.graph, holes(position).graph, _METRIC)
    greedy = np.zeros_like(result.costs[0])
    for i, j in _by_cost(result.costs[0]):
        mass = min(1 / 3 - greedy[i].sum(), 1 / 2 - greedy[:, j].sum())
        greedy[i, j] = mass if mass > NOISE else 0
    return result.costs[0], {"greedy": greedy, "cheapest": result.plan.toarray()}


def _plane(position: int, plan: Floats, parts: dict[tuple[int, int], str]) -> Figure:
    """Draw the piles, the holes and a plan's moves. `parts` has the part of each move."""
    places = [PILES.graph.features, holes(position).graph.features]
    traces = []
    for (i, j), part in parts.items():
        traces += move(places[0][i], places[1][j], plan[i, j], part, "plan")
    for side, name in enumerate(["pile: holds 1/3", "hole: takes 1/2"]):
        symbol = "square" if side else "circle"
        look = {"symbol": symbol, "textfont": {"color": "white", "size": 16}}
        for k, point in enumerate(places[side]):
            own = [part for ends, part in parts.items() if ends[side] == k]
            traces.append(tagged(discs(point, colour(2 * side), 34, [k], **look), "plan", *own))
        traces.append(dots([None], [None], colour(2 * side), 34, symbol, name=name))
    x = axis("x", range=[-0.7, 8.7], dtick=1, constrain="domain")
    y = axis("y", range=[-0.7, 4.7], dtick=1, constrain="domain", scaleanchor="x")
    return figure(traces, x, y, height=310)


def _answer(waste: float) -> str:
    verdict = "With the hole here it happens to, but slide the hole and the rule fails."
    if waste > NOISE:
        verdict = (
            f"Here the rule costs {waste:.1%} more than the cheapest plan: an early short move "
            "forces a long one later."
        )
    return (
        f"**Not always.** {verdict} The least cost of all plans is the **transport distance**. "
        "Later, the piles and holes will be the nodes of two graphs."
    )


def _slide(plan: str, position: int) -> Slide:
    costs, both = plans(position)
    totals = {name: float((each * costs).sum()) for name, each in both.items()}
    parts = {(i, j): f"move {i} {j}" for i, j in _by_cost(costs) if both[plan][i, j]}
    terms = []
    steps = []
    for (i, j), part in parts.items():
        mass = fraction(both[plan][i, j])
        cost = decimal(costs[i, j])
        terms.append(Term(f"{mass} × {cost}", f"pile {i} to hole {j}", part))
        text = f"Move {mass} of the sand from pile {i} to hole {j}, over a distance of {cost}."
        steps.append((part, text))
    total = Term(f"**{decimal(totals[plan])}**", "all moves", "plan")
    formula: Formula = [Term("cost", "sand × distance"), "=", *added(terms), "=", total]
    caption = "Each line is a move, with the sand that it carries."
    chart = Chart(_plane(position, both[plan], parts), caption, 2.4)
    table = CostTable(
        "The distance from each pile to each hole. This plan uses the framed ones.",
        rows=["pile 0", "pile 1", "pile 2"],
        columns=["hole 0", "hole 1"],
        costs=costs,
        top=costs.max(),
        parts={cell: [part, "plan"] for cell, part in parts.items()},
        marked=list(parts),
    )
    how = "The cheapest plan" if plan == "cheapest" else "Taking the shortest move first"
    finding = f"{how} gets all the sand into the holes at a cost of {total.text}."
    answer = _answer(totals["greedy"] / totals["cheapest"] - 1)
    pair = (PILES.recipe, holes(position).recipe)
    return Slide(finding, [[chart, table]], [formula], answer, pair, [_METRIC], steps=steps)


_PLANS = {"greedy": "Shortest move first", "cheapest": "Cheapest"}
LESSON = Lesson(
    "moving-mass",
    "Moving mass",
    "Three piles each hold 1/3 of the sand, and two holes each take 1/2. A **plan** says how much "
    "goes from each pile to each hole. A move costs its sand times its distance. Graph distances "
    "match nodes in the same way.",
    "A simple rule: always make the shortest move that is still possible. Does it give the "
    "cheapest plan?",
    [
        Control("plan", "Plan", _PLANS, "greedy"),
        slider("position", "Hole 0 lies at x", POSITIONS, 4),
    ],
    _slide,
)
