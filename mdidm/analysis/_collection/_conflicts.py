"""Close pairs with different labels: activity cliffs, or errors in the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._text import count, number, shown
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._labels import require_targets
from mdidm.analysis._collection._neighbours import as_neighbours, links_among
from mdidm.analysis._collection._space import Result, table

_MOST = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts(Result):
    """Ranked `pairs` of graphs, their `distances`, and for amounts the labels' `differences`."""

    names: NDArray[Any]  # of each pair's two graphs
    labels: NDArray[Any]  # likewise
    pairs: Ints
    distances: Floats
    differences: Floats | None

    def to_frame(self) -> Any:
        """One row for each pair."""
        columns = {
            f"{side}{part}": values[:, k]
            for part, values in ((" label", self.labels), (" name", self.names), ("", self.pairs))
            for k, side in enumerate(("first", "second"))
        }
        return table({"distance": self.distances, "difference": self.differences} | columns)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        if not len(self.pairs):
            return "No graph has a near neighbour with another label."
        ranked = "the closest first"
        if self.differences is not None:
            ranked = "by the difference in label for each unit of distance"
        pairs = "The top " * (len(self.pairs) == _MOST) + count(len(self.pairs), "close pair")
        first = " and ".join(map(shown, self.names[0]))
        return (
            f"{pairs} with different labels, {ranked}. The first is {first}, at "
            f"{number(self.distances[0])}."
        )


def conflicts(source: Any, *, progress: Progress | None = None) -> Conflicts:
    """Rank the pairs of near neighbours whose labels differ, and keep the first thousand.

    `source` is `Neighbours`, or graphs, which get mean-DIDM. Pairs at distance 0 come first. The
    others go by distance for classes, and by difference ÷ distance for amounts. A group at
    distance 0 gives one pair, and so do two neighbouring groups: that whose labels differ most.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 5, 5.5)], ["a", "a", "a", "b"])
    >>> analysis.conflicts(graphs).pairs[0]
    array([2, 3])
    """
    found = as_neighbours(source, progress)
    labels = found.graphs.labels
    targets = require_targets(labels)
    assert labels is not None
    links, values = links_among(found, targets.graphs, 1, progress), targets.values
    n, order = len(links.firsts), np.lexsort((values, links.group))
    ends = np.cumsum(np.bincount(links.group))
    lowest, highest = order[np.r_[0, ends[:-1]]], order[ends - 1]

    near = np.c_[np.arange(n), links.indices]
    groups = np.sort(np.c_[np.repeat(np.arange(n), near.shape[1]), near.ravel()], axis=1)
    once = np.unique(groups @ [n, 1], return_index=True)[1]
    (a, b), distances = groups[once].T, np.c_[np.zeros(n), links.distances].ravel()[once]
    rising = values[highest[b]] - values[lowest[a]] >= values[highest[a]] - values[lowest[b]]
    pairs = np.sort(np.where(rising, [lowest[a], highest[b]], [lowest[b], highest[a]]).T, axis=1)
    differences = np.abs(values[pairs[:, 0]] - values[pairs[:, 1]])
    if targets.classes is not None:
        differences = np.sign(differences)

    differ = np.flatnonzero(differences)
    ranks = *pairs[differ].T[::-1], -differences[differ], distances[differ] / differences[differ]
    best = differ[np.lexsort(ranks)[:_MOST]]
    chosen = targets.graphs[pairs[best]]
    amounts = differences[best] if targets.classes is None else None
    return Conflicts(
        found.metric, found.names[chosen], labels[chosen], chosen, distances[best], amounts
    )
