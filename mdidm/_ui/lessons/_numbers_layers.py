"""mean-DIDM between two paths of three nodes, with the features 0, 1, 0 and 0, 0, 1."""

from dataclasses import dataclass

from mdidm._distances import Cell, Comparison, MeanDIDM, Moved, compare, explain
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats

LAYERS = range(1, 4)


@dataclass(frozen=True, eq=False)
class Worked:
    """One cell of the last layer of `comparison`, as its own cost and its neighbours' transport."""

    graphs: tuple[Graph, Graph]
    comparison: Comparison
    cell: Cell

    @property
    def own(self) -> float:
        return self.cell.parts[0].value

    @property
    def moved(self) -> Moved:
        neighbours = self.cell.parts[1]
        assert isinstance(neighbours, Moved)
        return neighbours

    def final_moves(self) -> tuple[Floats, Floats]:
        """The masses and costs of the transport between the two graphs' nodes."""
        plan = self.comparison.plan.tocoo()
        return plan.data, self.comparison.costs[-1][plan.row, plan.col]


def _path(*zeros: int) -> Recipe:
    recipe = generated("path", nodes=3, features="constant")
    for node in zeros:
        recipe = with_step(recipe, "set-features", node=node, values="0")
    return recipe


def recipes() -> tuple[Recipe, Recipe]:
    return _path(0, 2), _path(0, 1)


def worked(layer: int, i: int, j: int) -> Worked:
    (g, h), metric = map(from_recipe, recipes()), MeanDIDM(layer)
    return Worked((g, h), compare(g, h, metric), explain(g, h, metric, layer, i, j))
