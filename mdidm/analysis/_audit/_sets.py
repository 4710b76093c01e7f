"""Sets of edits: all of a size, those that a beam leads to, and which of them are allowed."""

from collections.abc import Callable, Iterator
from itertools import chain, combinations, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdidm._graphs import Graph
from mdidm._types import Ints
from mdidm.analysis._audit._edits import ADD_EDGE, DROP_EDGE, DROP_NODE, Space

#: "connected", or a test of the edited graph.
Keep: TypeAlias = str | Callable[[Graph], Any] | None


def chunk_size(space: Space) -> int:
    """So many sets that a table of them against the graph's nodes and edges stays small."""
    return int(np.clip(32_000_000 // (space.graph.n_nodes + len(space.graph.weights)), 1, 2048))


def every_set(space: Space, pool: Ints, size: int) -> Iterator[Ints]:
    """Each set of `size` edits from the ascending `pool`, a chunk at a time."""
    rest, most = combinations(pool.tolist(), size), chunk_size(space)
    while len(flat := np.fromiter(chain.from_iterable(islice(rest, most)), np.int64)):
        yield flat.reshape(-1, size)


def extended(space: Space, sets: Ints, singles: Ints) -> Iterator[Ints]:
    """Each of `sets` with each of `singles` added, a chunk at a time."""
    larger = np.column_stack([sets.repeat(len(singles), axis=0), np.tile(singles, len(sets))])
    larger.sort(axis=1)
    larger = np.unique(larger, axis=0) if len(sets) > 1 else larger
    most = chunk_size(space)
    return (larger[start : start + most] for start in range(0, len(larger), most))


def allowed(space: Space, sets: Ints, keep: Keep) -> Ints:
    """The sets that give a graph of their own, and one that passes `keep`.

    An edit at a node that is dropped changes nothing, so a smaller set gives that graph.
    """
    kind, a, b, _ = space.table[sets].transpose(2, 1, 0)
    fine = (kind == DROP_NODE).sum(axis=0) < space.graph.n_nodes
    for i, j in combinations(range(sets.shape[1]), 2):
        fine &= ~((kind[i] == kind[j]) & (a[i] == a[j]) & (b[i] == b[j]))
        fine &= ~((kind[j] == DROP_NODE) & ((a[i] == a[j]) | (b[i] == a[j])))
    sets = sets[fine]
    if keep is None or not len(sets):
        return np.asarray(sets)
    if callable(keep):
        return np.asarray(sets[np.array([bool(keep(space.edited(each))) for each in sets])])
    return np.asarray(sets[_stay_connected(space, sets)])


def _stay_connected(space: Space, sets: Ints) -> NDArray[np.bool_]:
    """Whether each edited graph has no more components than the graph, ignoring directions."""
    graph, n, count = space.graph, space.graph.n_nodes, len(sets)
    source, target = graph.edges
    once = space.directed | (source <= target)
    source, target = source[once], target[once]
    kind, a, b, _ = space.table[sets].transpose(2, 1, 0)[..., None]
    kept = np.ones((count, len(source)), dtype=bool)
    for k, u, v in zip(kind, a, b, strict=True):
        kept &= ~((k == DROP_EDGE) & (source == u) & (target == v))
        kept &= ~((k == DROP_NODE) & ((source == u) | (target == u)))
    start, added = n * np.arange(count)[:, None], kind == ADD_EDGE
    ends = [
        np.r_[(start + old)[kept], (start + new)[added]] for old, new in ((source, a), (target, b))
    ]
    union = sparse.coo_array((np.ones(len(ends[0]), bool), tuple(ends)), shape=(count * n,) * 2)
    total, component = connected_components(union, directed=False)
    owner = np.empty(total, dtype=np.int64)
    owner[component] = np.arange(count * n) // n
    after = np.bincount(owner) - (kind == DROP_NODE).sum(axis=(0, 2))
    return np.asarray(after <= connected_components(graph.adjacency, directed=False)[0])
