"""Maps of a distance matrix in the plane, and how far to trust them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import rankdata
from sklearn.manifold import smacof
from sklearn.utils.extmath import randomized_range_finder

from mdidm._errors import InputError
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._duplicates import distinct
from mdidm.analysis._collection._tsne import tsne

METHODS = {"tsne": "t-SNE", "mds": "MDS"}
_MDS_ROUNDS, _MDS_STEPS = 60, 5


@dataclass(frozen=True, eq=False)
class Embedding:
    """Graphs at distance 0 share a point, and count once in the measures of quality."""

    points: Floats  # by graph, scaled to fit the distances as well as they can
    firsts: Ints  # one graph for each distinct point
    stress: float  # sqrt(Σ (distance − distance on the map)² / Σ distance²)
    trustworthiness: float  # 1 if the nearest points on the map are the truly nearest
    neighbours: int  # how many of the nearest that is about; 0 if there are too few points


def _classical(matrix: Floats) -> Floats:
    """Classical scaling, within a random subspace so that it stays quadratic in the graphs."""
    gram = -0.5 * matrix**2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    basis = randomized_range_finder(gram, size=min(len(gram), 20), n_iter=4, random_state=0)
    values, vectors = np.linalg.eigh(basis.T @ gram @ basis)
    points = basis @ vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    # The jitter parts graphs that this projection happens to merge.
    jitter = np.random.RandomState(0).normal(0, 1e-4 * points[:, 0].std(), points.shape)
    return np.asarray(points * np.where(points[0] > 0, -1, 1) + jitter)


def _mds(matrix: Floats, points: Floats, progress: Progress | None) -> Floats:
    before = np.inf
    for done in range(_MDS_ROUNDS):  # a few steps at a time, so that it can be stopped
        points, stress = smacof(matrix, init=points, max_iter=_MDS_STEPS, eps=0)
        if stress >= before * (1 - 1e-4):
            break
        before = stress
        if progress is not None:
            progress((done + 1) / _MDS_ROUNDS)
    return points


def trustworthiness(matrix: Floats, points: Floats, k: int) -> float:
    """Venna and Kaski's measure. Graphs that tie in the true distance share the better rank."""
    n, excess = len(matrix), 0
    for graph, row in enumerate(matrix):
        on_map = cdist(points[[graph]], points)[0]
        on_map[graph] = np.inf
        shown = np.argpartition(on_map, k - 1)[:k]
        ranks = (row < row[shown, None] * (1 - NOISE)).sum(axis=1)  # counting itself, so from 1
        excess += int(np.maximum(ranks - k, 0).sum())
    return 1 - 2 * excess / (n * k * (2 * n - 3 * k - 1))


def embed(
    matrix: Floats, method: str, perplexity: float = 10.0, progress: Progress | None = None
) -> Embedding:
    """`method` is one of `METHODS`. Up to three points are simply placed at their distances."""
    if method not in METHODS:
        raise InputError(f"Unknown kind of map {method!r}. Use one of {', '.join(METHODS)}.")
    firsts, point_of = distinct(matrix)
    if len(firsts) == 1:
        return Embedding(np.zeros((len(matrix), 2)), firsts, 0.0, 1.0, 0)
    unit = matrix.max()
    among = matrix[np.ix_(firsts, firsts)] / unit
    start, part = _classical(among), part_of(progress, 0, 0.95)
    by_tsne = method == "tsne" and len(firsts) > 3
    points = tsne(among, start, perplexity, part) if by_tsne else _mds(among, start, part)
    true, shown = squareform(among, checks=False), pdist(points)
    scale = (true @ shown) / (shown @ shown)
    stress = float(np.linalg.norm(true - scale * shown) / np.linalg.norm(true))
    k = min(5, (len(firsts) - 1) // 2)
    trust = trustworthiness(among, points, k) if k else 1.0
    points = (points - points.mean(axis=0)) * scale * unit
    return Embedding(points[point_of], firsts, stress if stress > 1e-6 else 0.0, trust, k)


def embedding_seconds(graphs: int, method: str) -> float:
    """A rough estimate: both methods take a fixed number of passes over all pairs."""
    return graphs**2 * (1.5e-6 if method == "tsne" else 3e-6)


def turned_like(points: Floats, reference: Floats) -> Floats:
    """Rotated or mirrored to resemble another map of the same graphs. No distance changes."""
    return np.asarray(points @ orthogonal_procrustes(points, reference - reference.mean(axis=0))[0])


def some_pairs(n: int, most: int) -> tuple[Ints, Ints]:
    """All the pairs of n things, or a seeded sample of `most` different ones."""
    first, second = np.triu_indices(n, 1)
    if len(first) <= most:
        return first, second
    chosen = np.random.default_rng(0).choice(len(first), most, replace=False)
    return first[chosen], second[chosen]


def shepard(matrix: Floats, embedding: Embedding, most: int = 1500) -> tuple[Floats, Floats]:
    """For pairs of distinct points: the true distance, and the distance on the map."""
    i, j = (embedding.firsts[each] for each in some_pairs(len(embedding.firsts), most))
    return matrix[i, j], np.linalg.norm(embedding.points[i] - embedding.points[j], axis=1)


def rank_agreement(columns: Sequence[Floats]) -> Floats:
    """Spearman's correlation between each two columns; NaN for a column that does not vary."""
    # Equal distances that differ by rounding must tie.
    ranks = np.array([rankdata(np.round(c / (c.max(initial=0) or 1), 10)) for c in columns])
    ranks -= (ranks.shape[1] + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1, keepdims=True)
    ranks /= np.where(lengths > 0, lengths, np.nan)
    return np.where(lengths * lengths.T > 0, np.clip(ranks @ ranks.T, -1, 1), np.nan)


def euclidean_matrix(vectors: Floats) -> Floats:
    """The distances between a network's embeddings, with rounding noise set to 0."""
    if not np.isfinite(vectors).all():
        raise InputError("The network's embeddings overflow. Scale the features down.")
    matrix: Floats = squareform(pdist(vectors))
    matrix[matrix <= 1e-12 * np.abs(vectors).max()] = 0
    return matrix


def nearest(matrix: Floats, graph: int, most: int) -> Ints:
    """The other graphs, nearest first."""
    order = np.argsort(matrix[graph], kind="stable")
    return np.asarray(order[order != graph][:most])
