"""Take one cell of a cost matrix apart into the sum that gives it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mdidm._distances._distributions import NeighbourDistributions
from mdidm._distances._metric import EuclideanCost, Metric, PreviousCost, Term, TransportCost
from mdidm._distances._recursion import Recursion
from mdidm._distances._sides import ColourRefinement
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._transport import PARTIAL, Measures, ProgressMeter, TransportTable, solve_plan
from mdidm._types import Floats, Ints, Progress

#: In place of a node's number: the blank, and DIDM's mass that finds no partner.
BLANK = -1
UNMATCHED = -2


@dataclass(frozen=True)
class PreviousPart:
    """The same two nodes' cost at an earlier layer, times its weight."""

    layer: int
    value: float


@dataclass(frozen=True, eq=False)
class TransportPart:
    """The transport between two neighbourhoods. Each array has an entry for each move."""

    weight: float
    relation: str | None
    rows: Ints  # the neighbour in the first graph
    columns: Ints  # the neighbour in the second graph
    mass: Floats
    costs: Floats  # of a unit of mass

    @property
    def value(self) -> float:
        return self.weight * float(self.mass @ self.costs)


@dataclass(frozen=True, eq=False)
class VectorPart:
    """Two vectors, whose Euclidean distance is `value`. For colours it is 1 if they differ."""

    kind: Literal["features", "colours"]
    names: list[str]
    vectors: Floats  # (2, names)
    value: float


Part: TypeAlias = PreviousPart | TransportPart | VectorPart


class ExplainedCost(NamedTuple):
    """A cost as the engine computes it, and parts whose values add up to it."""

    value: float
    parts: tuple[Part, ...]


def _neighbours(distributions: NeighbourDistributions, node: int) -> tuple[Ints, Floats, Floats]:
    """Return a node's neighbours, their masses and their tags, with repeated entries merged."""
    own = (distributions.node == node) & (distributions.weight > 0)
    keys = np.column_stack([distributions.neighbour[own], distributions.tags[own]])
    keys, entry = np.unique(keys, axis=0, return_inverse=True)
    weight = np.bincount(entry.ravel(), distributions.weight[own], len(keys))
    return keys[:, 0].astype(np.int64), weight / distributions.divisor[node], keys[:, 1:]


class _Cell:
    """The cost of two nodes at layer `t`, from the recursion on just the classes below them."""

    def __init__(
        self, refinement: ColourRefinement, t: int, nodes: Ints, progress: Progress | None
    ) -> None:
        self.refinement = refinement
        self.t = t
        self.nodes = nodes
        self.axes = refinement.axes(nodes[:1], t), refinement.axes(nodes[1:], t)
        self.recursion = Recursion(refinement.layers, *self.axes)
        effort = self.recursion.effort
        effort.require_memory(keep_tables=True)
        self.tables = list(self.recursion.tables(ProgressMeter(effort.work, progress)))

    def cost(self, layer: int) -> float:
        i = self.refinement.positions(self.axes[0], layer, self.nodes[0])
        j = self.refinement.positions(self.axes[1], layer, self.nodes[1])
        return float(self.tables[layer][i, j])

    def part(self, term: Term) -> Part:
        if isinstance(term, PreviousCost):
            return PreviousPart(term.layer, term.weight * self.cost(term.layer))
        if isinstance(term, TransportCost):
            return self._transport(term)
        return self._features() if isinstance(term, EuclideanCost) else self._colours()

    def _transport(self, term: TransportCost) -> TransportPart:
        distributions = self.refinement.distributions[term.index]
        below = self.t - 1
        filler = UNMATCHED if term.rule.kind == PARTIAL else BLANK
        measures = []
        numbers = []
        for axes, node in zip(self.axes, self.nodes, strict=True):
            neighbours, mass, tags = _neighbours(distributions, node)
            atoms = self.refinement.positions(axes, below, neighbours)
            measures.append(Measures.of(np.array([len(atoms)]), atoms, mass, tags))
            numbers.append(np.append(self.refinement.batch.index[neighbours], filler))
        rule = self.recursion.placed(term.rule, below)
        problem = TransportTable(self.tables[below], rule, measures[0], measures[1]).dense(0, 0)
        i, j, mass, _ = solve_plan(problem)
        ends = numbers[0][i], numbers[1][j]
        return TransportPart(term.weight, distributions.relation, *ends, mass, problem.cost[i, j])

    def _features(self) -> VectorPart:
        batch = self.refinement.batch
        vectors = self.refinement.vectors[self.t][
            self.refinement.levels[self.t].of_node[self.nodes]
        ]
        names = list(batch.feature_names or (f"x{k}" for k in range(batch.kinds.shape[1])))
        if self.t:
            names = [f"{name} (layer {t})" for t in range(self.t + 1) for name in names]
        distance = float(np.linalg.norm(vectors[0] - vectors[1]))
        return VectorPart("features", names, vectors, distance)

    def _colours(self) -> VectorPart:
        """Return the features, or later each node's earlier colour and those of its neighbours."""
        if not self.t:
            features = self._features()
            return VectorPart("colours", features.names, features.vectors, self.cost(0))
        before = self.refinement.levels[self.t - 1].of_node
        counts = np.zeros((2, 2, before.max() + 1))
        for side, node in enumerate(self.nodes):
            neighbours, mass, _ = _neighbours(self.refinement.distributions[0], node)
            counts[side, 0, before[node]] = 1
            np.add.at(counts[side, 1], before[neighbours], mass)
        whose, colours = np.nonzero(counts.any(axis=0))
        names = [
            f"neighbours of colour {colour}" if of_neighbours else f"own colour is {colour}"
            for of_neighbours, colour in zip(whose, colours, strict=True)
        ]
        mine, theirs = self.refinement.levels[self.t].of_node[self.nodes]
        return VectorPart("colours", names, counts[:, whose, colours], float(mine != theirs))


def explain(
    g: Graph,
    h: Graph,
    metric: Metric,
    layer: int,
    row: int,
    column: int,
    progress: Progress | None = None,
) -> ExplainedCost:
    """Return D_layer[row, column] with the parts that add up to it.

    `row` is a node of `g` and `column` one of `h`; -1 is the blank.
    """
    if not 0 <= layer <= metric.depth:
        raise InputError(f"There is no layer {layer}: the layers are 0 to {metric.depth}.")
    refinement = ColourRefinement([g, h], metric)
    nodes = []
    for graph, wanted in enumerate((row, column)):
        own = refinement.nodes(graph)
        found = own[refinement.batch.index[own] == wanted]
        if not len(found):
            raise InputError(f"Node {wanted} has no costs under {metric.title}.")
        nodes.append(found[0])
    cell = _Cell(refinement, layer, np.array(nodes), progress)
    terms = refinement.layers[layer]
    return ExplainedCost(cell.cost(layer), tuple(map(cell.part, terms)))
