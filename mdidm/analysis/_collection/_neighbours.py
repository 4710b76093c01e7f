"""Each graph's nearest neighbours, and the near pairs whose labels differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, as_collection
from mdidm._models import Model
from mdidm._params import Param
from mdidm._results import data_frame
from mdidm._text import count, number, shown
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._base import CollectionResult, Sampled, names_of, require_targets
from mdidm.analysis._collection._lookup import DistanceLookup, NeighbourLists, distance_lookup

_K = Param("k", "Neighbours", 30, 1, 10**6)
_MIN_DIFFERENCE = Param("min_difference", "Least difference", 0.0, 0)
_MOST_CONFLICTS = 1000


@dataclass(frozen=True, eq=False)
class Neighbours(Sampled):
    """The nearest neighbours of each of `graphs`, whose distinct names are `names`."""

    graphs: Collection
    _lookup: DistanceLookup
    _lists: NeighbourLists

    @property
    def n_distinct(self) -> int:
        """The number of graphs, if those at distance 0 count once."""
        return len(self._lists.firsts)

    @property
    def gaps(self) -> Floats:
        """Each graph's distance to its nearest other. The largest mark the outliers."""
        group, _, distances, _ = self._lists
        if not distances.size:
            return np.full(len(group), 0.0 if len(group) > 1 else np.nan)
        return np.where(np.bincount(group)[group] > 1, 0.0, distances[group, 0])

    def of(self, graph: int) -> tuple[Floats, Ints]:
        """Return the distances and numbers of one graph's neighbours, nearest first.

        They are all the graphs at distance 0 from it, and those of the k nearest other groups.
        """
        own = self._lists.group[graph]
        by_group = np.full(self.n_distinct, np.inf)
        by_group[own] = 0
        by_group[self._lists.indices[own]] = self._lists.distances[own]
        distances = by_group[self._lists.group]
        distances[graph] = np.inf
        found = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
        return distances[found], found

    def to_frame(self, graph: int | None = None) -> Any:
        """Return one graph's neighbours, or all the graphs with the most isolated first."""
        if graph is None:
            order = np.argsort(-self.gaps, kind="stable")
            column = {"distance to nearest": self.gaps[order]}
        else:
            distances, order = self.of(graph)
            column = {"distance": distances}
        labels = None if self.labels is None else self.labels[order]
        about = {"label": labels, "name": self.names[order], "row": self.rows[order]}
        return data_frame({"graph": order} | column | about)

    @property
    def summary(self) -> str:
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

    def _among(self, graphs: Ints, k: int, progress: Progress | None) -> NeighbourLists:
        """Return at least k neighbours for each group of these graphs, searching only if needed."""
        known = self._lists.indices.shape[1]
        if len(graphs) == self.total and known >= min(k, self.n_distinct - 1):
            return self._lists
        return self._lookup.neighbour_lists(graphs, max(known, k), progress)


def neighbours(
    graphs: Any,
    metric: str | Metric | Model = "mean-didm",
    depth: int | None = None,
    *,
    k: int = 30,
    progress: Progress | None = None,
) -> Neighbours:
    """Find each graph's exact nearest neighbours, without a matrix, for other analyses to share.

    Parameters
    ----------
    metric : a distance, or a model. A model's distance is Euclidean: between the pooled node
        states of an `MPNN`, or else between the outputs.
    k : graphs at distance 0 form a group, and each group gets this many other groups.

    Returns
    -------
    `Neighbours`, whose `of(graph)` gives one graph's, and `gaps` the distance to the nearest.

    Examples
    --------
    >>> found = analysis.neighbours([Graph([[0]], [x]) for x in (1, 1, 2, 5)], depth=0)
    >>> found.of(2), found.n_distinct
    ((array([1., 1., 3.]), array([0, 1, 3])), 3)
    """
    graphs = as_collection(graphs)
    k = _K.check(k)
    lookup, used = distance_lookup(graphs, metric, depth)
    every = np.arange(len(graphs))
    lists = lookup.neighbour_lists(every, k, progress)
    about = used, every, len(graphs), names_of(graphs), graphs.rows, graphs.labels
    return Neighbours(*about, graphs, lookup, lists)


def as_neighbours(source: Any, progress: Progress | None) -> Neighbours:
    return source if isinstance(source, Neighbours) else neighbours(source, progress=progress)


