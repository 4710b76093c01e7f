"""What Sinkhorn's settings do to its error, its bracket and its time, and to a network's ratio."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mdidm._distances import (
    MeanDIDM,
    Pair,
    bracket_effort,
    bracket_pair,
    estimate_pair,
    feature_spread,
    seconds,
)
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import MPNN
from mdidm._perturbations import apply_perturbation
from mdidm._text import NOISE
from mdidm._transport import Sinkhorn
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._accuracy._timing import Timing, timed

#: The noise on a graph's copies, as multiples of the spread of its features.
RADII = (0.01, 0.03, 0.1, 0.3, 1.0)


@dataclass(frozen=True)
class Trial:
    """One pair at one setting. `timing` is for the bracket alone."""

    settings: Sinkhorn
    lower: float
    estimate: float  # Sinkhorn's own, which bounds nothing
    upper: float
    timing: Timing

    @property
    def width(self) -> float:
        return self.upper - self.lower


def exact(pair: Pair, progress: Progress | None = None) -> tuple[float, Timing]:
    return timed(lambda: pair.distance(progress), seconds(pair.effort.work))


def trial_seconds(pair: Pair, settings: Sequence[Sinkhorn]) -> float:
    """For `trials`, which runs each setting with and without the certificate."""
    return 2 * seconds(sum(bracket_effort(pair, each).work for each in settings))


def _trial(pair: Pair, settings: Sinkhorn, progress: Progress | None) -> Trial:
    estimate = estimate_pair(pair, settings, part_of(progress, 0, 0.5))
    (lower, upper), timing = timed(
        lambda: bracket_pair(pair, settings, part_of(progress, 0.5, 1)),
        seconds(bracket_effort(pair, settings).work),
    )
    return Trial(settings, lower, estimate, upper, timing)


def trials(
    pair: Pair, settings: Sequence[Sinkhorn], progress: Progress | None = None
) -> list[Trial]:
    marks = np.cumsum([0, *(bracket_effort(pair, each).work for each in settings)])
    marks = (marks / marks[-1]).tolist()
    return [
        _trial(pair, each, part_of(progress, *marks[k : k + 2])) for k, each in enumerate(settings)
    ]


def ladder(pair: Pair, chosen: Sinkhorn, name: str) -> list[Sinkhorn]:
    """`chosen`, among settings that differ from it in "reg" or in "max_iter"."""
    if name == "max_iter":
        counts = {1, 3, 10, 30, 100, 300, 1000, chosen.max_iter}
        return [replace(chosen, max_iter=count) for count in sorted(counts)]
    unit = 10.0 ** round(math.log10(feature_spread(pair)))
    regs = {unit * reg for reg in (0.003, 0.01, 0.03, 0.1, 0.3, 1)} | {chosen.reg}
    return [replace(chosen, reg=reg) for reg in sorted(regs)]


@dataclass(frozen=True, eq=False)
class Ratios:
    """A network's output gap ÷ the distance, between a graph and each of its noisy copies.

    The last three arrays have a row for each setting and a column for each copy.
    """

    settings: tuple[Sinkhorn, ...]
    proven: float | None  # no true ratio exceeds this
    distance: Floats
    gap: Floats
    by_estimate: Floats
    at_least: Floats
    at_most: Floats  # infinite where the lower bound is 0

    @property
    def true(self) -> Floats:
        return self.gap / self.distance


def noisy_copies(g: Graph, metric: MeanDIDM) -> list[Graph]:
    spread = feature_spread(Pair(g, g, replace(metric, depth=0)))
    return [
        apply_perturbation(g, "feature-noise", radius=spread * radius).graph for radius in RADII
    ]


def ratios_seconds(g: Graph, metric: MeanDIDM, settings: Sequence[Sinkhorn]) -> float:
    pair = Pair(g, noisy_copies(g, metric)[-1], metric)
    return len(RADII) * (seconds(pair.effort.work) + trial_seconds(pair, settings))


def ratios(
    g: Graph,
    metric: MeanDIDM,
    settings: Sequence[Sinkhorn],
    seed: int = 0,
    progress: Progress | None = None,
) -> Ratios:
    """For a random mean network with the neighbour law of `metric`."""
    copies = noisy_copies(g, metric)
    model = MPNN.random(
        [g, *copies],
        depth=metric.depth,
        seed=seed,
        lazy=metric.lazy,
        teleport=metric.teleport,
        degree_floor=metric.degree_floor,
        isolated=metric.isolated,
    )
    distances, gaps, found = [], [], []
    runs, output = len(copies) * (len(settings) + 1), model(g)
    steps = (part_of(progress, k / runs, (k + 1) / runs) for k in range(runs))
    for copy in copies:
        pair = Pair(g, copy, metric)
        distances.append(pair.distance(next(steps)))
        if distances[-1] <= NOISE * feature_spread(pair):
            raise InputError("Noise does not move these features, so there is no ratio to show.")
        gaps.append(np.linalg.norm(model(copy) - output))
        for each, step in zip(settings, steps, strict=False):
            lower, upper = bracket_pair(pair, each, part_of(step, 0, 0.5))
            found.append((estimate_pair(pair, each, part_of(step, 0.5, 1)), upper, lower))
    gap, divisors = np.array(gaps), np.reshape(found, (len(copies), len(settings), 3)).T
    quotients = np.divide(gap, divisors, out=np.full(divisors.shape, np.inf), where=divisors > 0)
    proven = model.slope(metric, [g, *copies])
    return Ratios(tuple(settings), proven, np.array(distances), gap, *quotients)
