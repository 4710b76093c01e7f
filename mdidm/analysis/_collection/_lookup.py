"""Where the distances within a collection come from: a metric, a model, or a given matrix."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric, feature_scale, nearest, nearest_distinct, pairwise, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._models import MPNN, Model
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of

_ENTRIES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """What every result about a collection has."""

    metric: Metric | Model | None  # None for a matrix that the caller gave

    @property
    def title(self) -> str:
        """The name of the distance."""
        if isinstance(self.metric, Metric):
            return self.metric.title
        return "Distance" if self.metric is None else "the model"

    @property
    @abstractmethod
    def summary(self) -> str:
        """The answer in plain words."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}: {self.summary}"


def table(columns: dict[str, Any]) -> Any:
    """Return a DataFrame of those columns that are not None."""
    import pandas as pd

    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def names_of(graphs: Collection) -> NDArray[Any]:
    """Return the graphs' own names. One that is empty or comes twice gets the graph's row."""
    uses = Counter(graph.name for graph in graphs)
    rows = graphs.rows.tolist()
    numbers = rows if len(set(rows)) == len(rows) else range(len(rows))
    names = (
        graph.name if graph.name and uses[graph.name] == 1 else f"{graph.name} #{k}".lstrip()
        for k, graph in zip(numbers, graphs, strict=True)
    )
    return np.array(list(names), object)


def sample_indices(n: int, most: int, seed: int = 0) -> Ints:
    """Return all of 0 … n − 1, or a seeded sample of `most` of them, in rising order."""
    return np.sort(np.random.RandomState(seed).permutation(n)[:most])


@dataclass(frozen=True, eq=False)
class NeighbourLists:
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

    def neighbour_lists(
        self, members: Ints, k: int, progress: Progress | None = None
    ) -> NeighbourLists:
        """Return the k nearest among `members`, which are numbered by their positions in it."""
        # Data sets are often sorted by label, so ties for the last place must not go by position.
        order = np.random.RandomState(0).permutation(len(members))
        group, distances, indices = self._search(members[order], k, progress)
        group = group[np.argsort(order)]
        return NeighbourLists(group, np.unique(group, return_index=True)[1], distances, indices)

    def _search(self, rows: Ints, k: int, progress: Progress | None) -> tuple[Ints, Floats, Ints]:
        first = self.nearest(rows, rows, 1, part_of(progress, 0, 0.5))[1][:, 0]
        while (first[first] != first).any():  # the threshold for noise is not transitive
            first = first[first]
        firsts, group = np.unique(first, return_inverse=True)
        k = min(k, len(firsts) - 1)
        return group, *self.nearest(rows[firsts], None, k, part_of(progress, 0.5, 1))

    def nearest(
        self, rows: Ints, columns: Ints | None, k: int, progress: Progress | None
    ) -> tuple[Floats, Ints]:
        """Return the distances to each row's k nearest, and their positions in `columns`."""
        others = rows if columns is None else columns
        distances = np.zeros((len(rows), k))
        indices = np.zeros((len(rows), k), np.int64)
        step = max(1, _ENTRIES_AT_ONCE // len(others))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            block = self.between(rows[part], others, None)
            if columns is None:
                np.fill_diagonal(block[:, part], np.inf)
            kth = np.partition(block, k - 1, axis=1)[:, k - 1]
            for row, (values, limit) in enumerate(zip(block, kth, strict=True), start):
                close = np.flatnonzero(values <= limit)
                indices[row] = close[np.argsort(values[close], kind="stable")[:k]]
                distances[row] = values[indices[row]]
            if progress is not None:
                progress((start + len(block)) / len(rows))
        return distances, indices


@dataclass(frozen=True, eq=False)
class MatrixLookup(DistanceLookup):
    _matrix: Floats

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        return self._matrix[np.ix_(rows, rows if columns is None else columns)]


@dataclass(frozen=True, eq=False)
class _EuclideanLookup(DistanceLookup):
    _vectors: Floats
    _noise: float

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        from scipy.spatial.distance import cdist

        others = rows if columns is None else columns
        matrix: Floats = cdist(self._vectors[rows], self._vectors[others])
        matrix[matrix <= self._noise] = 0
        return matrix


@dataclass(frozen=True, eq=False)
class _MetricLookup(DistanceLookup):
    _graphs: Collection
    _metric: Metric

    def _sides(self, rows: Ints, columns: Ints | None) -> tuple[list[Graph], list[Graph] | None]:
        mine = [self._graphs[k] for k in rows.tolist()]
        return mine, None if columns is None else [self._graphs[k] for k in columns.tolist()]

    def between(self, rows: Ints, columns: Ints | None, progress: Progress | None) -> Floats:
        matrix = pairwise(*self._sides(rows, columns), self._metric, progress=progress)
        matrix[matrix <= NOISE * feature_scale(self._graphs)] = 0
        return matrix

    def _search(self, rows: Ints, k: int, progress: Progress | None) -> tuple[Ints, Floats, Ints]:
        found = nearest_distinct(self._graphs[rows], self._metric, k, progress)
        return found.group, found.distances, found.indices

    def nearest(
        self, rows: Ints, columns: Ints | None, k: int, progress: Progress | None
    ) -> tuple[Floats, Ints]:
        return nearest(*self._sides(rows, columns), self._metric, k=k, progress=progress)


def distance_lookup(
    graphs: Collection, metric: str | Metric | Model, depth: int | None
) -> tuple[DistanceLookup, Metric | Model]:
    """Return the distances within `graphs`, and the metric or model that they come from.

    A model's distance is Euclidean: between an MPNN's pooled node states, or else its outputs.
    """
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
