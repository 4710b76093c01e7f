"""Clusters and covers of a collection, from its distance matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import GREY, Figure
from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._results import data_frame
from mdidm._text import count, number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._base import Sampled, as_list, targets_of
from mdidm.analysis._collection._matrix import as_matrix, with_labels

_CLUSTERS = Param("k", "Clusters", 3, 1, 10**6)
_STARTS = 10
_RADIUS = Param("radius", "Radius", 0.0, 0)
_LIPSCHITZ = Param("lipschitz", "Lipschitz constant", 1.0, 0)
_CLASSES = Param("classes", "Classes", 1, 1)
_FAILURE = Param("failure", "Probability of failure", 0.05, 1e-300, 1)


@dataclass(frozen=True, eq=False)
class Clustering(Sampled):
    """The best of ten random starts of k-medoids.

    Attributes
    ----------
    medoids : numbers in the collection, the largest cluster's first.
    clusters : an index into `medoids` for each graph of the sample.
    cost : the sum of the distances from each graph to its medoid.
    nmi, completeness : each start's agreement with the classes, from 0 to 1 and the best start
        first. They are empty without classes.
    """

    medoids: Ints
    clusters: Ints
    cost: float
    nmi: Floats
    completeness: Floats

    def to_frame(self) -> Any:
        """Return one row for each graph. Clusters count from 1."""
        is_medoid = np.isin(self.sample, self.medoids)
        return self._frame({"cluster": self.clusters + 1, "medoid": is_medoid})

    @property
    def summary(self) -> str:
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
        return self._with_sample_note(text)


def k_medoids(matrix: Floats, k: int, seed: int) -> tuple[Ints, Ints, float]:
    """From a random start, assign graphs and move medoids in turn until the cost stops falling.

    Returns the medoids, each graph's cluster, and the sum of the distances to the medoids.
    """
    medoids: list[int] = []
    for graph in np.random.RandomState(seed).permutation(len(matrix)).tolist():
        if len(medoids) < k and matrix[graph, medoids].all():  # or a cluster would stay empty
            medoids.append(graph)
    before = None
    while medoids != before:
        before = medoids.copy()
        clusters = matrix[medoids].argmin(axis=0)
        clusters[medoids] = np.arange(len(medoids))
        for index, medoid in enumerate(before):
            members = np.flatnonzero(clusters == index)
            costs = matrix[np.ix_(members, members)].sum(axis=1)
            if costs.min() < costs[members == medoid][0] * (1 - 1e-12):
                medoids[index] = int(members[costs.argmin()])
    by_size = np.argsort(-np.bincount(clusters), kind="stable")
    cost = float(matrix[medoids].min(axis=0).sum())
    return np.array(medoids)[by_size], np.argsort(by_size)[clusters], cost


def cluster(
    source: Any, k: int, labels: Any = None, *, progress: Progress | None = None
) -> Clustering:
    """Form `k` clusters by alternating k-medoids, or fewer if fewer graphs are distinct.

    Parameters
    ----------
    source : as for `embed`. `Neighbours` and graphs are sampled down to 5,000.
    labels : in place of the collection's own. They only score the clusters.

    Returns
    -------
    `Clustering`, the best of ten random starts.

    Examples
    --------
    >>> analysis.cluster([Graph([[0]], [x]) for x in (1, 2, 3, 8, 9)], 2).clusters
    array([0, 0, 0, 1, 1])
    """
    from sklearn.metrics import homogeneity_completeness_v_measure

    k = _CLUSTERS.check(k)
    matrix = as_matrix(source, part_of(progress, 0, 0.8))
    progress = progress if matrix is source else part_of(progress, 0.8, 1)
    matrix = with_labels(matrix, labels)
    starts = []
    for seed in range(_STARTS):
        starts.append(k_medoids(matrix.values, k, seed))
        if progress is not None:
            progress(len(starts) / _STARTS)
    starts.sort(key=lambda start: start[2])
    scores = []
    if (targets := targets_of(matrix.labels)) and targets.classes:
        classes = targets.values.astype(int)
        scores = [homogeneity_completeness_v_measure(classes, s[1][targets.graphs]) for s in starts]
    _, completeness, nmi = np.reshape(scores, (-1, 3)).T  # the V-measure equals the NMI
    medoids, clusters, cost = starts[0]
    return Clustering(*matrix._shared(), matrix.sample[medoids], clusters, cost, nmi, completeness)


def plot_clustering(found: Clustering | Sequence[Clustering]) -> Figure:
    """Draw how well clusters match the classes: a row for each result, a dot for each start.

    >>> found = analysis.cluster([[0, 1, 9], [1, 0, 9], [9, 9, 0]], 2, labels=["a", "a", "b"])
    >>> max(plots.clustering(found).data[0].x)
    1.0
    """
    results = as_list(found)
    if not all(len(each.nmi) for each in results):
        raise InputError("These graphs have no classes to hold the clusters against.")
    offsets = np.linspace(-0.2, 0.2, _STARTS)
    traces = [
        charts.dots(each.nmi, row + offsets, each._colour, 9, marker_opacity=0.75, hoverinfo="x")
        for row, each in enumerate(results)
    ]
    x = charts.axis("Match between clusters and classes (NMI)", range=[-0.02, 1.02], showgrid=True)
    titles = [each.title for each in results]
    y = charts.named_axis("Distance", titles, range=[len(titles) - 0.5, -0.5])
    return charts.figure(traces, x, y, height=90 + 42 * len(results))


@dataclass(frozen=True, eq=False)
class Cover(Sampled):
    """Balls of radius `radii[k]` around the graphs `centres[: k + 1]` hold the whole sample."""

    centres: Ints
    radii: Floats
    classes: int
    lipschitz: float
    failure: float

    def size(self, radius: float) -> int:
        """Return how many balls it takes at this radius: at least the sample's covering number."""
        return int((self.radii > _RADIUS.check(radius)).sum()) + 1

    def _terms(self, radius: Any, balls: Any) -> tuple[Any, Any]:
        """Return the bound's terms: for the loss's variation in a ball, and for sampling."""
        spread = 2 * balls * self.classes * np.log(2) + 2 * np.log(1 / self.failure)
        return 2 * self.lipschitz * radius, np.sqrt(spread / len(self.sample))

    def bound(self, radius: float) -> float:
        """Return 2·L·ε + sqrt((2·κ·classes·ln 2 + 2·ln(1/failure)) / N), for κ balls of radius ε.

        This is Xu and Mannor's bound on |true risk − empirical risk|, for a Lipschitz loss from 0
        to 1. It is only an illustration, since the theorem needs a cover of all possible graphs.
        """
        return float(sum(self._terms(radius, self.size(radius))))

    def to_frame(self) -> Any:
        """Return each radius at which the number of balls changes, and the bound's two terms."""
        radii, first = np.unique(self.radii, return_index=True)
        within, sampling = self._terms(radii, first + 1)
        terms = {"within balls": within, "sampling": sampling, "bound": within + sampling}
        return data_frame({"radius": radii, "balls": first + 1} | terms)

    @property
    def summary(self) -> str:
        return self._with_sample_note(
            f"A ball holds the graphs within some distance, its radius, of one graph. One ball of "
            f"radius {number(self.radii[0])} covers all {len(self.sample):,} graphs. Half that "
            f"radius takes {count(self.size(self.radii[0] / 2), 'ball')}, and radius 0 takes "
            f"{len(self.radii):,}."
        )


