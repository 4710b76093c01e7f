"""GCNConv."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import Batch, NeighbourDistributions
from mdidm._models._layers._convolution import Convolution
from mdidm._types import Floats


@dataclass(frozen=True)
class GCN(Convolution):
    """w_iu = A[i,u] / sqrt(d_i·d_u). Its rows do not sum to 1, so mean-DIDM does not bound it."""

    self_loops: bool = True

    @property
    def extra_hops(self) -> int:
        return 1  # it reads the neighbours' degrees

    def _law(self, batch: Batch, weight: Floats) -> NeighbourDistributions:
        node, neighbour, n = batch.receiver, batch.sender, batch.blank
        if self.self_loops:  # exactly one for each node; one that was there keeps its weight
            loop, own, real = node == neighbour, np.ones(n), np.arange(n)
            own[node[loop]] = weight[loop]
            node, neighbour = np.r_[node[~loop], real], np.r_[neighbour[~loop], real]
            weight = np.r_[weight[~loop], own]
        degree = np.bincount(node, weight, n + 1)
        root = np.sqrt(np.where(degree > 0, degree, np.inf))
        weight = weight / (root[node] * root[neighbour])
        return NeighbourDistributions(
            node, neighbour, weight, np.zeros((len(weight), 0)), np.ones(n + 1)
        )
