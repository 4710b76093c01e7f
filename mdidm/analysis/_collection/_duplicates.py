"""Copies and their relatives, graphs that a distance cannot tell apart, and what that costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._collection._labels import Targets, targets_of
from mdidm.analysis._collection._lookup import Result, table
from mdidm.analysis._collection._neighbours import as_neighbours
from mdidm.analysis._collection._relatives import (
    COPY,
    KINDS,
    LOOKALIKE,
    SALT,
    STEREOISOMER,
    UNDECIDED,
    Relatives,
    relatives,
)

_KIND = Param("kind", "Kind", COPY, choices=KINDS)
#: The models that a distance bounds at its default options, with a place for their layers.
_BOUNDED_MODELS = {
    "mean-didm": "mean-aggregation model of {} with mean pooling",
    "didm": "model of {} that divides its sums by the number of nodes",
    "tmd": "sum-aggregation model of {}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Result):
    """The graphs that repeat or resemble an earlier one, and the groups at distance 0.

    `copies`, `undecided`, `stereoisomers`, `salts` and `lookalikes` share no graph. They number
    the graphs by their position in the collection. `rows` gives each graph's row in its table,
    which differs after a skipped row, so drop `copy_rows` from a DataFrame.

    `copy_groups` holds each repeated graph with its copies, and `groups` the sets of two or more
    graphs at distance 0. The first `conflicting_copies` and `conflicting` of them hold different
    labels. Over the labelled graphs, a function that is constant on each of `groups` reaches at
    most `best_accuracy` on classes, and at least `least_error` (the root of the mean square) on
    amounts. The one that does not apply is None.
    """

    names: NDArray[Any]
    rows: Ints
    labels: NDArray[Any] | None
    relatives: Relatives
    copy_groups: tuple[Ints, ...]
    conflicting_copies: int
    groups: tuple[Ints, ...]
    conflicting: int
    n_labelled: int
    n_disagreeing: int  # the labelled graphs of the conflicting `groups`
    best_accuracy: float | None
    least_error: float | None

    @property
    def copies(self) -> Ints:
        """The positions of the graphs that repeat an earlier one. For a table, see `copy_rows`."""
        return self.relatives.of_kind(COPY)

    @property
    def copy_rows(self) -> Ints:
        """The rows of `copies` in the table that the graphs were read from."""
        return self.rows[self.copies]

    @property
    def undecided(self) -> Ints:
        """The graphs that were neither shown to be copies nor shown not to be."""
        return self.relatives.of_kind(UNDECIDED)

    @property
    def stereoisomers(self) -> Ints:
        """The molecules that differ from an earlier one only in stereochemistry."""
        return self.relatives.of_kind(STEREOISOMER)

    @property
    def salts(self) -> Ints:
        """The molecules that are another salt or charged form of an earlier one's parent."""
        return self.relatives.of_kind(SALT)

    @property
    def lookalikes(self) -> Ints:
        """The graphs at distance 0 from an earlier one that are of none of the other kinds."""
        return self.relatives.of_kind(LOOKALIKE)

    @property
    def copy_of(self) -> Ints:
        """For each graph, the first that it is a copy of: itself if none, and −1 if undecided."""
        first = np.arange(len(self.names))
        first[self.copies] = self.relatives.partner[self.copies]
        first[self.undecided] = -1
        return first

    @property
    def notes(self) -> tuple[str, ...]:
        """What could not be checked."""
        return self.relatives.notes

    @property
    def n_indistinguishable(self) -> int:
        """How many graphs are at distance 0 from another."""
        return sum(map(len, self.groups))

    @property
    def n_distinct(self) -> int:
        """How many graphs there are, if each group counts once."""
        return len(self.names) - self.n_indistinguishable + len(self.groups)

    def to_frame(self, kind: str | None = None) -> Any:
        """Return one row for each graph of each group at distance 0, or for each of one kind.

        `kind` is "copy", "undecided", "stereoisomer", "salt" or "lookalike". Each such graph
        stands beside the earlier one that it repeats, those whose labels disagree first.
        """
        return self._groups_frame() if kind is None else self._kind_frame(_KIND.check(kind))

    def _labels_of(self, graphs: Ints) -> NDArray[Any] | None:
        return None if self.labels is None else self.labels[graphs]

    def _groups_frame(self) -> Any:
        graphs = np.concatenate([np.zeros(0, np.int64), *self.groups])
        group = np.repeat(np.arange(len(self.groups)), [len(each) for each in self.groups])
        first = self.copy_of[graphs]
        copy_of = np.where(first == graphs, "", self.names[first])
        columns = {
            "group": group + 1,
            "graph": graphs,
            "row": self.rows[graphs],
            "label": self._labels_of(graphs),
            "labels disagree": None if self.labels is None else group < self.conflicting,
            "true copy of": np.where(first < 0, "(undecided)", copy_of),
            "name": self.names[graphs],
        }
        return table(columns)

    def _kind_frame(self, kind: str) -> Any:
        graphs = self.relatives.of_kind(kind)
        first = self.relatives.partner[graphs]
        values = np.full(len(self.names), np.nan)
        if targets := targets_of(self.labels):
            values[targets.graphs] = targets.values
        disagree = np.abs(values[graphs] - values[first]) > 0
        columns = {
            "row": self.rows[graphs],
            "name": self.names[graphs],
            "label": self._labels_of(graphs),
            "first row": self.rows[first],
            "first name": self.names[first],
            "first label": self._labels_of(first),
            "labels disagree": None if self.labels is None else disagree,
            "graph": graphs,
            "first": first,
        }
        return table(columns).iloc[np.lexsort((first, ~disagree))].reset_index(drop=True)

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
        everything = count(len(self.names), self.relatives.noun)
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
        everything = count(len(self.names), self.relatives.noun)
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
        graphs = f"{self.relatives.noun}s"
        if self.n_labelled < len(self.names):
            graphs = f"labelled {graphs}"
        if self.best_accuracy is None:
            error = number(self.least_error or 0, digits=3)
            return (
                f"Some that look the same have different labels, so from these features no "
                f"{self.scope} can have a root mean square error below {error} on these {graphs}."
            )
        right = round(self.best_accuracy * self.n_labelled)
        digits = max(1, len(str(self.n_labelled)) - 2)  # enough for one graph to show
        return (
            f"Some that look the same differ in class, so from these features no {self.scope} can "
            f"be right on more than {self.best_accuracy:.{digits}%} of these {graphs} "
            f"({right:,} of {self.n_labelled:,})."
        )

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        copies = self.copies_summary, self.relatives.about_others(), *self.notes
        return " ".join([*copies, self.distinct_summary, self.ceiling_summary]).strip()


