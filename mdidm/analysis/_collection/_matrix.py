"""All the distances within a collection or a sample of it, and how several distances agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import as_collection
from mdidm._labels import MOST_CLASSES
from mdidm._models import Model
from mdidm._params import Param
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._labels import checked_labels, targets_of
from mdidm.analysis._collection._lookup import (
    Result,
    distance_lookup,
    names_of,
    sample_indices,
    table,
)
from mdidm.analysis._collection._neighbours import Neighbours

SAMPLE = Param("sample", "Sample", 5000, 2, 10**9)
_MOST_PAIRS = 100_000
#: The fields of `Sampled`.
About: TypeAlias = tuple[Metric | Model | None, Ints, int, NDArray[Any], Ints, NDArray[Any] | None]


@dataclass(frozen=True, eq=False, repr=False)
class Sampled(Result):
    """A result about all the graphs of a collection, or a sample of them."""

    sample: Ints  # their numbers in the collection
    total: int  # the size of the collection
    names: NDArray[Any]  # by graph of the sample
    rows: Ints  # likewise: its row in the user's table; see `Collection.rows`
    labels: NDArray[Any] | None  # likewise

    @property
    def sampling(self) -> str:
        """A sentence, after a space, that says so if this is a sample. Otherwise it is empty."""
        sizes = f"{len(self.sample):,} of the {self.total:,} graphs"
        return f" This is a random sample of {sizes}." if len(self.sample) < self.total else ""

    @property
    def _about(self) -> About:
        """What a result that is derived from this one starts with."""
        return self.metric, self.sample, self.total, self.names, self.rows, self.labels

    def _table(self, columns: dict[str, Any]) -> Any:
        about = {"graph": self.sample, "name": self.names, "label": self.labels}
        return table(about | columns | {"row": self.rows})


def about_all(found: Neighbours, labels: NDArray[Any] | None) -> About:
    """Return what a result about all the graphs of a search starts with."""
    n = len(found.graphs)
    return found.metric, np.arange(n), n, found.names, found.graphs.rows, labels


@dataclass(frozen=True, eq=False, repr=False)
class DistanceMatrix(Sampled):
    """`values` holds the distances among the graphs `sample`, with rounding noise as 0."""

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
        """With the graphs' names on both sides."""
        import pandas as pd

        return pd.DataFrame(self.values, self.names, self.names)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        n = len(self.values)
        targets = targets_of(self.labels)
        mean = number(self.values.sum() / max(1, n * (n - 1)))
        text = f"The mean distance between two graphs is {mean}."
        classes = len(targets.classes or ()) if targets else 0
        if targets and 1 < classes < min(len(targets.graphs), MOST_CLASSES + 1):
            members = np.zeros((n, classes))
            members[targets.graphs, targets.values.astype(int)] = 1
            sums = members.T @ self.values @ members
            sizes = members.sum(axis=0)
            within = sums.trace() / (sizes @ (sizes - 1))
            across = sums[~np.eye(classes, dtype=bool)].sum() / (sizes.sum() ** 2 - sizes @ sizes)
            text = f"The mean distance is {number(within)} within a class"
            text += f" and {number(across)} between classes."
        return text + self.sampling


def distance_matrix(
    graphs: Any,
    metric: str | Metric | Model = "mean-didm",
    depth: int | None = None,
    *,
    sample: int | None = 5000,
    progress: Progress | None = None,
) -> DistanceMatrix:
    """Compute the distances among the graphs, with their names and labels, for other analyses.

    Of more than `sample` graphs it takes a seeded random sample, which every result that comes
    from it states. None takes them all. `metric` is as for `neighbours`.

    >>> graphs = [Graph([[0]], [x]) for x in (1, 2, 5, 7)]
    >>> analysis.distance_matrix(graphs, depth=0, sample=2)
    DistanceMatrix: The mean distance between two graphs is 2. This is a random sample of 2 of the 4 graphs.
    """  # noqa: E501
    whole = as_collection(graphs)
    chosen = sample_indices(len(whole), len(whole) if sample is None else SAMPLE.check(sample))
    part = whole[chosen]
    lookup, used = distance_lookup(part, metric, depth)
    values = lookup.between(np.arange(len(part)), None, progress)
    names = names_of(whole)[chosen]
    return DistanceMatrix(used, chosen, len(whole), names, part.rows, part.labels, values)


