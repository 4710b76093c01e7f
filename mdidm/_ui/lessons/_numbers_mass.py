"""Transport between points in the plane, which are graphs without edges compared at depth 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._distances import MeanDIDM, compare
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import NOISE
from mdidm._types import Floats

METRIC = MeanDIDM(depth=0)
POSITIONS = range(9)
_PILES = ((0, 0), (3, 2), (6, 2))
_HEIGHT, _FIXED_HOLE = 4, (8, 0)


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
    recipes = _points(_PILES), _points([(position, _HEIGHT), _FIXED_HOLE])
    piles, holes = map(from_recipe, recipes)
    result = compare(piles, holes, METRIC)
    costs = result.costs[0]
    greedy = _shortest_first(costs, piles.masses, holes.masses)
    return Sand(recipes, piles.features, holes.features, costs, result.plan.toarray(), greedy)
