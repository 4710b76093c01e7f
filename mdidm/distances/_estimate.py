"""Turn estimated work into seconds on this host."""

import time
from functools import cache

import numpy as np

from mdidm._limits import threads
from mdidm.distances._mean_didm import MeanDIDM
from mdidm.distances._pair import Pair
from mdidm.graphs._graph import Graph
from mdidm.transport._pool import CHUNK


@cache
def _seconds_per_unit() -> float:
    """Time a small fixed pair. The first call also loads the kernels, or compiles them."""
    rng = np.random.RandomState(0)
    g, h = (Graph(rng.rand(80, 80) < 0.1, rng.randn(80, 3)) for _ in range(2))
    pair, times = Pair(g, h, MeanDIDM()), []
    for _ in range(4):
        start = time.perf_counter()
        pair.distance()
        times.append(time.perf_counter() - start)
    return min(times) / pair.effort.work * min(threads(), max(1.0, pair.effort.work / 2 / CHUNK))


def seconds(work: float) -> float:
    """The expected wall-clock time for this much work, on an otherwise idle host."""
    return work * _seconds_per_unit() / threads()
