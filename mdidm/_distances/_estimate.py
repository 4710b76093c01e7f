"""The time and the memory that a job will take on this host, known before it starts."""

import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from mdidm._distances._metric import Metric, TransportCost
from mdidm._distances._pairwise import Tiling
from mdidm._distances._search import pruned_work, search_work
from mdidm._distances._shortcuts import can_restart
from mdidm._distances._sides import sorting_bytes
from mdidm._graphs import Graph
from mdidm._limits import threads
from mdidm._transport import (
    POT_BYTES,
    Measures,
    ProgressMeter,
    TransportRule,
    TransportTable,
    is_warming,
    solve_table,
    table_work,
    tree_bytes,
    work_by_row,
)
from mdidm._types import Ints

#: Estimated microseconds to sort one neighbour into classes, for each round.
_SORTING = 0.1
#: The same for a node or a neighbour in a collection, and for a cell of a table.
_SORTING_GRAPHS = 0.5
_CELL = 0.01
#: Above this many neighbours, even one pass would keep a visitor waiting.
_MOST_HASHED = 30_000_000
#: Nodes and neighbours in the sample of a collection, and the bytes of a tile of full size.
_SAMPLE = 200_000
_FULL_TILE = 700e6


def _timed(count: int, size: int) -> float:
    """Time a unit of work, in seconds, on a table between `count` measures of `size` atoms."""
    rng = np.random.RandomState(0)
    atoms = count * size
    side = Measures.of(np.full(count, size), rng.randint(0, 100, atoms), np.full(atoms, 1 / size))
    table = TransportTable(rng.rand(100, 100), TransportRule(), side, side)
    times = []
    for _ in range(5):
        wall = time.perf_counter()
        cpu = time.thread_time()
        solve_table(table, ProgressMeter())
        # Processor time ignores other jobs, but on Windows it is too coarse and reads 0.
        times.append(min(time.perf_counter() - wall, time.thread_time() - cpu or np.inf))
    return min(times) / table_work(side, side, False)


@cache
def _seconds_per_unit() -> float:
    """Return the seconds for a unit of work on this host, averaged over both kernels."""
    return (_timed(64, 6) + _timed(12, 34)) / 2


def seconds(work: float) -> float:
    """Return the expected wall-clock time for this much work, on an otherwise idle host."""
    return work * (1e-6 if is_warming() else _seconds_per_unit()) / threads()


class ResourceEstimate(NamedTuple):
    """What a job will take: wall-clock seconds on an idle host, and its peak bytes."""

    seconds: float
    memory: float


#: For each layer: the number of node classes, and the sizes of the distinct measures of each set.
_Outline: TypeAlias = list[tuple[int, list[Ints]]]


def _unmerged(graph: Graph, metric: Metric) -> _Outline:
    """Return the outline of a graph as if no two nodes were alike."""
    return [(graph.n_nodes, [metric._atoms_by_node(graph)])] * (metric.depth + 1)


def _hashed(graph: Graph, metric: Metric) -> _Outline:
    """Return a graph's outline by random hashes, in one pass over the edges for each layer."""
    batch = metric._batch([graph])
    rng = np.random.RandomState(0)
    every = metric._distributions(batch)
    weights = [each.weight * (1 + each.tags @ rng.rand(each.tags.shape[1])) for each in every]
    degrees = [np.bincount(each.node, minlength=batch.blank + 1) for each in every]
    hashes = (batch.kinds @ rng.rand(batch.kinds.shape[1]))[batch.kind]
    outline = []
    sizes: list[Ints] = []
    for _ in range(metric.depth + 1):
        classes, of_node = np.unique(hashes, return_inverse=True)
        outline.append((len(classes), sizes))
        hashes = colour = rng.rand(len(classes))[of_node]
        sizes = []
        for each, weight, degree in zip(every, weights, degrees, strict=True):
            sums = np.bincount(each.node, weight * colour[each.neighbour], len(degree))
            means = (sums / each.divisor).astype(np.float32)  # drops the rounding of the sum
            atoms = degree[np.unique(means, return_index=True)[1]]
            sizes.append(atoms if each.tags.size else np.minimum(atoms, len(classes)))
            hashes = hashes + rng.rand() * means.astype(np.float64)
    return outline


