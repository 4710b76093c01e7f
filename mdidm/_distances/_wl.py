"""The Weisfeiler–Leman distance of Chen et al. (2022)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from mdidm._distances._batch import Batch
from mdidm._distances._distributions import NeighbourDistributions, walk
from mdidm._distances._metric import Metric, MetricInfo, Term, TransportCost
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._transport import TransportRule
from mdidm._types import Floats


@dataclass(frozen=True)
class WL(Metric):
    """The Weisfeiler–Leman distance: D_t[i,j] = W(p_i, q_j; D_{t-1}) for a lazy random walk p.

    The last transport weighs a node by its mass times its degree, so it cannot see an isolated
    node unless the graph has no edge at all.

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

    def _layer(self, t: int, laws: int) -> list[Term]:
        return [TransportCost(TransportRule())]

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        received = batch.weight * batch.relative_mass[batch.sender]
        weights = batch.relative_mass * np.bincount(batch.receiver, received, batch.blank + 1)
        edgeless = np.add.reduceat(weights, batch.start[:-1])[batch.graph_of] == 0
        return np.where(np.append(edgeless, False), batch.relative_mass, weights), TransportRule()

    def caveats(self, graphs: Sequence[Graph]) -> list[str]:
        if any(len(graph.weights) and not graph.degrees.all() for graph in graphs):
            return ["WL gives no mass to a node without neighbours, so it cannot see one."]
        return []
