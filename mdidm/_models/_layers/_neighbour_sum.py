"""GINConv, and GraphConv or SAGEConv with a sum."""

import numpy as np

from mdidm._distances import Batch, Laws
from mdidm._models._layers._convolution import Convolution
from mdidm._types import Floats


class NeighbourSum(Convolution):
    """w_iu is 1, or the edge's weight."""

    def _law(self, batch: Batch, weight: Floats) -> Laws:
        untagged = np.zeros((len(weight), 0))
        return Laws(batch.receiver, batch.sender, weight, untagged, np.ones(batch.blank + 1))
