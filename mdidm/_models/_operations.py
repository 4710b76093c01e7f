"""A recognised network as a list of operations, with its depth, its distance and its bound."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from mdidm._distances import Metric
from mdidm._limits import max_depth
from mdidm._models._calling import Unproven
from mdidm._models._pyg_distances import (
    Aggregation,
    FittedMeanDIDM,
    FittedTMD,
    LayerDistance,
    LayerFactors,
)
from mdidm._models._weights import spectral_norm
from mdidm._types import Floats, Ints

#: A bound on how far a value moves, as a factor for each cause. A cause is a layer's number, for
#: the cost between its states; or "transport", "mass" or "null", as in `LayerFactors`.
Factors = Mapping[Hashable, float]


@dataclass(frozen=True)
class Sensitivity:
    """A value as Σ u·M + constant, with factors for each u that bound its movement.

    Linear maps are multiplied into M before its norm is taken, which folds a batch normalisation
    into the map beside it. `at_zero` is the value when all earlier states and messages are 0.
    """

    parts: Mapping[Hashable, tuple[Floats, Factors]]
    at_zero: Floats

    @classmethod
    def of(cls, key: Hashable, factors: Factors, at_zero: Floats) -> "Sensitivity":
        return cls({key: (np.eye(len(at_zero)), factors)}, at_zero)

    @property
    def factors(self) -> dict[Hashable, float]:
        total: dict[Hashable, float] = defaultdict(float)
        for matrix, factors in self.parts.values():
            norm = spectral_norm(matrix)
            for cause, factor in factors.items():
                total[cause] += norm * factor
        return total

    @property
    def offset(self) -> float:
        return float(np.linalg.norm(self.at_zero))

    def affine(self, weight: Floats, bias: Floats | float = 0.0) -> "Sensitivity":
        parts = {key: (_times(m, weight), factors) for key, (m, factors) in self.parts.items()}
        return Sensitivity(parts, _times(self.at_zero, weight) + bias)

    def plus(self, other: "Sensitivity") -> "Sensitivity":
        parts = dict(self.parts)
        for key, (matrix, factors) in other.parts.items():
            parts[key] = matrix + (parts[key][0] if key in parts else 0), factors
        return Sensitivity(parts, self.at_zero + other.at_zero)


def _times(rows: Floats, weight: Floats) -> Floats:
    return rows @ weight if weight.ndim == 2 else rows * weight


@dataclass(frozen=True, eq=False)
class Operation:
    """One step of a network. This class itself stands for the nodes' features."""

    inputs: tuple["Operation", ...]


@dataclass(frozen=True, eq=False)
class Affine(Operation):
    """`weight` is a matrix, or else a number or a vector by which each row is multiplied."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True, eq=False)
class RowWise(Operation):
    """A function of each row. `lipschitz` gives its constant in ‖·‖₂ for rows of some width."""

    function: Callable[[Floats], Floats]
    lipschitz: Callable[[int], float] | None  # None for one that only prepares the features
    width: int | None = None  # the fewest columns that it needs
    levels: int | None = None  # of an embedding: it takes the whole numbers below this


class Add(Operation):
    """The sum of two values."""


class Concatenate(Operation):
    """Values side by side."""


@dataclass(frozen=True, eq=False)
class Convolve(Operation):
    """h·own + (Σ_u w_iu·h_u)·neighbours + bias."""

    name: str
    aggregation: Aggregation
    own: Floats
    neighbours: Floats
    bias: Floats


@dataclass(frozen=True, eq=False)
class Pool(Operation):
    """The mean or the sum over the nodes."""

    mean: bool


def _evaluate(step: Operation, inputs: list[Floats], edge_index: Ints, weights: Floats) -> Floats:
    """Return an operation's value on one graph: a row for each node, or one after pooling."""
    x = inputs[0]
    match step:
        case Affine():
            return _times(x, step.weight) + step.bias
        case RowWise():
            return step.function(x)
        case Add():
            return x + inputs[1]
        case Convolve():
            matrix = step.aggregation.distributions(edge_index, weights, len(x)).matrix()
            return np.asarray(x @ step.own + matrix[:-1, :-1] @ x @ step.neighbours + step.bias)
        case Pool():
            return np.asarray(x.sum(axis=0, keepdims=True) / (len(x) if step.mean else 1))
    return np.hstack(inputs)


