"""A sum over the neighbours, divided by the number of nodes."""

from collections.abc import Sequence

import numpy as np

from mdidm._distances import DIDM, Batch, Metric, NeighbourDistributions, unnormalised
from mdidm._models._layers._kind import Aggregation, Norms
from mdidm._types import Floats


class NormalizedSum(Aggregation):
    """σ(h·W_s + A·diag(μ)·h·W_n + b), with gap ≤ K·C_depth·DIDM."""

    name, readout = "normalized-sum", "mean"
    symbol = r"A\,\mathrm{diag}(\mu)"
    needs_states = True

    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        return [unnormalised(batch)]

    def metric(self, norms: Sequence[Norms]) -> Metric:
        return DIDM(len(norms))

    def constant(
        self, metric: Metric, norms: Sequence[Norms], largest: Sequence[Floats]
    ) -> Floats | None:
        """C_t = max(‖W_s‖·C_{t-1}, ‖W_n‖·max(C_{t-1}, B_{t-1} / penalty))."""
        if type(metric) is not DIDM:
            return None
        constant = np.array(1.0)
        for n, state in zip(norms, largest, strict=False):
            moved = n.neighbours[0] * np.maximum(constant, state / metric.mass_penalty)
            constant = np.maximum(n.own * constant, moved)
        return constant