def _pair_needs(mine: _Outline, theirs: _Outline, metric: Metric, entries: int) -> ResourceEstimate:
    cells = [n * m for (n, _), (m, _) in zip(mine, theirs, strict=True)]
    work = _SORTING * entries * (1 + metric.depth) * threads()  # it runs on one core
    work += _CELL * sum(cells) + _work(np.array([mine[-1][0]]), np.array([theirs[-1][0]]))
    trees = 0
    for t in range(1, metric.depth + 1):
        if any(isinstance(term, TransportCost) for term in metric._layer(t, 1)):
            work += sum(map(_work, mine[t][1], theirs[t][1]))
        if t > 1 and can_restart(metric._layer(t, 1), t):
            trees = max(trees, sum(map(tree_bytes, mine[t - 1][1], theirs[t - 1][1])))
    tables = 8.0 * sum(cells) + max(24, 8 + POT_BYTES) * cells[-1] + trees
    return ResourceEstimate(seconds(work), sorting_bytes(entries, metric) + tables)


def _work(rows: Ints, columns: Ints) -> float:
    sizes, counts = np.unique(rows, return_counts=True)
    return float(work_by_row(sizes, columns, False) @ counts)


def pair_needs(g: Graph, h: Graph, metric: Metric) -> ResourceEstimate:
    """Estimate the time and memory of `distance` or `compare`, in a small part of that time."""
    entries = metric._n_atoms([g, h])
    most = _pair_needs(_unmerged(g, metric), _unmerged(h, metric), metric, entries)
    if most.seconds < 0.05 or entries > _MOST_HASHED:
        return most
    return _pair_needs(_hashed(g, metric), _hashed(h, metric), metric, entries)


def _novelty(tiling: Tiling) -> float:
    """Return the exponent by which the classes grow with the graphs: 1 if none are shared."""
    graphs = max((tile.masses[1] for tile in tiling.tiles), key=lambda m: len(m.total))
    n = len(graphs.total)
    if n < 8:
        return 1.0
    every, half = (len(np.unique(graphs.take(np.arange(0, n, step)).atom)) for step in (1, 2))
    return min(1.0, float(np.log2(every / half)))


def matrix_needs(
    graphs: Sequence[Graph], others: Sequence[Graph] | None, metric: Metric, k: int | None = None
) -> ResourceEstimate:
    """Estimate the time and memory of `pairwise`, or of `nearest` for `k` neighbours.

    Of large collections only a sample is tiled, and its work is scaled by the pairs. How many
    pairs a search rules out is a guess.
    """
    sides = [graphs] if others is None else [graphs, others]
    size = 0.0
    samples = []
    for side in sides:
        some = side[:: 1 + len(side) // 500]
        own = sum(g.n_nodes + metric._n_atoms([g]) for g in some) * len(side) / len(some)
        samples.append(side[:: min(1 + int(own) // _SAMPLE, max(1, len(side) // 4))])
        size += own
    tiling = Tiling(samples[0], samples[1] if samples[1:] else None, metric, merge=k is not None)
    rows = len(sides[0])
    columns = len(sides[-1])
    pairs = [max(1, n * (m - tiling.square)) for n, m in ((rows, columns), tiling.shape)]
    if k is None:
        work = tiling.work
        between_graphs = sum(tile.final_work for tile in tiling.tiles)
    else:
        work = sum(search_work(tile, k, columns) for tile in tiling.tiles)
        between_graphs = sum(pruned_work(tile, k, columns) for tile in tiling.tiles)
    growth = pairs[0] / pairs[1]
    work = between_graphs * growth + (work - between_graphs) * growth ** _novelty(tiling)
    work += _SORTING_GRAPHS * size * (1 + metric.depth) * threads()
    memory = max(t.effort.memory + 40.0 * len(t.rows) * len(t.columns) for t in tiling.tiles)
    memory = max(memory, min(memory * growth, _FULL_TILE))
    result = 8.0 * rows * columns if k is None else 100.0 * rows * k
    return ResourceEstimate(seconds(work), sorting_bytes(size, metric) + memory + result)
