"""The kinds of layer that PyG's convolutions are, each h·W_s + (Σ_u w_iu·h_u)·W_n + b."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from mdidm._distances import Batch, NeighbourDistributions
from mdidm._models._layers._kind import LayerKind
from mdidm._types import Floats


@dataclass(frozen=True)
class Convolution(LayerKind):
    """Its batch has an edge for each column of `edge_index`, so a parallel edge counts again."""

    weighted: bool = False

    @property
    def extra_hops(self) -> int:
        """How far beyond a node's neighbours its law looks."""
        return 0

    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        weight = batch.weight if self.weighted else np.ones(len(batch.weight))
        return [self._law(batch, weight)]

    @abstractmethod
    def _law(self, batch: Batch, weight: Floats) -> NeighbourDistributions: ...
