"""Choose pairs of graphs, and measure their distances, output gaps and bounds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mdidm._distances import Metric, feature_scale, pairwise
from mdidm._errors import InputError
from mdidm._generators import below, stream
from mdidm._graphs import Collection, Graph
from mdidm._models import Model
from mdidm._params import SEED, Param
from mdidm._perturbations import Step, apply, steps_of, strength_of
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints, Progress, split_progress

_SAMPLE = Param("sample", "Graphs", 200, 2, 5000)


@dataclass(frozen=True, eq=False)
class GraphPairs:
    """Graphs, and distinct pairs of positions in them. The measures give rounding noise as 0."""

    graphs: Sequence[Graph]
    pairs: Ints

    def _entries(self, matrix: Callable[..., Floats], progress: Progress | None) -> Floats:
        """Return each pair's entry in `matrix(graphs, others)`, a function like `pairwise`."""
        first, second = self.pairs.T
        if len(first) == len(self.graphs) * (len(self.graphs) - 1) // 2 > 1:
            return np.asarray(matrix(self.graphs, progress=progress)[first, second])
        values = np.zeros(len(first))
        distinct, counts = np.unique(first, return_counts=True)
        for graph, part in zip(distinct, split_progress(progress, counts.tolist()), strict=True):
            rows = np.flatnonzero(first == graph)
            others = [self.graphs[k] for k in second[rows]]
            values[rows] = matrix([self.graphs[graph]], others, progress=part)[0]
        return values

    def distances(self, metric: Metric, progress: Progress | None = None) -> Floats:
        """Return each pair's distance."""
        values = self._entries(partial(pairwise, metric=metric), progress)
        return np.where(values > NOISE * feature_scale(self.graphs), values, 0.0)

    def gaps(self, outputs: Floats) -> Floats:
        """Return ‖f(G) − f(H)‖₂ for each pair, from a row of `outputs` for each graph."""
        parts = np.array_split(self.pairs, 1 + len(self.pairs) * outputs.shape[1] // 2_000_000)
        gaps = np.concatenate([np.linalg.norm(np.subtract(*outputs[p.T]), axis=1) for p in parts])
        is_single = np.abs(outputs).max() < 1e38 and (outputs.astype(np.float32) == outputs).all()
        is_whole = (outputs == np.round(outputs)).all()  # counts are exact in any precision
        size = np.abs(outputs).max(axis=1)[self.pairs].max(axis=1)
        return np.where(gaps > (5e-7 if is_single and not is_whole else 1e-13) * size, gaps, 0.0)

    def bounds(self, model: Model, progress: Progress | None = None) -> Floats | None:
        """Return the proven bound on each pair's gap, or None if the model has none."""
        if model.why_unbounded:
            return None
        bounds = self._entries(model.bounds, progress)
        return np.where(bounds > 1e-13 * bounds.max(), bounds, 0.0)


def against(graph: Graph, others: Iterable[Graph]) -> GraphPairs:
    """Pair one graph with each of the others."""
    graphs = [graph, *others]
    second = np.arange(1, len(graphs))
    return GraphPairs(graphs, np.column_stack([np.zeros_like(second), second]))


@dataclass(frozen=True, eq=False)
class SampledPairs(GraphPairs):
    """The pairs of `stability`. The fields other than `units` are described at `Stability`.

    `units` has the shape of `pairs`. Two pairs that share no unit are independent.
    """

    units: Ints
    names: tuple[str, ...]
    sources: Ints
    steps: tuple[tuple[Step, ...], ...]
    settings: dict[str, Any]
    description: str


def _sample(graphs: Collection, size: int, seed: int) -> list[int]:
    order = stream(SEED.check(seed), "sample").permutation(len(graphs))
    return sorted(order[: _SAMPLE.check(size)].tolist())


def _distinct_names(graphs: Collection) -> list[str]:
    """Return the graphs' own names if those tell them apart, and otherwise numbered ones."""
    names = [graph.name for graph in graphs]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"graph {k} ({name[:40]})" if name else f"graph {k}" for k, name in enumerate(names)]


