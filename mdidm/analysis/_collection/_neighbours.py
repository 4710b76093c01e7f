"""Each graph's nearest neighbours, from which most answers about a collection come."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._graphs import Collection, as_collection
from mdidm._models import Model
from mdidm._params import Param
from mdidm._text import number, shown
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._lookup import (
    DistanceLookup,
    NeighbourLists,
    Result,
    distance_lookup,
    names_of,
    table,
)

K = Param("k", "Neighbours", 30, 1, 10**6)


@dataclass(frozen=True, eq=False, repr=False)
class Neighbours(Result):
    """The nearest neighbours of each of `graphs`. `names` are theirs, made distinct."""

    graphs: Collection
    names: NDArray[Any]
    _lookup: DistanceLookup
    _lists: NeighbourLists

    @property
    def rows(self) -> Ints:
        """Each graph's row in the user's table; see `Collection.rows`."""
        return self.graphs.rows

    @property
    def n_distinct(self) -> int:
        """How many graphs there are, if those at distance 0 count once."""
        return len(self._lists.firsts)

    @property
    def gaps(self) -> Floats:
        """Each graph's distance to its nearest other. The largest mark the outliers."""
        group = self._lists.group
        distances = self._lists.distances
        if not distances.size:
            return np.full(len(group), 0.0 if len(group) > 1 else np.nan)
        return np.where(np.bincount(group)[group] > 1, 0.0, distances[group, 0])

    def of(self, graph: int) -> tuple[Floats, Ints]:
        """Return the distances and numbers of one graph's neighbours, nearest first.

        They are all the graphs at distance 0 from it, and those of the k nearest other groups.
        """
        lists = self._lists
        own = lists.group[graph]
        by_group = np.full(self.n_distinct, np.inf)
        by_group[own] = 0
        by_group[lists.indices[own]] = lists.distances[own]
        distances = by_group[lists.group]
        distances[graph] = np.inf
        found = np.flatnonzero(np.isfinite(distances))
        found = found[np.argsort(distances[found], kind="stable")]
        return distances[found], found

    def to_frame(self, graph: int | None = None) -> Any:
        """Return one graph's neighbours; or all the graphs, the furthest from any other first."""
        if graph is None:
            graphs = np.argsort(-self.gaps, kind="stable")
            distances = self.gaps[graphs]
        else:
            distances, graphs = self.of(graph)
        labels = None if self.graphs.labels is None else self.graphs.labels[graphs]
        column = "distance to nearest" if graph is None else "distance"
        about = {"label": labels, "name": self.names[graphs], "row": self.rows[graphs]}
        return table({"graph": graphs, column: distances} | about)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        gaps = self.gaps
        if len(gaps) == 1:
            return "One graph has no neighbour."
        if not gaps.any():
            return f"Under {self.title}, every graph has another at distance 0."
        return (
            f"Under {self.title}, half of the {len(gaps):,} graphs have another within distance "
            f"{number(float(np.median(gaps)))}. The most isolated is "
            f"{shown(self.names[gaps.argmax()])}, whose nearest is {number(gaps.max())} away."
        )


def neighbours(
    graphs: Any,
    metric: str | Metric | Model = "mean-didm",
    depth: int | None = None,
    *,
    k: int = 30,
    progress: Progress | None = None,
) -> Neighbours:
    """Find each graph's exact nearest neighbours, once, for the other analyses to share.

    Graphs at distance 0 form a group, and each group gets its `k` nearest other groups. No matrix
    is made. `metric` may also be a model, whose distance is Euclidean: between the pooled node
    states of an `MPNN`, or between the outputs of a `pyg_model`.

    >>> graphs = [Graph([[0]], [x]) for x in (1, 1, 2, 5)]
    >>> found = analysis.neighbours(graphs, depth=0)
    >>> found.of(2)
    (array([1., 1., 3.]), array([0, 1, 3]))
    >>> found.n_distinct
    3
    """
    collection = as_collection(graphs)
    k = K.check(k)
    lookup, chosen = distance_lookup(collection, metric, depth)
    lists = lookup.neighbour_lists(np.arange(len(collection)), k, progress)
    return Neighbours(chosen, collection, names_of(collection), lookup, lists)


def as_neighbours(source: Any, progress: Progress | None) -> Neighbours:
    return source if isinstance(source, Neighbours) else neighbours(source, progress=progress)


def neighbours_among(
    found: Neighbours, graphs: Ints, k: int, progress: Progress | None
) -> NeighbourLists:
    """Return at least k neighbours for each group of these graphs, from `found` if it has them."""
    known = found._lists.indices.shape[1]
    if len(graphs) == len(found.graphs) and known >= min(k, found.n_distinct - 1):
        return found._lists
    return found._lookup.neighbour_lists(graphs, max(known, k), progress)
