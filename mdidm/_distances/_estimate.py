"""Turn estimated work into seconds on this host."""

import time
from functools import cache

import numpy as np

from mdidm._distances._metric import Metric, Move
from mdidm._distances._pair import Pair
from mdidm._graphs import Graph
from mdidm._limits import threads
from mdidm._transport import Measures, Meter, Rule, solve_table, table_work, work_by_row

#: Estimated microseconds to sort one neighbour into classes, for each round.
_SORTING = 0.1


@cache
def _seconds_per_unit() -> float:
    """Time a small fixed table. The first call also loads the kernels, or compiles them."""
    rng = np.random.RandomState(0)
    sizes = np.repeat([6, 22], [48, 10])  # both kernels, whose ratio differs between processors
    laws = Measures.of(sizes, rng.randint(0, 100, sizes.sum()), np.repeat(1 / sizes, sizes))
    table, work, times = rng.rand(100, 100), table_work(laws, laws, False), []
    for _ in range(7):
        wall, cpu = time.perf_counter(), time.thread_time()
        solve_table(table, Rule(), laws, laws, False, Meter(work, None))
        # Processor time ignores other jobs, but on Windows it is too coarse and reads 0.
        times.append(min(time.perf_counter() - wall, time.thread_time() - cpu or np.inf))
    return min(times) / work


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
