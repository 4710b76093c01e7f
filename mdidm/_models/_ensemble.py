"""Several of our networks as one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._distances import Metric
from mdidm._graphs import Graph
from mdidm._models._model import Model
from mdidm._models._mpnn import MPNN, side_by_side
from mdidm._types import Floats, Progress, part_of


@dataclass(frozen=True)
class Ensemble(Model):
    """Networks of one design, side by side. Their gap is the root mean square of their gaps."""

    models: tuple[MPNN, ...]

    tolerance = MPNN.tolerance
    is_invariant = True
    scores_classes = True

    @classmethod
    def random(
        cls,
        graphs: Sequence[Graph],
        aggregation: str,
        depth: int,
        seed: int,
        count: int = 10,
        **settings: Any,
    ) -> "Ensemble":
        """`settings` go to `MPNN.random`."""
        seeds = ((count * seed + k) % 2**32 for k in range(count))
        return cls(tuple(MPNN.random(graphs, aggregation, depth, s, **settings) for s in seeds))

    def describe(self) -> str:
        first, count = self.models[0].describe(), len(self.models)
        several = first.replace("a graph neural network", f"{count} graph neural networks")
        return (
            first if count == 1 else f"{several}, whose gaps are combined by their root mean square"
        )

    @property
    def digest(self) -> str:
        return repr([model.digest for model in self.models])

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        return np.asarray(side_by_side(self.models, graphs, progress) / np.sqrt(len(self.models)))

    @property
    def predicts(self) -> bool:
        return len(self.models) == 1

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        self.models[0].require_fit(graphs)

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        return self.models[0].notes(graphs)

    @property
    def depth(self) -> int:
        return self.models[0].depth

    @property
    def metric(self) -> Metric:
        return self.models[0].metric

    @property
    def why_unbounded(self) -> str | None:
        return self.models[0].why_unbounded

    def lipschitz_constant(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        slopes = [model.lipschitz_constant(metric, graphs) for model in self.models]
        return None if None in slopes else float(np.sqrt(np.mean(np.array(slopes) ** 2)))

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        # Random mean networks with the same prescribed norms share one bound.
        first = self.models[0]
        if first.aggregation == "mean" and all(_same_norms(first, m) for m in self.models):
            return first.bounds(graphs, others, progress)
        ends = np.linspace(0, 1, len(self.models) + 1)
        squares = sum(
            model.bounds(graphs, others, part_of(progress, *ends[k : k + 2])) ** 2
            for k, model in enumerate(self.models)
        )
        return np.asarray(np.sqrt(squares / len(self.models)))

    def _overshoots(self, g: Graph, h: Graph) -> list[tuple[str, float]]:
        """The geometric mean over the networks."""
        each = [dict(model._overshoots(g, h)) for model in self.models]
        parts = [part for part in each[0] if all(part in found for found in each)]
        return [(p, float(np.exp(np.log([found[p] for found in each]).mean()))) for p in parts]


def _same_norms(*models: MPNN) -> bool:
    mine, theirs = (
        [w.head_norm(), *(x for n in w.norms() for x in (n.own, n.edge, *n.neighbours))]
        for w in (model._weights for model in models)
    )
    return bool(np.allclose(mine, theirs, rtol=1e-13, atol=0))
