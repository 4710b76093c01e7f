"""Close pairs with different labels: activity cliffs, or errors in the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._text import count, number, shown
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._labels import require_targets
from mdidm.analysis._collection._lookup import NeighbourLists, Result, table
from mdidm.analysis._collection._neighbours import as_neighbours, neighbours_among

_MOST = 1000
_MIN_DIFFERENCE = Param("min_difference", "Least difference", 0.0, 0)


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts(Result):
    """Ranked `pairs` of graphs, their `rows` in the table, and their `distances`.

    For amounts, `differences` are those of the labels, and all exceed `min_difference`.
    """

    names: NDArray[Any]  # of each pair's two graphs
    labels: NDArray[Any]  # likewise
    rows: Ints  # likewise
    pairs: Ints
    distances: Floats
    differences: Floats | None
    min_difference: float | None

    def to_frame(self) -> Any:
        """One row for each pair."""
        parts = {" label": self.labels, " name": self.names, " row": self.rows, "": self.pairs}
        columns = {
            f"{side}{part}": values[:, k]
            for part, values in parts.items()
            for k, side in enumerate(("first", "second"))
        }
        return table({"distance": self.distances, "difference": self.differences} | columns)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        labels = "different classes"
        ranked = "The closest"
        if self.min_difference is not None:
            labels = f"labels more than {number(self.min_difference, digits=3)} apart"
            ranked = "The pair whose labels differ most for its distance"
        if not len(self.pairs):
            return f"No two near neighbours have {labels}."
        pairs = count(len(self.pairs), "pair")
        if len(self.pairs) == _MOST:
            pairs = f"at least {pairs}"
        first = " and ".join(map(shown, self.names[0]))
        return (
            f"Near neighbours have {labels} in {pairs}. {ranked} is {first}, at distance "
            f"{number(self.distances[0])}."
        )


def _candidates(lists: NeighbourLists, values: Floats) -> tuple[Ints, Floats]:
    """Return the pair whose labels differ most in each group and in each two neighbouring groups.

    The pairs have shape (pairs, 2), and come with their distances.
    """
    n = len(lists.firsts)
    order = np.lexsort((values, lists.group))
    ends = np.cumsum(np.bincount(lists.group))
    lowest = order[np.r_[0, ends[:-1]]]
    highest = order[ends - 1]
    near = np.c_[np.arange(n), lists.indices]
    groups = np.sort(np.c_[np.repeat(np.arange(n), near.shape[1]), near.ravel()], axis=1)
    once = np.unique(groups @ [n, 1], return_index=True)[1]
    a, b = groups[once].T
    rising = values[highest[b]] - values[lowest[a]] >= values[highest[a]] - values[lowest[b]]
    pairs = np.where(rising, [lowest[a], highest[b]], [lowest[b], highest[a]])
    return np.sort(pairs.T, axis=1), np.c_[np.zeros(n), lists.distances].ravel()[once]


def conflicts(
    source: Any, *, min_difference: float | None = None, progress: Progress | None = None
) -> Conflicts:
    """Rank the pairs of near neighbours whose labels differ, and keep the first thousand.

    `source` is `Neighbours`, or graphs, which get mean-DIDM. Classes go by distance. Amounts must
    differ by more than `min_difference`, by default their standard deviation, and go by
    difference ÷ distance. A group at distance 0 gives one pair, and so do two neighbouring groups:
    that whose labels differ most.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 5, 5.5)], ["a", "a", "a", "b"])
    >>> analysis.conflicts(graphs).pairs[0]
    array([2, 3])
    """
    least = None if min_difference is None else _MIN_DIFFERENCE.check(min_difference)
    found = as_neighbours(source, progress)
    labels = found.graphs.labels
    targets = require_targets(labels)
    assert labels is not None
    pairs, distances = _candidates(
        neighbours_among(found, targets.graphs, 1, progress), targets.values
    )
    differences = np.ptp(targets.values[pairs], axis=1)
    if targets.classes is not None:
        if least is not None:
            raise InputError("These labels are classes, and `min_difference` is for amounts.")
        differences = np.sign(differences)
    elif least is None:
        least = float(targets.values.std())

    differ = np.flatnonzero(differences > (least or 0))
    ranks = *pairs[differ].T[::-1], -differences[differ], distances[differ] / differences[differ]
    best = differ[np.lexsort(ranks)[:_MOST]]
    chosen = targets.graphs[pairs[best]]
    return Conflicts(
        found.metric,
        found.names[chosen],
        labels[chosen],
        found.graphs.rows[chosen],
        chosen,
        distances[best],
        differences[best] if targets.classes is None else None,
        least,
    )
