"""Graphs that a distance cannot tell apart, which of them are copies, and what that costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._text import count, number
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._collection._isomorphism import UNDECIDED, copy_caveats, first_copies
from mdidm.analysis._collection._labels import Targets, targets_of
from mdidm.analysis._collection._neighbours import as_neighbours
from mdidm.analysis._collection._space import Result, table


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Result):
    """The `groups` of two or more graphs at distance 0.

    The first `conflicting` of them hold different labels, and within both kinds the largest come
    first. `copy_of` gives, for each graph, the first graph that it is a true copy of: itself if
    no earlier one, and −1 if that stayed undecided. Over the labelled graphs, a function that is
    constant on each group reaches at most `best_accuracy` on classes, and at least `least_error`
    (the root of the mean square) on amounts. The one that does not apply is None.
    """

    names: NDArray[Any]
    labels: NDArray[Any] | None
    groups: tuple[Ints, ...]
    conflicting: int
    copy_of: Ints
    n_labelled: int
    n_disagreeing: int  # the labelled graphs of the conflicting groups
    best_accuracy: float | None
    least_error: float | None
    notes: tuple[str, ...]

    @property
    def n_indistinguishable(self) -> int:
        """How many graphs are at distance 0 from another."""
        return sum(map(len, self.groups))

    @property
    def n_distinct(self) -> int:
        """How many graphs there are, if each group counts once."""
        return len(self.names) - self.n_indistinguishable + len(self.groups)

    @property
    def copies(self) -> Ints:
        """The graphs that repeat an earlier one. Deleting these loses no graph."""
        return np.flatnonzero((self.copy_of >= 0) & (self.copy_of < np.arange(len(self.names))))

    def to_frame(self) -> Any:
        """One row for each graph of each group."""
        graphs = np.concatenate([np.zeros(0, np.int64), *self.groups])
        group = np.repeat(np.arange(len(self.groups)), [len(each) for each in self.groups])
        first, labelled = self.copy_of[graphs], self.labels is not None
        copy_of = np.where(first == graphs, "", self.names[first])
        return table(
            {"group": group + 1, "graph": graphs}
            | {"label": None if self.labels is None else self.labels[graphs]}
            | {"labels disagree": group < self.conflicting if labelled else None}
            | {"true copy of": np.where(first == UNDECIDED, "(undecided)", copy_of)}
            | {"name": self.names[graphs]}
        )

    @property
    def scope(self) -> str:
        """The networks for which `best_accuracy` and `least_error` hold."""
        if isinstance(self.metric, Metric):
            return f"network that {self.title} bounds at depth {self.metric.depth}"
        return "function of this network's embedding"

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        n, alike = len(self.names), self.n_indistinguishable
        if not alike:
            return f"{self.title} tells all {count(n, 'graph')} apart."
        text = (
            f"{self.title} cannot tell {alike:,} of the {n:,} graphs from some other. They form "
            f"{count(len(self.groups), 'group')}, with {count(len(self.copies), 'repeat')} of the "
            "very same graph."
        )
        text = " ".join([text, *self.notes])
        if undecided := int((self.copy_of == UNDECIDED).sum()):
            text += f" For {count(undecided, 'graph')} that stayed undecided."
        if not self.conflicting:
            return text + " No group holds different labels." * bool(self.n_labelled)
        if self.best_accuracy is None:
            limit = f"has an RMSE below {number(self.least_error or 0)} on"
        else:
            right = round(self.best_accuracy * self.n_labelled)
            limit = f"gets more than {right:,} ({self.best_accuracy:.2%}) right of"
        return (
            f"{text} In {count(self.conflicting, 'group')}, with {self.n_disagreeing:,} graphs, "
            f"the labels disagree. So on these features no {self.scope} {limit} the "
            f"{self.n_labelled:,} labelled graphs."
        )


def _limits(group: Ints, targets: Targets) -> tuple[float | None, float | None]:
    """A group does best with its commonest class, or with its mean."""
    if targets.classes is None:
        means = np.bincount(group, targets.values) / np.maximum(np.bincount(group), 1)
        return None, float(np.sqrt(np.mean((targets.values - means[group]) ** 2)))
    cells, sizes = np.unique(np.c_[group, targets.values], axis=0, return_counts=True)
    right = np.zeros(group.max() + 1, np.int64)
    np.maximum.at(right, cells[:, 0].astype(int), sizes)
    return float(right.sum() / len(group)), None


def duplicates(source: Any, *, progress: Progress | None = None) -> Duplicates:
    """Find the graphs at distance 0, and tell true copies from merely indistinguishable graphs.

    `source` is `Neighbours`, or graphs, which get mean-DIDM. A true copy is the same graph after
    renumbering its nodes: in features, raw node attributes, masses, weights, edge features and
    relations. Only names may differ.

    >>> graphs = [Graph([[0]], [1]), Graph([[0]], [1]), Graph([[0, 1], [1, 0]], [1, 1])]
    >>> found = analysis.duplicates(Collection(graphs, ["a", "a", "b"]))
    >>> found.groups, found.copies, round(found.best_accuracy, 2)
    ((array([0, 1, 2]),), array([1]), 0.67)
    """
    found = as_neighbours(source, part_of(progress, 0, 0.8))
    graphs, group = found.graphs, found._links.group
    sizes, targets = np.bincount(group), targets_of(graphs.labels)
    alike, copy_of = np.flatnonzero(sizes[group] > 1), np.arange(len(graphs))
    rest = progress if found is source else part_of(progress, 0.8, 1)
    firsts = first_copies([graphs[k] for k in alike.tolist()], group[alike].tolist(), rest)
    copy_of[alike] = np.where(firsts == UNDECIDED, UNDECIDED, alike[firsts])
    labelled = group[targets.graphs] if targets else group[:0]
    cells = np.unique(np.c_[labelled, targets.values if targets else []], axis=0)
    mixed = np.bincount(cells[:, 0].astype(int), minlength=len(sizes)) > 1
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
    order = np.lexsort((found._links.firsts, -sizes, ~mixed))
    return Duplicates(
        found.metric,
        found.names,
        graphs.labels,
        tuple(members[k] for k in order if sizes[k] > 1),
        int(mixed.sum()),
        copy_of,
        len(labelled),
        int(mixed[labelled].sum()),
        *(_limits(labelled, targets) if targets else (None, None)),
        copy_caveats(graphs[k] for k in alike[(firsts >= 0) & (copy_of[alike] < alike)].tolist()),
    )
