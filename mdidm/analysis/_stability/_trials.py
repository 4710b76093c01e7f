"""The pairs of graphs on which a model is tried."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric, feature_scale, pairwise
from mdidm._errors import InputError
from mdidm._generators import below, stream
from mdidm._graphs import Collection, Graph
from mdidm._models import Model
from mdidm._params import SEED, Param
from mdidm._perturbations import Step, apply, steps_of, strength_of
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints, Progress, part_of

SAMPLE = Param("sample", "Graphs", 200, 2, 5000)
#: Which of the given graphs, after what steps.
Origin = tuple[int, tuple[Step, ...]]
#: Like `pairwise`, with the settings already chosen.
Matrix = Callable[[Sequence[Graph], Sequence[Graph] | None, Progress | None], Floats]


@dataclass(frozen=True, eq=False)
class Trial:
    """`pairs` and `units` have two columns. Pairs that share no unit are independent.

    `ids` are the graphs' keys in a table of outputs, and `names` are shown to the user.
    """

    graphs: tuple[Graph, ...]
    ids: tuple[str, ...]
    pairs: Ints
    units: Ints
    origins: tuple[Origin, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    labels: NDArray[Any] | None = None
    complete: bool = False  # whether `pairs` is every pair
    names: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """SHA-256 of the graphs, their pairs and the settings that chose them."""
        labels = None if self.labels is None else self.labels.tolist()
        digests = [graph.digest for graph in self.graphs]
        content = digests, self.ids, self.origins, self.settings, labels
        return hashlib.sha256(repr(content).encode() + self.pairs.tobytes()).hexdigest()

    def over_pairs(self, matrix: Matrix, progress: Progress | None = None) -> Floats:
        first, second = self.pairs.T
        if self.complete:
            return np.asarray(matrix(self.graphs, None, progress)[first, second])
        out, done = np.zeros(len(first)), 0
        for graph in np.unique(first):
            rows = np.flatnonzero(first == graph)
            part = part_of(progress, done / len(out), (done := done + len(rows)) / len(out))
            others = [self.graphs[k] for k in second[rows]]
            out[rows] = matrix([self.graphs[graph]], others, part)[0]
        return out

    def distances(self, metric: Metric, progress: Progress | None = None) -> Floats:
        """With rounding noise as 0."""
        found = self.over_pairs(lambda a, b, p: pairwise(a, b, metric, progress=p), progress)
        return np.where(found > NOISE * feature_scale(self.graphs), found, 0.0)

    def gaps(self, outputs: Floats) -> Floats:
        """‖f(G) − f(H)‖₂ for each pair, with rounding noise as 0."""
        parts = np.array_split(self.pairs, 1 + len(self.pairs) * outputs.shape[1] // 2_000_000)
        gaps = np.concatenate([np.linalg.norm(np.subtract(*outputs[p.T]), axis=1) for p in parts])
        single = np.abs(outputs).max() < 1e38 and (outputs.astype(np.float32) == outputs).all()
        whole = (outputs == np.round(outputs)).all()  # counts are exact in any precision
        size = np.abs(outputs).max(axis=1)[self.pairs].max(axis=1)
        return np.where(gaps > (5e-7 if single and not whole else 1e-13) * size, gaps, 0.0)

    def bounds(self, model: Model, progress: Progress | None = None) -> Floats | None:
        if model.why_unbounded:
            return None
        bounds = self.over_pairs(model.bounds, progress)
        return np.where(bounds > 1e-13 * bounds.max(), bounds, 0.0)


def _id(index: int, graph: Graph) -> str:
    telling = graph.name and not graph.name.endswith(f" {index}")
    return f"graph {index}" + (f" ({graph.name[:40]})" if telling else "")


def _own_names(graphs: Sequence[Graph]) -> list[str]:
    """The graphs' names, or none unless they tell the graphs apart."""
    names = [graph.name for graph in graphs]
    return names if all(names) and len(set(names)) == len(names) else []


def _sample(count: int, most: int, seed: int) -> list[int]:
    order = stream(SEED.check(seed), "sample").permutation(count)
    return sorted(order[: SAMPLE.check(most)].tolist())


