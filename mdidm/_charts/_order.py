"""An order of nodes in which a cost matrix shows its structure, and bins for large matrices."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mdidm._graphs import Graph, aligned_node_features
from mdidm._types import Floats, Ints, Sparse


def leading_direction(table: Floats) -> Floats:
    """The first principal axis of the rows, by power iteration, with a fixed sign."""
    centred = table - table.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    direction = np.linspace(1, 2, table.shape[1]) ** 2
    for _ in range(30):
        last, direction = direction, centred.T @ (centred @ direction)
        direction /= np.sqrt(direction @ direction) or 1.0
        if abs(1 - direction @ last) < 1e-13:
            break
    return np.asarray(direction * np.sign(direction[np.abs(direction).argmax()]))


def node_orders(graphs: Sequence[Graph]) -> list[Ints]:
    """By category, then along the main direction of own and neighbouring features, then degree."""
    tables, _ = aligned_node_features(graphs)
    views = []
    for graph, x in zip(graphs, tables, strict=True):
        received = graph.adjacency.T
        heard = (received @ x) / np.maximum(received.sum(axis=1), 1e-300)[:, None]
        views.append(np.hstack([2 * x, heard]))
    direction = leading_direction(np.vstack(views))
    labelled = all(np.isin(x, (0, 1)).all() for x in tables)
    return [
        np.lexsort((graph.degrees, view @ direction, x.argmax(axis=1) * labelled))
        for graph, view, x in zip(graphs, views, tables, strict=True)
    ]


def bin_of(count: int, most: int) -> Ints:
    """For each of `count` places, which of at most `most` equal runs it is in."""
    return np.arange(count) * min(count, most) // count


def averaging(members: Ints, width: int, most: int) -> Sparse:
    """The matrix that averages runs of `members`, which index something `width` long."""
    bins = bin_of(len(members), most)
    return sparse.csr_array((1 / np.bincount(bins)[bins], (bins, members)), (bins[-1] + 1, width))


def averaged(table: Floats, rows: Ints, columns: Ints, most: int) -> Floats:
    """These rows and columns of a table; more than `most` of either are averaged over runs."""
    if max(len(rows), len(columns)) <= most:
        return table[np.ix_(rows, columns)]
    left, right = averaging(rows, table.shape[0], most), averaging(columns, table.shape[1], most)
    return np.asarray(left @ table @ right.T)