def _sensitivity(step: Operation, inputs: list[Sensitivity]) -> Sensitivity:
    """Return how far an operation's value can move, given how far its inputs can."""
    x = inputs[0]
    widths = [len(each.at_zero) for each in inputs]
    match step:
        case Affine():
            return x.affine(step.weight, step.bias)
        case RowWise() if step.lipschitz:
            factors = {cause: step.lipschitz(widths[0]) * f for cause, f in x.factors.items()}
            return Sensitivity.of(step, factors, step.function(x.at_zero[None])[0])
        case Add():
            spread = np.ones(max(widths))  # a single column is spread over all
            return x.affine(spread).plus(inputs[1].affine(spread))
        case Convolve():
            (stretch,) = x.factors.values()
            message = Sensitivity.of(step, {"transport": stretch, "mass": x.offset}, 0 * x.at_zero)
            return x.affine(step.own).plus(message.affine(step.neighbours, step.bias))
        case Pool():
            return Sensitivity.of(step, {**x.factors, "null": x.offset}, x.at_zero)
    assert isinstance(step, Concatenate)
    blocks = np.split(np.eye(sum(widths)), np.cumsum(widths)[:-1])
    return reduce(Sensitivity.plus, map(Sensitivity.affine, inputs, blocks))


class RecognisedNetwork:
    """`operations` come after their inputs; the first is the features, and the last the output.

    A value's level is the number of convolutions before it. The state of a level is its last value
    through which everything later sees that level. Raises `Unproven` for any other structure.
    """

    def __init__(self, operations: Sequence[Operation], weight_names: tuple[str, ...]) -> None:
        self.operations = operations
        self.weight_names = weight_names
        self.layers = [each for each in operations if isinstance(each, Convolve)]
        self.depth = len(self.layers)
        self.level: dict[Operation, int] = {}
        pooled: set[Operation] = set()
        for each in operations:
            before = max((self.level[x] for x in each.inputs), default=0)
            self.level[each] = before + isinstance(each, Convolve)
            sides = {x in pooled for x in each.inputs}
            if True in sides and (False in sides or isinstance(each, Convolve | Pool)):
                raise Unproven("it feeds a pooled value back to the nodes")
            if True in sides or isinstance(each, Pool):
                pooled.add(each)
        if not 0 < self.depth <= max_depth():
            raise Unproven(f"it has {self.depth} convolutions, and not 1 to {max_depth()}")
        if self.level[operations[-1]] != self.depth:
            raise Unproven("its convolutions run side by side, and not one after another")
        means = {each.mean for each in operations if isinstance(each, Pool)}
        if len(means) > 1:
            raise Unproven("it pools by both a mean and a sum")
        self.pools = bool(means)
        self.sums = False in means
        self.states = [
            self._state([x for x in operations if self.level[x] == t and x not in pooled])
            for t in range(self.depth + 1)
        ]

        reads: dict[Operation, set[int]] = {}  # the levels whose states a value is made of
        for each in operations:
            reads[each] = {t for x in each.inputs for t in reads[x]}
            if isinstance(each, Convolve) and len(reads[each]) > 1:
                raise Unproven(f"{each.name} takes the states of several layers at once")
            if isinstance(each, RowWise) and each.lipschitz is None and reads[each]:
                raise Unproven("it indexes or embeds a value after the features' preparation")
            if each in self.states:
                reads[each] = {self.level[each]}

    def _state(self, values: Sequence[Operation]) -> Operation:
        """Return the last of a level's values such that nothing later uses an earlier one."""
        for k in reversed(range(1, len(values))):
            users = {x for x in self.operations if set(x.inputs) & set(values[:k])}
            if users <= set(values[: k + 1]):
                return values[k]
        return values[0]

    @property
    def receptive_field(self) -> int:
        """A GCN layer reads the neighbours' degrees, which adds one hop."""
        return self.depth + any(layer.aggregation.name == "gcn" for layer in self.layers)

    @property
    def metric(self) -> Metric:
        kinds = {layer.aggregation for layer in self.layers}
        if kinds == {Aggregation("mean")} and not self.sums:
            return FittedMeanDIDM(self.depth)
        if kinds <= {Aggregation("mean"), Aggregation("sum")}:
            return FittedTMD(self.depth)
        return self.layer_distance(())

    def probes(self) -> Iterator[tuple[Floats, Ints, Floats]]:
        """Yield arguments of `run` on which a wrong trace would show.

        They are directed, with loops and isolated nodes, and some are weighted.
        """
        first = [x for x in self.operations if not self.level[x]]
        lookups = [x for x in first if isinstance(x, RowWise) and x.width]
        maps = [*(x.weight for x in first if isinstance(x, Affine)), self.layers[0].own]
        width = max((x.width or 1 for x in lookups), default=next(len(m) for m in maps if m.ndim))
        levels = min((x.levels for x in lookups if x.levels), default=None)
        rng = np.random.RandomState(0)
        for n, density, scale in (7, 0.4, 1), (12, 0.15, 10), (3, 0.7, 1), (2, 0, 1), (40, 0.1, 1):
            matrix = (rng.rand(n, n) < density) * (rng.uniform(0.5, 2, (n, n)) if n % 2 else 1.0)
            x = rng.randint(levels, size=(n, width)) if levels else scale * rng.randn(n, width)
            yield x.astype(float), np.array(matrix.nonzero()), matrix[matrix != 0]

    def run(self, x: Floats, edge_index: Ints, weights: Floats) -> tuple[Floats, list[Floats]]:
        """Return the output and the states for one graph, in double precision."""
        values = {self.operations[0]: x}
        for each in self.operations[1:]:
            values[each] = _evaluate(each, [values[y] for y in each.inputs], edge_index, weights)
        return values[self.operations[-1]], [values[state] for state in self.states]

    def layer_distance(self, factors: Sequence[LayerFactors]) -> LayerDistance:
        """Return the recursion. With `factors`, it takes the first state as the features."""
        return LayerDistance(
            self.depth,
            aggregations=tuple(layer.aggregation for layer in self.layers),
            sums=self.sums,
            weight_names=self.weight_names,
            factors=tuple(factors),
        )

    @cached_property
    def factors(self) -> tuple[list[LayerFactors], list[LayerFactors]]:
        """The factors that bound each layer's states; and those with the head folded in."""
        widths = [state.shape[1] for state in self.run(*next(self.probes()))[1]]
        known = {self.states[0]: Sensitivity.of(0, {0: 1.0}, np.zeros(widths[0]))}
        layers = []
        for each in self.operations[self.operations.index(self.states[0]) + 1 :]:
            known[each] = _sensitivity(each, [known[x] for x in each.inputs])
            if each in self.states:
                t = self.level[each]
                own = known[each].factors
                previous = tuple(own[s] for s in range(t))
                null = known[each].offset
                layers.append(LayerFactors(previous, own["transport"], own["mass"], null))
                known[each] = Sensitivity.of(t, {t: 1.0}, np.zeros(widths[t]))
        head = known[self.operations[-1]].factors
        last = layers[-1]
        scale = head[self.depth]
        previous = tuple(scale * factor + head[s] for s, factor in enumerate(last.previous))
        null = scale * last.null + head["null"]
        closing = LayerFactors(previous, scale * last.transport, scale * last.mass, null)
        return layers, [*layers[:-1], closing]
