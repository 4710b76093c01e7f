"""The nearest neighbours within one tile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdidm._distances._last_layer import LastLayer, batches, can_pool
from mdidm._distances._recursion import MatrixTile
from mdidm._text import NOISE
from mdidm._transport import LowerBounds, ProgressMeter, bound_work, solve_pairs
from mdidm._types import Floats, Ints, Progress, part_of

#: Two distances tie if they differ by less than this fraction of their size, or of the features'.
_TIE = 1e-11
#: Pairs are solved in rounds, by their bound as a fraction of the limit, which shrinks meanwhile.
_ROUNDS = 0.6, 0.8, 1.0
#: The last layer is computed only where needed if all of it would take this many times the bounds.
_WORTH_POOLING = 3


class MatrixEntries(NamedTuple):
    """Some entries of a distance matrix."""

    row: Ints
    column: Ints
    value: Floats

    def take(self, chosen: NDArray[Any]) -> "MatrixEntries":
        return MatrixEntries(self.row[chosen], self.column[chosen], self.value[chosen])

    def plus(self, other: "MatrixEntries") -> "MatrixEntries":
        joined = (np.append(mine, theirs) for mine, theirs in zip(self, other, strict=True))
        return MatrixEntries(*joined)


class Ranking(NamedTuple):
    """How neighbours are ordered: by distance, and by number where only rounding differs."""

    k: int
    scale: float  # of the features

    def limit(self, value: Floats) -> Floats:
        """Return the largest distance that ties with `value`."""
        return np.maximum(value + _TIE * (value + 0.1 * self.scale), NOISE * self.scale)

    def best(self, entries: MatrixEntries) -> tuple[MatrixEntries, Ints]:
        """Return each row's first k entries in order, with ties made equal, and their ranks."""
        entries = entries.take(np.lexsort((entries.value, entries.row)))
        row = entries.row
        value = entries.value
        new = np.ones(len(row), bool)
        new[1:] = (row[1:] != row[:-1]) | (value[1:] > self.limit(value[:-1]))
        tie = np.cumsum(new) - 1
        entries = MatrixEntries(
            row, entries.column[np.lexsort((entries.column, tie))], value[new][tie]
        )
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        kept = np.flatnonzero(rank < self.k)
        return entries.take(kept), rank[kept]


class Shortlists(NamedTuple):
    """The k best neighbours so far of some graphs. An empty place has infinity and -1."""

    ranking: Ranking
    values: Floats
    columns: Ints

    def take(self, rows: Ints) -> "Shortlists":
        return Shortlists(self.ranking, self.values[rows], self.columns[rows])

    def limit(self) -> Floats:
        """Return for each graph the distance beyond which no neighbour can enter."""
        return self.ranking.limit(self.values[:, -1])

    def entries(self, rows: Ints) -> MatrixEntries:
        at, rank = np.nonzero(self.columns[rows] >= 0)
        return MatrixEntries(rows[at], self.columns[rows[at], rank], self.values[rows[at], rank])

    def add(self, entries: MatrixEntries) -> None:
        entries = entries.take(entries.value <= self.limit()[entries.row])
        best, rank = self.ranking.best(entries.plus(self.entries(np.unique(entries.row))))
        self.values[best.row, rank] = best.value
        self.columns[best.row, rank] = best.column


def _spared_work(tile: MatrixTile) -> float:
    """Return the work for the whole last layer if the search does without it, or else 0."""
    if not can_pool(tile):
        return 0.0
    work = tile.recursion.effort.work - tile.recursion.without_last_layer().effort.work
    return work if work > _WORTH_POOLING * bound_work(*tile.masses) else 0.0


def pruned_work(tile: MatrixTile, k: int, candidates: int) -> float:
    """Estimate the work of the bounds, and of the pairs that they leave among molecules."""
    left = min(1.0, 1.5 * (k / candidates) ** 0.5)
    solving = left * tile.final_work + min(1.0, 3 * left) * _spared_work(tile)
    return bound_work(*tile.masses) + solving


def search_work(tile: MatrixTile, k: int, candidates: int) -> float:
    """Estimate the work of `search_tile`, where each graph has this many candidates in all."""
    return tile.recursion.effort.work - _spared_work(tile) + pruned_work(tile, k, candidates)


