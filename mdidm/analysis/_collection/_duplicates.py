"""Graphs that a distance cannot tell apart, and what that costs a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._distances import feature_scale
from mdidm._graphs import Graph
from mdidm._text import NOISE
from mdidm._types import Floats, Ints


def without_noise(matrix: Floats, graphs: Sequence[Graph]) -> Floats:
    """Set rounding noise to 0, in place. The analyses of a matrix take 0 to mean 0."""
    matrix[matrix <= NOISE * feature_scale(graphs)] = 0
    return matrix


def distinct(matrix: Floats) -> tuple[Ints, Ints]:
    """The first graph of each group at distance 0, and for each graph the number of its group."""
    first = (matrix == 0).argmax(axis=1)
    while (first[first] != first).any():  # the threshold for noise is not transitive
        first = first[first]
    return np.unique(first, return_inverse=True)


@dataclass(frozen=True, eq=False)
class Duplicates:
    groups: tuple[Ints, ...]  # of two graphs or more: those whose labels disagree, then the largest
    lost: tuple[int, ...]  # for each group: the graphs outside its commonest class
    n_graphs: int

    @property
    def n_distinct(self) -> int:
        return self.n_graphs - sum(len(group) - 1 for group in self.groups)

    @property
    def conflicts(self) -> int:
        return sum(lost > 0 for lost in self.lost)

    @property
    def accuracy_cap(self) -> float:
        """The best accuracy on these graphs of a function that is constant on each group."""
        return 1 - sum(self.lost) / self.n_graphs


def duplicates(matrix: Floats, classes: Ints | None = None) -> Duplicates:
    _, group_of = distinct(matrix)
    groups = [np.flatnonzero(group_of == k) for k in np.flatnonzero(np.bincount(group_of) > 1)]
    lost = [0 if classes is None else len(g) - int(np.bincount(classes[g]).max()) for g in groups]
    order = sorted(range(len(groups)), key=lambda k: (not lost[k], -len(groups[k])))
    return Duplicates(tuple(groups[k] for k in order), tuple(lost[k] for k in order), len(matrix))
