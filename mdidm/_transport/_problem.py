"""What transport problems are made of: measures, costs between their atoms, and a rule."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from mdidm._transport._kernels import BALANCED, PARTIAL
from mdidm._types import Floats, Ints, Sparse


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Return `arange(start, start + size)` for each pair, concatenated."""
    shifts = (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return np.asarray(np.arange(len(shifts)) + shifts)


class Measures(NamedTuple):
    """Many discrete measures, stored like the rows of a CSR matrix."""

    start: Ints  # (measures + 1,)
    atom: Ints  # the row or column of the cost table at which each atom sits
    mass: Floats  # positive
    tags: Floats  # (atoms, k): a vector on each atom, such as the features of its edge
    total: Floats  # (measures,)

    @classmethod
    def of(cls, sizes: Ints, atom: Ints, mass: Floats, tags: Floats | None = None) -> "Measures":
        """Return measures with `sizes` atoms each, from their atoms and masses, concatenated."""
        sizes = np.asarray(sizes, dtype=np.int64)
        owner = np.repeat(np.arange(len(sizes)), sizes)
        # Fresh copies of one layout, so that the kernel is compiled for one signature only.
        return cls(
            np.concatenate([[0], np.cumsum(sizes)]),
            np.array(atom, dtype=np.int64),
            np.array(mass, dtype=np.float64),
            np.zeros((len(atom), 0)) if tags is None else np.array(tags, np.float64, order="C"),
            np.bincount(owner, mass, len(sizes)).astype(np.float64),
        )

    @property
    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def take(self, chosen: Ints) -> "Measures":
        """Return the measures with these numbers."""
        sizes = self.start[chosen + 1] - self.start[chosen]
        atoms = ranges(self.start[chosen], sizes)
        start = np.zeros(len(sizes) + 1, np.int64)
        sizes.cumsum(out=start[1:])
        tags = np.ascontiguousarray(self.tags[atoms])
        return Measures(start, self.atom[atoms], self.mass[atoms], tags, self.total[chosen])

    def matrix(self, width: int) -> Sparse:
        """Return the masses as a sparse array of shape (measures, width)."""
        return sparse.csr_array((self.mass, self.atom, self.start), (len(self.total), width))


class TransportRule(NamedTuple):
    """How two measures are compared. Moving mass costs scale·costs + tag_cost·‖tag − tag'‖.

    BALANCED: both have the same total.
    PARTIAL: the lighter moves into the heavier, and the rest costs `penalty` for each unit.
    PADDED: the lighter is filled up with the blank, which has a row and a column of costs.
    """

    kind: int = BALANCED
    scale: float = 1.0
    tag_cost: float = 0.0
    penalty: float = 0.0
    average: bool = False  # divide by the heavier total
    blank_row: int = 0
    blank_column: int = 0


class DenseProblem(NamedTuple):
    """One balanced problem. A filler atom that balances it is the last row or column."""

    cost: Floats
    row_mass: Floats
    column_mass: Floats


class TransportTable(NamedTuple):
    """The problems between every measure of `rows` and every measure of `columns`.

    `costs` are finite and not negative. `symmetric` promises that both sides are the same and that
    `costs` is symmetric with a zero diagonal; only half of the problems are then solved.
    """

    costs: Floats
    rule: TransportRule
    rows: Measures
    columns: Measures
    symmetric: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.total), len(self.columns.total)

    def dense(self, p: int, q: int) -> DenseProblem:
        """Return the problem between measure `p` of the rows and measure `q` of the columns."""
        costs, rule, rows, columns, _ = self
        mine = slice(*rows.start[p : p + 2])
        theirs = slice(*columns.start[q : q + 2])
        at_row = rows.atom[mine]
        at_column = columns.atom[theirs]
        a = rows.mass[mine]
        b = columns.mass[theirs]
        n = len(a)
        m = len(b)
        excess = 0.0 if rule.kind == BALANCED else columns.total[q] - rows.total[p]
        if excess > 0:
            at_row = np.append(at_row, rule.blank_row)
            a = np.append(a, excess)
        elif excess < 0:
            at_column = np.append(at_column, rule.blank_column)
            b = np.append(b, -excess)
        cost = costs[np.ix_(at_row, at_column)]
        cost *= rule.scale
        if rule.tag_cost and rows.tags.size and columns.tags.size:
            cost[:n, :m] += rule.tag_cost * cdist(rows.tags[mine], columns.tags[theirs])
        if rule.kind == PARTIAL:
            cost[n:] = cost[:, m:] = rule.penalty
        divisor = a.sum() if rule.average and len(a) else 1.0
        return DenseProblem(cost, a / divisor, b / divisor)