def pairs_among(graphs: Collection, size: int, seed: int, reference: int | None) -> SampledPairs:
    """Pair every two of at most `size` graphs, or the graph at `reference` with the others."""
    if len(graphs) < 2:
        raise InputError("One graph makes no pair. Give more graphs, or choose a perturbation.")
    kept = _sample(graphs, size, seed)
    names = _distinct_names(graphs)
    settings: dict[str, Any] = {"pairs": "all", "graphs": len(kept), "seed": seed}
    description = "every two of them"
    pairs = units = np.column_stack(np.triu_indices(len(kept), 1))
    if reference is not None:
        reference = Param("reference", "Reference", 0, 0, len(graphs) - 1).check(reference)
        kept = [reference, *[k for k in kept if k != reference][: len(kept) - 1]]
        pairs = pairs[: len(kept) - 1]
        units = pairs[:, [1, 1]]
        settings |= {"pairs": "against a reference", "reference": reference}
        description = f"{names[reference]} with each of the others"
    return SampledPairs(
        graphs=[graphs[k] for k in kept],
        pairs=pairs,
        units=units,
        names=tuple(names[k] for k in kept),
        sources=np.array(kept),
        steps=((),) * len(kept),
        settings=settings,
        description=description,
    )


def strength_range(perturbation: str, strength: float | None) -> tuple[float, float]:
    """Return the weakest usual strength, and the checked `strength` or else the default one."""
    param = strength_of(perturbation)
    if isinstance(param.default, int) and isinstance(strength, float) and strength.is_integer():
        strength = int(strength)
    high = replace(param, name="strength").check(param.default if strength is None else strength)
    return min((param.usual or (param.low,))[0], high), high


def pairs_with_copies(
    graphs: Collection,
    perturbation: str,
    strength: float | None,
    size: int,
    seed: int,
    progress: Progress | None,
) -> SampledPairs:
    """Pair `size` changed copies, of random strengths up to `strength`, with their originals."""
    low, high = strength_range(perturbation, strength)
    kept = _sample(graphs, size, seed)
    rng = stream(seed, "copies")
    levels = high - (high - low) * rng.random_sample(size)
    is_whole = isinstance(strength_of(perturbation).default, int)
    levels = np.ceil(levels) if is_whole else np.array([float(f"{s:.3g}") for s in levels])
    every = [graphs[k] for k in kept]
    given_names = _distinct_names(graphs)
    names = [given_names[k] for k in kept]
    steps: list[tuple[Step, ...]] = [()] * len(kept)
    originals = np.arange(size) % len(kept)
    for k, own_seed in enumerate(below(rng, 2**31, size).tolist()):
        names.append(f"copy {k} of {names[originals[k]]} ({perturbation} {number(levels[k])})")
        steps.append(steps_of(perturbation, min(levels[k], high), own_seed))
        try:
            every.append(apply(every[originals[k]], *steps[-1]).graph)
        except InputError as error:
            raise InputError(f"Making {names[-1]}: {error}") from None
        if progress:
            progress((k + 1) / size)
    copies = len(kept) + np.arange(size)
    # Copies of one graph are alike, so with several originals it is those that are resampled.
    unit = originals if len(kept) > 1 else copies
    settings = {"pairs": "perturbed", "perturbation": perturbation, "strength": high}
    return SampledPairs(
        graphs=every,
        pairs=np.column_stack([originals, copies]),
        units=np.column_stack([unit, unit]),
        names=tuple(names),
        sources=np.append(kept, np.take(kept, originals)),
        steps=tuple(steps),
        settings=settings | {"copies": size, "graphs": len(kept), "seed": seed},
        description=f"each with a changed copy: {perturbation}, of strength up to {high:g}",
    )
