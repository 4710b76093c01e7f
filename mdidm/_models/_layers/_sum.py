"""Sum aggregation, as in a GIN."""

from collections.abc import Sequence
from math import prod

from mdidm._distances import TMD, Batch, Metric, NeighbourDistributions, counts
from mdidm._models._layers._kind import Aggregation, Norms
from mdidm._types import Floats


class Sum(Aggregation):
    """φ(h + ψ(A·h)), with gap ≤ K·Π Lip(φ)·TMD if there are no biases."""

    name = readout = "sum"
    symbol = "A"

    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        return [counts(batch)]

    def metric(self, norms: Sequence[Norms]) -> Metric:
        ratios = [n.neighbours[0] / n.own for n in norms if n.own]
        # Rounded so that a GIN's ε reads as it was given; `constant` is right for any ε.
        epsilon = float(f"{min(max(ratios, default=0.0), 1e9):.12g}")
        return TMD(len(norms), epsilon=epsilon or float(_listens(norms)))

    def constant(
        self, metric: Metric, norms: Sequence[Norms], largest: Sequence[Floats]
    ) -> float | None:
        """Π L_t, where a layer moves by at most L_t·(own change + ε·the neighbours' change)."""
        if type(metric) is not TMD or metric.weights != "pascal" or metric.normalized:
            return None
        if not metric.epsilon:
            return None if _listens(norms) else prod(n.own for n in norms)
        return prod(max(n.own, n.neighbours[0] / metric.epsilon) for n in norms)


def _listens(norms: Sequence[Norms]) -> bool:
    return any(n.neighbours[0] for n in norms)
