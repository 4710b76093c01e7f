"""Distance matrices, cut into tiles that each run on their own in bounded memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._distances._checkpoint import Checkpoint
from mdidm._distances._cluster import finished
from mdidm._distances._metric import Metric
from mdidm._distances._recursion import MatrixTile
from mdidm._distances._registry import resolve
from mdidm._distances._sides import ColourRefinement, TableSide
from mdidm._distances._zeros import scale_of
from mdidm._graphs import Graph, as_two_sets
from mdidm._limits import require_memory
from mdidm._transport import ProgressMeter, ranges
from mdidm._types import Floats, Ints, Progress

#: The node classes along one side of a tile. A table of that size takes about 200 MB; smaller
#: tiles would solve the classes that many graphs share more often.
CLASSES = 5000


def _blocks(refinement: ColourRefinement, graphs: Ints, classes: int) -> Iterator[Ints]:
    """Yield sets of graphs within a budget of classes, and of atoms to bound a tile's time.

    A block grows by the graph that brings the smallest share of new classes, so that few classes
    fall in several blocks and are solved again.
    """
    top = refinement.levels[-1]
    batch = refinement.batch
    atoms = np.zeros(len(top.member))
    for index, measures in zip(top.measure_index, top.measures, strict=True):
        atoms += measures.sizes[index]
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
        self.tiles: list[MatrixTile] = []
        for sides in pairs:
            self.tiles += self._cut(every, sides, metric, classes, meter)
        meter.finish()
        self.work = sum(tile.effort.work for tile in self.tiles)

    def _cut(
        self,
        graphs: Sequence[Graph],
        sides: list[Ints],
        metric: Metric,
        classes: int,
        meter: ProgressMeter,
    ) -> list[MatrixTile]:
        """Return the tiles among the graphs of one side, or between those of two."""
        numbers = np.concatenate(sides)
        members = [graphs[number] for number in numbers]
        refinement = ColourRefinement(members, metric, meter.part(len(numbers)))
        self.scale = max(self.scale, scale_of(refinement.batch.kinds[:-1]))
        blocks: list[list[TableSide]] = []
        for side in np.split(np.arange(len(numbers)), [len(sides[0])])[: len(sides)]:
            if self.first[numbers[side[0]]] < 0:
                self.first[numbers[side]] = numbers[side][refinement.first_alike(side)]
            unmerged = side[self.first[numbers[side]] == numbers[side]]
            blocks.append([])
            for block in _blocks(refinement, unmerged, classes):
                blocks[-1].append(refinement.side(block)._replace(graphs=numbers[block]))
                meter.advance(len(block))
        pairs = product(*blocks) if blocks[1:] else combinations_with_replacement(blocks[0], 2)
        return [MatrixTile(refinement, mine, theirs) for mine, theirs in pairs]

    def cells(self, tile: MatrixTile) -> tuple[Ints, Ints]:
        """Return a tile's rows and columns in the matrix."""
        return tile.rows, tile.columns - (0 if self.square else self.shape[0])

    def place(self, out: Floats, rows: Ints, columns: Ints, values: Floats) -> None:
        """Write distances into the matrix, and into its mirror image if it is square."""
        out[np.ix_(rows, columns)] = values
        if self.square:
            out[np.ix_(columns, rows)] = values.T


def restore(out: Floats, tiling: Tiling, checkpoint: Checkpoint) -> list[MatrixTile]:
    """Copy what is saved into `out`, and return the tiles that it does not wholly cover."""
    if not checkpoint.files():
        return tiling.tiles
    out[:] = np.nan
    for saved in checkpoint.load():
        if saved.fits(tiling.shape):
            tiling.place(out, *saved)
    return [tile for tile in tiling.tiles if np.isnan(out[np.ix_(*tiling.cells(tile))]).any()]


def fill(
    out: Floats,
    tiling: Tiling,
    tiles: Sequence[MatrixTile],
    progress: Progress | None = None,
    client: Any = None,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Solve these tiles into `out`, here or on a cluster, saving each as it finishes."""
    tiles = sorted(tiles, key=lambda tile: -tile.effort.work)  # the longest start first
    tasks = ((tile, tile.effort.work, tile.solve) for tile in tiles)
    work = sum(tile.effort.work for tile in tiles)
    with closing(finished(tasks, work, progress, client)) as results:
        for tile, values in results:
            if checkpoint is not None:
                checkpoint.save(*tiling.cells(tile), values)
            tiling.place(out, *tiling.cells(tile), values)


def solve(tiling: Tiling, progress: Progress | None = None, client: Any = None) -> Floats:
    """Return the whole matrix, shape `tiling.shape`."""
    rows, columns = tiling.shape
    require_memory(8.0 * rows * columns, "This matrix", "`mdidm matrix` writes it to disk instead.")
    out = np.zeros(tiling.shape)
    fill(out, tiling, tiling.tiles, progress, client)
    return out


def pairwise(
    graphs: Iterable[Graph],
    others: Iterable[Graph] | None = None,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
    client: Any = None,
) -> Floats:
    """Compute the exact distance from each of `graphs` to each of `others`.

    A `Collection` is refused beside graphs that were read otherwise, such as with another direction
    or other features. Lists of `Graph` are taken as they are.

    Parameters
    ----------
    graphs : sequence of n graphs
    others : sequence of m graphs, optional
        By default, `graphs` are compared among themselves.
    metric, depth, progress
        As for `distance`.
    client : dask.distributed.Client, optional
        Runs the work on its cluster.

    Returns
    -------
    distances : ndarray of shape (n, m)
        Without `others` it is exactly symmetric with a zero diagonal, as scikit-learn wants for
        `metric="precomputed"`.
    """
    rows, columns = as_two_sets(graphs, others)
    return solve(Tiling(rows, columns, resolve(metric, depth)), progress, client)
