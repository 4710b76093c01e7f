"""Distance matrices."""

from collections.abc import Iterable

import numpy as np

from mdidm._limits import require_memory
from mdidm._types import Floats, Progress
from mdidm.distances._metric import Metric
from mdidm.distances._registry import resolve
from mdidm.distances._tiles import Tiling
from mdidm.graphs._collection import as_graphs
from mdidm.graphs._graph import Graph
from mdidm.transport._pool import Meter


def solve(tiling: Tiling, progress: Progress | None = None) -> Floats:
    rows, columns = tiling.shape
    require_memory(8.0 * rows * columns, "This matrix", "`mdidm matrix` writes it to disk instead.")
    out, meter = np.zeros(tiling.shape), Meter(tiling.work, progress)
    for tile in tiling.tiles:
        tiling.place(out, tile, tile.solve(meter))
    meter.finish()
    return out


def pairwise(
    graphs: Iterable[Graph],
    others: Iterable[Graph] | None = None,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
) -> Floats:
    """The matrix of exact distances from each of `graphs` to each of `others`.

    Without `others` the matrix is among `graphs`, exactly symmetric and with a zero diagonal, as
    scikit-learn wants for `metric="precomputed"`. The other arguments are as for `distance`.
    """
    columns = None if others is None else as_graphs(others, "others")
    return solve(Tiling(as_graphs(graphs), columns, resolve(metric, depth)), progress)
