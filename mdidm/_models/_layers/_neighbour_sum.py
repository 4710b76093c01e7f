"""GINConv, and GraphConv or SAGEConv with a sum."""

import numpy as np

from mdidm._distances import Batch, NeighbourDistributions
from mdidm._models._layers._convolution import Convolution
from mdidm._types import Floats


class NeighbourSum(Convolution):
    """w_iu is 1, or the edge's weight."""

    def _law(self, batch: Batch, weight: Floats) -> NeighbourDistributions:
        untagged = np.zeros((len(weight), 0))
        return NeighbourDistributions(
            batch.receiver, batch.sender, weight, untagged, np.ones(batch.blank + 1)
        )
