"""All the distances within a collection or a sample of it, and how several distances agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from mdidm._charts import Figure, averaging, escape, heatmap
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import as_collection
from mdidm._labels import MOST_CLASSES, categories
from mdidm._models import Model, are_amounts
from mdidm._params import Param
from mdidm._results import Result
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._base import Sampled, names_of, sample_indices
from mdidm.analysis._collection._lookup import MatrixLookup, NeighbourLists, distance_lookup
from mdidm.analysis._collection._neighbours import Neighbours

SAMPLE = Param("sample", "Sample", 5000, 2, 10**9)
_MOST_PAIRS = 100_000
_MOST_CELLS = 200
_Source = TypeVar("_Source", bound=Sampled)


@dataclass(frozen=True, eq=False)
class DistanceMatrix(Sampled):
    """The distances `values` among the graphs `sample`, with rounding noise as 0."""

    values: Floats

    @cached_property
    def order(self) -> Ints:
        """The leaves of an average-linkage tree, so that close graphs come together."""
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        if (n := len(self.values)) < 3:
            return np.arange(n)
        pairs = squareform(self.values, checks=False)
        tree = hierarchy.linkage(pairs, "average", optimal_ordering=n <= 400)
        return np.asarray(hierarchy.leaves_list(tree), dtype=np.int64)

    def to_frame(self) -> Any:
        """Return the matrix with the graphs' names on both sides."""
        import pandas as pd

        return pd.DataFrame(self.values, self.names, self.names)

    @property
    def summary(self) -> str:
        n = len(self.values)
        mean = number(self.values.sum() / max(1, n * (n - 1)))
        return self._with_sample_note(f"The mean distance between two graphs is {mean}.")

    @property
    def _lookup(self) -> MatrixLookup:
        return MatrixLookup(self.values)

    def _among(self, graphs: Ints, k: int, progress: Progress | None) -> NeighbourLists:
        return self._lookup.neighbour_lists(graphs, k, progress)


def distance_matrix(
    graphs: Any,
    metric: str | Metric | Model = "mean-didm",
    depth: int | None = None,
    *,
    sample: int | None = 5000,
    progress: Progress | None = None,
) -> DistanceMatrix:
    """Compute the distances among the graphs, with their names and labels, for other analyses.

    Parameters
    ----------
    metric : a distance or a model, as for `neighbours`.
    sample : of more graphs, a seeded random sample of this size is taken, which every result that
        comes from it states. None takes them all.

    Returns
    -------
    `DistanceMatrix`, with the `values`, shape (n, n).

    Examples
    --------
    >>> analysis.distance_matrix([Graph([[0]], [x]) for x in (1, 2, 4)], depth=0)
    DistanceMatrix: The mean distance between two graphs is 2.
    """
    whole = as_collection(graphs)
    chosen = sample_indices(len(whole), len(whole) if sample is None else SAMPLE.check(sample))
    part = whole[chosen]
    lookup, used = distance_lookup(part, metric, depth)
    values = lookup.between(np.arange(len(part)), None, progress)
    names = names_of(whole)[chosen]
    return DistanceMatrix(used, chosen, len(whole), names, part.rows, part.labels, values)


def is_matrix(source: Any) -> bool:
    """Return whether a caller passed distances, and not graphs or `Neighbours`."""
    if isinstance(source, list):
        return bool(source) and isinstance(source[0], list | np.ndarray)
    values = getattr(source, "values", source)
    return isinstance(values, np.ndarray) and values.ndim == 2