def _limits(group: Ints, targets: Targets) -> tuple[float | None, float | None]:
    """Return the best accuracy or the least RMSE of giving each group one answer, and None."""
    if targets.classes is None:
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
    order = np.lexsort((-sizes, ~conflict))
    return tuple(members[k] for k in order if sizes[k] > 1), conflict


def duplicates(source: Any, *, progress: Progress | None = None) -> Duplicates:
    """Find the copies in a collection, and tell them from graphs that are merely alike.

    `source` is `Neighbours`, or graphs, which get mean-DIDM. A molecule is a copy if RDKit gives
    it the same canonical SMILES, stereochemistry and isotopes included. Any other graph is a copy
    if it is the same after renumbering its nodes: in features, raw node attributes, masses,
    weights, edge features and relations. Names and labels may differ.

    >>> graphs = [Graph([[0]], [1]), Graph([[0]], [1]), Graph([[0, 1], [1, 0]], [1, 1])]
    >>> found = analysis.duplicates(Collection(graphs, ["a", "a", "b"]))
    >>> found.copies, found.lookalikes, round(found.best_accuracy, 2)
    (array([1]), array([2]), 0.67)
    """
    found = as_neighbours(source, part_of(progress, 0, 0.8))
    graphs = found.graphs
    targets = targets_of(graphs.labels)
    every = np.arange(len(graphs))
    at_zero = found._lists.firsts[found._lists.group]
    rest = progress if found is source else part_of(progress, 0.8, 1)
    related = relatives(graphs, at_zero, every, rest)
    copy_groups, copies_conflict = _groups(
        np.where(related.kind == COPY, related.partner, every), targets
    )
    groups, conflict = _groups(at_zero, targets)
    labelled = at_zero[targets.graphs] if targets else at_zero[:0]
    return Duplicates(
        found.metric,
        found.names,
        graphs.rows,
        graphs.labels,
        related,
        copy_groups,
        int(copies_conflict.sum()),
        groups,
        int(conflict.sum()),
        len(labelled),
        int(conflict[labelled].sum()),
        *(_limits(labelled, targets) if targets else (None, None)),
    )
