"""Distance matrices."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from mdidm._distances._checkpoint import Checkpoint
from mdidm._distances._cluster import finished
from mdidm._distances._metric import Metric
from mdidm._distances._registry import resolve
from mdidm._distances._tiles import MatrixTile, Tiling
from mdidm._graphs import Graph, as_two_sets
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints, Progress


def _place_of(tiling: Tiling, tile: MatrixTile) -> tuple[Ints, Ints]:
    """Return a tile's rows and columns in the matrix.

    The tile itself numbers the graphs of both collections in one run.
    """
    return tile.rows, tile.columns - (0 if tiling.square else tiling.shape[0])


def restore(out: Floats, tiling: Tiling, checkpoint: Checkpoint) -> list[MatrixTile]:
    """Copy what is saved into `out`, and return the tiles that it does not wholly cover."""
    if not checkpoint.files():
        return tiling.tiles
    out[:] = np.nan
    for rows, columns, values in checkpoint.pieces(tiling.shape):
        out[np.ix_(rows, columns)] = values
        if tiling.square:
            out[np.ix_(columns, rows)] = values.T
    return [tile for tile in tiling.tiles if np.isnan(out[np.ix_(*_place_of(tiling, tile))]).any()]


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
                checkpoint.save(*_place_of(tiling, tile), values)
            tiling.place(out, tile, values)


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
    metric : str or settings object, default "mean-didm"
        "mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl", or settings like `TMD(depth=3)`.
    depth : int, optional
        The number of message-passing layers. By default 2, or that of the settings object.
    progress : callable, optional
        Called with the fraction of the work done. An exception from it stops the work.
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
