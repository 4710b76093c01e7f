"""Distances and output gap against the strength of a perturbation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._distances import Metric, normalised_degrees
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import Model
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._text import number
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._stability._gaps import clean_distances, gaps_between, pair_bounds
from mdidm.analysis._stability._trials import (
    after,
    against_first,
    steps_of,
    strength_of,
    strength_range,
)

#: Perturbations worth sweeping first, each with its greatest strength.
PRESETS = {
    "feature-noise": 1.0,
    "rewire": 1.0,
    "sparsify": 0.9,
    "blow-up": 5,
    "copies": 5,
    "add-hubs": 6,
}
_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every table has a row for each strength and a column for each seed."""

    perturbation: str
    strengths: Floats
    distances: Mapping[str, Floats]
    gaps: Floats
    bounds: Floats | None
    lowest_degree: Floats  # the smallest normalised degree in the changed graph

    @property
    def strength(self) -> Param:
        return strength_of(self.perturbation)

    def gives_way(self, floor: float) -> float | None:
        """The first strength at which some seed has a node below this degree floor."""
        below = np.flatnonzero((self.lowest_degree < floor * (1 - 1e-9)).any(axis=1))
        return float(self.strengths[below[0]]) if len(below) else None


def levels(name: str, top: float | None) -> Floats:
    even = np.linspace(*strength_range(name, top), _LEVELS + 1)
    whole = isinstance(strength_of(name).default, int)
    return np.unique(even.round() if whole else [float(f"{s:.10g}") for s in even])


def largest_size(graph: Graph, name: str, top: float) -> int:
    """At most this many nodes come out of the sweep."""
    nodes = graph.n_nodes
    for step in steps_of(name, top, 0):
        nodes = PERTURBATIONS[name].size(nodes, step["params"])
    return nodes


def sweep(
    subject: Model,
    graph: Graph,
    name: str,
    metrics: Sequence[Metric],
    top: float | None = None,
    seeds: int = 8,
    progress: Progress | None = None,
) -> Sweep:
    strengths = levels(name, top)
    gaps, bounds, degrees = [], [], []
    distances: dict[str, list[Floats]] = {metric.name: [] for metric in metrics}
    for row, strength in enumerate(strengths):
        ids = [f"the graph after {name} {number(strength)}, seed {seed}" for seed in range(seeds)]
        try:
            copies = [after(graph, steps_of(name, strength, seed)) for seed in range(seeds)]
        except InputError as error:
            raise InputError(
                f"{PERTURBATIONS[name].title} at {number(strength)}: {error}"
            ) from None
        trial = against_first([graph, *copies], ["the unchanged graph", *ids], {})
        gaps.append(gaps_between(subject.outputs(trial.graphs, trial.ids), trial.pairs))
        degrees.append([normalised_degrees(copy).min() for copy in copies])
        ends = (row + np.linspace(0, 1, len(metrics) + 2)) / len(strengths)
        bounds.append(pair_bounds(subject, trial, part_of(progress, *ends[:2])))
        for k, metric in enumerate(metrics, 1):
            part = part_of(progress, *ends[k : k + 2])
            distances[metric.name].append(clean_distances(trial, metric, part))
    return Sweep(
        name,
        strengths,
        {key: np.array(rows) for key, rows in distances.items()},
        np.array(gaps),
        None if subject.why_unbounded else np.array(bounds),
        np.array(degrees),
    )
