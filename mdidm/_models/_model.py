"""The interface of every model: our own networks, PyG modules and functions of a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from mdidm._distances import Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, Tensors, as_graph, as_graphs, in_columns
from mdidm._text import listed, number
from mdidm._transport import DenseProblem, solve_plan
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


class Model:
    """A map from graphs to vectors. The defaults are those of a model of which nothing is known."""

    #: The label that each output stands for.
    classes: tuple[Any, ...] | None = None
    #: What it was trained on and how well it did, in words.
    history = ""
    #: What happens to a raw graph before the model proper gets it, in words.
    preprocessing = ""
    #: Outputs closer than this times their size count as equal. Most models are single precision.
    tolerance = 1e-5
    #: Whether it is deterministic and blind to the nodes' order by construction.
    is_invariant = False
    #: Whether the user has said that the raw graphs' features do not depend on their edges.
    fixed_features = False
    #: Whether several outputs are known to be scores of classes, of which the largest wins.
    scores_classes = False
    #: False for several networks side by side, whose outputs are no prediction.
    predicts = True
    #: Whether it has `tensors`, `node_inputs` and `run`, which take many graphs as arrays.
    takes_batches = False

    def describe(self) -> str:
        """Return the model's name, for use inside a sentence."""
        raise NotImplementedError

    @property
    def digest(self) -> str:
        """A key under which to keep results. It changes with the weights, where those are known."""
        raise NotImplementedError

    def __call__(self, graph: Graph) -> Floats:
        """Return the output vector."""
        return np.asarray(self.outputs([as_graph(graph)], ["the graph"])[0])

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """Return the outputs, shape (graphs, outputs). A failure names the graph by its id."""
        raise NotImplementedError

    def answers_nodes(self, graphs: Sequence[Graph]) -> bool:
        """Return whether it gives these graphs a row for each node, as a node classifier does."""
        return False

    def node_outputs(self, graph: Graph) -> Floats:
        """Return a node classifier's outputs, shape (nodes, outputs)."""
        return self(graph).reshape(graph.n_nodes, -1)

    def answers_links(self, graph: Graph) -> bool:
        """Return whether it is a link predictor."""
        return False

    def link_outputs(self, graph: Graph, links: Ints) -> Floats:
        """Return a row of outputs for each of `links`, which has shape (2, links)."""
        raise InputError(f"Links are not predicted by {self.describe()}.")

    def tensors(self, graph: Graph) -> Tensors | None:
        """Return the graph as the arrays that `run` takes, or None if it takes only a `Graph`."""
        return None

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> NDArray[Any]:
        """Return rows of features with these names as rows of `tensors(graph).nodes["x"]`."""
        raise NotImplementedError

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        """Return the outputs for a union of graphs of these sizes, which may be overwritten."""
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

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        """Raise an InputError that says what to do, if these graphs lack the model's features."""

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:
        """Raise an InputError if a second call on one of a few graphs gives another output."""

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        """Return sentences on what the model leaves out of these graphs."""
        return []

    @property
    def depth(self) -> int | None:
        """The number of message-passing layers, or None if it is unknown."""
        return None

    @property
    def receptive_field(self) -> int | None:
        """The hops within which the graph decides a node's state, or None if that is unknown."""
        return None

    @property
    def metric(self) -> Metric | None:
        """The distance that fits: where it is 0, the outputs are equal. None if it is unknown."""
        return None

    def misfit(self, metric: str | Metric, graphs: Sequence[Graph]) -> str | None:
        """Return why `metric` may be 0 between two of `graphs` whose outputs differ, or None."""
        metric = resolve(metric)
        own = self.metric
        if own is None or metric == own:
            return None
        why = f"it has {own.depth} layers" if metric.depth < own.depth else None
        why = why or self._why_unfit(metric, as_graphs(graphs))
        if why is None:
            return None
        if metric.name != own.name:
            why = f"its layers call for {own.title} at depth {own.depth}"
        return (
            f"{metric.title} at depth {metric.depth} does not fit the model: {why}. Graphs at "
            "distance 0 may get different outputs. `model.metric` is the distance that fits."
        )

    def _why_unfit(self, metric: Metric, graphs: Sequence[Graph]) -> str | None:
        """Return the reason for `misfit`, for a distance that is deep enough."""
        fits = self.lipschitz_constant(metric, graphs) is not None
        return None if fits else "it aggregates under other options"

    @property
    def why_unbounded(self) -> str | None:
        """The reason why no bound is proven, or None if one is."""
        return "No bound is proven for an outside model: its ratios are observations."

    def bound(self, g: Graph, h: Graph) -> float:
        """Return the tightest proven bound on ‖model(g) − model(h)‖₂, or raise an InputError.

        On a trained network it is usually far above the true gap: see `looseness`.
        """
        return float(self.bounds([as_graph(g)], [as_graph(h)])[0, 0])

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """Return `bound` for each pair, shaped as by `pairwise`."""
        raise InputError(self.why_unbounded)

    def lipschitz_constant(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        """Return a proven L with gap ≤ L × `metric` on every pair of these graphs, or None."""
        return None

    def looseness(self, g: Graph, h: Graph) -> Looseness:
        """Return the true gap, its bound, and each layer's share in the difference."""
        bound = self.bound(g, h)
        pair = [as_graph(g), as_graph(h)]
        outputs = self.outputs(pair)
        gap = float(np.linalg.norm(outputs[0] - outputs[1]))
        if not bound or gap <= self.tolerance / 10 * np.abs(outputs).max():
            return Looseness(0.0, bound, {})
        ratios = {part: ratio for part, ratio in self._layer_ratios(*pair).items() if ratio > 0}
        ratios["the readout and the head"] = bound / gap
        factors = np.array([*ratios.values()]) / [1.0, *ratios.values()][:-1]
        return Looseness(gap, bound, dict(zip(ratios, factors.tolist(), strict=True)))

    def _layer_ratios(self, g: Graph, h: Graph) -> dict[str, float]:
        """Return the `bound_ratio` after each layer, by the layer's name."""
        raise NotImplementedError


def bound_ratio(bound: float, states: Sequence[Floats], weights: Sequence[Floats]) -> float:
    """Return `bound` ÷ the transport cost between two graphs' states, or NaN if those agree.

    `weights` are the nodes' weights in the readout. The lighter side is filled up with zeros.
    """
    total = max(each.sum() for each in weights)
    points = []
    masses = []
    for rows, own in zip(states, weights, strict=True):
        filled = np.append(own, total - own.sum())
        used = filled > 1e-9 * total
        points.append(np.pad(rows, ((0, 1), (0, 0)))[used])
        masses.append(filled[used])
    cost = solve_plan(DenseProblem(cdist(*points), masses[0], masses[1])).value
    return bound / cost if cost > 1e-9 * bound > 0 else np.nan


@dataclass(frozen=True)
class FeatureColumns:
    """The columns that a network was made for. They are matched by name, or else by position."""

    width: int = 0
    names: Names = None

    def take(self, table: Floats, names: Names, what: str = "node features") -> Floats:
        """Return `table`, whose columns are `names`, in these columns."""
        if (names is None or self.names is None) and table.shape[1] != self.width:
            raise InputError(
                f"The network takes {self.width} {what} and the graph has {table.shape[1]}. "
                "Make the network from these graphs, so that it matches their columns by name."
            )
        return in_columns(table, names, self.names)

    def unseen(self, table: Floats | None, names: Names) -> list[str]:
        """Return the columns in use in `table` that the network has no weights for."""
        if table is None or names is None or self.names is None or names == self.names:
            return []
        known = set(self.names)
        return [names[k] for k in np.flatnonzero(table.any(axis=0)) if names[k] not in known]

    def require(self, graphs: Sequence[Graph]) -> None:
        """Refuse graphs on which the network would see nothing, or miss one of its attributes."""
        kinds = {(graph.feature_names, graph.n_features) for graph in graphs}
        for names, width in kinds:
            self.take(np.zeros((0, width)), names)
        given = {name for names, _ in kinds for name in names or ()}
        if self.names is None or not given:
            return
        attributes = {name.partition("=")[0] for name in given}
        lacking = [name for name in self.names if name.partition("=")[0] not in attributes]
        if lacking or not given & set(self.names):
            raise InputError(
                f"The model takes the features {listed(lacking or self.names, 4)}, and these "
                f"graphs have {listed(sorted(given), 4)}, so its answers would mean nothing. "
                "Choose the features that it was trained on, or train a network on these graphs."
            )

    def align(self, names: Sequence[Names]) -> bool:
        """Return whether the network lines up tables with these names as the distances do."""
        return len(set(names)) <= 1 or (self.names is not None and None not in names)
