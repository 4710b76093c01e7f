"""Copies and their relatives, graphs that a distance cannot tell apart, and what that costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._params import Param
from mdidm._results import data_frame
from mdidm._text import count, number
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._collection._base import Targets, targets_of
from mdidm.analysis._collection._neighbours import as_neighbours
from mdidm.analysis._collection._relatives import RELATIONS, Relatives, relate

_KIND = Param("kind", "Kind", "copy", choices=tuple(RELATIONS))
#: The models that a distance bounds at its default options, with a place for their layers.
_BOUNDED_MODELS = {
    "mean-didm": "mean-aggregation model of {} with mean pooling",
    "didm": "model of {} that divides its sums by the number of nodes",
    "tmd": "sum-aggregation model of {}",
}


@dataclass(frozen=True, eq=False)
class Duplicates(Relatives):
    """The graphs that repeat or resemble an earlier one, and the groups at distance 0.

    Attributes
    ----------
    copies, undecided, stereoisomers, salts, lookalikes : positions in the collection. They differ
        from the `rows` of a table after a skipped row, so drop `copy_rows` from a DataFrame.
    copy_groups, conflicting_copies : each repeated graph with its copies, and how many of these
        groups hold different labels. Those come first.
    groups, conflicting : the same for the sets of two or more graphs at distance 0.
    n_disagreeing : the number of labelled graphs in the conflicting `groups`.
    best_accuracy, least_error : the most accuracy on classes, or the least root mean square error
        on amounts, of a function that is constant on each of `groups`. The other is None.
    """

    names: NDArray[Any]
    rows: Ints
    labels: NDArray[Any] | None
    copy_groups: tuple[Ints, ...]
    conflicting_copies: int
    groups: tuple[Ints, ...]
    conflicting: int
    n_labelled: int
    n_disagreeing: int
    best_accuracy: float | None
    least_error: float | None

    @property
    def copy_rows(self) -> Ints:
        """The rows of `copies` in the table that the graphs were read from."""
        return self.rows[self.copies]

    @property
    def copy_of(self) -> Ints:
        """For each graph, the first that it is a copy of: itself if none, and −1 if undecided."""
        first = np.where(self.kinds == "copy", self.partners, np.arange(len(self.names)))
        return np.where(self.kinds == "undecided", -1, first)

    @property
    def n_indistinguishable(self) -> int:
        """The number of graphs that are at distance 0 from another."""
        return sum(map(len, self.groups))

    @property
    def n_distinct(self) -> int:
        """The number of graphs, if each group counts once."""
        return len(self.names) - self.n_indistinguishable + len(self.groups)

    def to_frame(self, kind: str | None = None) -> Any:
        """Return one row for each graph of each group at distance 0, or for each of one kind.

        `kind` is "copy", "undecided", "stereoisomer", "salt" or "lookalike". Each such graph
        stands beside the earlier one that it repeats, those whose labels disagree first.
        """
        labels = np.full(len(self.names), None) if self.labels is None else self.labels
        if kind is None:
            graphs = np.concatenate([np.zeros(0, np.int64), *self.groups])
            group = np.repeat(np.arange(len(self.groups)), [len(each) for each in self.groups])
            first = self.copy_of[graphs]
            copy_of = np.where(first == graphs, "", self.names[first])
            columns = {
                "group": group + 1,
                "graph": graphs,
                "row": self.rows[graphs],
                "label": labels[graphs],
                "labels disagree": group < self.conflicting,
                "true copy of": np.where(first < 0, "(undecided)", copy_of),
                "name": self.names[graphs],
            }
        else:
            values = np.full(len(self.names), np.nan)
            if targets := targets_of(self.labels):
                values[targets.graphs] = targets.values
            disagree = np.abs(values - values[self.partners]) > 0
            graphs = self.of_kind(_KIND.check(kind))
            graphs = graphs[np.lexsort((self.partners[graphs], ~disagree[graphs]))]
            first = self.partners[graphs]
            about = {"row": self.rows, "name": self.names, "label": labels}
            columns = {title: column[graphs] for title, column in about.items()}
            columns |= {f"first {title}": column[first] for title, column in about.items()}
            columns |= {"labels disagree": disagree[graphs], "graph": graphs, "first": first}
        if self.labels is None:
            columns = {title: column for title, column in columns.items() if "label" not in title}
        return data_frame(columns)

    @property
    def scope(self) -> str:
        """The models for which `best_accuracy` and `least_error` hold."""
        metric = self.metric
        if not isinstance(metric, Metric):
            return "function of this model's embedding"
        if metric.name in _BOUNDED_MODELS and metric == type(metric)(metric.depth):
            return _BOUNDED_MODELS[metric.name].format(count(metric.depth, "layer"))
        return f"model that sees only what {self.title} sees at depth {metric.depth}"

    @property
    def copies_summary(self) -> str:
        """How many graphs are copies, in a sentence."""
        everything = count(len(self.names), self.noun)
        if not len(self.copies):
            return f"No copies were found among the {everything}."
        are = "is a copy" if len(self.copies) == 1 else "are copies"
        text = f"{len(self.copies):,} of the {everything} {are} of an earlier one."
        if self.conflicting_copies:
            text += f" The labels disagree in {count(self.conflicting_copies, 'group')} of copies."
        return text

    @property
    def distinct_summary(self) -> str:
        """How many graphs the distance tells apart, in a sentence."""
        everything = count(len(self.names), self.noun)
        if not self.groups:
            return f"To {self.title}, all {everything} look different."
        if self.n_distinct == 1:
            return f"To {self.title}, all {everything} look the same."
        return f"Among the {everything}, {self.title} sees only {self.n_distinct:,} different ones."

    @property
    def ceiling_summary(self) -> str:
        """What `best_accuracy` or `least_error` means. It is empty if no labels conflict."""
        if not self.conflicting:
            return ""
        graphs = f"labelled {self.noun}s" if self.n_labelled < len(self.names) else f"{self.noun}s"
        start = f"Some that look the same differ in label, so from these features no {self.scope}"
        if self.best_accuracy is None:
            error = number(self.least_error or 0, digits=3)
            return f"{start} can have a root mean square error below {error} on these {graphs}."
        right = round(self.best_accuracy * self.n_labelled)
        digits = max(1, len(str(self.n_labelled)) - 2)  # enough for one graph to show
        return (
            f"{start} can be right on more than {self.best_accuracy:.{digits}%} of these {graphs} "
            f"({right:,} of {self.n_labelled:,})."
        )

    @property
    def summary(self) -> str:
        copies = self.copies_summary, *self.other_counts()
        return " ".join([*copies, self.distinct_summary, self.ceiling_summary]).strip()


def _ceilings(first: Ints, targets: Targets | None) -> tuple[float | None, float | None]:
    """Return the `best_accuracy` and `least_error` of one answer for all with the same `first`."""
    if targets is None:
        return None, None
    group = first[targets.graphs]
    if not targets.classes:
        means = np.bincount(group, targets.values) / np.maximum(np.bincount(group), 1)
        return None, float(np.sqrt(np.mean((targets.values - means[group]) ** 2)))
    cells, sizes = np.unique(np.c_[group, targets.values], axis=0, return_counts=True)
    right = np.zeros(group.max() + 1, np.int64)
    np.maximum.at(right, cells[:, 0].astype(int), sizes)
    return float(right.sum() / len(group)), None


def _groups(first: Ints, targets: Targets | None) -> tuple[tuple[Ints, ...], NDArray[np.bool_]]:
    """Gather the graphs that have the same `first`.

    Returns the groups of two or more, by conflict and then by size, and for each graph whether it
    is the first of a group whose labels conflict.
    """
    sizes = np.bincount(first, minlength=len(first))
    conflict = np.zeros(len(first), bool)
    if targets is not None:
        cells = np.unique(np.c_[first[targets.graphs], targets.values], axis=0)
        conflict = np.bincount(cells[:, 0].astype(int), minlength=len(first)) > 1
    members = np.split(np.argsort(first, kind="stable"), np.cumsum(sizes)[:-1])
    return tuple(members[k] for k in np.lexsort((-sizes, ~conflict)) if sizes[k] > 1), conflict


def duplicates(source: Any, *, progress: Progress | None = None) -> Duplicates:
    """Find the copies in a collection, and tell them from graphs that are merely alike.

    A molecule is a copy if RDKit gives it the same canonical SMILES, stereochemistry and isotopes
    included. Any other graph is a copy if it is the same after renumbering its nodes: in features,
    raw node attributes, masses, weights, edge features and relations. Names and labels may differ.

    Parameters
    ----------
    source : `Neighbours`, or graphs, which get mean-DIDM.

    Returns
    -------
    `Duplicates`, with the `copies`, the other kinds of repeat, and the `best_accuracy`.

    Examples
    --------
    >>> graphs = [Graph([[0]], [1]), Graph([[0]], [1]), Graph([[0, 1], [1, 0]], [1, 1])]
    >>> found = analysis.duplicates(Collection(graphs, ["a", "a", "b"]))
    >>> found.copies, found.lookalikes, round(found.best_accuracy, 2)
    (array([1]), array([2]), 0.67)
    """
    found = as_neighbours(source, part_of(progress, 0, 0.8))
    progress = progress if found is source else part_of(progress, 0.8, 1)
    at_zero = found._lists.firsts[found._lists.group]
    related = relate(found.graphs, at_zero, found.sample, progress)
    targets = targets_of(found.labels)
    originals = np.where(related[0] == "copy", related[1], found.sample)
    copy_groups, copies_conflict = _groups(originals, targets)
    groups, conflict = _groups(at_zero, targets)
    labelled = at_zero[targets.graphs] if targets else at_zero[:0]
    best_accuracy, least_error = _ceilings(at_zero, targets)
    return Duplicates(
        found.metric,
        *related,
        names=found.names,
        rows=found.rows,
        labels=found.labels,
        copy_groups=copy_groups,
        conflicting_copies=int(copies_conflict.sum()),
        groups=groups,
        conflicting=int(conflict.sum()),
        n_labelled=len(labelled),
        n_disagreeing=int(conflict[labelled].sum()),
        best_accuracy=best_accuracy,
        least_error=least_error,
    )
