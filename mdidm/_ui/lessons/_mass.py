"""Lesson: optimal transport on five points."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mdidm._charts import FAINT, Figure, Trace, axis, colour, figure, heatmap, lines
from mdidm._distances import MeanDIDM, compare
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import NOISE, number
from mdidm._types import Floats
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled, moves

METRIC = MeanDIDM(depth=0)
POSITIONS = range(9)
_PILES = ((0, 0), (3, 2), (6, 2))
_HOLE_HEIGHT, _FIXED_HOLE = 4, (8, 0)


@dataclass(frozen=True, eq=False)
class Sand:
    """Costs and plans have a row for each pile and a column for each hole."""

    recipes: tuple[Recipe, Recipe]
    piles: Floats
    holes: Floats
    costs: Floats
    cheapest: Floats
    greedy: Floats

    def cost(self, plan: Floats) -> float:
        return float((plan * self.costs).sum())

    def waste(self) -> float:
        """The greedy plan's extra cost, as a share of the least."""
        extra = self.cost(self.greedy) / self.cost(self.cheapest) - 1
        return extra if extra > NOISE else 0.0


def _points(places: Sequence[tuple[int, int]]) -> Recipe:
    recipe = generated("erdos-renyi", nodes=len(places), p=0, features="random", dimensions=2)
    for node, (x, y) in enumerate(places):
        recipe = with_step(recipe, "set-features", node=node, values=f"{x}, {y}")
    return recipe


def _shortest_first(costs: Floats, supply: Floats, room: Floats) -> Floats:
    plan = np.zeros_like(costs)
    for i, j in sorted(np.ndindex(costs.shape), key=costs.__getitem__):
        mass = min(supply[i] - plan[i].sum(), room[j] - plan[:, j].sum())
        plan[i, j] = mass if mass > NOISE else 0
    return plan


def sand(position: int) -> Sand:
    recipes = _points(_PILES), _points([(position, _HOLE_HEIGHT), _FIXED_HOLE])
    piles, holes = map(from_recipe, recipes)
    result = compare(piles, holes, METRIC)
    costs = result.costs[0]
    greedy = _shortest_first(costs, piles.masses, holes.masses)
    return Sand(recipes, piles.features, holes.features, costs, result.plan.toarray(), greedy)


_PIXELS = 370


def _places(points: Floats, name: str, symbol: str, shade: str) -> Trace:
    size = 70 / np.sqrt(len(points))
    return (
        {"type": "scatter", "mode": "markers+text", "name": name, "hoverinfo": "x+y"}
        | {"x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
        | {"text": list(range(len(points))), "textfont": {"color": "white", "size": 17}}
        | {"marker": {"symbol": symbol, "size": size, "color": shade, "opacity": 1}}
    )


def plane(sand: Sand, plan: Floats) -> Figure:
    """Each move is as wide as its mass, and is labelled with it."""
    traces, tags = [], []
    for i, j in np.argwhere(plan):
        start, end = sand.piles[[i]], sand.holes[[j]]
        traces.append(lines(start, end, FAINT, 42 * plan[i, j]))
        x, y = (start + end)[0] / 2
        text = str(Fraction(plan[i, j]).limit_denominator(60))
        tags.append(
            {"x": x, "y": y, "text": text, "showarrow": False}
            | {"bgcolor": "white", "font": {"color": "#1B2430", "size": 14}}
        )
    traces.append(_places(sand.piles, "pile", "circle", colour(0)))
    traces.append(_places(sand.holes, "hole", "square", colour(5)))
    across = axis("x", range=[-0.9, POSITIONS[-1] + 0.9], dtick=1, showgrid=True)
    up = axis("y", scaleanchor="x", dtick=1)
    return figure(traces, across, up, height=_PIXELS, annotations=tags, dragmode=False)


def cost_table(sand: Sand) -> Figure:
    piles, holes = ([str(k) for k in range(n)] for n in sand.costs.shape)
    return heatmap(
        sand.costs, piles, holes, "pile", "hole", title="Distances", height=_PIXELS, bar=False
    )


def _scene(position: int, plan: str) -> Scene:
    found = sand(position)
    chosen = found.cheapest if plan == "cheapest" else found.greedy
    used = chosen > 0
    total = moves(chosen[used], found.costs[used])
    name = r"W = \min_{\text{plans}}" if plan == "cheapest" else r"\text{cost} ="
    wasted = found.waste()
    verdict = (
        f"Here the rule costs {number(found.cost(found.greedy))}, which is {wasted:.1%} more than "
        f"the cheapest plan's {number(found.cost(found.cheapest))}: an early short move forces a "
        "long one later."
        if wasted
        else "With the hole here it happens to, but slide the hole and the rule fails."
    )
    return Scene(
        [
            [
                Picture(
                    plane(found, chosen),
                    f"This plan makes {used.sum()} moves. Each line says how much sand it carries.",
                    2,
                ),
                Picture(cost_table(found), "The distance of every possible move."),
            ]
        ],
        [
            rf"{name} \sum \text{{mass}} \cdot \text{{distance}}",
            rf"= {labelled(total, 'one term for each line')}"
            rf" = \mathbf{{{decimal(found.cost(chosen))}}}",
        ],
        f"**Not always.** {verdict} The least cost of all plans is the **transport distance** W. "
        "Later, the piles and holes will be the nodes of two graphs.",
        found.recipes,
        [METRIC],
    )


LESSON = Lesson(
    "moving-mass",
    "Moving mass",
    "Three piles each hold ⅓ of the sand, and two holes each take ½. A **plan** says how much goes "
    "from each pile to each hole. A move costs its mass times its distance.",
    "Here is a simple rule: always make the shortest move that is still possible. Does it give "
    "the cheapest plan?",
    (
        Buttons(
            "plan", "Plan", {"greedy": "Shortest move first", "cheapest": "Cheapest"}, "greedy"
        ),
        Slider("position", "Position of hole 0", POSITIONS, 4),
    ),
    _scene,
)
