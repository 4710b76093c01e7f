"""Share out a plan between node classes among the nodes themselves."""

from collections import defaultdict
from typing import TypeAlias

import numpy as np
from scipy import sparse

from mdidm._transport import PADDED, Plan, Rule
from mdidm._types import Floats, Ints, Sparse

#: Each row's node number (-1 for the blank) and class, the real nodes' masses, and the class of
#: each atom of the plan.
End: TypeAlias = tuple[Ints, Ints, Floats, Ints]


def _atoms_and_masses(end: End, padding: float) -> tuple[list[int], list[float]]:
    _, classes, masses, atoms = end
    atom = np.searchsorted(atoms, classes[: len(masses)])
    # The blank comes after the real nodes, as the filler comes after the real atoms.
    return [*atom.tolist(), len(atoms)], [*masses.tolist(), max(padding, 0.0)]


def node_plan(plan: Plan, rule: Rule, rows: End, columns: End) -> Sparse:
    """Nodes of one class are interchangeable, so any sharing is optimal.

    A node is paired with its namesake where possible: for a graph and its perturbed copy, the
    plan then shows only the moves that matter.
    """
    row_total, column_total = float(rows[2].sum()), float(columns[2].sum())
    padding = round(column_total - row_total)  # 0 unless nodes are counted
    row_atom, row_left = _atoms_and_masses(rows, padding)
    column_atom, column_left = _atoms_and_masses(columns, -padding)
    divisor = max(row_total, column_total) if rule.average else 1.0
    cells = zip(plan.row.tolist(), plan.column.tolist(), strict=True)
    flow = dict(zip(cells, (plan.mass * divisor).tolist(), strict=True))
    dust = 1e-15 * max(row_total, column_total)
    entries: dict[tuple[int, int], float] = defaultdict(float)

    def ship(i: int, j: int) -> None:
        cell = row_atom[i], column_atom[j]
        amount = min(row_left[i], column_left[j], flow.get(cell, 0.0))
        if amount > dust:
            entries[i, j] += amount
            row_left[i] -= amount
            column_left[j] -= amount
            flow[cell] -= amount

    _, mine, theirs = np.intersect1d(rows[0], columns[0], return_indices=True)
    for i, j in zip(mine.tolist(), theirs.tolist(), strict=True):
        ship(i, j)
    senders, receivers = _members(row_atom, row_left), _members(column_atom, column_left)
    for a, b in flow:
        while flow[a, b] > dust and senders[a] and receivers[b]:
            ship(senders[a][-1], receivers[b][-1])
            if row_left[senders[a][-1]] <= dust:
                senders[a].pop()
            if column_left[receivers[b][-1]] <= dust:
                receivers[b].pop()
    ordered = sorted(entries)
    at, masses = np.array(ordered).T, np.array([entries[cell] for cell in ordered]) / divisor
    if rule.kind == PADDED:  # a matching: remove the solver's rounding from its ones
        masses = np.rint(masses * divisor) / divisor
    starts = at[0][masses > 0].searchsorted(np.arange(len(rows[0]) + 1))
    parts = masses[masses > 0], at[1][masses > 0], starts
    return sparse.csr_array(parts, shape=(len(rows[0]), len(columns[0])))


def _members(atoms: list[int], left: list[float]) -> dict[int, list[int]]:
    """For each atom, a stack of its nodes with mass left, the first on top."""
    members = defaultdict(list)
    for node in reversed(range(len(atoms))):
        if left[node] > 0:
            members[atoms[node]].append(node)
    return members
