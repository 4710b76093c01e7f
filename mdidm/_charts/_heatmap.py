"""Matrices as heatmaps: an order of nodes that shows their structure, and bins for large ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._charts._theme import SCALE, Figure, Trace, escape, figure
from mdidm._charts._traces import named_axis
from mdidm._graphs import Graph, aligned_node_features
from mdidm._types import Floats, Ints, Sparse


def leading_direction(table: Floats) -> Floats:
    """Return the first principal axis of the rows, by power iteration, with a fixed sign."""
    centred = table - table.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    direction = np.linspace(1, 2, table.shape[1]) ** 2
    for _ in range(30):
        last = direction
        direction = centred.T @ (centred @ direction)
        direction /= np.sqrt(direction @ direction) or 1.0
        if abs(1 - direction @ last) < 1e-13:
            break
    return np.asarray(direction * np.sign(direction[np.abs(direction).argmax()]))


def node_orders(graphs: Sequence[Graph]) -> list[Ints]:
    """Sort each graph's nodes by type, then by own and neighbouring features, then by degree."""
    tables, _ = aligned_node_features(graphs)
    views = []
    for graph, x in zip(graphs, tables, strict=True):
        received = graph.adjacency.T
        mean = (received @ x) / np.maximum(received.sum(axis=1), 1e-300)[:, None]
        views.append(np.hstack([2 * x, mean]))
    direction = leading_direction(np.vstack(views))
    has_types = all(np.isin(x, (0, 1)).all() for x in tables)
    return [
        np.lexsort((graph.degrees, view @ direction, x.argmax(axis=1) * has_types))
        for graph, view, x in zip(graphs, views, tables, strict=True)
    ]


def bin_of(count: int, most: int) -> Ints:
    """Return for each of `count` places which of at most `most` equal runs it is in."""
    return np.arange(count) * min(count, most) // count


def averaging(members: Ints, width: int, most: int) -> Sparse:
    """Return the matrix that averages runs of `members`, shape (at most `most`, `width`)."""
    bins = bin_of(len(members), most)
    return sparse.csr_array((1 / np.bincount(bins)[bins], (bins, members)), (bins[-1] + 1, width))


def averaged(table: Floats, rows: Ints, columns: Ints, most: int) -> Floats:
    """Return these rows and columns of a table. More than `most` are averaged over runs."""
    if max(len(rows), len(columns)) <= most:
        return table[np.ix_(rows, columns)]
    left = averaging(rows, table.shape[0], most)
    return np.asarray(left @ table @ averaging(columns, table.shape[1], most).T)


def _ticks(title: str, labels: Sequence[str], most: int, **more: Any) -> Trace:
    shown = range(0, len(labels), -(-len(labels) // most))
    names = [escape(labels[k], 8) for k in shown]
    return named_axis(title, names, shown, fixedrange=True, tickfont_size=11, **more)


def heatmap(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    row_title: str,
    column_title: str,
    *,
    title: str = "",
    limits: tuple[float, float] | None = None,
    scale: Any = SCALE,
    height: int = 300,
) -> Figure:
    """Draw a matrix whose `rows` and `columns` have these labels.

    Small matrices show their numbers. `limits` that span 0 get a diverging scale.
    """
    n, m = values.shape
    values = np.where(np.abs(values) <= 1e-12 * np.nanmax(np.abs(values)), 0, values)
    low, high = limits or (min(0.0, float(np.nanmin(values))), float(np.nanmax(values)))
    if low < 0:
        scale = "RdBu"
        high = max(high, -low)
        low = -high
    cells: Trace = {
        "type": "heatmap",
        "z": values.astype(np.float32 if 1e-30 < high < 1e30 else np.float64),
        "zmin": low,
        "zmax": high if high > low else low + 1,
        "colorscale": scale,
        "colorbar": {"thickness": 8, "tickfont": {"size": 11}, "xpad": 4},
        "hovertemplate": "%{z:.4g}<extra></extra>",
    }
    if max(n, m) <= 7:
        cells |= {"texttemplate": "%{z:.3~g}", "xgap": 2, "ygap": 2}
    is_crowded = min(m, 7) * np.median([min(len(label), 8) for label in columns]) > 21
    x = _ticks(column_title, columns, 7, range=[-0.5, m - 0.5], tickangle=-45 if is_crowded else 0)
    y = _ticks(row_title, rows, height // 28, range=[n - 0.5, -0.5])
    return figure([cells], x, y, height=height, title=title, dragmode=False)