def as_matrix(source: Any, progress: Progress | None) -> DistanceMatrix:
    """Convert a plain matrix, `Neighbours` or graphs. The last two are sampled down to 5,000."""
    if isinstance(source, DistanceMatrix):
        return source
    if isinstance(source, Neighbours) and source.metric is not None:
        return distance_matrix(source.graphs, source.metric, progress=progress)
    if not is_matrix(source):
        return distance_matrix(source, progress=progress)
    try:
        values = np.array(source, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The distances must be a square matrix of numbers.") from None
    if values.ndim != 2 or not values.size or len(values) != values.shape[1]:
        raise InputError(f"The distances must be a square matrix, not of shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("The distances must be finite.")
    values[np.abs(values) <= NOISE * min(1.0, values.max()) + 1e-13 * values.max()] = 0
    if values.min() < 0 or values.diagonal().any() or not np.allclose(values, values.T, 1e-6, 0):
        raise InputError("The distances must be symmetric and at least 0, with 0 on the diagonal.")
    every = np.arange(len(values))
    names = np.array([f"#{k}" for k in every], object)
    return DistanceMatrix(None, every, len(every), names, every, None, values)


def with_labels(source: _Source, labels: Any) -> _Source:
    """Replace the labels by these, one for each graph of the collection, unless they are None."""
    if labels is None:
        return source
    if (shape := np.shape(labels)) != (source.total,):
        raise InputError(f"There are {source.total:,} graphs, but the labels have shape {shape}.")
    return replace(source, labels=np.asarray(labels)[source.sample])


def plot_distance_matrix(found: DistanceMatrix, by_label: bool = True) -> Figure:
    """Draw the matrix with close graphs together, and with `by_label` each class together.

    Beyond 200 graphs, each cell is the mean of a block of pairs.

    >>> found = analysis.distance_matrix([Graph([[0]], [x]) for x in (1, 9, 2)], depth=0)
    >>> float(plots.distance_matrix(found).data[0].z.max())
    8.0
    """
    n = len(found.values)
    cells = min(n, _MOST_CELLS)
    order = found.order
    along = "Graphs, by similarity"
    ticks: dict[str, Any] = {}
    if by_label and found.labels is not None and not are_amounts(found.labels):
        names, codes = categories(found.labels)
        if len(names) <= MOST_CLASSES:
            order = order[np.argsort(codes[order], kind="stable")]
            along = "Graphs, by class"
            present, sizes = np.unique(codes, return_counts=True)
            ticks["tickvals"] = ((np.cumsum(sizes) - sizes / 2) * cells / n - 0.5).tolist()
            ticks["ticktext"] = [escape([*names, "(missing)"][code], 12) for code in present]
    if cells < n:
        along += ", in blocks"
    mean = averaging(order, n, cells)
    values = mean @ (mean @ found.values).T
    places = [str(k * n // len(values)) for k in range(len(values))]
    drawn = heatmap(values, places, places, along, along, title=found.title, height=400)
    return drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)


def spearman(columns: Sequence[Floats]) -> Floats:
    """Return the rank correlation of each two columns; NaN for a column that does not vary."""
    from scipy.stats import rankdata

    # Equal distances that differ by rounding must tie.
    ranks = np.array([rankdata(np.round(c / (c.max(initial=0) or 1), 10)) for c in columns])
    ranks -= (ranks.shape[1] + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1, keepdims=True)
    ranks /= np.where(lengths > 0, lengths, np.nan)
    return np.where(lengths * lengths.T > 0, np.clip(ranks @ ranks.T, -1, 1), np.nan)


@dataclass(frozen=True, eq=False)
class RankAgreement(Result):
    """Spearman's `correlations` between the distances `titles`, over `pairs` of `all_pairs`."""

    titles: tuple[str, ...]
    correlations: Floats
    pairs: int
    all_pairs: int

    def to_frame(self) -> Any:
        """Return the correlations with the distances' titles on both sides."""
        import pandas as pd

        return pd.DataFrame(self.correlations, self.titles, self.titles)

    @property
    def summary(self) -> str:
        ranked = sorted(
            (value, f"{self.titles[i]} and {self.titles[j]} ({value:.2f})")
            for i, j in combinations(range(len(self.titles)), 2)
            if np.isfinite(value := self.correlations[i, j])
        )
        if not ranked:
            return "Agreement in rank needs two distances that each vary from pair to pair."
        which = "all" if self.pairs == self.all_pairs else "a sample of"
        return (
            f"Two distances score 1 if they put {which} {self.pairs:,} pairs of graphs in the same "
            f"order, and 0 if their orders are unrelated. The best score is of {ranked[-1][1]}."
        )


def rank_agreement(matrices: Sequence[Any]) -> RankAgreement:
    """Measure whether several distances put the pairs of the same graphs in the same order.

    Each of `matrices` is a `DistanceMatrix` or an array. At most 100,000 pairs are sampled.

    >>> line = np.abs(np.arange(4) - np.arange(4)[:, None])
    >>> analysis.rank_agreement([line, line**2]).correlations.round(2).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    given = [as_matrix(each, None) for each in matrices]
    if not given or any(not np.array_equal(each.sample, given[0].sample) for each in given):
        raise InputError("Give one or more matrices, all of the same graphs.")
    first, second = np.triu_indices(len(given[0].values), 1)
    some = sample_indices(len(first), _MOST_PAIRS)
    correlations = spearman([each.values[first[some], second[some]] for each in given])
    titles = tuple(each.title for each in given)
    total = given[0].total
    return RankAgreement(titles, correlations, len(some), total * (total - 1) // 2)


def plot_rank_agreement(found: RankAgreement) -> Figure:
    """Draw Spearman's correlation between each two distances.

    >>> plots.rank_agreement(analysis.rank_agreement([np.abs(np.c_[:4] - np.r_[:4])])).data[0].z
    array([[1.]], dtype=float32)
    """
    values = found.correlations.round(2)
    title = "Do the distances agree? (Spearman's rank correlation)"
    limits = -1 if (values < 0).any() else 0, 1
    axes = found.titles, found.titles, "Distance", "Distance"
    drawn = heatmap(values, *axes, title=title, limits=limits, height=400)
    ticks = {"tickvals": list(range(len(values))), "ticktext": list(found.titles)}
    return drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)
