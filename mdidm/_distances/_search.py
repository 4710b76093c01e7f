"""The nearest neighbours within one tile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import _recursion
from mdidm._distances._last_layer import LastLayer, can_pool, last_layer_work
from mdidm._distances._tiles import MatrixTile
from mdidm._text import NOISE
from mdidm._transport import (
    LowerBounds,
    ProgressMeter,
    SummedBounds,
    bound_work,
    solve_pairs,
    table_work,
)
from mdidm._types import Floats, Ints, part_of

#: Two distances tie if they differ by less than this share of their size, or of the features'.
_TIE = 1e-11
#: Pairs are solved in rounds, by their bound as a share of the reach, which shrinks meanwhile.
_ROUNDS = 0.6, 0.8, 1.0
#: The most pairs that are listed at once.
_AT_ONCE = 500_000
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
        return MatrixEntries(
            *(np.append(mine, theirs) for mine, theirs in zip(self, other, strict=True))
        )


class Ranking(NamedTuple):
    """How neighbours are ordered: by distance, and by number where only rounding differs."""

    k: int
    scale: float  # of the features

    def reach(self, value: Floats) -> Floats:
        """Return the largest distance that ties with `value`."""
        return np.maximum(value + _TIE * (value + 0.1 * self.scale), NOISE * self.scale)

    def best(self, links: MatrixEntries) -> tuple[MatrixEntries, Ints]:
        """Return each row's first k links in order, with ties made equal, and their ranks."""
        links = links.take(np.lexsort((links.value, links.row)))
        row = links.row
        value = links.value
        new = np.ones(len(row), bool)
        new[1:] = (row[1:] != row[:-1]) | (value[1:] > self.reach(value[:-1]))
        tie = np.cumsum(new) - 1
        links = MatrixEntries(row, links.column[np.lexsort((links.column, tie))], value[new][tie])
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        kept = np.flatnonzero(rank < self.k)
        return links.take(kept), rank[kept]


class Shortlists(NamedTuple):
    """The k best neighbours so far of some graphs. An empty place has infinity and -1."""

    ranking: Ranking
    values: Floats
    columns: Ints

    def take(self, rows: Ints) -> "Shortlists":
        return Shortlists(self.ranking, self.values[rows], self.columns[rows])

    def reach(self) -> Floats:
        """Return for each graph the distance beyond which no neighbour can enter."""
        return self.ranking.reach(self.values[:, -1])

    def links(self, rows: Ints) -> MatrixEntries:
        at, rank = np.nonzero(self.columns[rows] >= 0)
        return MatrixEntries(rows[at], self.columns[rows[at], rank], self.values[rows[at], rank])

    def add(self, links: MatrixEntries) -> None:
        links = links.take(links.value <= self.reach()[links.row])
        best, rank = self.ranking.best(links.plus(self.links(np.unique(links.row))))
        self.values[best.row, rank] = best.value
        self.columns[best.row, rank] = best.column


def last_work(tile: MatrixTile) -> float:
    """Estimate the microseconds of one core for all the transports between a tile's graphs."""
    return table_work(tile.row_side.graphs, tile.column_side.graphs, tile.diagonal)


def _spared_work(tile: MatrixTile) -> float:
    """Return the work for the whole last layer if the search does without it, or else 0."""
    if not can_pool(tile):
        return 0.0
    work = last_layer_work(tile)
    bounds = bound_work(tile.row_side.graphs, tile.column_side.graphs)
    return work if work > _WORTH_POOLING * bounds else 0.0


def pruned_work(tile: MatrixTile, k: int, candidates: int) -> float:
    """Estimate the work of the bounds, and of the pairs that they leave among molecules."""
    left = min(1.0, 1.5 * (k / candidates) ** 0.5)
    bounds = bound_work(tile.row_side.graphs, tile.column_side.graphs)
    return bounds + left * last_work(tile) + min(1.0, 3 * left) * _spared_work(tile)


