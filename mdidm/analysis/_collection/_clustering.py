"""k-medoids on a distance matrix, and an order of the graphs that shows its structure."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import completeness_score, normalized_mutual_info_score

from mdidm._errors import InputError
from mdidm._types import Floats, Ints, Progress


@dataclass(frozen=True, eq=False)
class Clustering:
    medoids: Ints
    of_graph: Ints  # an index into `medoids`
    cost: float  # the sum of the distances from each graph to its medoid


def _random_medoids(matrix: Floats, k: int, seed: int) -> Ints:
    """Two medoids at distance 0 would leave a cluster empty."""
    chosen: list[int] = []
    for graph in np.random.RandomState(seed).permutation(len(matrix)).tolist():
        if len(chosen) < k and matrix[graph, chosen].all():
            chosen.append(graph)
    return np.array(chosen)


def k_medoids(matrix: Floats, k: int, seed: int = 0) -> Clustering:
    """From a random start, assign graphs and move medoids in turn until the cost stops falling.

    There are fewer than k clusters if there are fewer than k distinct graphs.
    """
    if k < 1:
        raise InputError(f"The number of clusters must be at least 1, not {k}.")
    medoids = _random_medoids(matrix, k, seed)
    while True:
        of_graph, moved = matrix[medoids].argmin(axis=0), False
        of_graph[medoids] = np.arange(len(medoids))
        for cluster, medoid in enumerate(medoids):
            members = np.flatnonzero(of_graph == cluster)
            costs = matrix[np.ix_(members, members)].sum(axis=1)
            if costs.min() < costs[members == medoid][0] * (1 - 1e-12):
                medoids[cluster], moved = members[costs.argmin()], True
        if not moved:
            break
    cost = float(matrix[medoids[of_graph], np.arange(len(matrix))].sum())
    by_size = np.argsort(-np.bincount(of_graph), kind="stable")
    return Clustering(medoids[by_size], np.argsort(by_size)[of_graph], cost)


def several_starts(
    matrix: Floats, k: int, starts: int = 10, progress: Progress | None = None
) -> list[Clustering]:
    """The clusterings from seeds 0, 1, …, cheapest first."""
    found = []
    for seed in range(starts):
        found.append(k_medoids(matrix, k, seed))
        if progress is not None:
            progress((seed + 1) / starts)
    return sorted(found, key=lambda clustering: clustering.cost)


def label_scores(clusterings: list[Clustering], classes: Ints) -> tuple[Floats, Floats]:
    """The normalised mutual information and the completeness of each, from 0 to 1."""
    nmi, completeness = (
        np.array([score(classes, clustering.of_graph) for clustering in clusterings])
        for score in (normalized_mutual_info_score, completeness_score)
    )
    return nmi, completeness


def similarity_order(matrix: Floats) -> Ints:
    """The leaves of an average-linkage tree, so that close graphs come together."""
    if len(matrix) < 3:
        return np.arange(len(matrix))
    pairs = squareform(matrix, checks=False)
    tree = hierarchy.linkage(pairs, "average", optimal_ordering=len(matrix) <= 400)
    return np.asarray(hierarchy.leaves_list(tree), dtype=np.int64)
