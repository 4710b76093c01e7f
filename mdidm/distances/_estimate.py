"""Turn estimated work into seconds on this host."""

import time
from functools import cache

import numpy as np

from mdidm._limits import threads
from mdidm.distances._mean_didm import MeanDIDM
from mdidm.distances._metric import Metric, Move
from mdidm.distances._pair import Pair
from mdidm.graphs._graph import Graph
from mdidm.transport._exact import work_by_row
from mdidm.transport._pool import CHUNK

#: Estimated microseconds to sort one neighbour into classes, for each round.
_SORTING = 0.1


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


def pair_seconds(g: Graph, h: Graph, metric: Metric) -> float:
    """For `distance` or `compare`."""
    entries = metric._entries([g, h])
    sorting = _SORTING * entries * (1 + metric.depth) * threads()  # it runs on one core
    if entries < 2_000_000:
        return seconds(sorting + Pair(g, h, metric).effort.work)
    # Finding the classes would itself keep the visitor waiting, so assume that none merge.
    layers = (metric._layer(t, 1) for t in range(1, metric.depth + 1))
    moves = sum(isinstance(term, Move) for terms in layers for term in terms)
    inner = work_by_row(metric._law_sizes(g), metric._law_sizes(h), False).sum()
    last = work_by_row(np.array([g.n_nodes]), np.array([h.n_nodes]), False).sum()
    return seconds(float(sorting + moves * inner + last))
