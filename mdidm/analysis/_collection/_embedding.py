"""Maps of a collection in the plane, how far to trust them, and their figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm import _charts as charts
from mdidm._charts import Figure, Trace
from mdidm._errors import InputError
from mdidm._labels import MOST_CLASSES, categories, label_text
from mdidm._models import are_amounts
from mdidm._params import Param
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._base import Sampled, sample_indices
from mdidm.analysis._collection._matrix import as_matrix, is_matrix, with_labels
from mdidm.analysis._collection._neighbours import as_neighbours

_METHOD = Param("method", "Map", "tsne", choices=("tsne", "mds"))
_PERPLEXITY = Param("perplexity", "Perplexity", 10.0, 1, 1000)
#: The start of a map and its quality come from the distances of this many points to all others.
_PIVOTS = 100
_SHEPARD_PAIRS = 1500
_MDS_ROUNDS = 60
#: t-SNE first forms clumps under exaggerated attraction, and then lets them settle.
_TSNE_STEPS = 750
_EXAGGERATED_STEPS = 250
#: Beyond this many points, interpolation on a grid is quicker than the Barnes–Hut tree.
_MOST_IN_TREE = 6000
#: More points are drawn with WebGL. Fewer stay vectors, which a paper's SVG wants.
_MOST_VECTORS = 1000
_MOST_IN_HOVER = 5


@dataclass(frozen=True, eq=False)
class Embedding(Sampled):
    """A map of the graphs `sample`. Graphs at distance 0 share a point, and count once.

    Attributes
    ----------
    points : shape (graphs, 2), scaled to make the stress least.
    stress : sqrt(Σ (distance − distance on the map)² / Σ distance²).
    trustworthiness : 1 if the five nearest points on the map are truly the nearest, about 0.5 for
        a random map, and NaN for fewer than three points. Beyond 100 points, it and the stress
        are estimated from 100 of them, each against all the others.
    shepard : the true and the drawn distance for some of those pairs.
    """

    method: str
    points: Floats
    n_distinct: int
    stress: float
    trustworthiness: float
    shepard: tuple[Floats, Floats]

    def to_frame(self) -> Any:
        """Return one row for each graph."""
        return self._frame({"x": self.points[:, 0], "y": self.points[:, 1]})

    @property
    def summary(self) -> str:
        if self.n_distinct == 1:
            return self._with_sample_note("All the graphs are at distance 0.")
        near = "Near neighbours are placed well"
        if self.trustworthiness < 0.9:
            near = "Many graphs are drawn near ones that they do not resemble"
        far = "distances are roughly to scale"
        if self.stress > 0.1:
            far = "long distances are not to scale"
        return self._with_sample_note(f"{near}; {far}.")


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
    """Improve `points` by SMACOF, five steps at a time so that it can be stopped."""
    from sklearn.manifold import smacof

    before = np.inf
    for done in range(1, _MDS_ROUNDS + 1):
        points, stress = smacof(matrix, init=points, max_iter=5, eps=0)
        if stress >= before * (1 - 1e-4):
            break
        before = stress
        if progress is not None:
            progress(done / _MDS_ROUNDS)
    return points


def _tsne(
    distances: Floats, indices: Ints, start: Floats, perplexity: float, progress: Progress | None
) -> Floats:
    """Run t-SNE from a rough map, on each point's neighbours, shape (n, k) and nearest first.

    A large map takes minutes, and only openTSNE can report progress and be stopped. Where it has
    no wheel, scikit-learn does the work.
    """
    n, k = indices.shape
    # Each row's kernel finds its own width, and a common scale keeps that search in range.
    distances = distances / distances[:, -1:]
    start = start * (1e-4 / start[:, 0].std())
    if not find_spec("openTSNE"):
        from sklearn.manifold import TSNE

        # It wants each point among its own neighbours, and one neighbour to spare.
        entries = np.c_[np.zeros(n), distances].ravel(), np.c_[np.arange(n), indices].ravel()
        graph = sparse.csr_array((*entries, np.arange(n + 1) * (k + 1)), (n, n))
        method = TSNE(metric="precomputed", init=start, max_iter=_TSNE_STEPS)
        method.set_params(perplexity=min(perplexity, (k - 1) / 3))
        return np.asarray(method.fit_transform(graph), float)

    from openTSNE import TSNEEmbedding, affinity, nearest_neighbors

    known = nearest_neighbors.PrecomputedNeighbors(indices, distances)
    affinities = affinity.PerplexityBasedNN(knn_index=known, perplexity=min(perplexity, k / 3))
    gradient = "fft" if n > _MOST_IN_TREE else "bh"
    # One thread, since sums in another order would give another map.
    points = TSNEEmbedding(start.copy(), affinities, negative_gradient_method=gradient, n_jobs=1)
    for done in range(10, _TSNE_STEPS + 1, 10):
        exaggeration = 12.0 if done <= _EXAGGERATED_STEPS else 1.0
        points.optimize(10, inplace=True, exaggeration=exaggeration, momentum=0.8)
        if done == _EXAGGERATED_STEPS:  # the exaggeration can shrink a small map to one point
            points += start
        if progress is not None:
            progress(done / _TSNE_STEPS)
    return np.array(points)


def _trustworthiness(true: Floats, drawn: Floats) -> float:
    """Return Venna and Kaski's measure from the pivots' distances, shape (pivots, n − 1).

    Unlike in scikit-learn's, graphs at one true distance share the better rank.
    """
    n = true.shape[1] + 1
    if not (k := min(5, (n - 1) // 2)):
        return math.nan
    excess = 0
    for row, on_map in zip(true, drawn, strict=True):
        close = np.argpartition(on_map, k - 1)[:k]
        ranks = 1 + (row < row[close, None] * (1 - NOISE)).sum(axis=1)
        excess += int(np.maximum(ranks - k, 0).sum())
    return float(1 - 2 * excess / (len(true) * k * (2 * n - 3 * k - 1)))


def embed(
    source: Any, method: str = "tsne", perplexity: float = 10.0, *, progress: Progress | None = None
) -> Embedding:
    """Lay graphs out in the plane, by t-SNE or by multidimensional scaling.

    Parameters
    ----------
    source : a square matrix, a `DistanceMatrix`, `Neighbours`, or graphs, which get mean-DIDM. From
        the last two, t-SNE maps all the graphs without a matrix, and MDS a sample of 5,000.
    method : "tsne" keeps neighbours, and "mds" distances. Up to three points always get MDS.
    perplexity : about how many neighbours t-SNE keeps close; at most a third of the points.

    Returns
    -------
    `Embedding`, with the `points` and how far to trust them.

    Examples
    --------
    >>> analysis.embed([[0, 3, 4], [3, 0, 5], [4, 5, 0]], "mds")
    Embedding: Near neighbours are placed well; distances are roughly to scale.
    """
    from scipy.spatial.distance import cdist

    method = _METHOD.check(method)
    perplexity = _PERPLEXITY.check(perplexity)
    convert = as_matrix if method == "mds" or is_matrix(source) else as_neighbours
    data = convert(source, part_of(progress, 0, 0.3))
    progress = progress if data is source else part_of(progress, 0.3, 1)
    k = math.ceil(3 * perplexity) if method == "tsne" else 1
    lists = data._among(np.arange(len(data.sample)), k, part_of(progress, 0, 0.1))
    if (n := len(lists.firsts)) == 1:
        points = np.zeros((len(data.sample), 2))
        return Embedding(*data._shared(), method, points, 1, 0.0, math.nan, (np.zeros(0),) * 2)

    pivots = sample_indices(n, _PIVOTS)
    columns = lists.firsts if n > _PIVOTS else None
    rows = data._lookup.between(lists.firsts[pivots], columns, part_of(progress, 0.1, 0.2))
    unit = rows.max()
    start = _classical_scaling(rows / unit)
    rest = part_of(progress, 0.2, 1)
    if method == "tsne" and n > 3:
        points = _tsne(lists.distances[:, :k], lists.indices[:, :k], start, perplexity, rest)
    else:
        points = _mds(data._lookup.between(lists.firsts, None, None) / unit, start, rest)

    others = pivots[:, None] != np.arange(n)
    true = rows[others].reshape(-1, n - 1) / unit
    drawn = cdist(points[pivots], points)[others].reshape(-1, n - 1)
    scale = (true * drawn).sum() / (drawn**2).sum()
    stress = float(np.linalg.norm(true - scale * drawn) / np.linalg.norm(true))
    some = sample_indices(true.size, _SHEPARD_PAIRS)
    return Embedding(
        *data._shared(),
        method,
        points=(points - points.mean(axis=0))[lists.group] * scale * unit,
        n_distinct=n,
        stress=stress if stress > 1e-6 else 0.0,
        trustworthiness=_trustworthiness(true, drawn),
        shepard=(unit * true.ravel()[some], unit * scale * drawn.ravel()[some]),
    )


def _layers(values: NDArray[Any], amounts: bool) -> tuple[list[tuple[str, Ints, Any]], Floats]:
    """Group the graphs that are drawn alike.

    Returns each group's name, graphs and colour in the legend's order, and each graph's rank.
    Higher ranks lie on top: those of large amounts, and of rare classes. A colour scale is None.
    """
    if amounts:
        known = np.isfinite(values)
        noise = NOISE * np.abs(values[known]).max(initial=0)
        ranks = np.where(known, np.where(np.abs(values) <= noise, 0.0, values), -np.inf)
        missing = "(missing)", np.flatnonzero(~known), charts.GREY
        return [("", np.flatnonzero(known), None), missing], ranks
    names, codes = categories(values)
    common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MOST_CLASSES]
    ranks = np.full(len(codes), -1.0)
    for rank, code in enumerate(common):
        ranks[codes == code] = rank
    layers = [
        (names[code], np.flatnonzero(codes == code), charts.colour(k))
        for k, code in enumerate(np.sort(common))
    ]
    rest = "(other)" if len(names) > len(common) else "(missing)"
    return [*layers, (rest, np.flatnonzero(ranks < 0), charts.GREY)], ranks


def _shared_points(found: Embedding, values: NDArray[Any], ranks: Floats) -> tuple[Ints, Any]:
    """Return for each graph how many other colours lie on top of it, and its hover text."""
    lines = []
    for name, value in zip(found.names, values.tolist(), strict=True):
        text = number(value) if isinstance(value, float) and value % 1 > 0 else label_text(value)
        lines.append(charts.escape(name) + (f" · {charts.escape(text, 30)}" if text else ""))
    covered = np.zeros(len(lines), np.int64)
    hover = np.array(lines, object)
    point = np.unique(found.points, axis=0, return_inverse=True)[1]
    for members in np.split(np.argsort(point, kind="stable"), np.cumsum(np.bincount(point))):
        if len(members) > 1:
            covered[members] = np.unique(-ranks[members], return_inverse=True)[1]
            listed = [lines[graph] for graph in members[:_MOST_IN_HOVER]]
            if more := len(members) - len(listed):
                listed.append(f"and {more:,} more")
            hover[members] = "<br>".join(listed)
    return covered, hover


def plot_embedding(
    found: Embedding,
    labels: Any = None,
    *,
    amounts: bool | None = None,
    scale_title: str = "",
    lit: Sequence[int] = (),
    ringed: int | None = None,
    legend: bool = True,
    height: int = 420,
) -> Figure:
    """Draw a map, in which graphs that share a point and differ in colour are nested discs.

    Parameters
    ----------
    labels : a value for each graph of the collection to colour it by; by default its own label.
    amounts : whether to use a colour scale, in place of the usual rule.
    scale_title : what to write beside a colour scale.
    lit, ringed : graphs beside which the others fade, and one graph to ring.

    Examples
    --------
    >>> found = analysis.embed([[0, 3, 4], [3, 0, 5], [4, 5, 0]], "mds")
    >>> [(dots.name, dots.customdata) for dots in plots.embedding(found, ["a", "b", "a"]).data]
    [('a', ([0], [2])), ('b', ([1],))]
    """
    n = len(found.points)
    values = with_labels(found, labels).labels
    if values is None:
        values = np.full(n, None)
        ranks = np.zeros(n)
        layers: list[tuple[str, Ints, Any]] = [("", np.arange(n), found._colour)]
    elif amounts and values.dtype.kind not in "biuf":
        raise InputError("A colour scale needs numbers.")
    else:
        layers, ranks = _layers(values, are_amounts(values) if amounts is None else amounts)
    covered, hover = _shared_points(found, values, ranks)
    base = float(np.clip(0.3 * height / np.sqrt(n), 2.5, 8))
    bright = np.isin(found.sample, lit)
    size = np.where(bright, max(base, 7), base) * (1 + 0.55 * np.minimum(covered, 3))
    kind = "scattergl" if n > _MOST_VECTORS else "scatter"
    from_below = np.argsort([ranks[layer[1]].max(initial=-np.inf) for layer in layers]).tolist()
    traces: list[Trace] = []
    for is_bright, k in product((False, True), from_below):
        name, members, colour = layers[k]
        if not len(some := members[bright[members] == is_bright]):
            continue
        some = some[np.argsort(ranks[some], kind="stable")]
        in_legend = legend and (not is_bright or len(some) == len(members))
        if colour is None:
            limits = ranks[members].min(), ranks[members].max()
            title = charts.escape(scale_title, 34)
            colour = charts.colour_scale(ranks[some], *limits, title, showscale=in_legend)
        dots = charts.dots(
            found.points[some, 0],
            found.points[some, 1],
            colour=colour,
            size=size[some].astype(np.float32),
            type=kind,
            marker_line={"width": 0.5 if base > 4 else 0, "color": charts.FAINT},
            opacity=0.25 if bright.any() and not is_bright else 1,
            hoverinfo="text",
            hovertext=hover[some].tolist(),
            customdata=found.sample[some, None].tolist(),
            name=charts.escape(name, 30),
            legendgroup=str(k),
            legendrank=k + 1,
            showlegend=in_legend and bool(name),
        )
        traces.append(dots)
    if len(at := found.points[found.sample == ringed]):
        widest = size[(found.points == at).all(axis=1)].max()
        steady = {"marker": {"opacity": 1}}
        traces.append(charts.rings(at, widest + 10, charts.ACCENT, unselected=steady, type=kind))
    method = "t-SNE" if found.method == "tsne" else "MDS"
    bare = {"showticklabels": False, "showgrid": False}
    return charts.figure(
        traces,
        charts.axis(f"{method} axis 1", **bare),
        charts.axis(f"{method} axis 2", scaleanchor="x", **bare),
        height=height,
        title=found.title if found.metric else "",
        legend={"itemsizing": "constant"},
        margin={"l": 26, "r": 2, "t": 26, "b": 26},
        plot_bgcolor=charts.translucent(charts.GREY, 0.09),
    )


def plot_shepard(found: Embedding) -> Figure:
    """Draw pairs' true distances against those on the map. A perfect map is the diagonal.

    >>> plots.shepard(analysis.embed([[0, 3], [3, 0]])).data[0].x
    (3.0, 3.0)
    """
    true, drawn = found.shepard
    top = max(true.max(initial=0), drawn.max(initial=0)) or 1.0
    size = 3 if len(true) > 100 else 7
    traces = [
        charts.dots(true, drawn, found._colour, size, marker_opacity=0.5, hoverinfo="skip"),
        charts.curve([0, top], [0, top], charts.GREY, 1.5, "dash", hoverinfo="skip"),
    ]
    axes = "True distance", "Distance on the map"
    return charts.figure(traces, *axes, height=250, title=found.title)