def among(graphs: Collection, sample: int, seed: int, reference: int | None = None) -> Trial:
    """Every pair of the graphs or of a random sample of them, or one graph against the others."""
    if len(graphs) < 2:
        raise InputError("One graph makes no pair. Give more graphs, or choose a perturbation.")
    kept, names = _sample(len(graphs), sample, seed), _own_names(graphs)
    settings: dict[str, Any] = {"pairs": "all", "graphs": len(kept), "seed": seed}
    pairs = units = np.column_stack(np.triu_indices(len(kept), 1))
    if reference is not None:
        reference = Param("reference", "Reference", 0, 0, len(graphs) - 1).check(reference)
        kept = [reference, *[k for k in kept if k != reference][: len(kept) - 1]]
        pairs = pairs[: len(kept) - 1]
        units = pairs[:, [1, 1]]
        settings |= {"pairs": "against a reference", "reference": reference}
    ids = tuple(_id(k, graphs[k]) for k in kept)
    return Trial(
        tuple(graphs[k] for k in kept),
        ids,
        pairs,
        units,
        tuple((k, ()) for k in kept),
        settings,
        None if graphs.labels is None else graphs.labels[kept],
        complete=reference is None,
        names=tuple(names[k] for k in kept) if names else ids,
    )


def against_first(graphs: Sequence[Graph], ids: Sequence[str]) -> Trial:
    """The first graph against each of the others."""
    others = np.arange(1, len(graphs))
    pairs = np.column_stack([0 * others, others])
    return Trial(tuple(graphs), tuple(ids), pairs, pairs)


def strength_range(name: str, top: float | None) -> tuple[float, float]:
    """From the weakest usual strength up to `top`, by default the perturbation's own default."""
    param = strength_of(name)
    if isinstance(param.default, int) and isinstance(top, float) and top.is_integer():
        top = int(top)
    high = replace(param, name="strength").check(param.default if top is None else top)
    return min((param.usual or (param.low,))[0], high), high


def perturbed(
    graphs: Sequence[Graph],
    name: str,
    strength: float | None = None,
    sample: int = 200,
    seed: int = 0,
    progress: Progress | None = None,
) -> Trial:
    """`sample` changed copies against their originals, at random strengths up to `strength`."""
    low, high = strength_range(name, strength)
    kept, rng = _sample(len(graphs), sample, seed), stream(seed, "copies")
    strengths = high - (high - low) * rng.random_sample(sample)
    whole = isinstance(strength_of(name).default, int)
    strengths = np.ceil(strengths) if whole else np.array([float(f"{s:.3g}") for s in strengths])
    every, ids = [graphs[k] for k in kept], [_id(k, graphs[k]) for k in kept]
    names = [graph.name for graph in every]
    origins: list[Origin] = [(k, ()) for k in kept]
    source = np.arange(sample) % len(kept)
    for k, own_seed in enumerate(below(rng, 2**31, sample).tolist()):
        index, steps = kept[source[k]], steps_of(name, min(strengths[k], high), own_seed)
        change = f"{name} {number(strengths[k])}"
        ids.append(f"copy {k} of graph {index} ({change})")
        names.append(f"copy {k} of {graphs[index].name} ({change})")
        try:
            every.append(apply(graphs[index], *steps).graph)
        except InputError as error:
            raise InputError(f"Making {ids[-1]}: {error}") from None
        origins.append((index, steps))
        if progress:
            progress((k + 1) / sample)
    copies = len(kept) + np.arange(sample)
    # Copies of one graph are alike, so with several originals it is those that are resampled.
    unit = source if len(kept) > 1 else copies
    settings = {"pairs": "perturbed", "perturbation": name, "strength": high, "copies": sample}
    return Trial(
        tuple(every),
        tuple(ids),
        np.column_stack([source, copies]),
        np.column_stack([unit, unit]),
        tuple(origins),
        settings | {"graphs": len(kept), "seed": seed},
        names=tuple(names if _own_names(graphs) else ids),
    )
