"""A ring and a lonely node, and one new edge that grows ever fainter."""

from dataclasses import dataclass

from mdidm._distances import MeanDIDM, Moved, distance, explain
from mdidm._recipes import Recipe, from_recipe, generated, with_step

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
