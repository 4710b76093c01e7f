"""The pairs of graphs on which a model is tried."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric, Tiling, pair_seconds, pairwise, seconds
from mdidm._errors import InputError
from mdidm._generators import below, stream
from mdidm._graphs import Graph
from mdidm._params import SEED, Param, look_up
from mdidm._perturbations import PERTURBATIONS, apply_perturbation
from mdidm._text import number
from mdidm._types import Floats, Ints, Progress, part_of

SAMPLE = Param("sample", "Graphs", 200, 2, 5000)
#: The strength of a perturbation that has none of its own.
_TIMES = Param("times", "Times applied", 1, 0, 100, (0, 8), 1)

Step = dict[str, Any]  # as in a recipe
#: Like `pairwise`, with the settings already chosen.
Matrix = Callable[[Sequence[Graph], Sequence[Graph] | None, Progress | None], Floats]


@dataclass(frozen=True, eq=False)
class Trial:
    """`pairs` and `units` have two columns. Pairs that share no unit are independent."""

    graphs: tuple[Graph, ...]
    ids: tuple[str, ...]
    pairs: Ints
    units: Ints
    origins: tuple[tuple[int, tuple[Step, ...]], ...]  # by graph: which input, after what steps
    settings: Mapping[str, Any]
    labels: NDArray[Any] | None = None
    complete: bool = False  # whether `pairs` is every pair
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        labels = None if self.labels is None else self.labels.tolist()
        content = [g.digest for g in self.graphs], self.ids, self.origins, self.settings, labels
        return hashlib.sha256(repr(content).encode() + self.pairs.tobytes()).hexdigest()

    def over_pairs(self, matrix: Matrix, progress: Progress | None = None) -> Floats:
        first, second = self.pairs.T
        if self.complete:
            return np.asarray(matrix(self.graphs, None, progress)[first, second])
        out, done = np.zeros(len(first)), 0
        for graph in np.unique(first):
            rows = np.flatnonzero(first == graph)
            part = part_of(progress, done / len(out), (done := done + len(rows)) / len(out))
            out[rows] = matrix([self.graphs[graph]], [self.graphs[k] for k in second[rows]], part)[
                0
            ]
        return out

    def distances(self, metric: Metric, progress: Progress | None = None) -> Floats:
        return self.over_pairs(lambda a, b, p: pairwise(a, b, metric, progress=p), progress)

    def seconds(self, metric: Metric) -> float:
        """An estimate for `distances`."""
        if self.complete:
            return seconds(Tiling(self.graphs, None, metric).work)
        some = self.pairs[np.unique(np.linspace(0, len(self.pairs) - 1, 3).astype(int))]
        each = np.mean([pair_seconds(self.graphs[i], self.graphs[j], metric) for i, j in some])
        return float(each * len(self.pairs) + 0.003 * len(np.unique(self.pairs[:, 0])))


def _named(index: int, graph: Graph) -> str:
    telling = graph.name and not graph.name.endswith(f" {index}")
    return f"graph {index}" + (f" ({graph.name[:40]})" if telling else "")


def _sample(count: int, most: int, seed: int) -> list[int]:
    order = stream(SEED.check(seed), "sample").permutation(count)
    return sorted(order[: SAMPLE.check(most)].tolist())


def among(
    graphs: Sequence[Graph], labels: NDArray[Any] | None = None, sample: int = 200, seed: int = 0
) -> Trial:
    """Every pair of the graphs, or of a random sample of them."""
    if len(graphs) < 2:
        raise InputError("One graph makes no pair. Give more graphs, or choose a perturbation.")
    kept = _sample(len(graphs), sample, seed)
    pairs = np.column_stack(np.triu_indices(len(kept), 1))
    note = f"Only a random sample of {len(kept):,} of the {len(graphs):,} graphs is used."
    return Trial(
        tuple(graphs[k] for k in kept),
        tuple(_named(k, graphs[k]) for k in kept),
        pairs,
        pairs,
        tuple((k, ()) for k in kept),
        {"pairs": "all", "graphs": len(kept), "seed": seed},
        None if labels is None else labels[kept],
        complete=True,
        notes=(note,) if len(kept) < len(graphs) else (),
    )


def against_first(
    graphs: Sequence[Graph], ids: Sequence[str], settings: Mapping[str, Any]
) -> Trial:
    """The first graph against each of the others, which were drawn independently."""
    others = np.arange(1, len(graphs))
    origins = tuple((k, ()) for k in range(len(graphs)))
    pairs, units = np.column_stack([0 * others, others]), np.column_stack([others, others])
    return Trial(tuple(graphs), tuple(ids), pairs, units, origins, settings)


def strength_of(name: str) -> Param:
    """The setting that a sweep of this perturbation varies."""
    entry = look_up(PERTURBATIONS, name, "perturbation")
    return next((param for param in entry.params if param.name == entry.strength), _TIMES)


def steps_of(name: str, strength: float, seed: int) -> tuple[Step, ...]:
    param = strength_of(name)
    if param is _TIMES:
        seeds = ((100 * seed + k) % 2**31 for k in range(int(strength)))
        return tuple({"perturbation": name, "params": {}, "seed": each} for each in seeds)
    value = type(param.default)(strength)
    return ({"perturbation": name, "params": {param.name: value}, "seed": seed},)


def traced(graph: Graph, steps: Sequence[Step]) -> tuple[Graph, Ints]:
    """The graph after these steps, and where each of its nodes was before, or -1."""
    origin = np.arange(graph.n_nodes)
    for step in steps:
        done = apply_perturbation(graph, step["perturbation"], step["seed"], **step["params"])
        graph, origin = done.graph, np.append(origin, -1)[done.origin]
    return graph, origin


def after(graph: Graph, steps: Sequence[Step]) -> Graph:
    return traced(graph, steps)[0]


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
    every, ids = [graphs[k] for k in kept], [_named(k, graphs[k]) for k in kept]
    origins: list[tuple[int, tuple[Step, ...]]] = [(k, ()) for k in kept]
    source = np.arange(sample) % len(kept)
    for k, own_seed in enumerate(below(rng, 2**31, sample).tolist()):
        index, steps = kept[source[k]], steps_of(name, min(strengths[k], high), own_seed)
        ids.append(f"copy {k} of graph {index} ({name} {number(strengths[k])})")
        try:
            every.append(after(graphs[index], steps))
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
    )
