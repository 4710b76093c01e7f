"""k-medoids on a distance matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._labels import targets_of
from mdidm.analysis._collection._matrix import Sampled, as_matrix, is_matrix

_CLUSTERS = Param("k", "Clusters", 3, 1, 10**6)
_STARTS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Sampled):
    """The best of ten starts: its `medoids`, largest cluster first, and each graph's cluster.

    `medoids` are numbers in the collection, and `clusters` has an index into them for each graph
    of the sample. `nmi` and `completeness` hold each start's agreement with the classes of the
    labelled graphs, from 0 to 1 and best start first. Without classes they are empty.
    """

    medoids: Ints
    clusters: Ints
    cost: float  # the sum of the distances from each graph to its medoid
    nmi: Floats
    completeness: Floats

    def to_frame(self) -> Any:
        """One row for each graph. Clusters count from 1."""
        is_medoid = np.isin(self.sample, self.medoids)
        return self._table({"cluster": self.clusters + 1, "medoid": is_medoid})

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        text = (
            f"The graphs are put into {count(len(self.medoids), 'cluster')} by {self.title}. On "
            f"average a graph is {number(self.cost / len(self.sample))} from its cluster's most "
            "central graph, the medoid."
        )
        if len(self.nmi):
            text += (
                f" The clusters match the classes with a score of {self.nmi.mean():.2f}, where 0 "
                "is unrelated and 1 is identical (normalised mutual information, NMI, averaged "
                f"over {_STARTS} random starts)."
            )
        return text + self.sampling


def _random_medoids(matrix: Floats, k: int, seed: int) -> Ints:
    """Draw up to k graphs, no two at distance 0, since that would leave a cluster empty."""
    chosen: list[int] = []
    for graph in np.random.RandomState(seed).permutation(len(matrix)).tolist():
        if len(chosen) < k and matrix[graph, chosen].all():
            chosen.append(graph)
    return np.array(chosen)


def k_medoids(matrix: Floats, k: int, seed: int) -> tuple[Ints, Ints, float]:
    """From a random start, assign graphs and move medoids in turn until the cost stops falling.

    Returns the medoids, each graph's cluster, and the sum of the distances to the medoids.
    """
    medoids = _random_medoids(matrix, k, seed)
    while True:
        of_graph = matrix[medoids].argmin(axis=0)
        moved = False
        of_graph[medoids] = np.arange(len(medoids))
        for cluster, medoid in enumerate(medoids):
            members = np.flatnonzero(of_graph == cluster)
            costs = matrix[np.ix_(members, members)].sum(axis=1)
            if costs.min() < costs[members == medoid][0] * (1 - 1e-12):
                medoids[cluster] = members[costs.argmin()]
                moved = True
        if not moved:
            break
    cost = float(matrix[medoids[of_graph], np.arange(len(matrix))].sum())
    by_size = np.argsort(-np.bincount(of_graph), kind="stable")
    return medoids[by_size], np.argsort(by_size)[of_graph], cost


def cluster(
    source: Any, k: int, labels: Any = None, *, progress: Progress | None = None
) -> Clustering:
    """Form `k` clusters by alternating k-medoids, or fewer if fewer graphs are distinct.

    `source` is as for `embed`; `Neighbours` and graphs are sampled down to 5,000. `labels`
    replace the collection's own, and only score the clusters.

    >>> analysis.cluster([Graph([[0]], [x]) for x in (1, 2, 3, 8, 9)], 2).clusters
    array([0, 0, 0, 1, 1])
    """
    from sklearn.metrics import completeness_score, normalized_mutual_info_score

    k = _CLUSTERS.check(k)
    before = 0 if is_matrix(source) else 0.8
    matrix = as_matrix(source, labels, part_of(progress, 0, before))
    starts = []
    for seed in range(_STARTS):
        starts.append(k_medoids(matrix.values, k, seed))
        if progress is not None:
            progress(before + (1 - before) * (seed + 1) / _STARTS)
    starts.sort(key=lambda start: start[2])
    nmi, completeness = np.zeros((2, 0))
    if (targets := targets_of(matrix.labels)) and targets.classes:
        nmi, completeness = (
            np.array([score(targets.values.astype(int), s[1][targets.graphs]) for s in starts])
            for score in (normalized_mutual_info_score, completeness_score)
        )
    medoids, clusters, cost = starts[0]
    return Clustering(*matrix._about, matrix.sample[medoids], clusters, cost, nmi, completeness)
