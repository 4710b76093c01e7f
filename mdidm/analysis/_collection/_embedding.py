"""Maps of a collection in the plane, and how far to trust them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._params import Param
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._lookup import (
    DistanceLookup,
    MatrixLookup,
    NeighbourLists,
    sample_indices,
)
from mdidm.analysis._collection._matrix import Sampled, about_all, as_matrix, is_matrix
from mdidm.analysis._collection._neighbours import as_neighbours, neighbours_among
from mdidm.analysis._collection._tsne import tsne

_METHOD = Param("method", "Map", "tsne", choices=("tsne", "mds"))
_PERPLEXITY = Param("perplexity", "Perplexity", 10.0, 1, 1000)
_MDS_ROUNDS = 60
_MDS_STEPS = 5
#: The start of a map and its quality come from the distances of this many points to all others.
_PIVOTS = 100
_SHEPARD_PAIRS = 1500
#: Where the summary's words change.
_GOOD_TRUST = 0.9
_GOOD_STRESS = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Sampled):
    """A point for each of the graphs `sample`. Graphs at distance 0 share one, and count once.

    `stress` is sqrt(Σ (distance − distance on the map)² / Σ distance²), and the points are scaled
    to make it least. `trustworthiness` is 1 if the five nearest points on the map are truly the
    nearest, about 0.5 for a random map, and NaN for fewer than three points. Beyond 100 points,
    both are estimates from 100 of them, each against all the others. `shepard` holds the true and
    the drawn distance for some of those pairs.
    """

    method: str
    points: Floats
    n_distinct: int
    stress: float
    trustworthiness: float
    shepard: tuple[Floats, Floats]

    def turned_like(self, other: "Embedding") -> "Embedding":
        """Return this map, rotated or mirrored to resemble another of the same graphs."""
        from scipy.linalg import orthogonal_procrustes

        turn = orthogonal_procrustes(self.points, other.points - other.points.mean(axis=0))[0]
        # Not a matrix product, which may round equal rows differently.
        return replace(self, points=self.points[:, :1] * turn[0] + self.points[:, 1:] * turn[1])

    def to_frame(self) -> Any:
        """One row for each graph."""
        return self._table({"x": self.points[:, 0], "y": self.points[:, 1]})

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        if self.n_distinct == 1:
            return f"All the graphs are at distance 0.{self.sampling}"
        near = "Near neighbours are placed well"
        if self.trustworthiness < _GOOD_TRUST:
            near = "Many graphs are drawn near ones that they do not resemble"
        far = "distances are roughly to scale"
        if self.stress > _GOOD_STRESS:
            far = "long distances are not to scale"
        return f"{near}; {far}.{self.sampling}"


def _classical_scaling(rows: Floats) -> Floats:
    """Return points, shape (n, 2), from the distances of some pivots to all (Brandes and Pich)."""
    gram = rows.T**2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(gram, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2])
    # The jitter parts graphs that this projection happens to merge.
    jitter = np.random.RandomState(0).normal(0, 1e-4 * points[:, 0].std(), points.shape)
    return np.asarray(points * np.where(points[0] > 0, -1, 1) + jitter)


def _mds(matrix: Floats, points: Floats, progress: Progress | None) -> Floats:
    from sklearn.manifold import smacof

    before = np.inf
    for done in range(_MDS_ROUNDS):  # a few steps at a time, so that it can be stopped
        points, stress = smacof(matrix, init=points, max_iter=_MDS_STEPS, eps=0)
        if stress >= before * (1 - 1e-4):
            break
        before = stress
        if progress is not None:
            progress((done + 1) / _MDS_ROUNDS)
    return points


def _trustworthiness(true: Floats, shown: Floats) -> float:
    """Return Venna and Kaski's measure. Graphs at one true distance share the better rank."""
    n = true.shape[1] + 1
    if not (k := min(5, (n - 1) // 2)):
        return math.nan
    excess = 0
    for row, on_map in zip(true, shown, strict=True):
        close = np.argpartition(on_map, k - 1)[:k]
        ranks = 1 + (row < row[close, None] * (1 - NOISE)).sum(axis=1)
        excess += int(np.maximum(ranks - k, 0).sum())
    return float(1 - 2 * excess / (len(true) * k * (2 * n - 3 * k - 1)))


def _place(
    lookup: DistanceLookup,
    lists: NeighbourLists,
    method: str,
    perplexity: float,
    progress: Progress | None,
) -> tuple[Floats, int, float, float, tuple[Floats, Floats]]:
    """Lay the groups out, and return the fields of an `Embedding` from `points` on."""
    from scipy.spatial.distance import cdist

    firsts = lists.firsts
    n = len(firsts)
    if n == 1:
        return np.zeros((len(lists.group), 2)), 1, 0.0, math.nan, (np.zeros(0), np.zeros(0))
    pivots = sample_indices(n, _PIVOTS)
    rest = part_of(progress, 0.2, 1)
    rows = lookup.between(
        firsts[pivots], firsts if n > _PIVOTS else None, part_of(progress, 0, 0.2)
    )
    unit = rows.max()
    start = _classical_scaling(rows / unit)
    if method == "tsne" and n > 3:
        points = tsne(lists.distances, lists.indices, start, perplexity, rest)
    else:
        points = _mds(lookup.between(firsts, None, None) / unit, start, rest)
    others = pivots[:, None] != np.arange(n)
    true, shown = (
        m[others].reshape(-1, n - 1) for m in (rows / unit, cdist(points[pivots], points))
    )
    scale = (true * shown).sum() / (shown**2).sum()
    stress = float(np.linalg.norm(true - scale * shown) / np.linalg.norm(true))
    some: Ints = sample_indices(true.size, _SHEPARD_PAIRS)
    shepard = unit * true.ravel()[some], unit * scale * shown.ravel()[some]
    points = (points - points.mean(axis=0)) * scale * unit
    return points[lists.group], n, stress * (stress > 1e-6), _trustworthiness(true, shown), shepard


def embed(
    source: Any,
    method: str = "tsne",
    perplexity: float = 10.0,
    *,
    progress: Progress | None = None,
) -> Embedding:
    """Lay graphs out in the plane, by "tsne", which keeps neighbours, or "mds", distances.

    `source` is a square matrix of distances, a `DistanceMatrix`, `Neighbours`, or graphs, which
    get mean-DIDM. From the last two, t-SNE maps all the graphs without a matrix, and MDS maps a
    sample of 5,000. `perplexity` is about how many neighbours t-SNE keeps close, and is lowered to
    a third of the points. Up to three points are simply placed at their distances.

    >>> analysis.embed([[0, 3, 4], [3, 0, 5], [4, 5, 0]], "mds")
    Embedding: Near neighbours are placed well; distances are roughly to scale.
    """
    method = _METHOD.check(method)
    perplexity = _PERPLEXITY.check(perplexity)
    k = math.ceil(3 * perplexity) if method == "tsne" else 1
    searched = 0 if is_matrix(source) else 0.3
    if method == "mds" or is_matrix(source):
        matrix = as_matrix(source, progress=part_of(progress, 0, searched))
        lookup: DistanceLookup = MatrixLookup(matrix.values)
        about = matrix._about
        lists = lookup.neighbour_lists(np.arange(len(matrix.values)), k)
    else:
        found = as_neighbours(source, part_of(progress, 0, searched))
        lookup = found._lookup
        everything = np.arange(len(found.graphs))
        about = about_all(found, found.graphs.labels)
        lists = neighbours_among(found, everything, k, part_of(progress, 0, searched))
        if found is source and lists is found._lists:
            searched = 0
        lists = replace(lists, distances=lists.distances[:, :k], indices=lists.indices[:, :k])
    placed = _place(lookup, lists, method, perplexity, part_of(progress, searched, 1))
    return Embedding(*about, method, *placed)