def is_matrix(source: Any) -> bool:
    """Whether a caller passed distances, and not graphs."""
    rows = isinstance(source, list) and bool(source) and isinstance(source[0], list | np.ndarray)
    array = isinstance(getattr(source, "values", source), np.ndarray)
    return rows or (array and np.ndim(getattr(source, "values", source)) == 2)


def _checked(matrix: Any) -> Floats:
    try:
        values = np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The distances must be a square matrix of numbers.") from None
    if values.ndim != 2 or not values.size or len(values) != values.shape[1]:
        raise InputError(f"The distances must be a square matrix, not of shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("The distances must be finite.")
    noise = NOISE * min(1.0, values.max()) + 1e-13 * values.max()
    values[np.abs(values) <= noise] = 0
    if values.min() < 0 or values.diagonal().any() or not np.allclose(values, values.T, 1e-6, 0):
        raise InputError("The distances must be symmetric and at least 0, with 0 on the diagonal.")
    return values


def as_matrix(source: Any, labels: Any = None, progress: Progress | None = None) -> DistanceMatrix:
    """Convert a matrix, `Neighbours` or graphs. `labels` replace the collection's."""
    if isinstance(source, DistanceMatrix):
        found = source
    elif isinstance(source, Neighbours) and source.metric is not None:
        found = distance_matrix(source.graphs, source.metric, progress=progress)
    elif is_matrix(source):
        n = len(values := _checked(source))
        names = np.array([f"#{k}" for k in range(n)], object)
        found = DistanceMatrix(None, np.arange(n), n, names, np.arange(n), None, values)
    else:
        found = distance_matrix(source, progress=progress)
    given = checked_labels(labels, found.total)
    return found if given is None else replace(found, labels=given[found.sample])


def sample_pairs(n: int, most: int) -> tuple[Ints, Ints]:
    """Return all the pairs of n things, or a seeded sample of `most` different ones."""
    first, second = np.triu_indices(n, 1)
    if len(first) <= most:
        return first, second
    chosen = np.random.RandomState(0).choice(len(first), most, replace=False)
    return first[chosen], second[chosen]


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
class RankAgreement:
    """Spearman's `correlations` between the distances `titles`, over so many `pairs` of graphs."""

    titles: tuple[str, ...]
    correlations: Floats
    pairs: int
    all_pairs: int

    def to_frame(self) -> Any:
        """With the distances' titles on both sides."""
        import pandas as pd

        return pd.DataFrame(self.correlations, self.titles, self.titles)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        values = self.correlations
        titles = self.titles
        pairs = zip(*np.triu_indices(len(titles), 1), strict=True)
        ranked = sorted((values[i, j], i, j) for i, j in pairs if np.isfinite(values[i, j]))
        if not ranked:
            return "Agreement in rank needs two distances that each vary from pair to pair."
        ends = ranked[0], ranked[-1]
        least, most = (f"{titles[i]} and {titles[j]} ({v:.2f})" for v, i, j in ends)
        which = "all" if self.pairs == self.all_pairs else "a sample of"
        scale = (
            f"Two distances score 1 if they put {which} {self.pairs:,} pairs of graphs in the same "
            "order, and 0 if their orders are unrelated."
        )
        if len(ranked) == 1:
            return f"{scale} This is the score of {most}."
        return f"{scale} {most} agree best, and {least} least."

    def __repr__(self) -> str:
        return f"RankAgreement: {self.summary}"


def rank_agreement(matrices: Sequence[Any]) -> RankAgreement:
    """Measure whether several distances put the pairs of the same graphs in the same order.

    Each of `matrices` is a `DistanceMatrix` or an array. At most 100,000 pairs are sampled.

    >>> line = np.abs(np.arange(4) - np.arange(4)[:, None])
    >>> analysis.rank_agreement([line, line**2]).correlations.round(2)
    array([[1., 1.],
           [1., 1.]])
    """
    given = [as_matrix(each) for each in matrices]
    if not given or any(not np.array_equal(each.sample, given[0].sample) for each in given):
        raise InputError("Give one or more matrices, all of the same graphs.")
    pairs = sample_pairs(len(given[0].values), _MOST_PAIRS)
    total = given[0].total
    correlations = spearman([each.values[pairs] for each in given])
    titles = tuple(each.title for each in given)
    return RankAgreement(titles, correlations, len(pairs[0]), total * (total - 1) // 2)