def search_tile(
    tile: MatrixTile,
    mine: Shortlists,
    theirs: Shortlists | None,
    candidates: int,
    meter: ProgressMeter,
) -> tuple[MatrixEntries, int]:
    """Return what a tile adds to the shortlists of its rows, and of its columns if those are given.

    Also returns how many pairs had to be solved. On the diagonal both lists are one object.
    """
    tile.effort.require_memory()
    k = mine.ranking.k
    last = LastLayer(tile, meter) if _spared_work(tile) else None
    problems = tile.transports(last.table if last else tile.recursion.last_table(meter))
    lower = last.bounds() if last else LowerBounds(problems)
    bounds = lower.values

    def limits() -> tuple[Floats, Floats]:
        return mine.limit(), np.zeros(len(tile.columns)) if theirs is None else theirs.limit()

    def pair_limit(p: Ints, q: Ints) -> Floats:
        row_limit, column_limit = limits()
        return np.maximum(row_limit[p], column_limit[q])

    def solve(p: Ints, q: Ints, progress: Progress | None) -> int:
        solved = 0
        for i, j, part in batches(p, q, progress):
            if last:  # one transport more spares most pairs the many between their nodes
                near = lower.optimum(i, j, part_of(part, 0, 0.3)) <= pair_limit(i, j)
                i = i[near]
                j = j[near]
                last.fill(i, j, part_of(part, 0.3, 0.9))
                part = part_of(part, 0.9, 1)
            values = solve_pairs(problems, i, j, part)
            values[values <= NOISE * mine.ranking.scale] = 0
            mine.add(MatrixEntries(i, tile.columns[j], values))
            if theirs is not None:
                theirs.add(MatrixEntries(j, tile.rows[i], values))
            solved += len(i)
        return solved

    progress = meter.part(pruned_work(tile, k, candidates))
    solved = 0
    lower.sketch(part_of(progress, 0, 0.1))
    if tile.diagonal:
        np.fill_diagonal(bounds, np.inf)
    if any(np.isinf(each).any() for each in limits()):
        p, q = _likeliest(bounds, limits(), 2 * k, tile.diagonal)
        solved += solve(p, q, part_of(progress, 0.1, 0.2))
        bounds[p, q] = np.inf
    row_limit, column_limit = (np.minimum(each, np.finfo(float).max) for each in limits())
    lower.sharpen(row_limit, column_limit, part_of(progress, 0.2, 0.4))
    within = (bounds <= row_limit[:, None]) | (bounds <= column_limit)
    p, q = np.divmod(np.flatnonzero(within), len(tile.columns))
    if tile.diagonal:
        upper = p < q
        p = p[upper]
        q = q[upper]
    for step, fraction in enumerate(_ROUNDS):
        due = bounds[p, q] <= fraction * pair_limit(p, q)
        solved += solve(p[due], q[due], part_of(progress, 0.4 + 0.2 * step, 0.6 + 0.2 * step))
        p = p[~due]
        q = q[~due]
    progress(1)
    found = _entered(mine, tile.rows, tile.columns)
    if theirs is not None and not tile.diagonal:
        found = found.plus(_entered(theirs, tile.columns, tile.rows))
    return found, solved


def _likeliest(
    bounds: Floats, limits: tuple[Floats, Floats], k: int, diagonal: bool
) -> tuple[Ints, Ints]:
    """Return the k pairs with the lowest bounds for each graph whose shortlist is not full."""
    chosen = np.zeros(bounds.shape, bool)
    for own, table, marks in zip(limits, (bounds, bounds.T), (chosen, chosen.T), strict=True):
        short = np.flatnonzero(np.isinf(own))
        count = min(k, table.shape[1])
        marks[short[:, None], np.argpartition(table[short], count - 1)[:, :count]] = True
        if diagonal:
            chosen = np.triu(chosen | chosen.T, 1)
            break
    p, q = np.nonzero(chosen)
    return p, q


def _entered(lists: Shortlists, own: Ints, others: Ints) -> MatrixEntries:
    """Return the entries of the shortlists of the graphs `own` that are among `others`."""
    entries = lists.entries(np.arange(len(own)))
    return entries._replace(row=own[entries.row]).take(np.isin(entries.column, others))
