"""Mean aggregation, under any of mean-DIDM's neighbour laws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mdidm._distances import Batch, MeanDIDM, Metric, NeighbourDistributions
from mdidm._models._layers._kind import Aggregation, Norms
from mdidm._models._layers._model_distance import ModelDistance
from mdidm._types import Floats


@dataclass(frozen=True)
class Mean(Aggregation):
    """σ(h·W_s + P·h·W_n + b), with gap ≤ K·Π max(‖W_s‖, ‖W_n‖)·mean-DIDM."""

    law: ModelDistance

    name = readout = "mean"
    symbol = "P"

    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        return self.law.laws(batch)

    def metric(self, norms: Sequence[Norms]) -> Metric:
        return self.law.plain()

    def constant(
        self, metric: Metric, norms: Sequence[Norms], largest: Sequence[Floats]
    ) -> float | None:
        law = self.law
        if type(metric) is not MeanDIDM or (law.n_tags and not metric.edge_cost):
            return None
        if replace(metric, depth=law.depth, edge_cost=0.0) != replace(law.plain(), edge_cost=0.0):
            return None
        constant = 1.0
        for n in norms:
            edge = n.edge / metric.edge_cost if n.edge else 0.0
            constant = max(constant * max(n.own, *n.neighbours), edge)
        return constant

    def bound(self, norms: Sequence[Norms], largest: Sequence[Floats]) -> tuple[Metric, float]:
        """The recursion with each layer's own norms is never looser than their product."""
        return replace(self.law, depth=len(norms), norms=tuple(norms)), 1.0
