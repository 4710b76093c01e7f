"""The model under test, as the analyses see it, and our own networks in that role."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._mpnn import MPNN
from mdidm._types import Floats, Progress, part_of

#: Nodes in one forward pass, which bounds its memory.
_BATCH = 50_000


class Model(ABC):
    """Something that gives each graph a vector. Subclasses are dataclasses, and so cache keys."""

    #: Outputs closer than this times their size count as equal. Most models are single precision.
    tolerance = 1e-5
    #: Whether it has to prove that it is a function of the graph.
    doubted = True
    #: What each output stands for, if that is known.
    classes: tuple[Any, ...] | None = None

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def outputs(
        self, graphs: Sequence[Graph], ids: Sequence[str], progress: Progress | None = None
    ) -> Floats:
        """One finite row for each graph. A failure names the graph by its id."""

    @property
    def why_unbounded(self) -> str | None:
        return "No bound is proven for an outside model: its ratios are observations."

    @property
    def predicts(self) -> bool:
        """Whether the position of the largest output can be read as a prediction."""
        return True

    def slope(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        """A proven L with gap ≤ L × `metric` among these graphs."""
        return None

    def bounds(
        self, graphs: Sequence[Graph], others: Sequence[Graph] | None, progress: Progress | None
    ) -> Floats:
        """Proven bounds on the gaps, shaped as by `pairwise`."""
        raise InputError(self.why_unbounded)

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        return []


@dataclass(frozen=True)
class Ensemble(Model):
    """Networks of one design, side by side. Their gap is the root mean square of their gaps."""

    models: tuple[MPNN, ...]
    classes: tuple[Any, ...] | None = None

    tolerance = 1e-10
    doubted = False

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
        first, count = self.models[0], len(self.models)
        kind = f"{first.aggregation} aggregation, {first.readout} readout and depth {first.depth}"
        if count == 1:
            return f"a network with {kind}"
        return f"{count} networks with {kind}, whose gaps make one by root mean square"

    def outputs(
        self, graphs: Sequence[Graph], ids: Sequence[str], progress: Progress | None = None
    ) -> Floats:
        design, rows = self.models[0]._design, []
        run = np.cumsum([graph.n_nodes for graph in graphs]) // _BATCH
        for part in np.split(np.arange(len(graphs)), np.flatnonzero(np.diff(run)) + 1):
            wiring = design.wire(design.batch([graphs[k] for k in part]))
            rows.append(np.hstack([model._run(wiring) for model in self.models]))
            if progress:
                progress((part[-1] + 1) / len(graphs))
        return np.asarray(np.vstack(rows) / np.sqrt(len(self.models)))

    @property
    def why_unbounded(self) -> str | None:
        return self.models[0]._why_unbounded

    @property
    def predicts(self) -> bool:
        return len(self.models) == 1

    def slope(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        slopes = [model._slope(metric, graphs) for model in self.models]
        return None if None in slopes else float(np.sqrt(np.mean(np.array(slopes) ** 2)))

    def bounds(
        self, graphs: Sequence[Graph], others: Sequence[Graph] | None, progress: Progress | None
    ) -> Floats:
        # Random mean networks with the same prescribed norms share one bound.
        first = self.models[0]
        if first.aggregation == "mean" and all(_same_norms(first, m) for m in self.models):
            return first._bounds(graphs, others, progress)
        ends = np.linspace(0, 1, len(self.models) + 1)
        squares = sum(
            model._bounds(graphs, others, part_of(progress, *ends[k : k + 2])) ** 2
            for k, model in enumerate(self.models)
        )
        return np.asarray(np.sqrt(squares / len(self.models)))

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        note = self.models[0]._unseen_note(graphs)
        return [note] if note else []


def _same_norms(*models: MPNN) -> bool:
    mine, theirs = (
        [w.head_norm(), *(x for n in w.norms() for x in (n.own, n.edge, *n.neighbours))]
        for w in (model._weights for model in models)
    )
    return bool(np.allclose(mine, theirs, rtol=1e-13, atol=0))
