"""t-SNE of a neighbour graph, by openTSNE, or by scikit-learn where openTSNE has no wheel."""

from importlib.util import find_spec

import numpy as np
from scipy import sparse

from mdidm._types import Floats, Ints, Progress

#: Steps and exaggeration: first clumps form, then they settle.
_PHASES = ((250, 12.0), (500, 1.0))
_STEPS, _STEPS_AT_ONCE = 750, 10
#: Beyond this many points, interpolation on a grid is quicker than the Barnes–Hut tree.
_MOST_IN_TREE = 6000


def _by_open_tsne(
    distances: Floats, indices: Ints, start: Floats, perplexity: float, progress: Progress | None
) -> Floats:
    from openTSNE import TSNEEmbedding, affinity, nearest_neighbors

    graph = nearest_neighbors.PrecomputedNeighbors(indices, distances)
    affinities = affinity.PerplexityBasedNN(knn_index=graph, perplexity=perplexity)
    method, done = "fft" if len(start) > _MOST_IN_TREE else "bh", 0
    # One thread, since sums in another order would give another map.
    points = TSNEEmbedding(start.copy(), affinities, negative_gradient_method=method, n_jobs=1)
    for steps, exaggeration in _PHASES:
        for _ in range(steps // _STEPS_AT_ONCE):
            points.optimize(_STEPS_AT_ONCE, inplace=True, exaggeration=exaggeration, momentum=0.8)
            done += _STEPS_AT_ONCE
            if progress is not None:
                progress(done / _STEPS)
        if exaggeration > 1:  # which can shrink a small map to a single point
            points += start
    return np.array(points)


def _by_scikit_learn(distances: Floats, indices: Ints, start: Floats, perplexity: float) -> Floats:
    """It reports no progress. It wants each point among its own neighbours, and one to spare."""
    from sklearn.manifold import TSNE

    n, k = indices.shape
    values, columns = np.c_[np.zeros(n), distances], np.c_[np.arange(n), indices]
    graph = sparse.csr_array((values.ravel(), columns.ravel(), np.arange(n + 1) * (k + 1)), (n, n))
    method = TSNE(
        perplexity=min(perplexity, (k - 1) / 3), metric="precomputed", init=start, max_iter=_STEPS
    )
    return np.asarray(method.fit_transform(graph), float)


def tsne(
    distances: Floats, indices: Ints, start: Floats, perplexity: float, progress: Progress | None
) -> Floats:
    """From each point's neighbours, nearest first, and a rough map to start from."""
    perplexity = min(perplexity, indices.shape[1] / 3)
    # Each row's kernel finds its own width, and a common scale keeps that search in range.
    distances, start = distances / distances[:, -1:], start * (1e-4 / start[:, 0].std())
    if find_spec("openTSNE"):
        return _by_open_tsne(distances, indices, start, perplexity, progress)
    return _by_scikit_learn(distances, indices, start, perplexity)
