"""A recognised network: its depth, the distance that fits it, and its bound."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mdidm._distances import Batch, Metric, pairwise
from mdidm._graphs import Graph
from mdidm._limits import max_depth
from mdidm._models._layers._neighbour_mean import NeighbourMean
from mdidm._models._layers._neighbour_sum import NeighbourSum
from mdidm._models._overshoot import overshoot
from mdidm._models._recognition._distances import (
    FittedMeanDIDM,
    FittedTMD,
    LayerDistance,
    Round,
    as_given,
)
from mdidm._models._recognition._operations import (
    MASS,
    MOVE,
    NULL,
    Affine,
    Convolve,
    Operation,
    Pool,
    RowWise,
    Sensitivity,
    Unrecognised,
)
from mdidm._types import Floats, Progress


class Stack:
    """`operations` come after their inputs, and the last gives the output.

    A value's level is the number of convolutions before it. The state of a level is its last value
    through which everything later sees that level. Graphs have the model's own columns.
    """

    def __init__(self, operations: Sequence[Operation], weights: tuple[str, ...]) -> None:
        self.operations, self.weights = operations, weights
        self.layers = [each for each in operations if isinstance(each, Convolve)]
        self.level: dict[Operation, int] = {}
        self.pooled: set[Operation] = set()
        for each in operations:
            before = max((self.level[x] for x in each.inputs), default=0)
            self.level[each] = before + isinstance(each, Convolve)
            sides = {x in self.pooled for x in each.inputs}
            if True in sides and (False in sides or isinstance(each, Convolve | Pool)):
                raise Unrecognised("it feeds a pooled value back to the nodes")
            if True in sides or isinstance(each, Pool):
                self.pooled.add(each)
        self.depth, readouts = len(self.layers), {p.mean for p in operations if isinstance(p, Pool)}
        if not 0 < self.depth <= max_depth():
            raise Unrecognised(f"it has {self.depth} convolutions, and not 1 to {max_depth()}")
        if self.level[operations[-1]] != self.depth:
            raise Unrecognised("its convolutions run side by side, and not one after another")
        if len(readouts) > 1:
            raise Unrecognised("it pools by both a mean and a sum")
        self.pools, self.sums = bool(readouts), False in readouts
        self.states = [self._state(t) for t in range(self.depth + 1)]
        self._check_uses()

    def _state(self, t: int) -> Operation:
        inner = [x for x in self.operations if self.level[x] == t and x not in self.pooled]

        def closes(count: int) -> bool:
            users = (x for x in self.operations if set(x.inputs) & set(inner[: count - 1]))
            return set(users) <= set(inner[:count])

        return inner[max(filter(closes, range(1, len(inner) + 1))) - 1]

    def _check_uses(self) -> None:
        seen: dict[Operation, set[int]] = {}
        for each in self.operations:
            seen[each] = {t for x in each.inputs for t in seen[x]}
            if isinstance(each, Convolve) and len(seen[each]) > 1:
                raise Unrecognised(f"{each.name} takes the states of several layers at once")
            if isinstance(each, RowWise) and each.lipschitz is None and seen[each]:
                raise Unrecognised("it indexes or embeds a value after the features' preparation")
            if each in self.states:
                seen[each] = {self.level[each]}

    @property
    def reach(self) -> int:
        return self.depth + max(layer.kind.extra_hops for layer in self.layers)

    @property
    def metric(self) -> Metric:
        kinds = {layer.kind for layer in self.layers}
        if kinds == {NeighbourMean()} and not self.sums:
            return FittedMeanDIDM(self.depth)
        if kinds <= {NeighbourMean(), NeighbourSum()}:
            return FittedTMD(self.depth)
        rounds = [Round(layer.kind, (0.0,) * t + (1.0,)) for t, layer in enumerate(self.layers)]
        return LayerDistance(self.depth, rounds=tuple(rounds), sums=self.sums, weights=self.weights)

    @cached_property
    def probes(self) -> list[Graph]:
        """Graphs on which a wrong trace would show: directed, weighted, looped, and lone nodes."""
        rng, first = np.random.RandomState(0), [x for x in self.operations if self.level[x] < 2]
        prepared = [x for x in first if isinstance(x, RowWise) and x.width]
        maps = [x.own for x in self.layers[:1]]
        maps = [x.weight for x in first if isinstance(x, Affine) and not self.level[x]] + maps
        width = max((x.width or 1 for x in prepared), default=next(len(m) for m in maps if m.ndim))
        levels = min((x.levels for x in prepared if x.levels), default=None)
        probes = []
        for n, density, scale in (
            (7, 0.4, 1),
            (12, 0.15, 10),
            (3, 0.7, 1),
            (2, 0, 1),
            (40, 0.1, 1),
        ):
            weights = (rng.rand(n, n) < density) * (rng.uniform(0.5, 2, (n, n)) if n % 2 else 1)
            x = rng.randint(levels, size=(n, width)) if levels else scale * rng.randn(n, width)
            probes.append(Graph(weights, x))
        return probes

    def run(self, graph: Graph) -> tuple[Floats, list[Floats]]:
        """The output and the states, in double precision."""
        batch = as_given(Batch.of([graph]), self.weights)
        values: dict[Operation, Floats] = {}
        for each in self.operations:
            values[each] = each.forward(batch, *(values[x] for x in each.inputs))
        return values[self.operations[-1]], [values[state] for state in self.states]

    def bounds(
        self, graphs: Sequence[Graph], others: Sequence[Graph] | None, progress: Progress | None
    ) -> Floats:
        """The graphs have the first state as their features."""
        rounds, head = self._terms
        last, scale = rounds[-1], head.get(self.depth, 0.0)
        closing = Round(
            last.kind,
            tuple(scale * factor + head.get(s, 0.0) for s, factor in enumerate(last.carried)),
            scale * last.move,
            scale * last.mass,
            scale * last.null + head.get(NULL, 0.0),
        )
        return pairwise(graphs, others, self._recursion([*rounds[:-1], closing]), progress=progress)

    def overshoots(self, g: Graph, h: Graph) -> list[tuple[str, float]]:
        states = [self.run(graph)[1] for graph in (g, h)]
        mine, theirs = ([x.replace(features=s[0])] for x, s in zip((g, h), states, strict=True))
        weights = [np.ones(x.n_nodes) if self.sums else x.masses for x in (g, h)]
        whole = self._recursion(self._terms[0])
        return overshoot(
            (
                layer.name,
                pairwise(mine, theirs, replace(whole, depth=t)).item(),
                [each[t] for each in states],
                weights,
            )
            for t, layer in enumerate(self.layers, 1)
        )

    def _recursion(self, rounds: Sequence[Round]) -> LayerDistance:
        return LayerDistance(
            self.depth, rounds=tuple(rounds), sums=self.sums, weights=self.weights, bounding=True
        )

    @cached_property
    def _terms(self) -> tuple[list[Round], dict[object, float]]:
        """Each layer's factors, and those of the output in the states."""
        known: dict[Operation, Sensitivity] = {}
        rounds, states = [], self.run(self.probes[0])[1]
        for each in self.operations[self.operations.index(self.states[0]) :]:
            t = self.level[each]
            if each is not self.states[0]:
                known[each] = each.sensitivity(*(known[x] for x in each.inputs))
            if each in self.states:
                if t:
                    factors, null = known[each].factors, known[each].offset
                    carried = tuple(factors.get(s, 0.0) for s in range(t))
                    kind = self.layers[t - 1].kind
                    rounds.append(Round(kind, carried, factors[MOVE], factors[MASS], null))
                known[each] = Sensitivity.of(t, {t: 1.0}, np.zeros(states[t].shape[1]))
        return rounds, dict(known[self.operations[-1]].factors.items())
