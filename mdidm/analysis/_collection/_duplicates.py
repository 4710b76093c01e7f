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
from mdidm.analysis._collection._space import Result, table

_KIND = Param("kind", "Kind", COPY, choices=KINDS)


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
        """The networks for which `best_accuracy` and `least_error` hold."""
        if isinstance(self.metric, Metric):
            return f"network that {self.title} bounds at depth {self.metric.depth}"
        return "function of this network's embedding"

    def _about_copies(self) -> str:
        everything = count(len(self.names), self.relatives.noun)
        if not len(self.copies):
            return f"No copies were found among {everything}."
        text = (
            f"Copies of an earlier {self.relatives.noun}: {len(self.copies):,} of {everything}, "
            f"in {count(len(self.copy_groups), 'group')}"
        )
        if not self.n_labelled:
            return f"{text}."
        return f"{text}, {self.conflicting_copies:,} with conflicting labels."

    def _about_zeros(self) -> str:
        if not self.groups:
            return f"{self.title} tells all {count(len(self.names), 'graph')} apart."
        text = (
            f"{self.title} cannot tell {self.n_indistinguishable:,} of the {len(self.names):,} "
            f"graphs from some other. They form {count(len(self.groups), 'group')}"
        )
        if not self.n_labelled:
            return f"{text}."
        if not self.conflicting:
            return f"{text}, and none holds different labels."
        if self.best_accuracy is None:
            limit = f"has an RMSE below {number(self.least_error or 0)} on"
        else:
            right = round(self.best_accuracy * self.n_labelled)
            limit = f"gets more than {right:,} ({self.best_accuracy:.2%}) right of"
        return (
            f"{text}. In {self.conflicting:,}, with {self.n_disagreeing:,} graphs, the labels "
            f"disagree. So on these features no {self.scope} {limit} the {self.n_labelled:,} "
            "labelled graphs."
        )

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        parts = self._about_copies(), self.relatives.about_others(), *self.notes
        return " ".join([*parts, self._about_zeros()])


def _limits(group: Ints, targets: Targets) -> tuple[float | None, float | None]:
    """A group does best with its commonest class, or with its mean."""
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
    at_zero = found._links.firsts[found._links.group]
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
