"""Several of our networks as one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._model import Model
from mdidm._models._mpnn import MPNN, joint_outputs
from mdidm._types import Floats, Progress, part_of


class Ensemble(Model):
    """Networks of one architecture, side by side. Their gap is the root mean square of theirs."""

    tolerance = MPNN.tolerance
    is_invariant = True
    scores_classes = True

    def __init__(self, models: Sequence[MPNN]) -> None:
        if len({model._architecture for model in models}) > 1:
            raise InputError("Networks that are tried side by side must have the same design.")
        self.models = tuple(models)
        self.predicts = len(models) == 1

    @classmethod
    def random(
        cls, graphs: Sequence[Graph], aggregation: str, depth: int, seed: int, **settings: Any
    ) -> "Ensemble":
        """Draw ten networks. `settings` go to `MPNN.random`."""
        seeds = [(10 * seed + k) % 2**32 for k in range(10)]
        return cls([MPNN.random(graphs, aggregation, depth, each, **settings) for each in seeds])

    def describe(self) -> str:
        one = self.models[0].describe()
        several = one.replace("a graph neural network", f"{len(self.models)} graph neural networks")
        combined = f"{several}, whose gaps are combined by their root mean square"
        return one if len(self.models) == 1 else combined

    @property
    def digest(self) -> str:
        return repr([model.digest for model in self.models])

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        return np.asarray(joint_outputs(self.models, graphs, progress) / np.sqrt(len(self.models)))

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
        each = [model.lipschitz_constant(metric, graphs) for model in self.models]
        return None if None in each else float(np.sqrt(np.mean(np.array(each) ** 2)))

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        norms = np.array([_all_norms(model) for model in self.models])
        if self.models[0].aggregation == "mean" and np.allclose(norms, norms[0], 1e-13, 0):
            return self.models[0].bounds(graphs, others, progress)  # they share one bound
        ends = np.linspace(0, 1, len(self.models) + 1)
        squares = sum(
            model.bounds(graphs, others, part_of(progress, *ends[k : k + 2])) ** 2
            for k, model in enumerate(self.models)
        )
        return np.asarray(np.sqrt(squares / len(self.models)))

    def _layer_ratios(self, g: Graph, h: Graph) -> dict[str, float]:
        """Return the geometric means over the networks."""
        each = [model._layer_ratios(g, h) for model in self.models]
        return {part: np.exp(np.log([own[part] for own in each]).mean()) for part in each[0]}


def _all_norms(model: MPNN) -> list[float]:
    layers = [x for n in model._weights.norms() for x in (n.own, n.edge, *n.neighbours)]
    return [*layers, model._weights.head_norm()]
