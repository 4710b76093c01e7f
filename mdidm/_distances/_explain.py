"""Take one cell of a cost matrix apart into the sum that gives it."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mdidm._distances import _recursion
from mdidm._distances._distributions import NeighbourDistributions
from mdidm._distances._metric import EuclideanCost, Metric, PreviousCost, TransportCost
from mdidm._distances._sides import ColourRefinement
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._transport import (
    PARTIAL,
    Measures,
    Plan,
    ProgressMeter,
    TransportRule,
    dense_problem,
    solve_plan,
)
from mdidm._types import Floats, Ints, Progress

#: Stand for nodes: the blank, and DIDM's mass that finds no partner.
BLANK = -1
UNMATCHED = -2


@dataclass(frozen=True)
class PreviousPart:
    """The same two nodes' cost at an earlier layer."""

    layer: int
    weight: float
    cost: float

    @property
    def value(self) -> float:
        return self.weight * self.cost


@dataclass(frozen=True, eq=False)
class TransportPart:
    """The transport between two neighbourhoods. `plan` indexes `rows` and `columns`."""

    rule: TransportRule
    weight: float
    relation: str | None
    rows: Ints
    columns: Ints
    row_mass: Floats
    column_mass: Floats
    plan: Plan
    costs: Floats  # of a unit of mass, for each entry of the plan

    @property
    def value(self) -> float:
        return self.weight * self.plan.value


@dataclass(frozen=True, eq=False)
class EuclideanPart:
    """The Euclidean distance between two vectors: the features, then each round's smoothing."""

    names: tuple[str, ...]
    mine: Floats
    theirs: Floats

    @property
    def value(self) -> float:
        return float(np.linalg.norm(self.mine - self.theirs))


@dataclass(frozen=True)
class ColourPart:
    """Each node's WL colour, its colour a round earlier, and its neighbours' colours then."""

    now: tuple[int, int]
    before: tuple[int, ...]  # empty at layer 0
    heard: tuple[tuple[int, ...], ...]

    @property
    def value(self) -> float:
        return float(self.now[0] != self.now[1])


Part: TypeAlias = PreviousPart | TransportPart | EuclideanPart | ColourPart


@dataclass(frozen=True)
class ExplainedCost:
    """D_layer[row, column] as the engine computes it, and parts whose values add up to it."""

    layer: int
    row: int
    column: int
    value: float
    parts: tuple[Part, ...]


def _law_of(laws: NeighbourDistributions, node: int) -> tuple[Ints, Floats, Floats]:
    """Return a node's neighbours, masses and tags, with repeated entries merged."""
    mine = (laws.node == node) & (laws.weight > 0)
    keys = np.column_stack([laws.neighbour[mine], laws.tags[mine]])
    keys, entry = np.unique(keys, axis=0, return_inverse=True)
    mass = np.bincount(entry.ravel(), laws.weight[mine], len(keys)) / laws.divisor[node]
    return keys[:, 0].astype(np.int64), mass, keys[:, 1:]


class _Explainer:
    """Runs the recursion on just the classes below one cell."""

    def __init__(
        self, refinement: ColourRefinement, t: int, nodes: list[int], progress: Progress | None
    ):
        self.refinement = refinement
        self.t = t
        self.nodes = nodes
        self.axes = [refinement.axes(np.array([node]), t) for node in nodes]
        effort = _recursion.layers_effort(refinement.recurrence, *self.axes)
        effort.require_memory(keep_tables=True)
        rows, columns = self.axes
        meter = ProgressMeter(effort.work, progress)
        self.tables = list(_recursion.tables(refinement.recurrence, rows, columns, meter))

    def cost(self, layer: int) -> float:
        i, j = (
            self.refinement.positions(axes[layer], layer, np.array([node]))[0]
            for axes, node in zip(self.axes, self.nodes, strict=True)
        )
        return float(self.tables[layer][i, j])

    def moved(self, term: TransportCost) -> TransportPart:
        laws = self.refinement.laws[term.index]
        below = self.t - 1
        measures = []
        neighbours = []
        for axes, node in zip(self.axes, self.nodes, strict=True):
            heard, mass, tags = _law_of(laws, node)
            atoms = self.refinement.positions(axes[below], below, heard)
            measures.append(Measures.of(np.array([len(heard)]), atoms, mass, tags))
            neighbours.append(self.refinement.batch.index[heard])
        rule = _recursion.placed(term.rule, self.axes[0][below], self.axes[1][below])
        problem = dense_problem(self.tables[below], rule, measures[0], 0, measures[1], 0)
        plan = solve_plan(problem)
        filler = UNMATCHED if rule.kind == PARTIAL else BLANK
        rows, columns = (
            np.append(nodes, filler)[:size]
            for nodes, size in zip(neighbours, problem.cost.shape, strict=True)
        )
        masses = (problem.row_mass, problem.column_mass)
        costs = problem.cost[plan.row, plan.column]
        return TransportPart(rule, term.weight, laws.relation, rows, columns, *masses, plan, costs)

    def vectors(self) -> EuclideanPart:
        batch = self.refinement.batch
        mine, theirs = self.refinement.vectors[self.t][
            self.refinement.levels[self.t].of_node[self.nodes]
        ]
        names = batch.feature_names or tuple(f"x{k}" for k in range(batch.features.shape[1]))
        if self.t:
            names = tuple(f"{name} (round {t})" for t in range(self.t + 1) for name in names)
        return EuclideanPart(names, mine, theirs)

    def colours(self) -> ColourPart:
        levels = self.refinement.levels
        laws = self.refinement.laws[0]
        mine, theirs = levels[self.t].of_node[self.nodes].tolist()
        if not self.t:
            return ColourPart((mine, theirs), (), ())
        before = levels[self.t - 1].of_node
        heard = [tuple(sorted(before[_law_of(laws, node)[0]].tolist())) for node in self.nodes]
        return ColourPart((mine, theirs), tuple(before[self.nodes].tolist()), tuple(heard))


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
    refinement = ColourRefinement([g, h], metric)
    if not 0 <= layer <= metric.depth:
        raise InputError(f"There is no layer {layer}: the layers are 0 to {metric.depth}.")
    nodes = []
    for graph, wanted in enumerate((row, column)):
        found = refinement.nodes(graph)[refinement.batch.index[refinement.nodes(graph)] == wanted]
        if not len(found):
            raise InputError(f"Node {wanted} has no costs under {metric.title}.")
        nodes.append(int(found[0]))
    explainer = _Explainer(refinement, layer, nodes, progress)
    parts: list[Part] = []
    for term in refinement.recurrence.layers[layer]:
        if isinstance(term, PreviousCost):
            parts.append(PreviousPart(term.layer, term.weight, explainer.cost(term.layer)))
        elif isinstance(term, TransportCost):
            parts.append(explainer.moved(term))
        else:
            parts.append(
                explainer.vectors() if isinstance(term, EuclideanCost) else explainer.colours()
            )
    return ExplainedCost(layer, row, column, explainer.cost(layer), tuple(parts))
