"""What a recognised network is made of. Each operation runs, and says how far it can move."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._distances import Batch
from mdidm._models._layers._convolution import Convolution
from mdidm._models._weights import spectral_norm
from mdidm._types import Floats

#: A bound on how far a value moves: a factor for each of the causes below.
Factors = Mapping[Hashable, float]
#: The causes, beside a layer's number, which stands for the cost between its states: the
#: transport between two neighbourhoods, the difference in their mass, and a node against nothing.
MOVE, MASS, NULL = "move", "mass", "null"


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
        return dict(total)

    @property
    def offset(self) -> float:
        return float(np.linalg.norm(self.at_zero))

    def times(self, weight: Floats) -> "Sensitivity":
        parts = {key: (_times(m, weight), factors) for key, (m, factors) in self.parts.items()}
        return Sensitivity(parts, _times(self.at_zero, weight))

    def plus(self, other: "Sensitivity | Floats") -> "Sensitivity":
        if not isinstance(other, Sensitivity):
            return Sensitivity(self.parts, self.at_zero + other)
        parts = dict(self.parts)
        for key, (matrix, factors) in other.parts.items():
            parts[key] = matrix + (parts[key][0] if key in parts else 0), factors
        return Sensitivity(parts, self.at_zero + other.at_zero)


def _times(rows: Floats, weight: Floats) -> Floats:
    return rows @ weight if weight.ndim == 2 else rows * weight


@dataclass(frozen=True, eq=False)
class Operation(ABC):
    inputs: tuple["Operation", ...]

    @abstractmethod
    def forward(self, batch: Batch, *values: Floats) -> Floats:
        """A row for each of the batch's nodes, or after pooling for each of its graphs."""

    @abstractmethod
    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity: ...


class Features(Operation):
    def forward(self, batch: Batch, *values: Floats) -> Floats:
        return np.vstack([graph.features for graph in batch.graphs])

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        raise AssertionError("What comes before the first layer is run, not bounded.")


@dataclass(frozen=True, eq=False)
class Affine(Operation):
    """`weight` is a matrix, or else a number or a vector by which each row is multiplied."""

    weight: Floats
    bias: Floats

    def forward(self, batch: Batch, *values: Floats) -> Floats:
        return _times(values[0], self.weight) + self.bias

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        return inputs[0].times(self.weight).plus(self.bias)


@dataclass(frozen=True, eq=False)
class RowWise(Operation):
    """A function of each row. `lipschitz` gives its constant in ‖·‖₂ for rows of some width."""

    function: Callable[[Floats], Floats]
    lipschitz: Callable[[int], float] | None  # None for one that only prepares the features
    width: int | None = None  # the fewest columns that it needs
    levels: int | None = None  # of an embedding: it takes the whole numbers below this

    def forward(self, batch: Batch, *values: Floats) -> Floats:
        return self.function(values[0])

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        assert self.lipschitz is not None
        (x,), constant = inputs, self.lipschitz(len(inputs[0].at_zero))
        factors = {cause: constant * factor for cause, factor in x.factors.items()}
        return Sensitivity.of(self, factors, self.function(x.at_zero[None])[0])


class Add(Operation):
    def forward(self, batch: Batch, *values: Floats) -> Floats:
        return values[0] + values[1]

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        widest = max(len(x.at_zero) for x in inputs)  # a single column is spread over all
        first, second = (x.times(np.ones(widest)) for x in inputs)
        return first.plus(second)


class Concatenate(Operation):
    def forward(self, batch: Batch, *values: Floats) -> Floats:
        return np.hstack(values)

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        ends = np.cumsum([len(x.at_zero) for x in inputs])
        placed = map(Sensitivity.times, inputs, np.split(np.eye(ends[-1]), ends[:-1]))
        total = next(placed)
        for x in placed:
            total = total.plus(x)
        return total


@dataclass(frozen=True, eq=False)
class Convolve(Operation):
    name: str
    kind: Convolution
    own: Floats
    neighbours: Floats
    bias: Floats

    def forward(self, batch: Batch, *values: Floats) -> Floats:
        gather = [laws.matrix()[:-1, :-1] for laws in self.kind.laws(batch)]
        return self.kind.forward(values[0], gather, self.own, self.neighbours[None]) + self.bias

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        (h,) = inputs
        (stretch,) = h.factors.values()
        heard = Sensitivity.of(self, {MOVE: stretch, MASS: h.offset}, 0 * h.at_zero)
        return h.times(self.own).plus(heard.times(self.neighbours)).plus(self.bias)


@dataclass(frozen=True, eq=False)
class Pool(Operation):
    mean: bool

    def forward(self, batch: Batch, *values: Floats) -> Floats:
        sizes: Any = np.diff(batch.start)[:, None] if self.mean else 1
        return np.asarray(np.add.reduceat(values[0], batch.start[:-1]) / sizes)

    def sensitivity(self, *inputs: Sensitivity) -> Sensitivity:
        (h,) = inputs
        return Sensitivity.of(self, {**h.factors, NULL: h.offset}, h.at_zero)


class Unrecognised(Exception):
    """Says what in the module prevents a proof, as the end of a sentence."""
