"""The nearest neighbours within one tile."""

from typing import NamedTuple

import numpy as np

from mdidm._distances._tiles import Tile
from mdidm._transport import Meter
from mdidm._types import Floats, Ints

#: Two distances tie if they differ by less than this share of their size, or of the features'.
_TIE = 1e-11


class Links(NamedTuple):
    """Some entries of a distance matrix."""

    row: Ints
    column: Ints
    value: Floats

    def take(self, chosen: Ints) -> "Links":
        return Links(self.row[chosen], self.column[chosen], self.value[chosen])

    def mirrored(self) -> "Links":
        return Links(self.column, self.row, self.value)

    def plus(self, other: "Links") -> "Links":
        return Links(*(np.append(mine, theirs) for mine, theirs in zip(self, other, strict=True)))


class Ranking(NamedTuple):
    """How neighbours are ordered: by distance, and by number where only rounding differs."""

    k: int
    scale: float  # of the features

    def reach(self, value: Floats) -> Floats:
        """The largest distance that ties with `value`."""
        return value + _TIE * (value + 0.1 * self.scale)

    def best(self, links: Links) -> tuple[Links, Ints]:
        """Each row's first k links in order, with ties made equal, and their ranks."""
        links = links.take(np.lexsort((links.value, links.row)))
        row, value = links.row, links.value
        new = np.ones(len(row), bool)
        new[1:] = (row[1:] != row[:-1]) | (value[1:] > self.reach(value[:-1]))
        tie = np.cumsum(new) - 1
        links = Links(row, links.column[np.lexsort((links.column, tie))], value[new][tie])
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        kept = np.flatnonzero(rank < self.k)
        return links.take(kept), rank[kept]


def search_work(tile: Tile, k: int, candidates: int) -> float:
    """Estimated microseconds of one core."""
    return tile.effort.work


def search_tile(tile: Tile, ranking: Ranking, both: bool, meter: Meter) -> Links:
    """The links of a tile that may be among the best of their row, or with `both` their column."""
    values = tile.solve(meter)
    values[values <= 1e-9 * ranking.scale] = 0
    if tile.row_side is tile.column_side:
        np.fill_diagonal(values, np.inf)
    kept = np.zeros(values.shape, bool)
    for axis in (1, 0) if both else (1,):
        k = min(ranking.k, values.shape[axis]) - 1
        kept |= values <= ranking.reach(np.partition(values, k, axis).take([k], axis))
    row, column = np.nonzero(np.triu(kept, 1) if tile.row_side is tile.column_side else kept)
    return Links(tile.rows[row], tile.columns[column], values[row, column])