@dataclass(frozen=True, eq=False)
class Conflicts(CollectionResult):
    """Near neighbours whose labels differ: activity cliffs, or errors in the labels.

    Attributes
    ----------
    pairs, names, labels, rows : of the two graphs of each pair, shape (pairs, 2), in ranked order.
    distances : of each pair.
    differences, min_difference : of the labels, and what they all exceed. None for classes.
    """

    pairs: Ints
    names: NDArray[Any]
    labels: NDArray[Any]
    rows: Ints
    distances: Floats
    differences: Floats | None
    min_difference: float | None

    def to_frame(self) -> Any:
        """Return one row for each pair."""
        columns: dict[str, Any] = {"distance": self.distances, "difference": self.differences}
        parts = {" label": self.labels, " name": self.names, " row": self.rows, "": self.pairs}
        for part, values in parts.items():
            columns |= {f"first{part}": values[:, 0], f"second{part}": values[:, 1]}
        return data_frame(columns)

    @property
    def summary(self) -> str:
        labels = "different classes"
        first = "The closest"
        if self.min_difference is not None:
            labels = f"labels more than {number(self.min_difference, digits=3)} apart"
            first = "The pair whose labels differ most for its distance"
        if not len(self.pairs):
            return f"No two near neighbours have {labels}."
        pairs = count(len(self.pairs), "pair")
        if len(self.pairs) == _MOST_CONFLICTS:
            pairs = f"at least {pairs}"
        return (
            f"Near neighbours have {labels} in {pairs}. {first} is "
            f"{' and '.join(map(shown, self.names[0]))}, at distance {number(self.distances[0])}."
        )


def _widest_pairs(lists: NeighbourLists, values: Floats) -> tuple[Ints, Floats]:
    """Find the pair whose labels differ most in each group and in each two neighbouring groups.

    Returns the pairs, shape (pairs, 2), and their distances.
    """
    n = len(lists.firsts)
    order = np.lexsort((values, lists.group))
    ends = np.cumsum(np.bincount(lists.group))
    lowest = order[np.r_[0, ends[:-1]]]
    highest = order[ends - 1]
    near = np.c_[np.arange(n), lists.indices]
    groups = np.sort(np.c_[np.repeat(np.arange(n), near.shape[1]), near.ravel()], axis=1)
    once = np.unique(groups @ [n, 1], return_index=True)[1]
    a, b = groups[once].T
    rising = values[highest[b]] - values[lowest[a]] >= values[highest[a]] - values[lowest[b]]
    pairs = np.where(rising, [lowest[a], highest[b]], [lowest[b], highest[a]])
    return np.sort(pairs.T, axis=1), np.c_[np.zeros(n), lists.distances].ravel()[once]


def conflicts(
    source: Any, *, min_difference: float | None = None, progress: Progress | None = None
) -> Conflicts:
    """Rank the pairs of near neighbours whose labels differ, and keep the first thousand.

    Classes go by distance, and amounts by difference ÷ distance. A group at distance 0 gives one
    pair, and so do two neighbouring groups: the pair whose labels differ most.

    Parameters
    ----------
    source : `Neighbours`, or graphs, which get mean-DIDM.
    min_difference : amounts must differ by more than this; by default their standard deviation.

    Returns
    -------
    `Conflicts`, with the ranked `pairs`.

    Examples
    --------
    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 5, 5.5)], ["a", "a", "a", "b"])
    >>> analysis.conflicts(graphs).pairs[0]
    array([2, 3])
    """
    least = None if min_difference is None else _MIN_DIFFERENCE.check(min_difference)
    found = as_neighbours(source, progress)
    labelled, values, classes = require_targets(found.labels)
    if classes and least is not None:
        raise InputError("These labels are classes, and `min_difference` is for amounts.")
    if not classes and least is None:
        least = float(values.std())
    pairs, distances = _widest_pairs(found._among(labelled, 1, progress), values)
    differences = np.ptp(values[pairs], axis=1)
    if classes:
        differences = np.sign(differences)
    differ = np.flatnonzero(differences > (least or 0))
    ranks = *pairs[differ].T[::-1], -differences[differ], distances[differ] / differences[differ]
    best = differ[np.lexsort(ranks)[:_MOST_CONFLICTS]]
    chosen = labelled[pairs[best]]
    return Conflicts(
        found.metric,
        chosen,
        found.names[chosen],
        np.asarray(found.labels)[chosen],
        found.rows[chosen],
        distances[best],
        None if classes else differences[best],
        least,
    )
