"""What every model offers: ours, a PyG module, or any function of a graph."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, Tensors, as_graph
from mdidm._text import number
from mdidm._types import Floats, Ints, Progress


@dataclass(frozen=True)
class Looseness:
    """How far a proven bound lies above the true gap between two outputs, and where that arises.

    `inflation` has, for each layer and then the head, the factor by which the bound grows more
    than the true distance between the nodes' states does. They multiply to `bound` ÷ `gap`.
    It is empty if the outputs are equal.
    """

    gap: float
    bound: float
    inflation: Mapping[str, float]

    @property
    def summary(self) -> str:
        """The same as a sentence, which names the part that inflates the bound most."""
        if not self.inflation:
            return f"The outputs are equal, and the bound is {number(self.bound, digits=3)}."
        part, factor = max(self.inflation.items(), key=lambda item: item[1])
        return (
            f"The bound, {number(self.bound, digits=3)}, is "
            f"{number(self.bound / self.gap, digits=3)} times the true gap. It is inflated most by "
            f"{part}, {number(factor, digits=3)}-fold."
        )


class Model(ABC):
    """Something that gives each graph a vector, and what is known about how."""

    #: What each output stands for, if that is known.
    classes: tuple[Any, ...] | None = None
    #: What it was trained on and how well it did, if that is known.
    history = ""
    #: Outputs closer than this times their size count as equal. Most models are single precision.
    tolerance = 1e-5
    #: Whether it is deterministic and blind to the nodes' order by construction.
    is_invariant = False
    #: Whether the user has said that the raw graphs' features do not depend on their edges.
    fixed_features = False
    #: Whether several outputs are known to be scores of classes, of which the largest wins.
    scores_classes = False
    #: Whether `run` takes many graphs at once.
    takes_batches = False
    #: What happens to a raw graph before the model proper gets it, in words.
    preprocessing = ""

    @abstractmethod
    def describe(self) -> str:
        """The model's name, for use inside a sentence."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A key under which to keep results. It changes with the weights, where those are known."""

    @abstractmethod
    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """One finite row for each graph. A failure names the graph by its id."""

    def __call__(self, graph: Graph) -> Floats:
        """The output vector."""
        return np.asarray(self.outputs([as_graph(graph)], ["the graph"])[0])

    def answers_nodes(self, graphs: Sequence[Graph]) -> bool:
        """Whether it gives these graphs a row for each node, as a node classifier does."""
        return False

    def node_outputs(self, graph: Graph) -> Floats:
        """A node classifier's rows."""
        return self(graph).reshape(graph.n_nodes, -1)

    def answers_links(self, graph: Graph, links: Ints | None) -> bool:
        """Return whether it is a link predictor. `links` are the graph's own, if it has any."""
        return False

    def link_outputs(self, graph: Graph, links: Ints) -> Floats:
        """Return a row for each of these links, which have shape (2, links)."""
        raise InputError(f"Links are not predicted by {self.describe()}.")

    def tensors(self, graph: Graph) -> Tensors | None:
        """Return the graph as the arrays that `run` takes, or None if it takes only a `Graph`."""
        return None

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> NDArray[Any]:
        """Return rows of features with these names as rows of `tensors(graph).nodes["x"]`."""
        raise NotImplementedError

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        """Return the output for a union of graphs of these sizes, which may be overwritten.

        `of_nodes` says that a row for each of its nodes is expected.
        """
        raise NotImplementedError

    def why_unbatched(self, graph: Graph) -> str | None:
        """Return None if it is proved that graphs like this do not affect each other in a batch."""
        return None

    def takes_any_features(self, graph: Graph) -> bool:
        """Return False if it needs this graph's features to be codes, or those of a molecule."""
        return True

    def lacks_column(self, graph: Graph, name: str) -> bool:
        """Return whether it could not take this graph with one more column, such as "element=F"."""
        return False

    def reads(self, graph: Graph, name: str) -> bool:
        """Return whether it uses the tensor of this name, which the graph came with."""
        return False

    @property
    def predicts(self) -> bool:
        """Whether the position of the largest output can be read as a prediction."""
        return True

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        """Raise an InputError that says what to do, if these graphs lack the model's features."""
        self.outputs(graphs[:1])

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:  # noqa: B027
        """Raise an InputError if a second call on one of a few graphs gives another output."""

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        """What the model leaves out of these graphs."""
        return []

    @property
    def depth(self) -> int | None:
        """The number of message-passing rounds, or None if it is unknown."""
        return None

    @property
    def receptive_field(self) -> int | None:
        """A node's state is decided by the subgraph within this many hops. None if unknown."""
        return None

    @property
    def metric(self) -> Metric | None:
        """The distance that fits: where it is 0, the outputs are equal. None if it is unknown."""
        return None

    def misfit(self, metric: Metric, graphs: Sequence[Graph]) -> str | None:
        """Why `metric` may be 0 between two of these graphs whose outputs differ, if it may."""
        own = self.metric
        if own is None or self._is_bounded_by(metric, graphs):
            return None
        if metric.name != own.name:
            why = f"its layers call for {own.title} at depth {own.depth}"
        elif metric.depth < own.depth:
            why = f"it has {own.depth} rounds of message passing"
        else:
            why = self._difference(graphs)
        return (
            f"{metric.title} at depth {metric.depth} does not fit the model: {why}. Graphs at "
            "distance 0 may get different outputs. `model.metric` is the distance that fits."
        )

    def _is_bounded_by(self, metric: Metric, graphs: Sequence[Graph]) -> bool:
        return metric == self.metric or self.lipschitz_constant(metric, graphs) is not None

    def _difference(self, graphs: Sequence[Graph]) -> str:
        return "it aggregates under other options"

    @property
    def why_unbounded(self) -> str | None:
        """The reason why no bound is proven, or None if one is."""
        return "No bound is proven for an outside model: its ratios are observations."

    def bound(self, g: Graph, h: Graph) -> float:
        """The tightest proven bound on ‖model(g) − model(h)‖₂. InputError says why if none is.

        On a trained network it is usually far above the true gap: see `looseness`.
        """
        return float(self.bounds([as_graph(g)], [as_graph(h)])[0, 0])

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """`bound` for each pair, shaped as by `pairwise`."""
        raise InputError(self.why_unbounded)

    def lipschitz_constant(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        """A proven L with gap ≤ L × `metric` on every pair of these graphs, or None."""
        return None

    def looseness(self, g: Graph, h: Graph) -> Looseness:
        """The true gap, its bound, and each layer's share in the difference."""
        g, h = as_graph(g), as_graph(h)
        bound, outputs = self.bound(g, h), self.outputs([g, h])
        gap = float(np.linalg.norm(outputs[0] - outputs[1]))
        if not bound or gap <= self.tolerance / 10 * np.abs(outputs).max():
            return Looseness(0.0, bound, {})
        inflation, before = {}, 1.0
        for part, ratio in [*self._overshoots(g, h), ("the readout and the head", bound / gap)]:
            inflation[part], before = ratio / before, ratio
        return Looseness(gap, bound, inflation)

    def _overshoots(self, g: Graph, h: Graph) -> list[tuple[str, float]]:
        """After each layer: the bound on the distance between the states ÷ that distance."""
        return []
