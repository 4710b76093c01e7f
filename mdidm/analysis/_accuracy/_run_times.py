"""How the exact mean-DIDM's run time and number of transport problems grow, measured live."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from mdidm._distances import MeanDIDM, Pair, distance, pair_needs
from mdidm._errors import InputError
from mdidm._generators import generate
from mdidm._limits import app_nodes, max_depth
from mdidm._params import look_up
from mdidm._text import lapse
from mdidm._types import Progress, part_of
from mdidm.analysis._accuracy._timing import Timing, timed

#: By title, the generator's kinds of features. No two nodes share a class under the first.
_FEATURES = {"Continuous": "random", "Categorical": "one-hot"}
#: A series ends once it has used this many seconds, or its next run is expected to.
BUDGET = 1.2


@dataclass(frozen=True)
class _Sizes:
    """Pairs of two-block graphs. `shape` turns a value into nodes, mean degree and depth."""

    quantity: str
    held: str
    values: tuple[int, ...]
    shape: Callable[[int], tuple[int, float, int]]
    worst_case: str
    worst: Callable[[int], float]  # up to a constant


def _worst_in_nodes(n: int) -> float:
    return n**5 * math.log(n)


_SWEEPS = {
    "dense": _Sizes(
        "Nodes",
        "30% of all edges, depth 2",
        (30, 40, 52, 68, 88, 115, 150),
        lambda n: (n, 0.3 * n, 2),
        "N⁵ log N",
        _worst_in_nodes,
    ),
    "sparse": _Sizes(
        "Nodes",
        "mean degree 5, depth 2",
        (70, 100, 150, 220, 320, 470, 700),  # beyond that, one run would pay for importing POT
        lambda n: (n, 5, 2),
        "N⁵ log N",
        _worst_in_nodes,
    ),
    "degree": _Sizes(
        "Mean degree",
        "80 nodes, depth 2",
        (6, 9, 13, 18, 25, 34, 46),
        lambda d: (80, d, 2),
        "d³ log d",  # N² problems of d atoms each; d = N gives N⁵ log N
        lambda d: d**3 * math.log(d),
    ),
    "depth": _Sizes(
        "Depth",
        "120 nodes of mean degree 8",
        (1, 2, 3, 4, 6, 8, 10),
        lambda depth: (120, 8, depth),
        "linear",
        float,
    ),
}


@dataclass(frozen=True)
class Run:
    value: int
    timing: Timing
    problems: int  # solved, between neighbourhoods
    textbook: int  # one for each pair of nodes and each layer


def _series(sweep: _Sizes, features: str, progress: Progress | None) -> list[Run]:
    runs: list[Run] = []
    spent = 0.0
    for k, value in enumerate(sweep.values):
        nodes, degree, depth = sweep.shape(value)
        if nodes > app_nodes() or depth > max_depth():
            break
        p = degree / (0.6 * nodes - 1)  # with q = p / 5
        g, h = (
            generate("block-model", seed, nodes=nodes, p=p, q=p / 5, features=features)
            for seed in (0, 1)
        )
        metric = MeanDIDM(depth)
        expected = pair_needs(g, h, metric).seconds
        if len(runs) >= 3 and max(spent, expected) > BUDGET:
            break
        # The share stays put during a run; the calls are what lets the caller stop it.
        still = part_of(progress, *[k / len(sweep.values)] * 2)
        _, timing = timed(partial(distance, g, h, metric, progress=still), expected)
        spent += timing.measured
        runs.append(Run(value, timing, Pair(g, h, metric).effort.problems, depth * nodes**2))
    return runs


@dataclass(frozen=True, eq=False)
class RunTimes:
    """The exact solver's runs as `quantity` grows and `held` stays, by kind of features.

    Each run has its `value`, its `timing`, the `problems` solved and the `textbook` number of
    them. `worst` is the growth of the `worst_case` at each value, as a multiple of the first.
    """

    quantity: str
    held: str
    worst_case: str
    worst: Mapping[int, float] = field(repr=False)
    runs: Mapping[str, Sequence[Run]] = field(repr=False)

    def power_law(self, features: str = "Continuous") -> tuple[float, float]:
        """The exponent and the factor of seconds ≈ factor · value^exponent.

        It is fitted to the last four runs, since fixed costs flatten the first ones.
        """
        x, y = np.log([(run.value, run.timing.measured) for run in self.runs[features][-4:]]).T
        exponent, offset = np.polyfit(x, y, 1)
        return float(exponent), math.exp(offset)

    @property
    def summary(self) -> str:
        """The exponent, and how good the last estimate was."""
        last = self.runs["Continuous"][-1].timing
        return (
            f"With continuous features the time grows as the power {self.power_law()[0]:.1f}. The "
            f"last run took {lapse(last.measured)}, against an estimate of "
            f"{lapse(last.estimated)} for an idle host."
        )

    @property
    def saving_summary(self) -> str:
        """How many transport problems the node classes saved."""
        plain, merged = (runs[-1] for runs in self.runs.values())
        return (
            f"Merging equal nodes saved {merged.textbook - merged.problems:,} of "
            f"{merged.textbook:,} transport problems with node types, and "
            f"{plain.textbook - plain.problems:,} with continuous features."
        )

    def to_frame(self) -> Any:
        """A row for each run."""
        import pandas as pd

        return pd.DataFrame(
            {"Features": features, self.quantity: run.value, "Seconds": run.timing.measured}
            | {"Estimated seconds": run.timing.estimated, "Problems solved": run.problems}
            | {"Problems saved": run.textbook - run.problems}
            for features, runs in self.runs.items()
            for run in runs
        )


def run_times(against: str = "dense", *, progress: Progress | None = None) -> RunTimes:
    """Time mean-DIDM on this host, for a few seconds, on ever larger pairs of block models.

    `against` is "dense" or "sparse" for the number of nodes, or "degree", or "depth".

    Examples
    --------
    >>> analysis.run_times("depth").to_frame()["Problems solved"][:3].tolist()
    [14400, 28800, 43200]
    """
    sweep, runs = look_up(_SWEEPS, against, "quantity"), {}
    for k, (title, features) in enumerate(_FEATURES.items()):
        runs[title] = _series(sweep, features, part_of(progress, k / 2, (k + 1) / 2))
        if len(runs[title]) < 2:
            raise InputError(
                "This host's limits leave too few sizes to time. Choose another quantity."
            )
    worst = {value: sweep.worst(value) / sweep.worst(sweep.values[0]) for value in sweep.values}
    return RunTimes(sweep.quantity, sweep.held, sweep.worst_case, worst, runs)
