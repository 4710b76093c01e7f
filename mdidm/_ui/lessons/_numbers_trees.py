"""Colour refinement and computation trees on a triangle with a tail."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import WLHistogram, compare
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats, Ints

ROUNDS = range(5)


@dataclass(frozen=True)
class Tree:
    """All that reaches `node` in `rounds` rounds."""

    node: int
    rounds: int
    children: tuple["Tree", ...]


@dataclass(frozen=True, eq=False)
class Refinement:
    recipe: Recipe
    graph: Graph
    colours: list[Ints]  # by round, then by node

    def neighbours(self, node: int) -> list[int]:
        return [int(other) for other in self.graph.adjacency[[node]].indices]

    def tree(self, node: int, rounds: int) -> Tree:
        """Branches are sorted by colour, so that trees of one shape are drawn alike."""
        if not rounds:
            return Tree(node, 0, ())
        heard = sorted(self.neighbours(node), key=self.colours[rounds - 1].__getitem__)
        return Tree(node, rounds, tuple(self.tree(other, rounds - 1) for other in heard))

    def parting(self, i: int, j: int) -> int | None:
        """The first round in which two nodes' colours differ."""
        return next((t for t, each in enumerate(self.colours) if each[i] != each[j]), None)


def _recoloured(before: Ints, costs: Floats) -> Ints:
    """Nodes at cost 0 share a colour. When a colour splits, its largest part keeps it."""
    classes = np.unique(costs == 0, axis=0)
    colours, taken = before.copy(), set()
    for members in sorted(classes, key=lambda each: (-each.sum(), each.argmax())):
        old = int(before[members][0])
        colours[members] = colours.max() + 1 if old in taken else old
        taken.add(old)
    return colours


def refinement() -> Refinement:
    path = generated("path", nodes=7, features="constant")
    recipe = with_step(path, "add-edge", source=4, target=6)
    graph = from_recipe(recipe)
    colours = [np.zeros(graph.n_nodes, np.int64)]
    for costs in compare(graph, graph, WLHistogram(ROUNDS[-1])).costs[1:]:
        colours.append(_recoloured(colours[-1], costs))
    return Refinement(recipe, graph, colours)
