"""The three distances of the Weisfeiler–Leman family: WL, WL histogram and WWL."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from mdidm._distances._batch import Batch
from mdidm._distances._classes import ColourClasses
from mdidm._distances._distributions import NeighbourDistributions, counts, walk
from mdidm._distances._metric import (
    DiscreteCost,
    EuclideanCost,
    Metric,
    MetricInfo,
    PreviousCost,
    Term,
    TransportCost,
)
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._transport import TransportRule
from mdidm._types import Floats


@dataclass(frozen=True)
class WL(Metric):
    """The Weisfeiler–Leman distance of Chen et al. (2022): D_t[i,j] = W(p_i, q_j; D_{t-1}).

    Here p_i is a step of a lazy random walk. The last transport weighs a node by its mass times its
    degree, so it cannot see an isolated node unless the graph has no edge at all.

    Parameters
    ----------
    depth : int, default 2
        The number of steps of the walk.
    lazy : float, default 0.6
        The probability that the walk stays put.
    """

    _: KW_ONLY
    lazy: float = 0.6

    info = MetricInfo(
        "wl",
        "WL",
        spelled="Weisfeiler–Leman distance",
        notices="Notices where a random walk ends.",
        fits="models built on random walks",
        zero="Lazy random walks of this many steps, started at a node chosen by its degree, end at "
        "the same features in the same way.",
        formula=r"D_t[i,j] = W(p_i,\, q_j;\, D_{t-1})",
        params=(
            Param("lazy", "Laziness", 0.6, 0, 1, step=0.05, help="The chance of staying put."),
        ),
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [walk(batch, lazy=self.lazy)]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        return [TransportCost(TransportRule())]

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        received = batch.weight * batch.relative_mass[batch.sender]
        weights = batch.relative_mass * np.bincount(batch.receiver, received, batch.blank + 1)
        edgeless = np.add.reduceat(weights, batch.start[:-1])[batch.graph_of] == 0
        return np.where(np.append(edgeless, False), batch.relative_mass, weights), TransportRule()

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        if any(len(graph.weights) and not graph.degrees.all() for graph in graphs):
            return ["WL gives no mass to a node without neighbours, so it cannot see one."]
        return []


@dataclass(frozen=True)
class WLHistogram(Metric):
    """The total variation between the 1-WL colour histograms, summed over layers 0 … `depth`.

    D_t[i,j] = D_{t-1}[i,j] + [the colours differ at layer t], and D_0 = [the features differ].
    """

    _counts = True
    info = MetricInfo(
        "wl-histogram",
        "WL histogram",
        spelled="Weisfeiler–Leman colour histograms",
        notices="Counts a near miss as a full difference.",
        fits="the Weisfeiler–Leman test",
        zero="Colour refinement gives both graphs the same shares of each colour in every round, "
        "so they differ at most in size or in ways that 1-WL cannot see.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + [\,c_t(i) \ne c_t(j)\,]",
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [counts(batch)]  # the classes of these measures are the WL colours

    def _first_layer(self) -> list[Term]:
        return [DiscreteCost()]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        return [PreviousCost(t - 1), DiscreteCost()]


@dataclass(frozen=True)
class WWL(Metric):
    """The Wasserstein WL distance of Togninalli et al. (2019), in its continuous form.

    X_t = ½(X_{t-1} + P·X_{t-1}), and D_t is Euclidean between the rows of [X_0 … X_t].
    An isolated node is its own neighbour, and features are not standardised.
    """

    info = MetricInfo(
        "wwl",
        "WWL",
        spelled="Wasserstein Weisfeiler–Leman distance",
        notices="Notices the average features around a node.",
        fits="models that smooth features",
        zero="The smoothed feature vectors are the same, in the same shares. Smoothing hides size, "
        "degree and any spread around a neighbourhood's average.",
        formula=r"D_t[i,j] = \lVert [X_0 \ldots X_t]_i - [Y_0 \ldots Y_t]_j \rVert,"
        r"\quad X_t = \tfrac12 (X_{t-1} + P X_{t-1})",
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [walk(batch)]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        return [EuclideanCost()]

    def _vectors(self, batch: Batch, levels: Sequence[ColourClasses]) -> list[Floats]:
        stacked = super()._vectors(batch, levels)
        x = stacked[0]
        for level in levels[1:]:
            p = level.measures[0].matrix(len(x))
            x = (x[level.parent] + (p @ x)[level.measure_index[0]]) / 2
            stacked.append(np.hstack([stacked[-1][level.parent], x]))
        return stacked
