"""What all kinds of layer share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from mdidm._distances import Batch, Metric, NeighbourDistributions
from mdidm._types import Floats, Sparse


class Norms(NamedTuple):
    """The spectral norms of one layer."""

    own: float
    neighbours: tuple[float, ...]
    edge: float


class LayerKind(ABC):
    """h_i ← h_i·W_s + Σ_a (Σ_u w^a_iu·h_u)·W_a, for the neighbour laws w^a of this kind."""

    @abstractmethod
    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        """With what weight each node hears each other. The distances use these same laws."""

    @staticmethod
    def forward(h: Floats, gather: Sequence[Sparse], own: Floats, neighbours: Floats) -> Floats:
        """The layer before its bias and activation. `gather` has the laws as matrices."""
        total = h @ own
        for matrix, weights in zip(gather, neighbours, strict=True):
            total += (matrix @ h) @ weights
        return total


@dataclass(frozen=True)
class Aggregation(LayerKind):
    """A kind of layer that an `MPNN` is a stack of."""

    name: ClassVar[str]
    #: The readout under which it has a bound.
    readout: ClassVar[str]
    #: The matrix of its laws, in LaTeX.
    symbol: ClassVar[str]
    #: Whether its bound needs the largest norm of a node's state in each layer.
    needs_states: ClassVar[bool] = False

    @abstractmethod
    def metric(self, norms: Sequence[Norms]) -> Metric:
        """The distance, with its settings, that a stack with these norms is stable under."""

    @abstractmethod
    def constant(
        self, metric: Metric, norms: Sequence[Norms], largest: Sequence[Floats]
    ) -> Floats | float | None:
        """A proven L with ‖readout − readout'‖ ≤ L × `metric`, or None if it has none."""

    def bound(
        self, norms: Sequence[Norms], largest: Sequence[Floats]
    ) -> tuple[Metric, Floats | float]:
        """The distance and the constant whose product is the tightest bound."""
        metric = self.metric(norms)
        constant = self.constant(metric, norms, largest)
        assert constant is not None
        return metric, constant
