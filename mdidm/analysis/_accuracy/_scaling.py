"""How the exact mean-DIDM's run time and number of transport problems grow, measured live."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mdidm._distances import MeanDIDM, Pair, distance, pair_seconds
from mdidm._generators import generate
from mdidm._limits import app_nodes, max_depth
from mdidm._types import Progress
from mdidm.analysis._accuracy._timing import Timing, timed

#: The generator's kinds of features. No two nodes share a class under the first.
FEATURES = {"random": "Continuous", "one-hot": "Categorical"}
#: A series ends once it has used this many seconds, or its next run is expected to.
BUDGET = 1.2


@dataclass(frozen=True)
class Sweep:
    """Pairs of two-block graphs. `shape` turns a value into nodes, mean degree and depth."""

    title: str
    quantity: str
    held: str
    values: tuple[int, ...]
    shape: Callable[[int], tuple[int, float, int]]
    worst_case: str
    worst: Callable[[int], float]  # up to a constant


def _worst_in_nodes(n: int) -> float:
    return n**5 * math.log(n)


SWEEPS = {
    "dense": Sweep(
        "Nodes, dense",
        "Nodes",
        "30% of all edges, depth 2",
        (30, 40, 52, 68, 88, 115, 150),
        lambda n: (n, 0.3 * n, 2),
        "N⁵ log N",
        _worst_in_nodes,
    ),
    "sparse": Sweep(
        "Nodes, sparse",
        "Nodes",
        "mean degree 5, depth 2",
        (70, 100, 150, 220, 320, 470, 700),  # beyond that, one run would pay for importing POT
        lambda n: (n, 5, 2),
        "N⁵ log N",
        _worst_in_nodes,
    ),
    "degree": Sweep(
        "Degree",
        "Mean degree",
        "80 nodes, depth 2",
        (6, 9, 13, 18, 25, 34, 46),
        lambda d: (80, d, 2),
        "d³ log d",  # N² problems of d atoms each; d = N gives N⁵ log N
        lambda d: d**3 * math.log(d),
    ),
    "depth": Sweep(
        "Depth",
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


def _series(sweep: Sweep, features: str, report: Callable[[float], None]) -> list[Run]:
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
        expected = pair_seconds(g, h, metric)
        if len(runs) >= 3 and max(spent, expected) > BUDGET:
            break
        # The share stays put during a run; the calls are what lets the caller stop it.
        still = partial(lambda share, _: report(share), k / len(sweep.values))
        _, timing = timed(partial(distance, g, h, metric, progress=still), expected)
        spent += timing.measured
        runs.append(Run(value, timing, Pair(g, h, metric).effort.problems, depth * nodes**2))
    return runs


def measure(sweep: Sweep, progress: Progress = lambda done: None) -> dict[str, list[Run]]:
    """The runs for each of `FEATURES`."""

    def report(k: int, done: float) -> None:
        progress((k + done) / len(FEATURES))

    return {name: _series(sweep, name, partial(report, k)) for k, name in enumerate(FEATURES)}


def power_law(runs: Sequence[Run]) -> tuple[Sequence[Run], float, float]:
    """The last four runs, and the exponent and factor of seconds ≈ factor · value^exponent there.

    The first runs are left out because fixed costs flatten them. It needs at least two runs.
    """
    last = runs[-4:]
    x, y = np.log([(run.value, run.timing.measured) for run in last]).T
    exponent, offset = np.polyfit(x, y, 1)
    return last, float(exponent), math.exp(offset)
