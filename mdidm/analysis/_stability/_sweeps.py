"""Distances and output gap against the strength of a perturbation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._distances import Metric, normalised_degrees
from mdidm._errors import InputError
from mdidm._models import Forward, Transform, held_fixed, prepare_one
from mdidm._params import Param, look_up
from mdidm._perturbations import apply, steps_of, strength_of
from mdidm._text import number
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._stability._stability import Metrics, chosen_metrics
from mdidm.analysis._stability._trials import against_first, strength_range

_LEVELS = 10
_SEEDS = Param("seeds", "Seeds", 8, 1, 1000)


@dataclass(frozen=True, eq=False)
class PerturbationSweep:
    """A graph against its changed copies, at growing strengths of one perturbation.

    Attributes
    ----------
    curves : tables with a row for each strength and a column for each seed. "gap" is the output
        gap, each distance stands under its name, "degree" is the changed graph's least normalised
        degree, and "bound", where one is proven, is that on the gap.
    looseness : how loose that bound is, in words.
    features : what was derived again after each change and what was held fixed, in words.
    """

    perturbation: str
    strengths: Floats
    metrics: tuple[Metric, ...] = field(repr=False)
    curves: Mapping[str, Floats] = field(repr=False)
    looseness: str = field(repr=False)
    features: str = field(repr=False)

    def gives_way(self, floor: float) -> float | None:
        """The first strength at which some seed has a node below this degree floor."""
        below = np.flatnonzero((self.curves["degree"] < floor * (1 - 1e-9)).any(axis=1))
        return float(self.strengths[below[0]]) if len(below) else None

    @property
    def summary(self) -> str:
        """Where the output moves most."""
        return f"{self.describe('gap')} The graph was changed with {self.features}."

    def describe(self, curve: str) -> str:
        """Where one of the curves peaks."""
        values = look_up(self.curves, curve, "curve")
        if not values.any():
            return "0 at every strength: it cannot see this change."
        peak = int(values.mean(axis=1).argmax())
        low, mean, high = (number(f(values[peak]), digits=3) for f in (np.min, np.mean, np.max))
        seeds = f", and from {low} to {high} over the random draws" if low != high else ""
        return f"It peaks at strength {self.strengths[peak]:g}, where it is {mean}{seeds}."

    def to_frame(self) -> Any:
        """One row for each strength and seed."""
        import pandas as pd

        strength, seed = np.indices(self.curves["gap"].shape).reshape(2, -1)
        columns = {name: values.ravel() for name, values in self.curves.items()}
        return pd.DataFrame({"strength": self.strengths[strength], "seed": seed} | columns)


def sweep(
    model: Any,
    graph: Any,
    perturbation: str,
    metrics: Metrics = None,
    depth: int | None = None,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    strength: float | None = None,
    seeds: int = 8,
    progress: Progress | None = None,
) -> PerturbationSweep:
    """Change one graph ever more strongly, and follow the output gap and the distances.

    There are up to eleven strengths, which end at `strength`, and `seeds` copies at each. The
    other arguments are as for `stability`.

    Examples
    --------
    >>> g = mdidm.generate("cycle", nodes=6)
    >>> result = analysis.sweep(MPNN.random([g]), g, "copies", "mean-didm", strength=3, seeds=1)
    >>> result.strengths.tolist(), result.describe("gap")
    ([1.0, 2.0, 3.0], '0 at every strength: it cannot see this change.')
    """
    seeds = _SEEDS.check(seeds)
    subject, graph = prepare_one(model, graph, transform, forward, fixed_features)
    chosen = chosen_metrics(subject, [graph], metrics, depth)
    even = np.linspace(*strength_range(perturbation, strength), _LEVELS + 1)
    whole = isinstance(strength_of(perturbation).default, int)
    strengths = np.unique(even.round() if whole else [float(f"{s:.10g}") for s in even])
    rows: list[dict[str, Floats]] = []
    for level in strengths:
        what = f"{perturbation} {number(level)}"
        try:
            copies = [apply(graph, *steps_of(perturbation, level, k)).graph for k in range(seeds)]
        except InputError as error:
            raise InputError(f"At {what}: {error}") from None
        ids = (f"the graph after {what}, seed {seed}" for seed in range(seeds))
        trial = against_first([graph, *copies], ["the unchanged graph", *ids])
        ends = (len(rows) + np.linspace(0, 1, len(chosen) + 2)) / len(strengths)
        parts = (part_of(progress, *ends[k : k + 2]) for k in range(len(chosen) + 1))
        row = {"gap": trial.gaps(subject.outputs(trial.graphs, trial.ids))}
        row |= {metric.name: trial.distances(metric, next(parts)) for metric in chosen}
        row["degree"] = np.array([normalised_degrees(copy).min() for copy in copies])
        bounds = trial.bounds(subject, next(parts))
        rows.append(row if bounds is None else row | {"bound": bounds})
    curves = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    looseness = subject.looseness(graph, copies[0]).summary if "bound" in curves else ""
    features = held_fixed(subject, [graph])
    return PerturbationSweep(perturbation, strengths, tuple(chosen), curves, looseness, features)
