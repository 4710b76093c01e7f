"""Each graph's exact nearest neighbours, without the distance matrix."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdidm._distances._checkpoint import Checkpoint
from mdidm._distances._cluster import finished
from mdidm._distances._metric import Metric
from mdidm._distances._pairwise import CLASSES, Tiling
from mdidm._distances._recursion import MatrixTile
from mdidm._distances._registry import resolve
from mdidm._distances._search import MatrixEntries, Ranking, Shortlists, search_tile, search_work
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_two_sets
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._text import count
from mdidm._transport import ProgressMeter, ranges
from mdidm._types import Floats, Ints, Progress, part_of, split_progress

_K = Param("k", "Neighbours", 10, 1)
#: The usual work of sorting the nodes into classes, and of the search.
_STEPS = 1, 7


def _unlikeness(tile: MatrixTile) -> float:
    mine = tile.recursion.rows[-1].classes
    theirs = tile.recursion.columns[-1].classes
    return len(np.union1d(mine, theirs)) / (len(mine) + len(theirs))


class NeighbourSearch:
    """A search for each graph's `k` nearest, tile by tile. Alike graphs are searched once."""

    def __init__(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        metric: Metric,
        k: int,
        classes: int = CLASSES,
        progress: Progress | None = None,
    ) -> None:
        k = _K.check(k)
        among = len(graphs) - 1 if others is None else len(others)
        if k > among:
            raise InputError(f"k is {k:,}, but there is a choice of {count(among, 'other graph')}.")
        require_memory(150.0 * len(graphs) * k, "This search", "Ask for fewer neighbours.")
        self.tiling = Tiling(graphs, others, metric, classes, merge=True, progress=progress)
        self.candidates = among  # for each graph
        self.solved = 0  # pairs, so far
        empty = np.full((len(graphs), k), np.inf), np.full((len(graphs), k), -1)
        self.lists = Shortlists(Ranking(k, self.tiling.scale), *empty)
        # Tiles of like graphs go first, since what they find rules out the most.
        self.tiles = sorted(self.tiling.tiles, key=_unlikeness)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Take in the saved tiles, and leave in `tiles` those that are still to do."""
        waiting = {(tile.rows.tobytes(), tile.columns.tobytes()): tile for tile in self.tiles}
        for rows, columns, saved in checkpoint.load():
            if waiting.pop((rows.tobytes(), columns.tobytes()), None) is not None:
                graph, neighbour = saved[:2].astype(np.int64)
                self.lists.add(MatrixEntries(graph, neighbour, saved[2]))
        self.tiles = list(waiting.values())

    def run(
        self,
        progress: Progress | None = None,
        client: Any = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        """Search the tiles, here or on a cluster, saving each as it finishes."""
        work = [search_work(tile, self.lists.ranking.k, self.candidates) for tile in self.tiles]
        tasks = zip(self.tiles, work, map(self._task, self.tiles), strict=True)
        with closing(finished(tasks, sum(work), progress, client)) as results:
            for tile, (entries, solved) in results:
                if checkpoint is not None:
                    checkpoint.save(tile.rows, tile.columns, np.array(entries))
                self.lists.add(entries)
                self.solved += solved

    def _task(self, tile: MatrixTile) -> Callable[[ProgressMeter], tuple[MatrixEntries, int]]:
        """Return a tile's search. It is made just in time, to start from the latest shortlists."""
        mine = self.lists.take(tile.rows)
        theirs = None
        if self.tiling.square:
            theirs = mine if tile.diagonal else self.lists.take(tile.columns)
        return partial(search_tile, tile, mine, theirs, self.candidates)

    def result(self) -> tuple[Floats, Ints]:
        """Return the distances and indices, each of shape (graphs, k), merged graphs included."""
        first = self.tiling.first
        n, k = self.lists.values.shape
        square = self.tiling.square
        rows = np.flatnonzero(first[:n] == np.arange(n))
        entries = self.lists.entries(rows)
        if square:  # a graph is among its own nearest for now, so there is one more
            entries = entries.plus(MatrixEntries(rows, rows, np.zeros(len(rows))))
        members = np.argsort(first, kind="stable")
        sizes = np.bincount(first)
        taken = np.minimum(sizes[entries.column], k + square)
        column = members[ranges((np.cumsum(sizes) - sizes)[entries.column], taken)]
        entries = MatrixEntries(
            np.repeat(entries.row, taken), column, np.repeat(entries.value, taken)
        )
        best, _ = self.lists.ranking._replace(k=k + square).best(entries)
        own = np.searchsorted(rows, first[:n])
        values = best.value.reshape(len(rows), -1)[own]
        columns = best.column.reshape(len(rows), -1)[own]
        if not square:
            return values, columns - n
        other = columns != np.arange(n)[:, None]
        other[other.all(axis=1), -1] = False
        return values[other].reshape(n, k), columns[other].reshape(n, k)