def search_work(tile: MatrixTile, k: int, candidates: int) -> float:
    """Estimate the work of `search_tile`, where each graph has this many candidates in all."""
    whole_tables = tile.effort.work - last_work(tile) - _spared_work(tile)
    return whole_tables + pruned_work(tile, k, candidates)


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
    rows = tile.row_side
    columns = tile.column_side
    k = mine.ranking.k
    last = LastLayer(tile, meter) if _spared_work(tile) else None
    table = (
        last.table
        if last
        else _recursion.last_table(tile.recurrence, rows.axes, columns.axes, meter)
    )
    rule = _recursion.placed(tile.recurrence.final, rows.axes[-1], columns.axes[-1])
    problems = table, rule, rows.graphs, columns.graphs

    def reach() -> tuple[Floats, Floats]:
        return mine.reach(), np.zeros(len(tile.columns)) if theirs is None else theirs.reach()

    def pair_reach(p: Ints, q: Ints) -> Floats:
        row_reach, column_reach = reach()
        return np.maximum(row_reach[p], column_reach[q])

    def solve(p: Ints, q: Ints, start: float, stop: float) -> int:
        solved = 0
        for first in range(0, len(p), _AT_ONCE):
            i = p[first : first + _AT_ONCE]
            j = q[first : first + _AT_ONCE]
            part = part_of(
                progress, *np.interp([first, first + len(i)], [0, len(p)], [start, stop])
            )
            if last:  # one transport more spares most pairs the many between their nodes
                near = lower.optimum(i, j, part_of(part, 0, 0.3)) <= pair_reach(i, j)
                i = i[near]
                j = j[near]
                last.fill(i, j, part_of(part, 0.3, 0.9))
                part = part_of(part, 0.9, 1)
            values = solve_pairs(*problems, (i, j), part)
            values[values <= NOISE * mine.ranking.scale] = 0
            mine.add(MatrixEntries(i, tile.columns[j], values))
            if theirs is not None:
                theirs.add(MatrixEntries(j, tile.rows[i], values))
            solved += len(i)
        return solved

    lower = SummedBounds(last.bounds() if last else [LowerBounds(*problems)])
    bounds = lower.values
    progress = meter.part(pruned_work(tile, k, candidates))
    solved = 0
    lower.sketch(part_of(progress, 0, 0.1))
    if tile.diagonal:
        np.fill_diagonal(bounds, np.inf)
    if any(np.isinf(each).any() for each in reach()):
        p, q = _likeliest(bounds, reach(), 2 * k, tile.diagonal)
        solved += solve(p, q, 0.1, 0.2)
        bounds[p, q] = np.inf
    row_reach, column_reach = (np.minimum(each, np.finfo(float).max) for each in reach())
    lower.sharpen(row_reach, column_reach, part_of(progress, 0.2, 0.4))
    within = (bounds <= row_reach[:, None]) | (bounds <= column_reach)
    p, q = np.divmod(np.flatnonzero(within), len(tile.columns))
    if tile.diagonal:
        p, q = p[p < q], q[p < q]
    for step, share in enumerate(_ROUNDS):
        due = bounds[p, q] <= share * pair_reach(p, q)
        solved += solve(p[due], q[due], 0.4 + 0.2 * step, 0.6 + 0.2 * step)
        p = p[~due]
        q = q[~due]
    progress(1)
    found = _entered(mine, tile.rows, tile.columns)
    if theirs is not None and not tile.diagonal:
        found = found.plus(_entered(theirs, tile.columns, tile.rows))
    return found, solved


def _likeliest(
    bounds: Floats, reach: tuple[Floats, Floats], k: int, diagonal: bool
) -> tuple[Ints, Ints]:
    """Return the k pairs with the lowest bounds for each graph whose shortlist is not full."""
    chosen = np.zeros(bounds.shape, bool)
    for own, table, marks in zip(reach, (bounds, bounds.T), (chosen, chosen.T), strict=True):
        short = np.flatnonzero(np.isinf(own))
        count = min(k, table.shape[1])
        marks[short[:, None], np.argpartition(table[short], count - 1)[:, :count]] = True
        if diagonal:
            chosen = np.triu(chosen | chosen.T, 1)
            break
    p, q = np.nonzero(chosen)
    return p, q


def _entered(lists: Shortlists, own: Ints, others: Ints) -> MatrixEntries:
    links = lists.links(np.arange(len(own)))
    return links._replace(row=own[links.row]).take(np.isin(links.column, others))
