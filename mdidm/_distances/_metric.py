"""The base class of the distances, and the terms from which their layers are built."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

from mdidm._distances._batch import Batch
from mdidm._distances._classes import ColourClasses
from mdidm._distances._distributions import NeighbourDistributions
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph, as_graphs
from mdidm._limits import max_depth
from mdidm._params import Param
from mdidm._transport import TransportRule
from mdidm._types import Floats, Ints

DEPTH = Param("depth", "Depth", 2, 0, 10, help="The number of message-passing layers.")


@dataclass(frozen=True)
class PreviousCost:
    """The term weight · D_layer[i, j], for the layer before or for layer 0."""

    layer: int
    weight: float = 1.0


@dataclass(frozen=True)
class TransportCost:
    """The term weight · W(p_i, q_j; D_{t-1}), between the neighbour distributions of i and j."""

    rule: TransportRule
    weight: float = 1.0
    index: int = 0  # which of the distance's sets of distributions


@dataclass(frozen=True)
class EuclideanCost:
    """The Euclidean distance between the vectors of i and j."""


@dataclass(frozen=True)
class DiscreteCost:
    """1 if i and j are in different classes, and 0 otherwise."""


Term: TypeAlias = PreviousCost | TransportCost | EuclideanCost | DiscreteCost


@dataclass(frozen=True)
class MetricInfo:
    """How the app and the command line present a distance."""

    name: str
    title: str
    notices: str
    fits: str
    formula: str  # LaTeX for one layer
    zero: str  # why two different graphs can be at distance 0
    params: tuple[Param, ...] = ()  # its settings, apart from the depth
    spelled: str = ""  # the name in full


@dataclass(frozen=True)
class Metric(ABC):
    """A cost D_t between nodes for t = 0 … depth, then one transport between the graphs' nodes."""

    depth: int = 2

    name: ClassVar[str]
    title: ClassVar[str]
    info: ClassVar[MetricInfo]
    #: Whether it counts nodes and neighbours, so that masses and weights mean nothing to it.
    _counts: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.name = cls.info.name
        cls.title = cls.info.title

    @classmethod
    def accepts(cls, graphs: Sequence[Graph]) -> bool:
        """Return False if this distance counts nodes and some graph has unequal node masses."""
        return not cls._counts or all(as_graph(graph).equal_masses for graph in graphs)

    @classmethod
    def require_accepted(cls, graphs: Sequence[Graph]) -> None:
        """Raise an InputError that says why, unless this distance takes the graphs."""
        if not cls.accepts(graphs):
            raise InputError(
                f"{cls.title} counts nodes, so it cannot take a graph with unequal node masses. "
                "Use a twin blow-up in those proportions, or another distance."
            )

    def __post_init__(self) -> None:
        for param in (replace(DEPTH, high=max_depth()), *self.info.params):
            self._set(param.name, self._checked(param))

    def _checked(self, param: Param) -> object:
        return param.check(getattr(self, param.name))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @abstractmethod
    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        """Return each node's measure over its neighbours: one set, or one for each relation."""

    @abstractmethod
    def _layer(self, t: int, n_sets: int) -> list[Term]:
        """Return the terms that add up to D_t, for t ≥ 1, given the number of `_distributions`."""

    def _first_layer(self) -> list[Term]:
        return [EuclideanCost()]

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        """Return the node weights and the rule of the last transport.

        A balanced rule normalises the weights in each graph.
        """
        return batch.relative_mass, TransportRule()

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        self.require_accepted(graphs)
        return Batch.of(graphs)

    def _vectors(self, batch: Batch, levels: Sequence[ColourClasses]) -> list[Floats]:
        """Return the classes' vectors for each first layer that has a `EuclideanCost` term."""
        return [batch.kinds[batch.kind[levels[0].member]]]

    def _atoms_by_node(self, graph: Graph) -> Ints:
        """Estimate how many atoms each node's distribution has, before equal ones are merged."""
        return graph.degrees

    def _n_atoms(self, graphs: Sequence[Graph]) -> int:
        return sum(int(self._atoms_by_node(graph).sum()) for graph in graphs)

    def _has_blank(self) -> bool:
        return False

    def _group(self, graph: Graph) -> Hashable:
        """Return a key. Graphs of two keys can share a batch with no change to any distance."""
        return None

    def describe(self) -> str:
        """Return the title, the depth, and the options that are not at their defaults."""
        values = {param: getattr(self, param.name) for param in self.info.params}
        changed = [f"{p.name}={value!r}" for p, value in values.items() if value != p.default]
        return ", ".join([f"{self.title} at depth {self.depth}", *changed])

    def at_depth(self, depth: int) -> "Metric":
        """Return the same distance at another depth. A list of layer weights is cut to fit."""
        return replace(self, depth=depth)

    def caveats(self, graphs: Sequence[Graph]) -> list[str]:
        """Return sentences on what this distance cannot see in these graphs."""
        return self._caveats(as_graphs(graphs))

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        if self._counts and any(graph.weighted for graph in graphs):
            return [f"{self.title} ignores edge weights: each edge counts once."]
        return []
