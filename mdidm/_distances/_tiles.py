"""Cut a distance matrix into tiles, each of which runs on its own in bounded memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
from scipy import sparse

from mdidm._distances import _recursion
from mdidm._distances._metric import Metric
from mdidm._distances._recursion import Effort
from mdidm._distances._sides import ColourRefinement, Recurrence, TableSide
from mdidm._distances._zeros import scale_of
from mdidm._graphs import Graph
from mdidm._transport import ProgressMeter, ranges
from mdidm._types import Floats, Ints, Progress

#: The node classes along one side of a tile. A table of that size takes about 200 MB; smaller
#: tiles would solve the classes that many graphs share more often.
CLASSES = 5000


@dataclass(frozen=True, eq=False)
class MatrixTile:
    """The distances between the graphs numbered `rows` and those numbered `columns`."""

    rows: Ints
    columns: Ints
    recurrence: Recurrence
    row_side: TableSide
    column_side: TableSide  # the same object as `row_side` on the diagonal of a square matrix
    effort: Effort

    @property
    def diagonal(self) -> bool:
        return self.row_side is self.column_side

    def solve(self, meter: ProgressMeter) -> Floats:
        self.effort.require_memory()
        return _recursion.distances(self.recurrence, self.row_side, self.column_side, meter)


def _blocks(refinement: ColourRefinement, graphs: Ints, classes: int) -> Iterator[Ints]:
    """Yield sets of graphs within a budget of classes, and of atoms to bound a tile's time.

    A block grows by the graph that brings the smallest share of new classes, so that few classes
    fall in several blocks and are solved again.
    """
    top = refinement.levels[-1]
    batch = refinement.batch
    atoms = np.zeros(len(top.member))
    for law, measures in zip(top.measure_index, top.measures, strict=True):
        atoms += measures.sizes[law]
    has = sparse.csr_array((np.ones(batch.blank), (batch.graph_of, top.of_node[:-1])))[graphs]
    sizes = np.diff(has.indptr)
    last_atoms = np.maximum(sizes, 16)  # what a graph adds to the last transports
    budget = np.array([classes, 8 * classes, 8 * classes])
    every = np.unique(has.indices)
    if (np.array([len(every), atoms[every].sum(), last_atoms.sum()]) <= budget).all():
        yield graphs
        return
    holders = has.tocsc()
    waiting = np.ones(len(graphs), bool)
    while waiting.any():
        seen = np.zeros(len(atoms), bool)
        used = np.zeros(3)
        block: list[int] = []
        novelty = np.where(waiting, 1.0, np.inf)
        while waiting[graph := int(novelty.argmin())]:
            own = has.indices[has.indptr[graph] : has.indptr[graph + 1]]
            new = own[~seen[own]]
            used += len(new), atoms[new].sum(), last_atoms[graph]
            if block and (used > budget).any():
                break
            block.append(graph)
            seen[new] = True
            waiting[graph] = False
            novelty[graph] = np.inf
            first = holders.indptr[new]
            sharing = holders.indices[ranges(first, holders.indptr[new + 1] - first)]
            np.subtract.at(novelty, sharing, 1 / sizes[sharing])
        yield graphs[np.sort(block)]


def _groups(graphs: Sequence[Graph], numbers: range, metric: Metric) -> list[Ints]:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for number in numbers:
        groups[metric._group(graphs[number])].append(number)
    return [np.array(members) for members in groups.values()]


class Tiling:
    """The tiles of a square matrix (`others` is None) or a rectangular one, in a fixed order.

    The graphs of both collections are numbered in one run. With `merge`, graphs of one collection
    that have the same node classes in the same shares get one row or column, that of `first`.
    `progress` follows the sorting of the nodes and the cutting.
    """

    def __init__(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        metric: Metric,
        classes: int = CLASSES,
        merge: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.square = others is None
        self.shape = len(graphs), len(graphs if others is None else others)
        every = [*graphs, *(others or ())]
        mine = _groups(every, range(len(graphs)), metric)
        if self.square:
            pairs = [[a] if a is b else [a, b] for a, b in combinations_with_replacement(mine, 2)]
        else:
            theirs = _groups(every, range(len(graphs), len(every)), metric)
            pairs = [[a, b] for a, b in product(mine, theirs)]
        self.first = np.full(len(every), -1) if merge else np.arange(len(every))
        self.scale = 0.0  # of the features, for rounding noise
        meter = ProgressMeter(2 * sum(len(side) for sides in pairs for side in sides), progress)
        self.tiles = [
            tile for two in pairs for tile in self._cut(every, two, metric, classes, meter)
        ]
        meter.finish()
        self.work = sum(tile.effort.work for tile in self.tiles)

    def _cut(
        self,
        graphs: Sequence[Graph],
        sides: list[Ints],
        metric: Metric,
        classes: int,
        meter: ProgressMeter,
    ) -> Iterator[MatrixTile]:
        """Yield the tiles among the graphs of one side, or between those of two."""
        numbers = np.concatenate(sides)
        refinement = ColourRefinement(
            [graphs[number] for number in numbers], metric, meter.part(len(numbers))
        )
        self.scale = max(self.scale, scale_of(refinement.batch.kinds[:-1]))
        blocks: list[list[tuple[Ints, TableSide]]] = []
        for side in np.split(np.arange(len(numbers)), [len(sides[0])])[: len(sides)]:
            if self.first[numbers[side[0]]] < 0:
                self.first[numbers[side]] = numbers[side][refinement.first_alike(side)]
            found = _blocks(refinement, side[self.first[numbers[side]] == numbers[side]], classes)
            blocks.append([])
            for block in found:
                blocks[-1].append((numbers[block], refinement.side(block)))
                meter.advance(len(block))
        pairs = product(*blocks) if blocks[1:] else combinations_with_replacement(blocks[0], 2)
        for (i, row_side), (j, column_side) in pairs:
            effort = _recursion.effort(refinement.recurrence, row_side, column_side)
            yield MatrixTile(i, j, refinement.recurrence, row_side, column_side, effort)

    def place(self, out: Floats, tile: MatrixTile, values: Floats) -> None:
        """Write a solved tile into the matrix."""
        if self.square:
            out[np.ix_(tile.rows, tile.columns)] = values
            out[np.ix_(tile.columns, tile.rows)] = values.T
        else:
            out[np.ix_(tile.rows, tile.columns - self.shape[0])] = values
