"""The Wasserstein WL distance of Togninalli et al. (2019), in its continuous form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mdidm._distances._batch import Batch
from mdidm._distances._classes import ColourClasses
from mdidm._distances._distributions import NeighbourDistributions, walk
from mdidm._distances._metric import EuclideanCost, Metric, MetricInfo, Term
from mdidm._types import Floats


@dataclass(frozen=True)
class WWL(Metric):
    """X_t = ½(X_{t-1} + P·X_{t-1}); D_t is Euclidean between the rows of [X_0 … X_t].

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

    def _layer(self, t: int, laws: int) -> list[Term]:
        return [EuclideanCost()]

    def _vectors(self, batch: Batch, levels: Sequence[ColourClasses]) -> list[Floats]:
        stacked = super()._vectors(batch, levels)
        x = stacked[0]
        for level in levels[1:]:
            laws = level.measures[0]
            p = sparse.csr_array((laws.mass, laws.atom, laws.start), (len(laws.total), len(x)))
            x = (x[level.parent] + (p @ x)[level.measure_index[0]]) / 2
            stacked.append(np.hstack([stacked[-1][level.parent], x]))
        return stacked