def nearest(
    graphs: Iterable[Graph],
    others: Iterable[Graph] | None = None,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    k: int = 10,
    progress: Progress | None = None,
    client: Any = None,
) -> tuple[Floats, Ints]:
    """Find each graph's `k` nearest among `others`, or else among the rest of `graphs`.

    The answer is that of sorting each row of `pairwise`, but lower bounds rule most pairs out and
    the matrix is never held. Distances that differ only by rounding tie, and the lower index comes
    first. Rounding noise is 0.

    Parameters
    ----------
    graphs, others, metric, depth, progress, client
        As for `pairwise`.
    k : int, default 10
        The number of neighbours.

    Returns
    -------
    distances : ndarray of shape (n, k)
        Nearest first, as from scikit-learn's `kneighbors`.
    indices : ndarray of shape (n, k)
        The neighbours' positions in `others`, or else in `graphs`.

    Examples
    --------
    >>> points = [Graph([[0]], [x]) for x in (0, 1, 2, 5)]
    >>> distances, indices = nearest(points, depth=0, k=2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3].tolist()
    [3.0, 4.0]
    """
    rows, columns = as_two_sets(graphs, others)
    sorting, searching = split_progress(progress, _STEPS)
    search = NeighbourSearch(rows, columns, resolve(metric, depth), k, progress=sorting)
    search.run(searching, client)
    return search.result()


class DistinctNeighbours(NamedTuple):
    """The groups of graphs at distance 0, and each group's nearest other groups."""

    first: Ints  # by group, ascending: its first graph
    group: Ints  # by graph
    distances: Floats  # (groups, k), all above 0; fewer columns if there are not so many groups
    indices: Ints  # likewise, as numbers of groups


def nearest_distinct(
    graphs: Sequence[Graph], metric: Metric, k: int, progress: Progress | None = None
) -> DistinctNeighbours:
    """Merge the graphs that the distance cannot tell apart, and search among what is left."""
    first = group = np.arange(len(graphs))
    while len(first) > 1:
        left = [graphs[i] for i in first.tolist()]
        sorting, searching = split_progress(progress, _STEPS)
        search = NeighbourSearch(left, None, metric, min(k, len(left) - 1), progress=sorting)
        search.run(searching)
        kept, alike = np.unique(search.tiling.first, return_inverse=True)
        first = first[kept]
        group = alike[group]
        width = min(k, len(kept) - 1)
        values = search.lists.values[kept, :width]
        indices = alike[search.lists.columns[kept, :width]]
        if values.all():
            return DistinctNeighbours(first, group, values, indices)
        # Graphs with different classes can still be at 0, as under WL. Merge those, and repeat.
        zero = np.nonzero(values == 0)[0], indices[values == 0]
        _, part = connected_components(sparse.coo_array((zero[0] + 1, zero), (len(kept),) * 2))
        lowest = np.unique(part, return_index=True)[1][part]
        kept, alike = np.unique(lowest, return_inverse=True)
        first = first[kept]
        group = alike[group]
        progress = part_of(progress, 1, 1)  # it reports no more, but can still stop the work
    return DistinctNeighbours(first, group, np.zeros((1, 0)), np.zeros((1, 0), np.int64))
