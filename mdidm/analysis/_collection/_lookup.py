"""The distances within a collection, from a metric, a model or a given matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdidm._distances import Metric, feature_scale, nearest, nearest_distinct, pairwise, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import MPNN, Model
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of

_ENTRIES_AT_ONCE = 4_000_000


class NeighbourLists(NamedTuple):
    """The groups of graphs at distance 0, and each group's k nearest other groups."""

    group: Ints  # (graphs,): each graph's group
    firsts: Ints  # (groups,): each group's first graph
    distances: Floats  # (groups, k): to the nearest groups, rising and all above 0
    indices: Ints  # (groups, k): those groups


class DistanceLookup(ABC):
    """Gives the distances between a collection's graphs by their numbers. Rounding noise is 0."""

    @abstractmethod
    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        """Return the distances from `rows` to `columns`, or among `rows` if that is None."""

    def nearest(
        self, rows: Ints, columns: Ints | None, k: int, progress: Progress | None
    ) -> tuple[Floats, Ints]:
        """Return the distances to each row's k nearest, and their positions in `columns`."""
        others = rows if columns is None else columns
        distances = np.zeros((len(rows), k))
        indices = np.zeros((len(rows), k), np.int64)
        step = max(1, _ENTRIES_AT_ONCE // len(others))
        for start in range(0, len(rows), step):
            block = self.between(rows[start : start + step], others, None)
            if columns is None:
                np.fill_diagonal(block[:, start:], np.inf)
            for row, values in enumerate(block, start):
                close = np.flatnonzero(values <= np.partition(values, k - 1)[k - 1])
                indices[row] = close[np.argsort(values[close], kind="stable")[:k]]
                distances[row] = values[indices[row]]
            if progress is not None:
                progress((start + len(block)) / len(rows))
        return distances, indices

    def neighbour_lists(self, graphs: Ints, k: int, progress: Progress | None) -> NeighbourLists:
        """Return the k nearest among `graphs`, which are numbered by their positions in it."""
        # Data sets are often sorted by label, so ties for the last place must not go by position.
        order = np.random.RandomState(0).permutation(len(graphs))
        group, distances, indices = self._search(graphs[order], k, progress)
        group = group[np.argsort(order)]
        return NeighbourLists(group, np.unique(group, return_index=True)[1], distances, indices)

    def _search(self, rows: Ints, k: int, progress: Progress | None) -> tuple[Ints, Floats, Ints]:
        """Return the `group`, `distances` and `indices` of `NeighbourLists`."""
        first = self.nearest(rows, rows, 1, part_of(progress, 0, 0.5))[1][:, 0]
        while (first[first] != first).any():  # the threshold for noise is not transitive
            first = first[first]
        firsts, group = np.unique(first, return_inverse=True)
        k = min(k, len(firsts) - 1)
        return group, *self.nearest(rows[firsts], None, k, part_of(progress, 0.5, 1))


@dataclass(frozen=True, eq=False)
class MatrixLookup(DistanceLookup):
    matrix: Floats

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        return self.matrix[np.ix_(rows, rows if columns is None else columns)]


@dataclass(frozen=True, eq=False)
class _EuclideanLookup(DistanceLookup):
    vectors: Floats
    noise: float

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        from scipy.spatial.distance import cdist

        others = rows if columns is None else columns
        matrix: Floats = cdist(self.vectors[rows], self.vectors[others])
        matrix[matrix <= self.noise] = 0
        return matrix


@dataclass(frozen=True, eq=False)
class _MetricLookup(DistanceLookup):
    graphs: Collection
    metric: Metric

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        others = None if columns is None else self.graphs[columns]
        matrix = pairwise(self.graphs[rows], others, self.metric, progress=progress)
        matrix[matrix <= NOISE * feature_scale(self.graphs)] = 0
        return matrix

    def nearest(
        self, rows: Ints, columns: Ints | None, k: int, progress: Progress | None
    ) -> tuple[Floats, Ints]:
        others = None if columns is None else self.graphs[columns]
        return nearest(self.graphs[rows], others, self.metric, k=k, progress=progress)

    def _search(self, rows: Ints, k: int, progress: Progress | None) -> tuple[Ints, Floats, Ints]:
        found = nearest_distinct(self.graphs[rows], self.metric, k, progress)
        return found.group, found.distances, found.indices


def distance_lookup(
    graphs: Collection, metric: str | Metric | Model, depth: int | None
) -> tuple[DistanceLookup, Metric | Model]:
    """Return the distances within `graphs`, and the metric or model that they come from."""
    if not isinstance(metric, Model):
        chosen = resolve(metric, depth)
        return _MetricLookup(graphs, chosen), chosen
    if depth is not None:
        raise InputError("A model has its own depth, so leave `depth` out.")
    metric.require_fit(graphs)
    vectors = metric.embeddings(graphs) if isinstance(metric, MPNN) else metric.outputs(graphs)
    if not np.isfinite(vectors).all():
        raise InputError("The model's embeddings overflow. Scale the features down.")
    # In single precision, renumbering a graph's nodes is enough to move its vector.
    return _EuclideanLookup(vectors, metric.tolerance / 10 * np.abs(vectors).max()), metric