def cover(
    source: Any,
    *,
    classes: int | None = None,
    lipschitz: float = 1.0,
    failure: float = 0.05,
    progress: Progress | None = None,
) -> Cover:
    """Cover the graphs by balls, each new one around the graph furthest from all the centres.

    Parameters
    ----------
    source : as for `embed`. `Neighbours` and graphs are sampled down to 5,000.
    classes, lipschitz, failure : for `Cover.bound`. `classes` is by default the number among the
        labels, or 1. `lipschitz` is the constant of the loss times that of the model.

    Returns
    -------
    `Cover`, whose `size` and `bound` take a radius.

    Examples
    --------
    >>> found = analysis.cover([[0, 1, 4], [1, 0, 3], [4, 3, 0]])
    >>> [found.size(radius) for radius in (0, 1, 3)]
    [3, 2, 1]
    """
    matrix = as_matrix(source, progress)
    if classes is None:
        targets = targets_of(matrix.labels)
        classes = len(targets.classes) if targets and targets.classes else 1
    settings = _CLASSES.check(classes), _LIPSCHITZ.check(lipschitz), _FAILURE.check(failure)
    centres = [int(matrix.values.max(axis=1).argmin())]
    to_centres = matrix.values[centres[0]]
    radii = [to_centres.max()]
    while radii[-1] > 0:
        centres.append(int(to_centres.argmax()))
        to_centres = np.minimum(to_centres, matrix.values[centres[-1]])
        radii.append(to_centres.max())
    return Cover(*matrix._shared(), matrix.sample[centres], np.array(radii), *settings)


def plot_cover(found: Cover) -> Figure:
    """Draw the number of balls against their radius.

    >>> plots.cover(analysis.cover([[0, 1, 4], [1, 0, 3], [4, 3, 0]])).data[0].y
    (3, 2, 1)
    """
    steps = found.to_frame()
    mode = "lines" if len(steps) > 20 else "lines+markers"
    curve = charts.curve(steps["radius"], steps["balls"], found._colour, mode=mode, line_shape="hv")
    y = charts.axis("Balls needed to cover the graphs, κ", rangemode="tozero")
    return charts.figure([curve], f"Radius ε, in {found.title}", y)


def plot_cover_bound(found: Cover) -> Figure:
    """Draw `Cover.bound` and its two terms against the radius. It says something only below 1.

    >>> plots.cover_bound(analysis.cover([[0, 1], [1, 0]])).data[1].y
    (0.0, 2.0)
    """
    steps = found.to_frame()
    mode = "lines" if len(steps) > 20 else "lines+markers"
    traces = [
        charts.curve(steps["radius"], steps["bound"], found._colour, mode=mode, name="Bound"),
        charts.curve(steps["radius"], steps["within balls"], GREY, 1.5, "dash", name="First term"),
        charts.curve(steps["radius"], steps["sampling"], GREY, 1.5, "dot", name="Second term"),
    ]
    top = float(max(1.1, min(steps["bound"].max(), 2.5 * steps["bound"].min())))
    y = charts.axis("Bound on |true loss − training loss|", range=[0, top])
    x = f"Radius ε, in {found.title}"
    return charts.figure(traces, x, y, shapes=[charts.shading("y", 0, 1)])
