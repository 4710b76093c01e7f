"""SAGEConv, and GraphConv with a mean."""

import numpy as np

from mdidm._distances import Batch, NeighbourDistributions
from mdidm._models._layers._convolution import Convolution
from mdidm._types import Floats


class NeighbourMean(Convolution):
    """w_iu is 1, or the edge's weight, over i's number of edges. An isolated node hears nothing."""

    def _law(self, batch: Batch, weight: Floats) -> NeighbourDistributions:
        degree = np.maximum(np.bincount(batch.receiver, minlength=batch.blank + 1), 1.0)
        return NeighbourDistributions(
            batch.receiver, batch.sender, weight, np.zeros((len(weight), 0)), degree
        )
