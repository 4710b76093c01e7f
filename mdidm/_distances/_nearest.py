"""Each graph's exact nearest neighbours, without the distance matrix."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdidm._distances._metric import Metric
from mdidm._distances._registry import resolve
from mdidm._distances._search import Links, Ranking, search_tile
from mdidm._distances._tiles import CLASSES, Tiling
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graphs
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._text import count
from mdidm._transport import Meter, ranges
from mdidm._types import Floats, Ints, Progress

_K = Param("k", "Neighbours", 10, 1)


class Search:
    """A search for each graph's `k` nearest, tile by tile. Alike graphs are searched once."""

    def __init__(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        metric: Metric,
        k: int,
        classes: int = CLASSES,
    ) -> None:
        k, among = _K.check(k), len(graphs) - 1 if others is None else len(others)
        if k > among:
            raise InputError(f"k is {k:,}, but there is a choice of {count(among, 'other graph')}.")
        require_memory(150.0 * len(graphs) * k, "This search", "Ask for fewer neighbours.")
        self.tiling = Tiling(graphs, others, metric, classes, merge=True)
        self.ranking = Ranking(k, self.tiling.scale)
        #: The best so far of each graph that stands for those like it.
        self.values = np.full((len(graphs), k), np.inf)
        self.columns = np.full((len(graphs), k), -1)

    def _links(self, rows: Ints) -> Links:
        at, rank = np.nonzero(self.columns[rows] >= 0)
        return Links(rows[at], self.columns[rows[at], rank], self.values[rows[at], rank])

    def _add(self, links: Links) -> None:
        if self.tiling.square:
            links = links.plus(links.mirrored())
        best, rank = self.ranking.best(links.plus(self._links(np.unique(links.row))))
        self.values[best.row, rank], self.columns[best.row, rank] = best.value, best.column

    def run(self, progress: Progress | None = None, client: Any = None) -> None:
        meter = Meter(self.tiling.work, progress)
        for tile in self.tiling.tiles:
            self._add(search_tile(tile, self.ranking, self.tiling.square, meter))
        meter.finish()

    def result(self) -> tuple[Floats, Ints]:
        """The distances and indices, with every graph in the place of the one that stood for it."""
        first, (n, k), square = self.tiling.first, self.values.shape, self.tiling.square
        rows = np.flatnonzero(first[:n] == np.arange(n))
        links = self._links(rows)
        if square:  # a graph is among its own nearest for now, so there is one more
            links = links.plus(Links(rows, rows, np.zeros(len(rows))))
        members, sizes = np.argsort(first, kind="stable"), np.bincount(first)
        taken = np.minimum(sizes[links.column], k + square)
        column = members[ranges((np.cumsum(sizes) - sizes)[links.column], taken)]
        links = Links(np.repeat(links.row, taken), column, np.repeat(links.value, taken))
        best, _ = self.ranking._replace(k=k + square).best(links)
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
    """For each of `graphs`, its `k` nearest among `others`, or else among the rest of `graphs`.

    The answer is that of sorting each row of `pairwise`, but lower bounds rule most pairs out and
    the matrix is never held. Distances that differ only by rounding tie, and the lower index comes
    first. Rounding noise is 0. The other arguments are as for `pairwise`.

    Returns
    -------
    distances, indices : arrays of shape (graphs, k), nearest first, as scikit-learn's `kneighbors`

    Examples
    --------
    >>> points = [Graph([[0]], [x]) for x in (0, 1, 2, 5)]
    >>> distances, indices = nearest(points, depth=0, k=2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3].tolist()
    [3.0, 4.0]
    """
    columns = None if others is None else as_graphs(others, "others")
    search = Search(as_graphs(graphs), columns, resolve(metric, depth), k)
    search.run(progress, client)
    return search.result()


class Distinct(NamedTuple):
    """The groups of graphs at distance 0, and each group's nearest other groups."""

    first: Ints  # by group, ascending: its first graph
    group: Ints  # by graph
    distances: Floats  # (groups, k), all above 0; fewer columns if there are not so many groups
    indices: Ints  # likewise, as numbers of groups


def nearest_distinct(
    graphs: Sequence[Graph], metric: Metric, k: int, progress: Progress | None = None
) -> Distinct:
    """Merge the graphs that the distance cannot tell apart, and search among what is left."""
    first = group = np.arange(len(graphs))
    while len(first) > 1:
        search = Search([graphs[i] for i in first.tolist()], None, metric, min(k, len(first) - 1))
        search.run(progress)
        kept, alike = np.unique(search.tiling.first, return_inverse=True)
        first, group, width = first[kept], alike[group], min(k, len(kept) - 1)
        values, indices = search.values[kept, :width], alike[search.columns[kept, :width]]
        if values.all():
            return Distinct(first, group, values, indices)
        # Graphs with different classes can still be at 0, as under WL. Merge those, and repeat.
        zero = np.nonzero(values == 0)[0], indices[values == 0]
        _, part = connected_components(sparse.coo_array((zero[0] + 1, zero), (len(kept),) * 2))
        lowest = np.unique(part, return_index=True)[1][part]
        kept, alike = np.unique(lowest, return_inverse=True)
        first, group, progress = first[kept], alike[group], _still(progress)
    return Distinct(first, group, np.zeros((1, 0)), np.zeros((1, 0), np.int64))


def _still(progress: Progress | None) -> Progress | None:
    """Progress never goes back, but the work can still be stopped."""
    return progress and (lambda _: progress(1.0))
