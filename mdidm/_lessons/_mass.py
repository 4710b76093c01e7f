"""Lesson: optimal transport on five points."""

from dataclasses import dataclass

import numpy as np

from mdidm._charts import Figure, Trace, axis, colour, figure
from mdidm._distances import MeanDIDM, compare
from mdidm._lessons._figures import Sketch, dots, tagged, transfer
from mdidm._lessons._lesson import Cell, Chart, Control, Lesson, Scene, Step, Table, Term, slider
from mdidm._lessons._words import added, decimal, fraction
from mdidm._text import NOISE
from mdidm._types import Floats

METRIC = MeanDIDM(depth=0)
POSITIONS = range(9)
_PILES = ((0, 0), (3, 2), (6, 2))
_HOLE_HEIGHT = 4
_FIXED_HOLE = (8, 0)


@dataclass(frozen=True, eq=False)
class Sand:
    """Costs and plans have a row for each pile and a column for each hole."""

    sketches: tuple[Sketch, Sketch]
    piles: Floats
    holes: Floats
    costs: Floats
    cheapest: Floats
    greedy: Floats

    def cost(self, plan: Floats) -> float:
        return float((plan * self.costs).sum())

    def waste(self) -> float:
        """Return the greedy plan's extra cost, as a fraction of the least."""
        extra = self.cost(self.greedy) / self.cost(self.cheapest) - 1
        return extra if extra > NOISE else 0.0

    def moves(self, plan: Floats) -> list[tuple[int, int]]:
        """Return the pile and the hole of each of a plan's moves, the shortest first."""
        return [move for move in _by_cost(self.costs) if plan[move]]


def _points(name: str, places: Floats) -> Sketch:
    """Return a graph without edges whose features are its nodes' coordinates."""
    x, y = places.T.tolist()
    return Sketch(name, (places - [4, 2]) / 3, [], {"x": x, "y": y})


def _by_cost(costs: Floats) -> list[tuple[int, int]]:
    return sorted(((i, j) for i, j in np.ndindex(costs.shape)), key=costs.__getitem__)


def _shortest_first(costs: Floats, supply: Floats, room: Floats) -> Floats:
    plan = np.zeros_like(costs)
    for i, j in _by_cost(costs):
        mass = min(supply[i] - plan[i].sum(), room[j] - plan[:, j].sum())
        plan[i, j] = mass if mass > NOISE else 0
    return plan


def sand(position: int) -> Sand:
    a = _points("Three piles", np.array(_PILES))
    b = _points("Two holes", np.array([(position, _HOLE_HEIGHT), _FIXED_HOLE]))
    result = compare(a.graph, b.graph, METRIC)
    costs = result.costs[0]
    greedy = _shortest_first(costs, a.graph.masses, b.graph.masses)
    return Sand((a, b), a.graph.features, b.graph.features, costs, result.plan.toarray(), greedy)


def _part(pile: int, hole: int) -> str:
    return f"move {pile} {hole}"


def _places(found: Sand, plan: Floats, side: int) -> list[Trace]:
    """Return the piles or the holes. Each is lit with its moves."""
    points = (found.piles, found.holes)[side]
    marker = {"symbol": ("circle", "square")[side], "size": 34, "color": colour(2 * side)}
    traces = []
    for k, point in enumerate(points):
        parts = [_part(*move) for move in found.moves(plan) if move[side] == k]
        trace = dots(point, marker, [k], textfont={"color": "white", "size": 16})
        legend = {"name": ("pile", "hole")[side], "showlegend": False}
        traces.append(tagged(trace | legend, "plan", *parts))
    key = {"x": [None], "y": [None], "name": ("pile: holds 1/3", "hole: takes 1/2")[side]}
    return [*traces, dots(points[0], marker, mode="markers") | key]


def _plane(found: Sand, plan: Floats) -> Figure:
    traces = []
    for i, j in found.moves(plan):
        mass = plan[i, j]
        traces += transfer(
            found.piles[i], found.holes[j], mass, fraction(mass), [_part(i, j), "plan"]
        )
    traces += _places(found, plan, 0) + _places(found, plan, 1)
    across = axis("x", range=[-0.7, POSITIONS[-1] + 0.7], dtick=1, constrain="domain")
    up = axis("y", range=[-0.7, _HOLE_HEIGHT + 0.7], scaleanchor="x", dtick=1, constrain="domain")
    return figure(traces, across, up, height=310)


def _distances(found: Sand, plan: Floats) -> Table:
    def cell(i: int, j: int) -> Cell:
        cost = found.costs[i, j]
        parts = [_part(i, j), "plan"] if plan[i, j] else []
        return Cell(decimal(cost), cost / found.costs.max(), parts, marked=bool(parts))

    return Table(
        "The distance from each pile to each hole. This plan uses the framed ones.",
        ["hole 0", "hole 1"],
        ["pile 0", "pile 1", "pile 2"],
        [[cell(i, j) for j in range(2)] for i in range(3)],
    )


def _answer(found: Sand) -> str:
    verdict = "With the hole here it happens to, but slide the hole and the rule fails."
    if found.waste():
        verdict = (
            f"Here the rule costs {found.waste():.1%} more than the cheapest plan: an early short "
            "move forces a long one later."
        )
    return (
        f"**Not always.** {verdict} The least cost of all plans is the **transport distance**. "
        "Later, the piles and holes will be the nodes of two graphs."
    )


def _scene(plan: str, position: int) -> Scene:
    found = sand(position)
    chosen = found.cheapest if plan == "cheapest" else found.greedy
    total = decimal(found.cost(chosen))
    terms = []
    steps = []
    for i, j in found.moves(chosen):
        mass = fraction(chosen[i, j])
        cost = decimal(found.costs[i, j])
        terms.append(Term(f"{mass} × {cost}", f"pile {i} to hole {j}", _part(i, j)))
        said = f"Move {mass} of the sand from pile {i} to hole {j}, over a distance of {cost}."
        steps.append(Step(_part(i, j), said))
    how = "The cheapest plan" if plan == "cheapest" else "Taking the shortest move first"
    a, b = found.sketches
    return Scene(
        f"{how} gets all the sand into the holes at a cost of **{total}**.",
        [
            [
                Chart(
                    _plane(found, chosen),
                    "Each line is a move, with the sand that it carries.",
                    2.4,
                ),
                _distances(found, chosen),
            ]
        ],
        [
            [
                Term("cost", "sand × distance"),
                "=",
                *added(terms),
                "=",
                Term(f"**{total}**", "all moves", "plan"),
            ]
        ],
        _answer(found),
        (a.recipe, b.recipe),
        [METRIC],
        steps=steps,
    )


LESSON = Lesson(
    "moving-mass",
    "Moving mass",
    "Three piles each hold 1/3 of the sand, and two holes each take 1/2. A **plan** says how much "
    "goes from each pile to each hole. A move costs its sand times its distance. Graph distances "
    "match nodes in the same way.",
    "A simple rule: always make the shortest move that is still possible. Does it give the "
    "cheapest plan?",
    (
        Control(
            "plan", "Plan", {"greedy": "Shortest move first", "cheapest": "Cheapest"}, "greedy"
        ),
        slider("position", "Hole 0 lies at x", POSITIONS, 4),
    ),
    _scene,
)
